// The arm's reflex: faults first, then a proposal, then the stopping check.
#pragma once

#include "clc/arm/proposal.hpp"
#include "clc/arm/setup.hpp"
#include "clc/decision.hpp"

namespace clc::arm {

struct Decision {
  Joints command = Joints::Zero();
  Mode mode = Mode::kStop;
  Causes causes;
};

class Reflex {
 public:
  struct Input {
    double t;
    Joints q, dq;
    std::optional<Joints> request;  // Empty: nothing new has arrived.
    double state_age = 0.0;
  };

  explicit Reflex(Setup setup);
  Reflex(const Reflex&) = delete;
  Reflex& operator=(const Reflex&) = delete;

  // Neither allocates nor throws.
  Decision step(const Input& input) noexcept;

  // Takes over a setup for the same chain and sources, and leaves the old one in its place.
  void exchange(Setup& setup) noexcept;
  void emergency_stop() { emergency_ = true; }
  // Clears what is latched, and with it the request in force, so that nothing moves unasked.
  void reset();

  Causes latched() const { return failsafes_.latched(); }
  Cell& cell() { return cell_; }
  const Envelope& envelope() const { return envelope_; }

 private:
  bool advance_clock(double t);
  void forget();
  void track(const Input& input);
  Causes faults(const Input& input, bool clock_ok) const;
  void follow(const Input& input, Decision& decision);
  void sort_cloud();
  Joints brake() const { return envelope_.ramp(previous_, Joints::Zero(), elapsed_); }
  double delay(const Input& input) const;

  Setup setup_;
  const Envelope& envelope_ = setup_.envelope;
  Cell cell_;
  Failsafes failsafes_;
  MotionLog commands_, states_;
  Proposal::Storage storage_;
  Pose pose_;

  Joints request_ = Joints::Zero(), previous_ = Joints::Zero(), tracking_error_ = Joints::Zero();
  double requested_at_ = -kInfinity, last_step_ = -kInfinity;
  double gap_ = 0.0;  // Since the last step.
  double elapsed_;    // The same, or the last usable one if the clock gives none.
  double pace_;       // The same, cut to the usual one: a pause earns no jump in speed.
  double hold_;       // How long a command is expected to stay in force.
  double astray_for_ = 0.0;
  int repeats_ = 0;  // Steps for which the clock has stood still.
  bool emergency_ = false, started_ = false;
};

}  // namespace clc::arm
