#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "clc/cone.hpp"
#include "clc/decision.hpp"
#include "clc/obstacles.hpp"

namespace clc {

// Where the vehicle's centre may be.
struct Region {
  Box fence;
  double ground_top;  // Points at or below this height are exempt.
};

// How near a cone is to one point or to one side of the fence.
struct Barrier {
  Vec3 toward;   // The unit vector from the cone to it.
  double value;  // The distance that is left to its margin.
  bool behind;   // The apex is the nearest part of the cone.
  Cause cause;
};

// The barriers around one cone: a few for the QP, and all of them for the exact check.
class DroneBarriers {
 public:
  static constexpr std::size_t kCellsPerEdge = 4;
  static constexpr std::size_t kDirections = 6 * kCellsPerEdge * kCellsPerEdge;
  static constexpr std::size_t kCapacity = kDirections + 6;

  DroneBarriers(std::size_t max_points, double point_margin);

  // Measures everything against `cone`, and keeps the nearest barrier of each direction whose
  // value is below `reach`. The other methods use `obstacles` until the next call.
  void survey(const Cone& cone, const Obstacles& obstacles, const Region& region, double reach);

  const Barrier* begin() const { return nearest_.data(); }
  const Barrier* end() const { return nearest_.data() + count_; }
  double clearance() const { return clearance_; }

  // What stands against `command`, given the cones that follow from it and from braking instead,
  // for each of `count` vehicles. A cone must keep `allowance` from every margin. Where it cannot,
  // it must be no nearer than braking would be, and the command must not point that way.
  Causes objections(const Vec3& position, const Vec3& command, const Cone* commanded,
                    const Cone* braking, std::size_t count, double allowance) const;

 private:
  double point_margin_;
  std::vector<double> values_;
  std::array<Barrier, kCapacity> nearest_;
  std::size_t count_ = 0;
  double clearance_ = kInfinity;
  double nearest_point_ = kInfinity;
  Cone cone_;
  Region region_{};
  const Obstacles* obstacles_ = nullptr;
};

}  // namespace clc
