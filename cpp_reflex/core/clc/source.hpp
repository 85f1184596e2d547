#pragma once

#include <cstdint>
#include <optional>

#include "clc/point_set.hpp"
#include "clc/view.hpp"

namespace clc {

struct Point {
  double x, y, z;
};

// What one sensor knows: its last scan, what has lately left its view, and where it has looked.
class Source {
 public:
  static constexpr std::size_t kRemembered = 20'000;

  // The envelope must outlive it.
  Source(const DroneEnvelope& envelope, std::size_t index);

  const SourceEnvelope& envelope() const { return envelope_->sources[index_]; }

  // Replaces the scan with `read(i)`, in the world frame, for each i below `count`. A point with an
  // infinite coordinate is a ray that met nothing. One with a NaN is no reading, and a scan of only
  // those is blind. So is a scan that does not fit. Without a pose, a sensor that does not see all
  // round vouches for no space.
  template <class Read>
  void assign(std::size_t count, double stamp,
              const std::optional<Eigen::Isometry3d>& world_from_body, Read read) {
    if (count > scan_.capacity() || !std::isfinite(stamp)) return set_blind();
    bool any_reading = count == 0;
    for (std::size_t i = 0; i < count && !any_reading; ++i) {
      const Point p = read(i);
      any_reading =
          std::isinf(p.x) || std::isinf(p.y) || std::isinf(p.z) || !std::isnan(p.x + p.y + p.z);
    }
    if (!any_reading) return set_blind();

    look(world_from_body ? View(envelope(), *world_from_body, stamp) : View(), stamp);
    double* __restrict x = scan_.x.data(), * __restrict y = scan_.y.data();
    double* __restrict z = scan_.z.data();
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Point p = read(i);
      x[kept] = p.x, y[kept] = p.y, z[kept] = p.z;
      kept += std::abs(p.x) + std::abs(p.y) + std::abs(p.z) < kFarthest;
    }
    scan_.size = kept;
    stamp_ = stamp;
    blind_ = false;
  }

  // The points stay: they are still the best knowledge for holding position.
  void set_blind() { blind_ = true; }
  // For when the clock or the position has jumped.
  void forget();
  void expire() { stamp_ = -kInfinity, forget(); }

  bool blind() const { return blind_; }
  double stamp() const { return stamp_; }
  const PointSet& scan() const { return scan_; }
  const PointSet& remembered() const { return memory_.points; }
  // Whether a view that is still remembered held all of the ball.
  bool has_seen(const Vec3& centre, double radius) const;

 private:
  static constexpr double kFarthest = 1e9;
  struct Memory {
    explicit Memory(std::size_t capacity) : points(capacity), seen_at(capacity) {}
    PointSet points;
    std::vector<double> seen_at;
  };

  void look(const View& view, double stamp);
  bool is_new_voxel(const Vec3& point);

  const DroneEnvelope* envelope_;
  std::size_t index_;
  PointSet scan_;
  double stamp_ = -kInfinity;
  bool blind_ = false;

  Memory memory_, spare_;
  std::vector<std::uint64_t> voxels_;
  std::array<View, 32> views_;
  std::size_t newest_view_ = 0;
};

}  // namespace clc
