#include "clc/drone_faults.hpp"

namespace clc {

Causes sensor_faults(double t, const Source& source) {
  const double age = t - source.stamp();
  Causes causes;
  causes.add(Cause::kClock, age < -kClockSkew);
  causes.add(Cause::kSensorBlind, source.blind());
  causes.add(Cause::kSensorStale, !(age <= source.envelope().timeout));
  return causes;
}

Causes health_faults(double t, const Health& health, const DroneEnvelope& envelope) {
  Causes causes;
  causes.add(Cause::kLocalisationUncertain, health.position_std > envelope.max_position_std);
  causes.add(Cause::kTilt, health.tilt > envelope.max_tilt);
  causes.add(Cause::kBatteryLow, health.battery < envelope.low_battery);
  causes.add(Cause::kBatteryCritical, health.battery < envelope.critical_battery);
  causes.add(Cause::kBatteryStale, t - health.battery_stamp > envelope.battery_timeout);
  return causes;
}

Causes StateMonitor::update(double t, double age, const State& state, const CommandHistory* history,
                            const DroneEnvelope& envelope) {
  Causes causes;
  causes.add(Cause::kClock, age < -kClockSkew);
  causes.add(Cause::kStateStale, !(age <= envelope.state_timeout));
  causes.add(Cause::kStateInvalid, !(state.position.norm() < 1e8 && state.velocity.norm() < 1e3));
  if (causes.any()) return tracking_.restart(), causes;

  const double stamp = t - age;
  if (last_) {
    // The most that the mean of two velocities can miss a path by is a quarter of a·t².
    const double elapsed = stamp - last_->stamp;
    const Vec3 flown = 0.5 * elapsed * (state.velocity + last_->state.velocity);
    const double allowed = envelope.max_jump + envelope.max_acceleration * elapsed * elapsed / 4.0;
    causes.add(Cause::kPositionJump,
               (state.position - last_->state.position - flown).norm() > allowed);
  }
  last_ = {stamp, state};
  if (!history) return tracking_.restart(), causes;
  causes.add(tracking_.update(stamp, state.velocity, *history, envelope));
  return causes;
}

}  // namespace clc
