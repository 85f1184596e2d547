#pragma once

#include <algorithm>
#include <optional>

#include "clc/point_set.hpp"
#include "clc/source_envelope.hpp"

namespace clc {

struct Point {
  double x, y, z;
};

// Takes in one sensor's scans. Each kind of robot keeps the points in its own way.
class Scan {
 public:
  static constexpr std::size_t kBlock = 256;
  using Placement = std::optional<Eigen::Isometry3d>;  // world_from_body

  const SourceEnvelope& envelope() const { return *sensor_; }

  // Replaces the scan with `read(i)`, in the world frame, for each i below `count`. A point with an
  // infinite coordinate is a ray that met nothing. One with a NaN is no reading, and a scan of only
  // those is blind. So is a scan that does not fit.
  template <class Read>
  void assign(std::size_t count, double stamp, const Placement& world_from_body, Read read) {
    if (count > max_points_ || !std::isfinite(stamp)) return set_blind();
    bool any_reading = count == 0;
    for (std::size_t i = 0; i < count && !any_reading; ++i) {
      const Point p = read(i);
      any_reading =
          std::isinf(p.x) || std::isinf(p.y) || std::isinf(p.z) || !std::isnan(p.x + p.y + p.z);
    }
    if (!any_reading) return set_blind();

    begin(count, stamp, world_from_body);
    points_.size = 0;
    for (std::size_t first = 0; first < count; first += kBlock) {
      append(first, std::min(kBlock, count - first), read);
      took_block();
    }
    stamp_ = stamp;
    blind_ = false;
  }

  // The same, from `count` triples.
  void assign(const double* xyz, std::size_t count, double stamp, const Placement& pose = {}) {
    assign(count, stamp, pose, [xyz, last = 3 * count - 1](std::size_t i) {
      __builtin_prefetch(xyz + std::min(3 * i + kAhead, last));
      return Point{xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]};
    });
  }

  // The points stay: they are still the best knowledge for holding position.
  void set_blind() { blind_ = true; }
  bool blind() const { return blind_; }
  double stamp() const { return stamp_; }

 protected:
  // The envelope must outlive it. `kept` is how many points `points_` has to hold at once.
  Scan(const SourceEnvelope& sensor, std::size_t max_points, std::size_t kept)
      : points_(kept), sensor_(&sensor), max_points_(max_points) {}
  Scan(Scan&&) = default;
  ~Scan() = default;

  // `points_` and `stamp_` are still those of the last scan.
  virtual void begin(std::size_t count, double stamp, const Placement& world_from_body) = 0;
  // Up to kBlock points have been added to `points_`. It may take them out.
  virtual void took_block() {}

  PointSet points_;
  double stamp_ = -kInfinity;

 private:
  static constexpr double kFarthest = 1e9;
  static constexpr std::size_t kAhead = 768;  // Numbers; the processor's own fetch stops at a page.

  // Copying first, and closing gaps only where there are any, keeps the stores independent.
  template <class Read>
  void append(std::size_t first, std::size_t count, Read& read) {
    double* __restrict x = &points_.x[points_.size], * __restrict y = &points_.y[points_.size];
    double* __restrict z = &points_.z[points_.size];
    const auto good = [](double a, double b, double c) {
      return std::abs(a) + std::abs(b) + std::abs(c) < kFarthest;
    };
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Point p = read(first + i);
      x[i] = p.x, y[i] = p.y, z[i] = p.z;
      kept += good(p.x, p.y, p.z);
    }
    if (kept > 0 && kept < count) {
      for (std::size_t i = 0, to = 0; i < count; ++i) {
        const Point p{x[i], y[i], z[i]};
        x[to] = p.x, y[to] = p.y, z[to] = p.z;
        to += good(p.x, p.y, p.z);
      }
    }
    points_.size += kept;
  }

  const SourceEnvelope* sensor_;
  std::size_t max_points_;
  bool blind_ = false;
};

}  // namespace clc
