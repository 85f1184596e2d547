// The arm's reflex: faults first, then a proposal, then the stopping check.
#pragma once

#include "clc/arm/clearance.hpp"
#include "clc/arm/follower.hpp"
#include "clc/arm/position_target.hpp"
#include "clc/arm/proposal.hpp"
#include "clc/arm/state_monitor.hpp"
#include "clc/decision.hpp"

namespace clc::arm {

struct Decision {
  Joints command = Joints::Zero();
  Mode mode = Mode::kStop;
  Causes causes;
  Joints requested = Joints::Zero();  // The request in force; zero when there is none.
  std::optional<Joints> position;     // Where the command leads, once the arm has been seen.
  bool position_safe = false;         // False if the arm may be far from there, and would leap.
  unsigned failed_sources = 0;        // A bit for each.
};

// Only the constructor allocates, and nothing else throws.
class Reflex {
 public:
  struct Input {
    double t;
    Joints q, dq;
    std::optional<Joints> request;  // Empty: nothing new has arrived.
    double state_age = 0.0;
    double velocity_lag = 0.0;  // By which dq is older still.
    Causes faults{};            // Those that only the caller can know of.
    // The time since the last step on a steady clock, from a caller that reports a paused clock
    // itself. Its second step at one time replaces its first.
    std::optional<double> waited{};
  };

  explicit Reflex(Setup setup);
  Reflex(const Reflex&) = delete;
  Reflex& operator=(const Reflex&) = delete;

  Decision step(const Input& input) noexcept;
  // Of the last step. It is apart, so that a command need not wait for it.
  Clearance clearance() noexcept;
  // Says that the arm got this in place of the last step's command.
  void sent(const Joints& command);

  // Takes over a setup for the same chain and sources, and leaves the old one in its place.
  void exchange(Setup& setup) noexcept;
  void emergency_stop() { emergency_ = true; }
  // Clears what is latched, and with it the request in force, so that nothing moves unasked.
  void reset();

  Causes latched() const { return failsafes_.latched(); }
  Cell& cell() { return cell_; }
  Follower& follower() { return follower_; }
  const Envelope& envelope() const { return envelope_; }

 private:
  bool advance_clock(const Input& input);
  void forget();
  Causes track(const Input& input);
  Causes faults(const Input& input, bool clock_ok, Decision& decision) const;
  void prepare(const Input& input);
  void follow_request(Decision& decision);
  void follow_path(double t, bool free, Decision& decision);
  double delay(const Input& input) const;

  Setup setup_;
  const Envelope& envelope_ = setup_.envelope;
  Cell cell_;
  Failsafes failsafes_;
  StateMonitor monitor_;
  PositionTarget target_;
  Follower follower_;
  ClearanceMeter meter_;
  MotionLog<Joints> commands_, states_;
  Proposal::Storage storage_;
  Pose pose_;
  std::optional<Situation> now_;  // Empty if the last step did not know where the arm is.

  Revisable<Joints> previous_{Joints::Zero()};
  Joints request_ = Joints::Zero();
  double requested_at_ = -kInfinity, last_step_ = -kInfinity;
  double gap_ = 0.0;  // Since the last step.
  double elapsed_;    // The same, or the last usable one if the clock gives none.
  double pace_;       // The same, cut to the usual one: a pause earns no jump in speed.
  double hold_;       // How long a command is expected to stay in force.
  int repeats_ = 0;   // Steps for which the clock has stood still.
  bool emergency_ = false, started_ = false;
  bool out_of_hand_ = false;  // Whether something else decides where the arm goes.
};

}  // namespace clc::arm
