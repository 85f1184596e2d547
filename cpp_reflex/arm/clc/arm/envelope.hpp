// The arm's bounds. clc_ros/reflex/arm/envelope.py describes and checks them.
#pragma once

#include "clc/arm/chain.hpp"
#include "clc/arm/zone.hpp"
#include "clc/failsafes.hpp"

namespace clc::arm {

// m; how far a swept point may stray from the chords that are checked. Every margin includes it.
inline constexpr double kChordError = 0.002;

struct Envelope {
  Chain chain;
  Joints lower = Joints::Zero(), upper = Joints::Zero();
  Joints max_velocity = Joints::Ones(), max_acceleration = Joints::Ones();
  int tool_body = 0;
  Vec3 tool_point = Vec3::Zero();
  double max_tool_speed = kInfinity;
  double command_delay = 0.0, period = 0.0;
  double margin = 0.0, self_margin = 0.0, people_margin = 0.0, people_speed = 0.0;
  double body_padding = 0.0;
  std::vector<Zone> zones;
  bool slide = true, has_camera = true, has_people = false;
  std::size_t max_points = 0;
  double sensor_timeout = 0.0, people_timeout = 0.0, command_timeout = 0.0, state_timeout = 0.0;
  double deadline = 0.0, tracking_tolerance = 0.0, tracking_patience = 0.0;
  FailsafePolicies policies;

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
