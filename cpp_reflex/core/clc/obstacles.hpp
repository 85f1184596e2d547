#pragma once

#include <cmath>
#include <vector>

#include "clc/types.hpp"

namespace clc {

// The last scan, in storage that is allocated once.
class Obstacles {
 public:
  explicit Obstacles(std::size_t capacity) : x_(capacity), y_(capacity), z_(capacity) {}

  // Replaces the scan with `place(read(i))` for each i below `count`. A point with an infinite
  // coordinate is a ray that met nothing. One with a NaN is no reading, and a scan of only those
  // is blind. So is a scan that does not fit.
  template <class Read, class Place>
  void assign(std::size_t count, double stamp, Read read, Place place) {
    if (count > x_.size() || !std::isfinite(stamp)) return set_blind();
    std::size_t kept = 0;
    bool saw = count == 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Vec3 point = read(i);
      if (point.squaredNorm() < kFarthest * kFarthest) {
        const Vec3 placed = place(point);
        x_[kept] = placed.x(), y_[kept] = placed.y(), z_[kept] = placed.z();
        ++kept;
      } else {
        saw = saw || point.array().isInf().any() || point.allFinite();
      }
    }
    if (kept == 0 && !saw) return set_blind();
    size_ = kept;
    stamp_ = stamp;
    blind_ = false;
  }

  // The points stay: they are still the best knowledge for holding position.
  void set_blind() { blind_ = true; }
  void expire() { stamp_ = -kInfinity; }

  bool blind() const { return blind_; }
  double stamp() const { return stamp_; }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return x_.size(); }
  Vec3 operator[](std::size_t i) const { return {x_[i], y_[i], z_[i]}; }
  const double* x() const { return x_.data(); }
  const double* y() const { return y_.data(); }
  const double* z() const { return z_.data(); }

 private:
  static constexpr double kFarthest = 1e9;
  std::vector<double> x_, y_, z_;
  std::size_t size_ = 0;
  double stamp_ = -kInfinity;
  bool blind_ = false;
};

}  // namespace clc
