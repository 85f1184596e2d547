#pragma once

#include <array>

#include "clc/command_history.hpp"
#include "clc/drone_barriers.hpp"
#include "clc/drone_envelope.hpp"
#include "clc/qp.hpp"

namespace clc {

// The QP proposes, an exact stopping check accepts, and otherwise the vehicle brakes.
class DroneFilter {
 public:
  struct Situation {
    double t;
    State state;
    double state_age;
    double hold;  // How long the command will be in force.
    Region region;
    double max_speed;
    bool may_back_off;  // Whether the filter may move the vehicle out of a margin unasked.
  };
  struct Result {
    Vec3 command;
    Causes causes;
    bool braked;
    double clearance;
  };

  explicit DroneFilter(const DroneEnvelope& envelope);

  Result filter(const Situation& now, const Vec3& request, const Obstacles& obstacles,
                const CommandHistory& history);

 private:
  // Each extreme of lag, acceleration and delay, in every combination. The first is the slowest.
  static constexpr std::size_t kVehicles = 8;

  void predict(const Situation& now, const CommandHistory& history);
  double reach(const Vec3& request, double rate) const;
  void build_rows(const Cone& cone, const Vec3& request, double rate, double back_off);
  bool within_braking_limit(const Vec3& command) const;
  Causes check(const Situation& now, const Vec3& command) const;
  Cause tightest_cause() const;

  DroneEnvelope envelope_;
  Response brakes_;
  std::array<Response, kVehicles> vehicles_;
  std::array<State, kVehicles> predicted_;
  std::array<Cone, kVehicles> braking_;
  DroneBarriers barriers_;
  Polyhedron<3, DroneBarriers::kCapacity> rows_;
  std::array<double, DroneBarriers::kCapacity> push_;  // The part of each bound that backs off.
};

}  // namespace clc
