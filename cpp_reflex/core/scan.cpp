#include "clc/scan.hpp"

#include "clc/vectors.hpp"

namespace clc {
namespace {

constexpr std::size_t kLine = 8;  // Numbers in a line of the cache.

bool is_finite(double x, double y, double z) {
  return std::abs(x) + std::abs(y) + std::abs(z) < 1e9;
}

CLC_WIDEST_VECTORS std::size_t count_finite(const double* x, const double* y, const double* z,
                                            std::size_t count) {
  std::size_t finite = 0;
  for (std::size_t i = 0; i < count; ++i) finite += is_finite(x[i], y[i], z[i]) ? 1U : 0U;
  return finite;
}

CLC_WIDEST_VECTORS void to_columns(const double* xyz, std::size_t count, double* __restrict x,
                                   double* __restrict y, double* __restrict z) {
  for (std::size_t i = 0; i < count; ++i) {
    x[i] = xyz[3 * i], y[i] = xyz[3 * i + 1], z[i] = xyz[3 * i + 2];
  }
}

}  // namespace

void Scan::assign(const double* xyz, std::size_t count, double stamp, const Placement& pose) {
  const auto read = [=](std::size_t i) {
    return Point{xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]};
  };
  const auto fill = [=](std::size_t first, std::size_t size, double* x, double* y, double* z) {
    to_columns(xyz + 3 * first, size, x, y, z);
    // The next block arrives from memory while this one is worked on.
    const std::size_t end = 3 * std::min(first + 2 * kBlock, count);
    for (std::size_t i = 3 * (first + kBlock); i < end; i += kLine)
      __builtin_prefetch(xyz + i, 0, 2);
  };
  take(count, stamp, pose, read, fill);
}

// Most blocks have no gap to close.
void Scan::keep_finite(std::size_t count) {
  double *x = &points_.x[points_.size], *y = &points_.y[points_.size],
         *z = &points_.z[points_.size];
  const std::size_t finite = count_finite(x, y, z, count);
  for (std::size_t i = 0, to = 0; finite < count && to < finite; ++i) {
    const Point p{x[i], y[i], z[i]};
    x[to] = p.x, y[to] = p.y, z[to] = p.z;
    to += is_finite(p.x, p.y, p.z);
  }
  points_.size += finite;
}

}  // namespace clc
