#pragma once

#include <optional>

#include "clc/drone_envelope.hpp"
#include "clc/types.hpp"

namespace clc {

// Brakes, and then holds the place where the vehicle came to rest.
class Hover {
 public:
  explicit Hover(const DroneEnvelope& envelope)
      : braking_(envelope.braking), lag_(envelope.response_time + envelope.command_delay) {}

  void release() { anchor_.reset(), at_rest_by_.reset(); }

  Vec3 command(double t, const State& state) {
    const double speed = state.velocity.norm();
    // In wind, a zero command may never bring the speed down by itself.
    if (!at_rest_by_) at_rest_by_ = t + speed / braking_ + 3.0 * lag_;
    if (!anchor_ && speed > kRestSpeed && t < *at_rest_by_) return Vec3::Zero();
    if (!anchor_ || (*anchor_ - state.position).norm() > kFarthest) anchor_ = state.position;
    return clamp_norm((*anchor_ - state.position) / (2.0 * lag_), kMaxSpeed);
  }

 private:
  static constexpr double kRestSpeed = 0.15;
  static constexpr double kMaxSpeed = 0.7;
  static constexpr double kFarthest = 2.0;  // Beyond this the estimate jumped, or a pilot flew.

  double braking_;
  double lag_;
  std::optional<Vec3> anchor_;
  std::optional<double> at_rest_by_;
};

}  // namespace clc
