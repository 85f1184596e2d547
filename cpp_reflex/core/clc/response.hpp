#pragma once

#include <algorithm>
#include <cmath>

#include "clc/types.hpp"

namespace clc {

// A vehicle that tracks a velocity with a first-order lag and a limit on acceleration.
struct Response {
  double lag;
  double acceleration;

  // The velocity error above which the acceleration saturates.
  double knee() const { return acceleration * lag; }

  double stopping_distance(double speed) const {
    if (speed <= knee()) return lag * speed;
    return speed * speed / (2.0 * acceleration) + 0.5 * knee() * lag;
  }

  // The derivative of the stopping distance by the speed.
  double stopping_slope(double speed) const { return std::max(lag, speed / acceleration); }

  // The exact state after holding `command` for `duration`.
  State advance(State state, const Vec3& command, double duration) const {
    Vec3 error = command - state.velocity;
    if (error.squaredNorm() > knee() * knee()) {
      const double size = error.norm();
      const double saturated = std::min(duration, (size - knee()) / acceleration);
      const Vec3 change = error * (acceleration * saturated / size);
      state.position += (state.velocity + 0.5 * change) * saturated;
      state.velocity += change;
      error -= change;
      duration -= saturated;
      if (duration <= 0.0) return state;
    }
    const double decay = std::exp(-duration / lag);
    state.position += command * duration - error * (lag * (1.0 - decay));
    state.velocity = command - error * decay;
    return state;
  }
};

}  // namespace clc
