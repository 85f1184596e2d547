#pragma once

#include <rosgraph_msgs/msg/clock.h>

#include <deque>
#include <thread>

#include "sensors.hpp"
#include "stop_button.hpp"

namespace clc {

// A reflex's real-time thread. It never takes the GIL, and never waits for its owner.
class Loop {
 public:
  struct Options {
    std::vector<SensorTopics> sensors;
    bool use_sim_time, latched, shadow;
  };

  void start();
  // Ends the thread, whose last message is a command to stop. Call it before the destructor.
  void stop();
  virtual ~Loop() = default;

  bool stop_latched() const { return button_.latched(); }
  // Clears every latch, unless the emergency stop's input is still true. It returns once the loop
  // has done so.
  bool reset();
  // Why the thread ended by itself; empty while it runs.
  std::string failure() const { return failed_ ? failure_ : ""; }
  std::thread::native_handle_type thread() { return thread_.native_handle(); }

 protected:
  // When a decision is made. The node's clock gives `t` and `last_t`, and the steady one the rest.
  struct Moment {
    double t, last_t;
    double woke, waited;
    double paused_for;  // For which simulated time has stood still.
  };

  // The node must outlive the loop.
  Loop(rcl_node_t* node, const Options& options);

  // Each of the robot's own subscriptions, before the start.
  void watch(const rcl_subscription_t& handle) { watched_.push_back(&handle); }
  const WaitSet& ready() const { return *wait_set_; }
  double now() const;
  Moment moment(double woke) const;
  bool simulated() const { return clock_.has_value(); }
  // Whether it is time to show the owner a decision again.
  bool snapshot_due(double woke);

  virtual double period() const = 0;
  virtual void clear_latches() = 0;
  // True if that is news to the reflex.
  virtual bool press_stop() = 0;
  // True if something came that needs a decision at once.
  virtual bool take_inputs() = 0;
  virtual void decide(const Moment& moment) = 0;
  // Many receivers keep the last velocity for ever.
  virtual void leave_at_rest() = 0;

  std::deque<Sensor> sensors_;
  const bool shadow_;

 private:
  void run();
  void spin_once();
  void decide_at(double woke);

  rcl_context_t* context_;
  StopButton button_;
  std::optional<Subscription<rosgraph_msgs__msg__Clock>> clock_;
  std::vector<const rcl_subscription_t*> watched_;
  std::optional<WaitSet> wait_set_;

  double sim_time_ = 0.0;
  double clock_moved_at_;      // On the steady clock.
  double decided_at_ = 0.0;    // On the steady clock.
  double decided_time_ = 0.0;  // On the node's clock.
  double snapshot_at_ = 0.0;

  std::atomic<bool> running_{true}, failed_{false}, reset_wanted_{false};
  std::string failure_;
  std::thread thread_;
};

}  // namespace clc
