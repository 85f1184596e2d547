#pragma once

#include <rosgraph_msgs/msg/clock.h>
#include <std_msgs/msg/string.h>

#include <deque>
#include <thread>

#include "clc/mailbox.hpp"
#include "drone_outputs.hpp"
#include "sensors.hpp"
#include "stop_button.hpp"

namespace clc {

// The reflex's real-time thread. It never takes the GIL, and never waits for its owner.
class DroneLoop {
 public:
  struct Options {
    std::vector<SensorTopics> sensors;
    bool use_sim_time, latched, shadow;
  };
  // A recent decision, for diagnostics and markers.
  struct Snapshot {
    Decision decision;
    Causes latched;
    Cone cone;
    DroneBarriers::Nearest barriers;
    Text frame;
    double latency = 0.0;
  };

  // The node must outlive the loop.
  DroneLoop(rcl_node_t* node, const DroneEnvelope& envelope, const Options& options);
  // Ends the thread, whose last message is a command to stop.
  ~DroneLoop();

  bool stop_latched() const { return button_.latched(); }
  // Clears every latch, unless the emergency stop's input is still true.
  bool reset();
  // The loop takes it whole, between two decisions.
  void configure(const DroneEnvelope& envelope) { next_envelope_.put(envelope); }
  Snapshot snapshot() const { return snapshot_.get(); }
  // Why the thread ended by itself; empty while it runs.
  std::string failure() const { return failed_ ? failure_ : ""; }
  std::thread::native_handle_type thread() { return thread_.native_handle(); }

 private:
  void run();
  void spin_once();
  void wait();
  bool take_sensors();
  std::optional<Request> take_request();
  void decide(const std::optional<Request>& request, double woke);
  double publish(const Decision& decision, double t, double woke);
  double now() const;

  DroneReflex reflex_;
  DroneInputs inputs_;
  DroneOutputs outputs_;
  bool shadow_;

  StopButton button_;
  std::deque<Sensor> sensors_;
  Subscription<nav_msgs__msg__Odometry> odometry_;
  Subscription<geometry_msgs__msg__TwistStamped> requests_;
  Subscription<geometry_msgs__msg__Twist> plain_requests_;
  Subscription<sensor_msgs__msg__BatteryState> battery_;
  Subscription<std_msgs__msg__String> phase_;
  std::optional<Subscription<rosgraph_msgs__msg__Clock>> clock_;
  WaitSet wait_set_;

  double sim_time_ = 0.0;
  double clock_moved_at_;      // On the steady clock.
  double decided_at_ = 0.0;    // On the steady clock.
  double decided_time_ = 0.0;  // On the node's clock.
  double snapshot_at_ = 0.0;

  Mailbox<DroneEnvelope> next_envelope_;
  Mailbox<Snapshot> snapshot_;
  std::atomic<bool> running_{true}, failed_{false}, reset_wanted_{false};
  std::string failure_;
  std::thread thread_;
};

}  // namespace clc
