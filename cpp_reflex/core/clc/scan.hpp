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
    const auto fill = [&](std::size_t first, std::size_t size, double* __restrict x,
                          double* __restrict y, double* __restrict z) {
      for (std::size_t i = 0; i < size; ++i) {
        const Point p = read(first + i);
        x[i] = p.x, y[i] = p.y, z[i] = p.z;
      }
    };
    take(count, stamp, world_from_body, read, fill);
  }

  // The same, from `count` triples.
  void assign(const double* xyz, std::size_t count, double stamp, const Placement& pose = {});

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
  // `fill(first, size, x, y, z)` writes a block of what `read` gives singly.
  template <class Read, class Fill>
  void take(std::size_t count, double stamp, const Placement& pose, Read& read, Fill fill) {
    if (count > max_points_ || !std::isfinite(stamp)) return set_blind();
    bool any_reading = count == 0;
    for (std::size_t i = 0; i < count && !any_reading; ++i) {
      const Point p = read(i);
      any_reading =
          std::isinf(p.x) || std::isinf(p.y) || std::isinf(p.z) || !std::isnan(p.x + p.y + p.z);
    }
    if (!any_reading) return set_blind();

    begin(count, stamp, pose);
    points_.size = 0;
    for (std::size_t first = 0; first < count; first += kBlock) {
      const std::size_t size = std::min(kBlock, count - first), end = points_.size;
      fill(first, size, &points_.x[end], &points_.y[end], &points_.z[end]);
      keep_finite(size);
      took_block();
    }
    stamp_ = stamp;
    blind_ = false;
  }

  // Of the `count` points that follow `points_`.
  void keep_finite(std::size_t count);

  const SourceEnvelope* sensor_;
  std::size_t max_points_;
  bool blind_ = false;
};

}  // namespace clc
