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
    bool airborne;          // Otherwise the filter never moves the vehicle unasked.
    bool following = true;  // Otherwise it does so only against the wind.
  };
  struct Result {
    Vec3 command;
    Causes causes;
    bool braked;
  };

  // Both must outlive it.
  DroneFilter(const DroneEnvelope& envelope, const std::vector<Source>& sources);

  Result filter(const Situation& now, const Vec3& request, const CommandHistory& history);

  // As the last call left them.
  const Cone& cone() const { return cone_; }
  const DroneBarriers& barriers() const { return barriers_; }

 private:
  // Each extreme of lag, acceleration and delay, in every combination. The first is the slowest.
  static constexpr std::size_t kVehicles = 8;

  void predict(const Situation& now, const CommandHistory& history);
  double reach(const Vec3& request, double rate) const;
  void build_rows(const Vec3& request, double rate, bool back_off);
  Result choose(const Situation& now, const Vec3& request, double rate);
  Vec3 lean();
  Projection<3> propose(const Vec3& target, Causes& causes) const;
  Vec3 within_view(const Vec3& position, const Vec3& command) const;
  bool within_braking_limit(const Vec3& command) const;
  Causes check(const Situation& now, const Vec3& command) const;
  Cause tightest_cause() const;

  const DroneEnvelope& envelope_;
  const std::vector<Source>& sources_;
  Response brakes_{};
  Cone cone_;
  std::array<Response, kVehicles> vehicles_;
  std::array<State, kVehicles> predicted_;
  std::array<Cone, kVehicles> braking_;
  DroneBarriers barriers_;
  Polyhedron<3, DroneBarriers::kCapacity> rows_;
  std::array<double, DroneBarriers::kCapacity> push_;  // The part of each bound that backs off.
};

}  // namespace clc
