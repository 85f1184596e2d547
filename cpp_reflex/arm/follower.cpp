#include "clc/arm/follower.hpp"

namespace clc::arm {
namespace {

// The stop that is checked is longer than the real one, so that the arm seldom has to brake.
constexpr double kLead = 0.04;  // s
constexpr double kLonger = 1.25;
constexpr double kFaster = 1.02;

constexpr double kWorthStarting = 0.004;  // As a path's speed. The arm does not creep below it.
constexpr int kHalvings = 3;

constexpr double kCorrection = 0.005;  // s of each joint's acceleration; the most in velocity.
constexpr double kTargetClose = 2e-5, kArmClose = 5e-4;  // rad or m; nearer is not corrected.
constexpr double kLongestSettling = 2.0;                 // s

bool within(const Joints& error, const Joints& tolerance) {
  return (error.array().abs() <= tolerance.array()).all();
}

}  // namespace

void Follower::start(Path& path) {
  std::swap(path_, path);
  progress_ = {};
  progress_.outcome = verdict_ = Outcome::kRunning;
  motion_.set({0.0, 0.0});
  places_.clear();
  oldest_ = found_ = held_for_ = settling_for_ = 0.0;
  located_ = false, waiting_ = true;
}

void Follower::give_up(Outcome reason, Causes causes) {
  if (!active() || verdict_ != Outcome::kRunning) return;
  verdict_ = reason;
  progress_.causes = causes;
}

void Follower::locate(const Situation& now, bool stopped_by_robot) {
  if (verdict_ != Outcome::kRunning) return;  // The error stays the one that it was judged by.
  const Envelope& envelope = now.envelope;
  Motion& motion = motion_.value;
  if (places_.empty()) places_.push(now.t - now.elapsed, motion.along);
  if (!stopped_by_robot) oldest_ = std::min(motion.along, places_.at(now.t - now.latency));
  // Under a velocity controller, a late step lets the arm run ahead.
  const double ahead = envelope.positional ? 0.0 : motion.speed * (now.latency - now.delay);
  const Joints sent = path_.at(motion.along), q = sent + envelope.shortest(now.q - sent);
  found_ = path_.nearest(q, oldest_, motion.along + ahead);
  motion.along = std::max(motion.along, found_);
  progress_.error = q - path_.at(found_);

  if (!located_ && !now.previous.isZero(0.0)) give_up(Outcome::kMoving);
  if (!located_ && !within(progress_.error, path_.start_tolerance)) give_up(Outcome::kNotAtStart);
  if (!within(progress_.error, path_.tolerance)) give_up(Outcome::kOffPath);
  located_ = true, waiting_ = now.t < path_.not_before;
}

void Follower::rewind() {
  if (verdict_ != Outcome::kRunning) return;
  motion_.set({found_, 0.0});
  places_.clear();
}

// A gentle pull on to the path. It is small enough to begin or end within a step.
Joints Follower::correction(const Situation& now, const Joints* target) const {
  const Envelope& envelope = now.envelope;
  const Joints error =
      target ? envelope.shortest(*target - path_.at(motion_.value.along)) : progress_.error;
  if (error.cwiseAbs().maxCoeff() < (target ? kTargetClose : kArmClose)) return Joints::Zero();
  const double lag = target ? 2.0 * (now.latency - now.delay) : 3.0 * now.latency;
  return envelope.ramp(Joints::Zero(), -error / (lag + kLead), kCorrection);
}

// The arm keeps its offset from the path, apart from the correction that is sent now.
Stop Follower::stop_from(const Situation& now, double speed, const Joints& correction,
                         const Joints* target) const {
  const double along = motion_.value.along, duration = kLonger * speed / Path::kBraking;
  const double ahead = speed * (now.latency - now.delay + kLead + 0.5 * duration);
  const double travel = std::min(along - oldest_ + ahead, path_.length() - found_);
  const double leg = travel / Stop::kLegs;
  const Joints origin = path_.at(found_) - now.latency * correction;
  Stop stop{kFaster * speed * path_.direction(along) + correction, {}, Joints::Zero(), duration};
  double from = found_;
  for (std::size_t i = 0; i < Stop::kLegs; ++i, from += leg) {
    stop.ends.push_back(path_.at(from + leg) - origin);
    stop.deviation = stop.deviation.cwiseMax(path_.bulge(from, from + leg));
  }
  stop.deviation += now.drift(duration);
  if (target) {
    const Joints offset = now.envelope.shortest(*target - path_.at(along));
    stop.deviation += (offset - progress_.error).cwiseAbs();
  }
  return stop;
}

Joints Follower::advance(double speed, double pace) {
  const double from = motion_.value.along, to = std::min(from + speed * pace, path_.length());
  motion_.value = {to, to < path_.length() ? speed : 0.0};
  return (path_.at(to) - path_.at(from)) / pace;
}

Joints Follower::brake(const Envelope& envelope, const Joints& previous, double elapsed,
                       double pace) {
  const double speed = std::max(0.0, motion_.value.speed - Path::kBraking * elapsed);
  return envelope.ramp(previous, advance(speed, pace), elapsed);
}

Follower::Result Follower::follow(const Situation& now, SelfDistances& distances,
                                  const Joints* target) {
  const auto [along, last] = motion_.value;
  const double pace = now.elapsed, change = Path::kBraking * pace;
  const double wanted = along < path_.length() ? path_.speed(along + last * pace) : 0.0;
  Result result{Joints::Zero(), wanted * path_.direction(along), {}, true};
  const Joints pull = correction(now, target);
  const auto clear = [&](double speed) {
    const double checked = std::max(speed, std::min(wanted, kWorthStarting));
    const Causes blocked = check_stop(now, distances, stop_from(now, checked, pull, target));
    result.causes.add(blocked);
    return !blocked.any();
  };

  double low = std::max(0.0, last - change), high = std::clamp(wanted, low, last + change);
  if (verdict_ != Outcome::kRunning || waiting_) {
    result.requested.setZero();
  } else if ((high == 0.0 && pull.isZero(0.0)) || clear(high)) {
    result.causes.add(Cause::kAccelerationLimit, high < wanted);
    low = high, result.braked = false;
  } else {
    for (int i = 0; i < kHalvings && high > kWorthStarting; ++i) {
      const double middle = 0.5 * (low + high);
      const bool passes = clear(middle);
      (passes ? low : high) = middle;
      result.braked = result.braked && !passes;
    }
  }
  const Joints velocity = advance(low, pace) + (result.braked ? Joints::Zero() : pull);
  result.command = now.envelope.ramp(now.previous, velocity, pace);
  return result;
}

void Follower::end_step(const Envelope& envelope, double t, double gap, const Joints& command,
                        Causes causes) {
  if (std::isnan(progress_.began)) progress_.began = t;
  const auto [along, speed] = motion_.value;
  places_.push(t, along);
  progress_.along = along;
  const bool resting = speed == 0.0 && command.isZero(0.0), there = along == path_.length();
  held_for_ = resting && causes.any() ? held_for_ + gap : 0.0;
  settling_for_ = there && !causes.any() ? settling_for_ + gap : settling_for_;
  if (verdict_ == Outcome::kRunning) progress_.causes = causes;

  const bool overdue = settling_for_ > kLongestSettling, delivered = oldest_ == path_.length();
  const bool close = within(progress_.error, path_.goal_tolerance);
  if (delivered && close && (resting || overdue)) give_up(Outcome::kArrived);
  if (overdue) give_up(Outcome::kOffGoal);
  if (held_for_ > envelope.trajectory_timeout) give_up(Outcome::kHeldUp, causes);
  // A path that never began has no say in how the arm comes to rest.
  if (verdict_ != Outcome::kRunning && (resting || along == 0.0)) {
    progress_.outcome = verdict_, progress_.ended = t;
  }
}

}  // namespace clc::arm
