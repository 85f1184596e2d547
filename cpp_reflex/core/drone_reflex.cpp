#include "clc/drone_reflex.hpp"

namespace clc {
namespace {

constexpr double kLongestHold = 0.5;  // s; a longer gap between steps is a pause, not a rate.

bool plausible(const State& state) {
  return state.position.norm() < 1e8 && state.velocity.norm() < 1e3;
}

}  // namespace

DroneReflex::DroneReflex(const DroneEnvelope& envelope)
    : envelope_(envelope),
      obstacles_(envelope.max_points),
      history_(envelope.command_delay + envelope.state_timeout),
      filter_(envelope),
      hover_(envelope),
      hold_(envelope.period) {}

void DroneReflex::set_phase(Phase phase) {
  if (phase != phase_) column_.reset();
  phase_ = phase;
}

void DroneReflex::reset() {
  if (latched_) requested_at_ = -kInfinity;
  latched_ = false;
}

Decision DroneReflex::step(const Input& input) noexcept {
  const bool clock_ok = advance_clock(input.t);
  if (input.request && clock_ok) request_ = *input.request, requested_at_ = input.t;

  Decision decision;
  Causes& causes = decision.causes = faults(input, clock_ok);
  const bool requested = !causes.has(Cause::kCommandStale, Cause::kCommandInvalid);
  const bool located = !causes.has(Cause::kClock, Cause::kStateInvalid, Cause::kStateStale);
  if (requested) decision.requested = request_.velocity;

  if (!causes.any()) {
    follow(input, decision);
  } else if (located) {
    hover(input, decision);
  } else {
    hover_.release();
  }

  if (requested && located && !latched_) {
    const double limit = envelope_.max_yaw_rate;
    decision.yaw_rate = std::clamp(request_.yaw_rate, -limit, limit);
    causes.add(Cause::kYawRateLimit, decision.yaw_rate != request_.yaw_rate);
  }
  if (decision.mode == Mode::kPass && causes.any()) decision.mode = Mode::kFilter;
  if (decision.mode != Mode::kStop && phase_ == Phase::kLanding) decision.mode = Mode::kLand;
  if (last_step_ > -kInfinity) history_.push(last_step_, decision.command);
  return decision;
}

// False if the time is no number or ran backward. Nothing stamped before that can be trusted.
bool DroneReflex::advance_clock(double t) {
  if (!std::isfinite(t)) return false;
  const double elapsed = t - last_step_;
  last_step_ = t;
  if (elapsed < 0.0) {
    history_.clear();
    obstacles_.expire();
    requested_at_ = -kInfinity;
    return false;
  }
  // A caller that steps more slowly than configured holds each command for longer.
  if (elapsed <= kLongestHold) {
    hold_ = std::max({envelope_.period, elapsed, hold_ * (1.0 - elapsed)});
  }
  return true;
}

Causes DroneReflex::faults(const Input& input, bool clock_ok) const {
  const double scan_age = input.t - obstacles_.stamp();
  const bool fresh = input.t - requested_at_ <= envelope_.command_timeout;
  const bool finite = request_.velocity.allFinite() && std::isfinite(request_.yaw_rate);
  const bool early = scan_age < -kClockSkew || input.state_age < -kClockSkew;
  Causes causes;
  causes.add(Cause::kEmergencyStop, latched_);
  causes.add(Cause::kClock, !clock_ok || input.clock_stalled || early);
  causes.add(Cause::kStateInvalid, !plausible(input.state));
  causes.add(Cause::kStateStale, !(input.state_age <= envelope_.state_timeout));
  causes.add(Cause::kSensorBlind, obstacles_.blind());
  causes.add(Cause::kSensorStale, !(scan_age <= envelope_.sensor_timeout));
  causes.add(Cause::kCommandInvalid, fresh && !finite);
  causes.add(Cause::kCommandStale, !fresh);
  return causes;
}

// Take-off and landing narrow the fence to a slow column without a floor, and exempt the ground.
DroneFilter::Situation DroneReflex::situation(const Input& input) {
  Region region{{envelope_.fence_min, envelope_.fence_max}, -kInfinity};
  double max_speed = envelope_.max_speed;
  if (phase_ != Phase::kFlight) {
    if (!column_) column_ = input.state.position;
    const Vec3 half(envelope_.column_radius, envelope_.column_radius, kInfinity);
    region.fence.min = region.fence.min.cwiseMax(*column_ - half);
    region.fence.max = region.fence.max.cwiseMin(*column_ + half);
    region.fence.min.z() = -kInfinity;
    region.ground_top = envelope_.ground_top;
    max_speed = std::min(max_speed, envelope_.column_speed);
  }
  const double age = std::max(0.0, input.state_age);
  return {input.t, input.state, age, hold_, region, max_speed, airborne(input.state)};
}

// Below the fence's floor the vehicle may be on the ground, where it must not lift off unasked.
bool DroneReflex::airborne(const State& state) const {
  return state.position.z() >= envelope_.fence_min.z();
}

void DroneReflex::follow(const Input& input, Decision& decision) {
  hover_.release();
  const auto now = situation(input);
  Vec3 request = request_.velocity;
  if (phase_ == Phase::kTakeoff && request.z() < 0.0 && !airborne(input.state)) {
    request.z() = 0.0;
    decision.causes.add(Cause::kGeofence);
  }
  const Vec3 limited = clamp_norm(request, now.max_speed);
  decision.causes.add(Cause::kSpeedLimit, limited != request);

  const auto result = filter_.filter(now, limited, obstacles_, history_);
  decision.command = result.command;
  decision.clearance = result.clearance;
  decision.causes.add(result.causes);
  decision.mode = result.braked ? Mode::kStop : Mode::kPass;
}

void DroneReflex::hover(const Input& input, Decision& decision) {
  if (!airborne(input.state)) return hover_.release();
  auto now = situation(input);
  now.may_back_off = false;
  const Vec3 correction = clamp_norm(hover_.command(input.t, input.state), now.max_speed);
  const auto result = filter_.filter(now, correction, obstacles_, history_);
  decision.command = result.command;
  decision.clearance = result.clearance;
}

}  // namespace clc
