#include "clc/arm/reflex.hpp"

#include "clc/arm/stop_check.hpp"

namespace clc::arm {
namespace {

constexpr double kLongestHold = 0.5;  // s; a longer gap between steps is a pause, not a rate.
constexpr double kFirstStep = 0.001;  // s; the rate of steps is not known yet.
constexpr double kStampSkew = 0.05;   // s; a stamp further ahead is on another clock.
constexpr int kMostRepeats = 20;      // Steps at one time, before the clock counts as paused.
constexpr double kNoise = 1e-9;       // A smaller request is a solver's rounding error.

bool plausible(const Reflex::Input& input) {
  return (input.q.array().abs() < 1e6).all() && (input.dq.array().abs() < 1e3).all();
}

}  // namespace

Reflex::Reflex(Setup setup)
    : setup_(std::move(setup)),
      cell_{Cloud(envelope_.max_points), {}},
      failsafes_(envelope_.policies),
      elapsed_(kFirstStep),
      pace_(kFirstStep),
      hold_(envelope_.period) {}

void Reflex::exchange(Setup& setup) noexcept {
  std::swap(setup_, setup);
  failsafes_.configure(envelope_.policies);
  cell_.cloud.sort_again();
}

void Reflex::reset() {
  if (failsafes_.reset() || emergency_) requested_at_ = -kInfinity;
  emergency_ = false;
  astray_for_ = 0.0;
}

Decision Reflex::step(const Input& input) noexcept {
  const bool clock_ok = advance_clock(input.t);
  if (input.request && clock_ok) request_ = *input.request, requested_at_ = input.t;
  if (clock_ok && plausible(input) && delay(input) < kInfinity) track(input);
  failsafes_.update(faults(input, clock_ok), gap_);

  Decision decision{brake(), Mode::kStop, failsafes_.active()};
  if (failsafes_.action() == Action::kFilter) follow(input, decision);
  previous_ = decision.command;
  if (last_step_ > -kInfinity) commands_.push(last_step_, previous_);
  return decision;
}

// False if the time is no number, ran backward or stands still. A stop then keeps the last pace.
bool Reflex::advance_clock(double t) {
  gap_ = 0.0;
  if (!std::isfinite(t)) return false;
  const double gap = t - last_step_;
  last_step_ = t;
  repeats_ = gap == 0.0 ? std::min(repeats_ + 1, kMostRepeats) : 0;
  if (gap < 0.0) return forget(), false;
  if (gap == 0.0 || gap == kInfinity) return repeats_ < kMostRepeats;
  gap_ = gap;
  elapsed_ = std::min(gap, kLongestHold);
  pace_ = std::min(gap, hold_);
  // A caller that steps more slowly than configured holds each command for longer.
  if (gap <= kLongestHold) hold_ = std::max({envelope_.period, gap, hold_ * (1.0 - gap)});
  return true;
}

// Nothing that was stamped before the clock ran backward can be trusted.
void Reflex::forget() {
  commands_.clear();
  states_.clear();
  cell_.cloud.expire();
  cell_.people.stamp = requested_at_ = -kInfinity;
}

// Infinite if the state is too old to use.
double Reflex::delay(const Input& input) const {
  if (!(input.state_age <= envelope_.state_timeout)) return kInfinity;
  return envelope_.command_delay + std::max(0.0, input.state_age);
}

// The controller may be following any command that is still in flight, but no other.
void Reflex::track(const Input& input) {
  const double fastest = input.dq.cwiseAbs().cwiseQuotient(envelope_.max_velocity).maxCoeff();
  if (!started_ && input.dq.cwiseAbs().maxCoeff() >= envelope_.tracking_tolerance) {
    previous_ = input.dq / std::max(1.0, fastest);  // It takes over an arm that is moving.
  }
  started_ = true;
  states_.push(input.t - std::max(0.0, input.state_age), input.q);

  Joints low = previous_, high = previous_;
  commands_.for_each(input.t - delay(input) - hold_, input.t, [&](const Joints& sent, double) {
    low = low.cwiseMin(sent), high = high.cwiseMax(sent);
  });
  tracking_error_ = (input.dq - high).cwiseMax(low - input.dq).cwiseMax(0.0);
  const bool astray = tracking_error_.maxCoeff() > envelope_.tracking_tolerance;
  astray_for_ = astray ? astray_for_ + std::min(gap_, hold_) : 0.0;
}

Causes Reflex::faults(const Input& input, bool clock_ok) const {
  const People& people = cell_.people;
  const double scan_age = input.t - cell_.cloud.stamp(), people_age = input.t - people.stamp;
  const bool fresh = input.t - requested_at_ <= envelope_.command_timeout;
  const bool early =
      scan_age < -kStampSkew || people_age < -kStampSkew || input.state_age < -kStampSkew;
  const bool watching = envelope_.has_people || !people.spheres.empty();
  Causes causes;
  causes.add(Cause::kEmergencyStop, emergency_);
  causes.add(Cause::kClock, !clock_ok || early);
  causes.add(Cause::kStateInvalid, !plausible(input));
  causes.add(Cause::kStateStale, delay(input) == kInfinity);
  causes.add(Cause::kControllerUnresponsive, astray_for_ > envelope_.tracking_patience);
  causes.add(Cause::kSensorBlind, cell_.cloud.blind());
  causes.add(Cause::kSensorStale, envelope_.has_camera && !(scan_age <= envelope_.sensor_timeout));
  causes.add(Cause::kPeopleStale,
             people.unusable || (watching && !(people_age <= envelope_.people_timeout)));
  causes.add(Cause::kDeadlineMissed, fresh && gap_ > envelope_.deadline && !previous_.isZero(0.0));
  causes.add(Cause::kCommandInvalid, fresh && !request_.allFinite());
  causes.add(Cause::kCommandStale, !fresh);
  return causes;
}

void Reflex::sort_cloud() {
  double reach = 0.0;
  for (int body = envelope_.chain.size; body > 0; --body) {
    const Ball& bound = setup_.cover.bodies[body].bound;
    const Joint& joint = envelope_.chain.joints[body - 1];
    reach = std::max(reach, bound.centre.norm() + bound.radius) + 2.0 * joint.stroke;
    if (body > 1) reach += joint.parent_from_joint.origin.norm();
  }
  envelope_.chain.place(states_.at(cell_.cloud.stamp()), pose_);
  cell_.cloud.sort(setup_.cover, pose_, envelope_.body_padding, 1.25 * (reach + envelope_.margin));
}

// `decision` arrives holding the next command of the last stop that was checked.
void Reflex::follow(const Input& input, Decision& decision) {
  if (!cell_.cloud.sorted()) sort_cloud();
  envelope_.chain.place(input.q, pose_);
  setup_.distances.start(setup_.cover, pose_);
  const double until = delay(input), change = repeats_ > 0 ? 0.0 : pace_;
  const Situation now{envelope_, setup_.cover, setup_.contact, cell_,     commands_,
                      pose_,     input.t,      input.q,        previous_, tracking_error_,
                      change,    until,        until + hold_};

  Proposal proposal(now, setup_.distances, storage_);
  const auto proposed = proposal.command((request_.array().abs() < kNoise).select(0.0, request_));
  decision.causes.add(proposal.causes());
  if (!proposed) return;

  if (*proposed != decision.command) {
    Joints command = *proposed;
    const Causes blocked = check_stop(now, setup_.distances, command);
    decision.causes.add(blocked);
    if (blocked.any()) {
      command = 0.5 * (command + decision.command);
      if (check_stop(now, setup_.distances, command).any()) return;
    }
    decision.command = command;
  } else if (decision.causes.has(Cause::kPerson)) {
    return;
  }
  decision.mode = decision.causes.any() ? Mode::kFilter : Mode::kPass;
}

}  // namespace clc::arm
