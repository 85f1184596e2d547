// What a position controller is told: the sum of the velocity commands, tethered to the arm.
#pragma once

#include "clc/arm/envelope.hpp"
#include "clc/arm/revisable.hpp"

namespace clc::arm {

class PositionTarget {
 public:
  void begin_step(bool again) { target_.begin_step(again), excess_.setZero(); }
  // The next time that the arm stands still, the target goes to where it is.
  void settle() { settling_ = true; }

  // The commands in flight account for a lead from `behind` to `ahead`. The target never chases
  // the measured position, or an arm that sags would sink.
  void observe(const Envelope& envelope, double t, const Joints& q, const Joints& behind,
               const Joints& ahead) {
    const bool moved = envelope.shortest(q - still_at_).cwiseAbs().maxCoeff() > kStill;
    if (moved || ahead != behind || t < still_since_) still_at_ = q, still_since_ = t;
    Joints lead = envelope.shortest(target_.value - q);
    const bool apart = settling_ || lead.cwiseAbs().maxCoeff() > kMovedByOthers;
    const bool anchor = !known_ || (apart && t - still_since_ >= kStillFor);
    if (anchor) target_.set(q), lead.setZero(), known_ = true, settling_ = false;
    excess_ = lead - lead.cwiseMax(behind).cwiseMin(ahead);
  }

  // It waits, with all joints together, for an arm that has fallen behind.
  void advance(const Joints& command, double duration) {
    const auto pulls = (excess_.array() * command.array() > 0.0);
    if (!(pulls && excess_.array().abs() > kTether).any()) target_.value += duration * command;
  }

  bool known() const { return known_; }
  bool far() const { return slack().maxCoeff() > kMovedByOthers; }
  const Joints& value() const { return target_.value; }
  // How far the controller may yet move each joint, beyond the commands in flight.
  Joints slack() const { return excess_.cwiseAbs(); }

 private:
  static constexpr double kTether = 0.02, kMovedByOthers = 0.05, kStill = 0.003;  // rad or m
  static constexpr double kStillFor = 0.1;                                        // s

  Revisable<Joints> target_{Joints::Zero()};
  Joints excess_ = Joints::Zero(), still_at_ = Joints::Zero();
  double still_since_ = kInfinity;
  bool known_ = false, settling_ = false;
};

}  // namespace clc::arm
