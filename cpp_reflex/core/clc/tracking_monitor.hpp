#pragma once

#include "clc/causes.hpp"
#include "clc/command_history.hpp"
#include "clc/drone_envelope.hpp"

namespace clc {

// Holds the change in measured velocity against the least that the envelope promises.
class TrackingMonitor {
 public:
  void restart() { owed_ = 0.0, since_ = kInfinity; }

  // `t` is the state's own stamp.
  Causes update(double t, const Vec3& velocity, const CommandHistory& history,
                const DroneEnvelope& envelope) {
    // The vehicle may be acting on either command, so it owes only what both ask for.
    const Vec3 errors[] = {history.at(t, velocity) - velocity,
                           history.at(t - envelope.command_delay, velocity) - velocity};
    const double noise = kNeverAFault + envelope.wind_drift;
    if (since_ == kInfinity) {
      if (errors[1].norm() <= 3.0 * noise) return {};
      direction_ = errors[1].normalized(), start_ = velocity, since_ = last_ = t;
      least_error_ = kInfinity;
    }
    double rate = kInfinity;
    for (const Vec3& error : errors) {
      const double share = std::min(1.0 / envelope.response_time, envelope.braking / error.norm());
      rate = std::min(rate, (error.dot(direction_) - noise) * share);
      least_error_ = std::min(least_error_, error.dot(direction_));
    }
    if (!(rate > 0.0) || t - last_ > envelope.state_timeout) return restart(), Causes{};
    owed_ += rate * (t - last_);
    last_ = t;

    const double gained = (velocity - start_).dot(direction_);
    const bool ignores = gained < kNoResponse * owed_;
    // An autopilot with a speed limit of its own falls short in a harmless way.
    const bool under_way = velocity.dot(direction_) > envelope.unresponsive_error;
    const bool braking = start_.dot(direction_) < -0.7 * start_.norm() && start_.norm() > 1.0;
    const bool long_enough = t - since_ >= envelope.unresponsive_time;
    Causes causes;
    causes.add(Cause::kControllerUnresponsive,
               ignores && long_enough && !under_way && least_error_ > envelope.unresponsive_error);
    if (braking && !ignores && owed_ >= kMeasurable) {
      causes.add(Cause::kWeakBraking, gained < envelope.least_braking_share * owed_);
      restart();
    } else if (long_enough && !causes.any()) {
      restart();
    }
    return causes;
  }

 private:
  static constexpr double kNeverAFault = 0.1;  // m/s of tracking error
  static constexpr double kNoResponse = 0.1;   // The share of what is owed
  static constexpr double kMeasurable = 2.0;   // m/s owed before braking is judged

  Vec3 direction_ = Vec3::Zero(), start_ = Vec3::Zero();
  double since_ = kInfinity, last_ = 0.0, owed_ = 0.0, least_error_ = 0.0;
};

}  // namespace clc
