#pragma once

#include <cstdint>

#include "clc/drone_envelope.hpp"
#include "clc/scan.hpp"
#include "clc/view.hpp"

namespace clc {

// What one sensor knows: its last scan, what has lately left its view, and where it has looked.
// Without a pose, a sensor that does not see all round vouches for no space.
class Source final : public Scan {
 public:
  static constexpr std::size_t kRemembered = 20'000;

  // The envelope must outlive it.
  Source(const DroneEnvelope& envelope, std::size_t index);

  // For when the clock or the position has jumped.
  void forget();
  void expire() { stamp_ = -kInfinity, forget(); }

  const PointSet& scan() const { return points_; }
  const PointSet& remembered() const { return memory_.points; }
  // Whether a view that is still remembered held all of the ball.
  bool has_seen(const Vec3& centre, double radius) const;

 private:
  struct Memory {
    explicit Memory(std::size_t capacity) : points(capacity), seen_at(capacity) {}
    PointSet points;
    std::vector<double> seen_at;
  };

  void begin(std::size_t count, double stamp, const Placement& world_from_body) override;
  bool is_new_voxel(const Vec3& point);

  const DroneEnvelope* envelope_;
  Memory memory_, spare_;
  std::vector<std::uint64_t> voxels_;
  std::array<View, 32> views_;
  std::size_t newest_view_ = 0;
};

}  // namespace clc
