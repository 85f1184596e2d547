#pragma once

#include <cstdint>
#include <vector>

#include "clc/fence.hpp"
#include "clc/source.hpp"

namespace clc {

// Where the vehicle's centre may be.
struct Region {
  Box fence;
  bool ground_exempt;
};

// How near a cone is to one point or to one side of the fence.
struct Barrier {
  Vec3 toward;   // The unit vector from the cone to it.
  Vec3 where;    // The point; for a side of the fence, its point nearest to the cone.
  double value;  // The distance that is left to its margin.
  double creep;  // How fast wind and its own motion may bring it nearer.
  bool behind;   // The apex is the nearest part of the cone.
  Cause cause;
};

// The barriers around one cone: a few for the QP, and all of them for the exact check.
class DroneBarriers {
 public:
  static constexpr std::size_t kDirections = 6 * 4 * 4;
  static constexpr std::size_t kCapacity = kDirections + kMaxHalfSpaces;
  using Nearest = FixedVector<Barrier, kCapacity>;

  // Both must outlive it.
  DroneBarriers(const DroneEnvelope& envelope, const std::vector<Source>& sources);

  // Measures everything against `cone`, and keeps the nearest barrier of each direction whose
  // value is below `reach`.
  void survey(double t, const Vec3& position, const Cone& cone, const Region& region, double reach);

  const Nearest& nearest() const { return nearest_; }
  double obstacle_clearance() const { return obstacle_clearance_; }
  double fence_clearance() const { return fence_clearance_; }

  // What stands against `command`, given the cones that follow from it and from braking instead,
  // for each of `count` vehicles. A cone must keep `position_error` from every margin. Where it
  // cannot, it must be no nearer than braking would be, and the command must not point that way.
  Causes objections(const Vec3& command, const Cone* commanded, const Cone* braking,
                    std::size_t count) const;

 private:
  struct Cloud {
    const PointSet* points;
    double age;
    std::size_t first;  // Into `values_`.
  };

  void survey_points(double reach);
  // The margin of a point, or of the ground, for a cone. It grows with the time until rest.
  double margin(bool ground, double age, const Cone& cone) const;

  const DroneEnvelope& envelope_;
  const std::vector<Source>& sources_;
  FixedVector<Cloud, 2 * kMaxSources> clouds_;
  std::vector<float> values_;
  HalfSpaces sides_;
  Nearest nearest_;
  double obstacle_clearance_ = kInfinity, fence_clearance_ = kInfinity;
  Vec3 position_ = Vec3::Zero();
  Cone cone_;
  bool ground_exempt_ = false;
};

}  // namespace clc
