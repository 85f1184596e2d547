#pragma once

#include <algorithm>
#include <cmath>

#include "clc/response.hpp"
#include "clc/types.hpp"

namespace clc {

// Everywhere that the vehicle's centre may go while it brakes: a segment along its velocity, with
// a radius that grows by `drift` per metre.
struct Cone {
  Vec3 apex = Vec3::Zero();
  Vec3 axis = Vec3::Zero();  // A unit vector, or zero at rest.
  double length = 0.0;
  double duration = 0.0;  // Until an eighth of the speed at the knee is left, at most.
  double drift = 0.0;
  double lean = 0.0;  // How far the nearest section lies ahead of a point, per metre beside.

  Cone() = default;
  Cone(const State& state, const Response& brakes, double drift_per_metre)
      : apex(state.position), drift(drift_per_metre), lean(drift / std::sqrt(1.0 - drift * drift)) {
    const double speed = state.velocity.norm();
    if (speed > 1e-12) axis = state.velocity / speed;
    length = brakes.stopping_distance(speed);
    duration = speed / brakes.acceleration + 2.0 * brakes.lag;
  }

  Vec3 at(double along) const { return apex + along * axis; }
  Vec3 tip() const { return at(length); }

  struct Nearest {
    double along;     // Where on the axis the nearest section is.
    double distance;  // From the cone's surface; negative inside it.
  };

  Nearest nearest(const Vec3& point) const {
    const Vec3 offset = point - apex;
    const double ahead = offset.dot(axis);
    const double beside2 = std::max(0.0, offset.squaredNorm() - ahead * ahead);
    const double along = std::clamp(ahead + lean * std::sqrt(beside2), 0.0, length);
    return {along, std::sqrt(beside2 + (ahead - along) * (ahead - along)) - drift * along};
  }

  // The same for the half-space `outward · x ≥ offset`.
  Nearest nearest(const Vec3& outward, double offset) const {
    const double closing = outward.dot(axis) + drift;
    const double along = closing > 0.0 ? length : 0.0;
    return {along, offset - outward.dot(apex) - closing * along};
  }

  // No point is nearer to `other` than to this cone by more than this.
  double excess_of(const Cone& other) const {
    const double at_tip = (other.tip() - tip()).norm() + drift * (other.length - length);
    return std::max((other.apex - apex).norm(), at_tip);
  }
};

}  // namespace clc
