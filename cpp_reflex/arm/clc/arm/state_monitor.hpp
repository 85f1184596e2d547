// Holds the measured motion against itself, and against the commands in flight.
#pragma once

#include "clc/arm/envelope.hpp"

namespace clc::arm {

class StateMonitor {
 public:
  void restart() { stamp_ = -kInfinity, excuse(); }
  // For when the arm is not expected to follow its commands.
  void excuse() { astray_for_ = 0.0, owed_.setZero(); }

  // The controller may be following any velocity from `low` to `high`, but no other.
  // `elapsed` is the time since the last call.
  Causes update(const Envelope& envelope, double stamp, const Joints& q, const Joints& dq,
                const Joints& low, const Joints& high, double elapsed) {
    error_ = (dq - high).cwiseMax(low - dq).cwiseMax(0.0);
    const bool astray = error_.maxCoeff() > envelope.tracking_tolerance;
    astray_for_ = astray ? astray_for_ + elapsed : 0.0;
    Causes causes;
    causes.add(Cause::kControllerUnresponsive, astray_for_ > envelope.tracking_patience);
    if (stamp_ > -kInfinity) {
      const double between = std::max(0.0, stamp - stamp_);
      causes.add(Cause::kPositionJump, jumped(envelope, q, dq, between));
      const bool watched = astray && between <= envelope.state_timeout;
      if (!watched) owed_.setZero();
      causes.add(Cause::kWeakBraking, watched && brakes_weakly(envelope, dq, low, high, between));
    }
    stamp_ = stamp, q_ = q, dq_ = dq;
    return causes;
  }

  // How far each measured velocity is outside the commands in flight.
  const Joints& error() const { return error_; }

 private:
  static constexpr double kLag = 0.05;        // s; a small error may close this slowly.
  static constexpr double kMeasurable = 3.0;  // Tolerances owed, before braking is judged.
  static constexpr double kNoResponse = 0.1;  // Of what is owed. Less is no braking at all.

  // The mean of two velocities misses a path by at most a quarter of a·t², or, if the arm stops
  // harder than that, by half of the change.
  bool jumped(const Envelope& envelope, const Joints& q, const Joints& dq, double between) const {
    const Joints unexplained = envelope.shortest(q - q_ - 0.5 * between * (dq + dq_));
    const Joints allowed =
        0.5 * between * ((dq - dq_).cwiseAbs() + 0.5 * between * envelope.max_acceleration);
    return (unexplained.cwiseAbs() - allowed).maxCoeff() > envelope.max_jump;
  }

  // A joint that is faster than every command in flight owes its full deceleration.
  bool brakes_weakly(const Envelope& envelope, const Joints& dq, const Joints& low,
                     const Joints& high, double between) {
    bool weak = false;
    for (int j = 0; j < envelope.chain.size; ++j) {
      const double speed = std::abs(dq[j]), asked = std::max(0.0, dq[j] > 0.0 ? high[j] : -low[j]);
      const double excess = speed - asked - envelope.tracking_tolerance;
      if (excess <= 0.0 || dq[j] * dq_[j] <= 0.0) {
        owed_[j] = 0.0;
        continue;
      }
      if (owed_[j] == 0.0) began_[j] = std::abs(dq_[j]);
      const double gently = excess / (envelope.command_delay + kLag);
      owed_[j] += between * std::min(envelope.max_acceleration[j], gently);
      if (owed_[j] < kMeasurable * envelope.tracking_tolerance) continue;
      const double share = (began_[j] - speed) / owed_[j];
      weak = weak || (share >= kNoResponse && share < envelope.least_braking_share);
      owed_[j] = 0.0;
    }
    return weak;
  }

  double stamp_ = -kInfinity, astray_for_ = 0.0;
  Joints q_ = Joints::Zero(), dq_ = Joints::Zero(), error_ = Joints::Zero();
  Joints owed_ = Joints::Zero(), began_ = Joints::Zero();
};

}  // namespace clc::arm
