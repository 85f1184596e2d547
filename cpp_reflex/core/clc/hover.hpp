#pragma once

#include <optional>

#include "clc/drone_envelope.hpp"

namespace clc {

// Brakes, and then holds the place where the vehicle came to rest, within the altitude band.
class Hover {
 public:
  void release() { anchor_.reset(), at_rest_by_.reset(); }
  bool holding() const { return anchor_.has_value(); }

  Vec3 command(double t, const State& state, const DroneEnvelope& envelope) {
    const double speed = state.velocity.norm();
    const double lag = envelope.response_time + envelope.command_delay;
    // In wind, a zero command may never bring the speed down by itself.
    if (!at_rest_by_) at_rest_by_ = t + speed / envelope.braking + 3.0 * lag;
    if (!anchor_ && speed > kRestSpeed + envelope.wind_drift && t < *at_rest_by_) {
      return Vec3::Zero();
    }
    if (!anchor_ || (*anchor_ - state.position).norm() > kFarthest) anchor_ = state.position;
    Vec3 target = *anchor_;
    target.z() = std::clamp(target.z(), envelope.hover_min_height, envelope.hover_max_height);
    return clamp_norm((target - state.position) / (2.0 * lag), kMaxSpeed + envelope.wind_drift);
  }

 private:
  static constexpr double kRestSpeed = 0.15;
  static constexpr double kMaxSpeed = 0.7;
  static constexpr double kFarthest = 2.0;  // Beyond this the estimate jumped, or a pilot flew.

  std::optional<Vec3> anchor_;
  std::optional<double> at_rest_by_;
};

}  // namespace clc
