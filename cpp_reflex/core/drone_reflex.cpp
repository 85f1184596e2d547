#include "clc/drone_reflex.hpp"

namespace clc {
namespace {

constexpr double kLongestHold = 0.5;      // s; a longer gap between steps is a pause, not a rate.
constexpr double kTouchdownSpeed = 0.35;  // m/s

std::vector<Source> make_sources(const DroneEnvelope& envelope) {
  std::vector<Source> sources;
  for (std::size_t i = 0; i < envelope.sources.size(); ++i) sources.emplace_back(envelope, i);
  return sources;
}

}  // namespace

DroneReflex::DroneReflex(const DroneEnvelope& envelope)
    : envelope_(envelope),
      sources_(make_sources(envelope_)),
      filter_(envelope_, sources_),
      failsafes_(envelope.policies),
      hold_(envelope.period) {
  configure(envelope);
}

bool DroneReflex::configure(const DroneEnvelope& envelope) {
  if (envelope.max_points != envelope_.max_points) return false;
  if (envelope.sources.size() != sources_.size()) return false;
  envelope_ = envelope;
  failsafes_.configure(envelope.policies);
  history_.set_window(envelope.command_delay + envelope.state_timeout);
  return true;
}

void DroneReflex::set_phase(Phase phase) {
  if (phase != phase_) column_.reset();
  phase_ = phase;
}

void DroneReflex::reset() {
  if (failsafes_.reset() || stop_pressed_) requested_at_ = -kInfinity;
  stop_pressed_ = false;
  hovered_for_ = 0.0;
  monitor_.restart();
}

void DroneReflex::sent(const Vec3& command) {
  if (last_step_ > -kInfinity && command.norm() < 1e3) history_.push(last_step_, command);
}

Decision DroneReflex::step(const Input& input) noexcept {
  const bool clock_ok = advance_clock(input.t);
  if (input.request && clock_ok) request_ = *input.request, requested_at_ = input.t;

  Decision decision;
  const Causes present = faults(input, clock_ok, decision);
  failsafes_.update(present, elapsed_);
  Causes& causes = decision.causes = failsafes_.active();
  const bool requested = !present.has(Cause::kCommandStale, Cause::kCommandInvalid);
  const bool located = !present.has(Cause::kClock, Cause::kStateInvalid, Cause::kStateStale);
  if (requested) decision.requested = request_.velocity;

  // No policy can make it follow a command that it lacks, or fly without knowing where it is.
  const Action action = std::max(failsafes_.action(), requested ? Action::kFilter : Action::kStop);
  if (!located) {
    hover_.release();
  } else if (action == Action::kLand) {
    land(input, decision);
  } else if (action == Action::kStop) {
    hover(input, decision);
  } else {
    follow(input, decision);
  }
  if (phase_ == Phase::kFlight && action != Action::kLand) column_.reset();
  const bool hovering = action != Action::kFilter && (!located || airborne(input.state));
  hovered_for_ = hovering ? hovered_for_ + elapsed_ : 0.0;

  if (requested && located && !causes.has(Cause::kEmergencyStop)) {
    const double limit = envelope_.max_yaw_rate;
    decision.yaw_rate = std::clamp(request_.yaw_rate, -limit, limit);
    const bool limited = decision.yaw_rate != request_.yaw_rate;
    causes.add(Cause::kYawRateLimit, limited);
    if (limited && decision.mode == Mode::kPass) decision.mode = Mode::kFilter;
  }
  sent(decision.command);
  return decision;
}

// False if the time is no number or ran backward. Nothing stamped before that can be trusted.
bool DroneReflex::advance_clock(double t) {
  elapsed_ = 0.0;
  if (!std::isfinite(t)) return false;
  const double elapsed = t - last_step_;
  last_step_ = t;
  if (elapsed < 0.0) {
    history_.clear();
    monitor_.restart();
    for (Source& source : sources_) source.expire();
    requested_at_ = health_.battery_stamp = -kInfinity;
    return false;
  }
  // A caller that steps more slowly than configured holds each command for longer.
  if (elapsed <= kLongestHold) {
    hold_ = std::max({envelope_.period, elapsed, hold_ * (1.0 - elapsed)});
  }
  if (elapsed < kInfinity) elapsed_ = std::min(elapsed, kLongestHold);
  return true;
}

Causes DroneReflex::faults(const Input& input, bool clock_ok, Decision& decision) {
  const bool fresh = input.t - requested_at_ <= envelope_.command_timeout;
  const bool finite = request_.velocity.allFinite() && std::isfinite(request_.yaw_rate);
  Causes causes = input.faults;
  causes.add(Cause::kEmergencyStop, stop_pressed_);
  causes.add(Cause::kClock, !clock_ok);
  causes.add(Cause::kCommandInvalid, fresh && !finite);
  causes.add(Cause::kCommandStale, !fresh);
  causes.add(Cause::kHoverTimeout, hovered_for_ > envelope_.max_hover_time);
  causes.add(health_faults(input.t, health_, envelope_));
  if (clock_ok) {
    const CommandHistory* history = airborne(input.state) ? &history_ : nullptr;
    causes.add(monitor_.update(input.t, input.state_age, input.state, history, envelope_));
  }
  const bool jumped = causes.has(Cause::kPositionJump);
  if (jumped) hover_.release(), column_.reset();
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    if (jumped) sources_[i].forget();
    const Causes own = sensor_faults(input.t, sources_[i]);
    decision.failed_sources |= own.any() ? 1U << i : 0U;
    causes.add(own);
  }
  return causes;
}

// Take-off and landing narrow the fence to a slow column without a floor, and exempt the ground.
DroneFilter::Situation DroneReflex::situation(const Input& input, Phase phase) {
  Region region{envelope_.fence, phase != Phase::kFlight};
  double max_speed = envelope_.max_speed;
  if (phase != Phase::kFlight) {
    if (!column_) column_ = input.state.position;
    const Vec3 half(envelope_.column_radius, envelope_.column_radius, kInfinity);
    region.fence.min = region.fence.min.cwiseMax(*column_ - half);
    region.fence.max = region.fence.max.cwiseMin(*column_ + half);
    region.fence.min.z() = -kInfinity;
    max_speed = std::min(max_speed, envelope_.column_speed);
  }
  const double age = std::max(0.0, input.state_age);
  return {input.t, input.state, age, hold_, region, max_speed, airborne(input.state)};
}

// Below the fence's floor the vehicle may be on the ground, where it must not lift off unasked.
bool DroneReflex::airborne(const State& state) const {
  return state.position.z() >= envelope_.fence.min.z();
}

DroneFilter::Result DroneReflex::apply(const DroneFilter::Situation& now, const Vec3& request,
                                       Decision& decision) {
  const auto result = filter_.filter(now, clamp_norm(request, now.max_speed), history_);
  decision.command = result.command;
  decision.obstacle_clearance = filter_.barriers().obstacle_clearance();
  decision.fence_clearance = filter_.barriers().fence_clearance();
  return result;
}

void DroneReflex::follow(const Input& input, Decision& decision) {
  hover_.release();
  const auto now = situation(input, phase_);
  Vec3 request = request_.velocity;
  Causes limits;
  if (phase_ == Phase::kTakeoff && request.z() < 0.0 && !airborne(input.state)) {
    request.z() = 0.0;
    limits.add(Cause::kGeofence);
  }
  limits.add(Cause::kSpeedLimit, clamp_norm(request, now.max_speed) != request);
  const auto result = apply(now, request, decision);
  limits.add(result.causes);
  decision.causes.add(limits);
  decision.mode = limits.any() ? Mode::kFilter : Mode::kPass;
  if (phase_ == Phase::kLanding) decision.mode = Mode::kLand;
  if (result.braked) decision.mode = Mode::kStop;
}

void DroneReflex::hover(const Input& input, Decision& decision) {
  if (!airborne(input.state)) return hover_.release();
  auto now = situation(input, phase_);
  now.following = false;
  apply(now, hover_.command(input.t, input.state, envelope_), decision);
}

// Comes to rest first, and then sinks on the spot for as long as nothing is in the way.
void DroneReflex::land(const Input& input, Decision& decision) {
  decision.mode = Mode::kLand;
  Vec3 request = hover_.command(input.t, input.state, envelope_);
  if (!hover_.holding()) return;
  const double height = input.state.position.z() - envelope_.ground_top - envelope_.radius;
  const double lag = envelope_.response_time + envelope_.command_delay;
  request.z() =
      -std::min(0.8 * envelope_.column_speed, std::max(kTouchdownSpeed, height / lag / 2));
  auto now = situation(input, Phase::kLanding);
  now.following = false;
  // Outside the fence is no reason to stay in the air.
  now.region.fence = {*column_ - Vec3(1, 1, kInfinity) * envelope_.column_radius,
                      *column_ + Vec3(1, 1, 1e3) * envelope_.column_radius};
  decision.causes.add(apply(now, request, decision).causes);
}

}  // namespace clc
