#include "clc/arm/reflex.hpp"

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
      cell_(setup_),
      failsafes_(envelope_.policies),
      elapsed_(kFirstStep),
      pace_(kFirstStep),
      hold_(envelope_.period) {}

void Reflex::exchange(Setup& setup) noexcept {
  std::swap(setup_, setup);
  failsafes_.configure(envelope_.policies);
  now_.reset();
  for (Cloud& cloud : cell_.clouds) cloud.sort_again();
  if (envelope_.max_acceleration != setup.envelope.max_acceleration ||
      envelope_.max_velocity != setup.envelope.max_velocity) {
    follower_.give_up(Outcome::kNewBounds);
  }
}

void Reflex::reset() {
  const Causes cleared = latched();
  if (failsafes_.reset() || emergency_) {
    requested_at_ = -kInfinity;
    follower_.give_up(Outcome::kFault, cleared);
    target_.settle();
  }
  emergency_ = false;
  monitor_.excuse();
}

void Reflex::sent(const Joints& command) {
  if (last_step_ == -kInfinity || !(command.array().abs() < 1e3).all()) return;
  previous_.value = command;
  commands_.push(last_step_, command);
}

Decision Reflex::step(const Input& input) noexcept {
  const bool clock_ok = advance_clock(input);
  if (input.request && clock_ok) {
    request_ = *input.request, requested_at_ = input.t;
    if (!(request_.array().abs() < kNoise).all()) follower_.give_up(Outcome::kTakenOver);
  }
  Decision decision;
  Causes present = faults(input, clock_ok, decision);
  now_.reset();
  if (clock_ok && plausible(input) && delay(input) < kInfinity) {
    present.add(track(input));
    prepare(input);
  }
  failsafes_.update(present, gap_);
  decision.causes = failsafes_.active();
  const bool out_of_hand = decision.causes.has(Cause::kProtectiveStop, Cause::kPositionJump,
                                               Cause::kControllerUnresponsive, Cause::kWeakBraking);
  if (std::exchange(out_of_hand_, out_of_hand) != out_of_hand) target_.settle();

  const bool free = now_ && failsafes_.action() == Action::kFilter;
  if (follower_.active()) {
    follow_path(input.t, free, decision);
  } else {
    if (!present.has(Cause::kCommandStale, Cause::kCommandInvalid)) decision.requested = request_;
    decision.command = envelope_.ramp(previous_.value, Joints::Zero(), elapsed_);
    if (free) follow_request(decision);
  }
  const bool stopping = !previous_.value.isZero(0.0);
  previous_.value = decision.command;
  if (last_step_ > -kInfinity) commands_.push(last_step_, decision.command);
  target_.advance(decision.command, pace_);
  if (envelope_.positional && target_.known()) decision.position = target_.value();
  if (!envelope_.positional && now_) decision.position = input.q + now_->latency * decision.command;
  decision.position_safe = decision.position && (now_ ? !target_.far() : stopping);
  return decision;
}

Clearance Reflex::clearance() noexcept {
  return now_ ? meter_.measure(setup_, *now_, previous_.value) : Clearance{};
}

// False if the time is no number, ran backward or stands still. A stop then keeps the last pace.
bool Reflex::advance_clock(const Input& input) {
  const double gap = input.t - last_step_;
  const bool reported = input.faults.has(Cause::kClock);
  const bool again = input.waited && gap == 0.0 && !reported;
  previous_.begin_step(again), target_.begin_step(again), follower_.begin_step(again);
  gap_ = 0.0;
  if (again) return true;
  if (input.waited && !(gap > 0.0)) elapsed_ = pace_ = std::clamp(*input.waited, 1e-6, hold_);
  if (!std::isfinite(input.t)) return false;
  last_step_ = input.t;
  repeats_ = gap == 0.0 ? std::min(repeats_ + 1, kMostRepeats) : 0;
  if (gap < 0.0) return forget(), false;
  if (gap == 0.0 || gap == kInfinity) return repeats_ < kMostRepeats && !reported;
  gap_ = gap;
  elapsed_ = std::min(gap, kLongestHold);
  pace_ = std::min(gap, hold_);
  // A caller that steps more slowly than configured holds each command for longer.
  if (gap <= kLongestHold) hold_ = std::max({envelope_.period, gap, hold_ * (1.0 - gap)});
  return !reported;
}

// Nothing that was stamped before the clock ran backward can be trusted.
void Reflex::forget() {
  commands_.clear();
  states_.clear();
  monitor_.restart();
  for (Cloud& cloud : cell_.clouds) cloud.expire();
  cell_.people.stamp = requested_at_ = -kInfinity;
  Causes clock;
  clock.add(Cause::kClock);
  follower_.give_up(Outcome::kFault, clock);
  follower_.forget();
}

// Infinite if the state is too old to use.
double Reflex::delay(const Input& input) const {
  if (!(input.state_age <= envelope_.state_timeout)) return kInfinity;
  return envelope_.command_delay + std::max(0.0, input.state_age);
}

// Takes in a usable state, and returns the faults that it shows.
Causes Reflex::track(const Input& input) {
  const double fastest = input.dq.cwiseAbs().cwiseQuotient(envelope_.max_velocity).maxCoeff();
  if (!started_ && input.dq.cwiseAbs().maxCoeff() >= envelope_.tracking_tolerance) {
    previous_.set(input.dq / std::max(1.0, fastest));  // It takes over an arm that is moving.
  }
  started_ = true;
  const double stamp = input.t - std::max(-kStampSkew, input.state_age);
  const double since = input.t - delay(input);
  states_.push(stamp, envelope_.beside(input.q, states_.empty() ? input.q : states_.at(kInfinity)));

  if (envelope_.positional) {
    Joints behind = Joints::Zero(), ahead = Joints::Zero();
    commands_.for_each(since, input.t, [&](const Joints& sent, double held) {
      behind += held * sent.cwiseMin(0.0), ahead += held * sent.cwiseMax(0.0);
    });
    target_.observe(envelope_, input.t, input.q, behind, ahead);
  }
  Joints low = previous_.value, high = previous_.value;
  commands_.for_each(since - hold_ - input.velocity_lag, input.t, [&](const Joints& sent, double) {
    low = low.cwiseMin(sent), high = high.cwiseMax(sent);
  });
  if (input.faults.has(Cause::kProtectiveStop)) monitor_.excuse();
  return monitor_.update(envelope_, stamp, input.q, input.dq, low, high, std::min(gap_, hold_));
}

Causes Reflex::faults(const Input& input, bool clock_ok, Decision& decision) const {
  const People& people = cell_.people;
  const double people_age = input.t - people.stamp;
  const bool on_path = follower_.active();
  const bool fresh = input.t - requested_at_ <= envelope_.command_timeout;
  const bool early = people_age < -kStampSkew || input.state_age < -kStampSkew;
  const bool watching = envelope_.has_people || !people.spheres.empty();
  const bool late = gap_ > envelope_.deadline && !previous_.value.isZero(0.0);
  Causes causes = input.faults;
  causes.add(Cause::kEmergencyStop, emergency_);
  causes.add(Cause::kClock, !clock_ok || early);
  causes.add(Cause::kStateInvalid, !plausible(input));
  causes.add(Cause::kStateStale, delay(input) == kInfinity);
  causes.add(Cause::kPeopleStale,
             people.unusable || (watching && !(people_age <= envelope_.people_timeout)));
  causes.add(Cause::kDeadlineMissed, (fresh || on_path) && late);
  causes.add(Cause::kCommandInvalid, fresh && !request_.allFinite());
  causes.add(Cause::kCommandStale, !fresh && !on_path);
  for (std::size_t i = 0; i < cell_.clouds.size(); ++i) {
    const Cloud& cloud = cell_.clouds[i];
    const double age = input.t - cloud.stamp();
    Causes own;
    own.add(Cause::kClock, age < -kStampSkew);
    own.add(Cause::kSensorBlind, cloud.blind() || !cloud.whole());
    own.add(Cause::kSensorStale, envelope_.has_camera && !(age <= cloud.envelope().timeout));
    decision.failed_sources |= own.any() ? 1U << i : 0U;
    causes.add(own);
  }
  return causes;
}

void Reflex::prepare(const Input& input) {
  for (Cloud& cloud : cell_.clouds) {
    if (cloud.sorted()) continue;
    envelope_.chain.place(states_.at(cloud.stamp()), pose_);
    cloud.sort(pose_);
  }
  envelope_.chain.place(input.q, pose_);
  const double until = delay(input), change = repeats_ > 0 && !input.waited ? 0.0 : pace_;
  now_.emplace(Situation{envelope_, setup_.cover, setup_.contact, cell_, commands_, pose_, input.t,
                         input.q, previous_.value, monitor_.error(), target_.slack(), change, until,
                         until + hold_});
}

// `decision` arrives holding the next command of the last stop that was checked.
void Reflex::follow_request(Decision& decision) {
  const Situation& now = *now_;
  SelfDistances& distances = setup_.distances;
  distances.start(setup_.cover, pose_);
  Proposal proposal(now, distances, storage_);
  const auto proposed = proposal.command((request_.array().abs() < kNoise).select(0.0, request_));
  decision.causes.add(proposal.causes());
  if (!proposed) return;

  if (*proposed != decision.command) {
    Joints command = *proposed;
    const Causes blocked = check_stop(now, distances, synchronised_stop(now, command));
    decision.causes.add(blocked);
    if (blocked.any()) {
      command = 0.5 * (command + decision.command);
      if (check_stop(now, distances, synchronised_stop(now, command)).any()) return;
    }
    decision.command = command;
  } else if (decision.causes.has(Cause::kPerson)) {
    return;
  }
  decision.mode = decision.causes.any() ? Mode::kFilter : Mode::kPass;
}

void Reflex::follow_path(double t, bool free, Decision& decision) {
  if (latched().any()) follower_.give_up(Outcome::kFault, latched());
  const bool stopped_by_robot = decision.causes.has(Cause::kProtectiveStop);
  const bool begun = !std::isnan(follower_.progress().began);
  if (!begun && (!now_ || stopped_by_robot)) follower_.give_up(Outcome::kFault, decision.causes);
  if (now_) follower_.locate(*now_, stopped_by_robot);
  if (free && now_->elapsed > 0.0) {
    setup_.distances.start(setup_.cover, pose_);
    const Joints* target = envelope_.positional ? &target_.value() : nullptr;
    const auto result = follower_.follow(*now_, setup_.distances, target);
    decision.command = result.command, decision.requested = result.requested;
    decision.causes.add(result.causes);
    if (!result.braked) decision.mode = decision.causes.any() ? Mode::kFilter : Mode::kPass;
  } else {
    decision.command = follower_.brake(envelope_, previous_.value, elapsed_, pace_);
    if (now_ && stopped_by_robot && decision.command.isZero(0.0)) follower_.rewind();
  }
  follower_.end_step(envelope_, t, gap_, decision.command, decision.causes);
}

}  // namespace clc::arm
