// The arm's bounds. clc_ros/reflex/arm/envelope.py describes and checks them.
#pragma once

#include <optional>

#include "clc/arm/chain.hpp"
#include "clc/arm/zone.hpp"
#include "clc/failsafes.hpp"
#include "clc/fixed_vector.hpp"
#include "clc/source_envelope.hpp"

namespace clc::arm {

// m; how far a swept point may stray from the chords that are checked. Every margin includes it.
inline constexpr double kChordError = 0.002;

struct MountedSource {
  SourceEnvelope sensor;
  std::optional<int> body;  // What it is fixed to; body 0 has the world's frame. Empty if unknown.
  double thickness = 0.0;   // m behind each of its points that count as taken. It needs a body.
};

struct Envelope {
  Chain chain;
  Joints lower = Joints::Zero(), upper = Joints::Zero();
  Joints max_velocity = Joints::Ones(), max_acceleration = Joints::Ones();
  int tool_body = 0;
  Vec3 tool_point = Vec3::Zero();
  double max_tool_speed = kInfinity;
  double command_delay = 0.0, period = 0.0;
  double margin = 0.0, self_margin = 0.0, people_margin = 0.0, people_speed = 0.0;
  double body_padding = 0.0, obstacle_speed = 0.0, memory = 0.0;
  FixedVector<MountedSource, kMaxSources> sources;
  std::vector<Zone> zones;
  bool slide = true, has_camera = true, has_people = false;
  bool positional = false;  // Whether the controller is sent positions, and not velocities.
  std::size_t max_points = 0;
  double people_timeout = 0.0, command_timeout = 0.0, state_timeout = 0.0;
  double deadline = 0.0, tracking_tolerance = 0.0, tracking_patience = 0.0;
  double clock_timeout = kInfinity, trajectory_timeout = kInfinity;
  double max_jump = kInfinity, least_braking_share = 0.0;
  FailsafePolicies policies;

  // A change of position, less the whole turns of each joint that has no limits.
  Joints shortest(Joints change) const {
    for (int j = 0; j < chain.size; ++j) {
      if (lower[j] == -kInfinity) change[j] = std::remainder(change[j], 2.0 * M_PI);
    }
    return change;
  }
  Joints beside(const Joints& q, const Joints& other) const { return other + shortest(q - other); }

  // The duration of a synchronised stop.
  double stop_time(const Joints& velocity) const {
    return velocity.cwiseAbs().cwiseQuotient(max_acceleration).maxCoeff();
  }

  // As far along the straight line between two velocities as the joints can get in `duration`.
  Joints ramp(const Joints& from, const Joints& to, double duration) const {
    const double needed = stop_time(to - from);
    return needed <= duration * (1.0 + 1e-9) ? to : Joints(from + duration / needed * (to - from));
  }
};

}  // namespace clc::arm
