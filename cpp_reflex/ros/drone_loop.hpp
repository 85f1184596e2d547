#pragma once

#include <clc/msg/reflex_status.h>
#include <rosgraph_msgs/msg/clock.h>
#include <std_msgs/msg/bool.h>
#include <std_msgs/msg/string.h>

#include <atomic>
#include <optional>
#include <thread>

#include "drone_inputs.hpp"
#include "endpoints.hpp"

namespace clc {

// The reflex's real-time thread. It shares only atomics with its owner and never takes the GIL.
class DroneLoop {
 public:
  // The node must outlive the loop.
  DroneLoop(rcl_node_t* node, const DroneEnvelope& envelope, bool use_sim_time, bool latched);
  // Ends the thread, whose last message is a command to stop.
  ~DroneLoop();

  bool latched() const { return stop_state_ != kClear; }
  // Clears the emergency stop, unless its input is still true.
  bool reset();
  // Why the thread ended by itself; empty while it runs.
  std::string failure() const { return failed_ ? failure_ : ""; }

 private:
  enum StopState { kClear, kLatched, kPressed };

  void run();
  void spin_once();
  bool take_emergency_stops();
  void decide(const std::optional<Request>& request, double woke);
  void publish(const Decision& decision, double t, double woke);
  double now() const;

  DroneEnvelope envelope_;
  DroneReflex reflex_;
  DroneInputs inputs_;

  Subscription<nav_msgs__msg__Odometry> odometry_;
  Subscription<sensor_msgs__msg__PointCloud2> points_;
  Subscription<geometry_msgs__msg__TwistStamped> requests_;
  Subscription<std_msgs__msg__String> phase_;
  // Between them these match every publisher, and lose no message of a reliable one.
  Subscription<std_msgs__msg__Bool> stop_best_effort_, stop_reliable_, stop_latched_;
  std::optional<Subscription<rosgraph_msgs__msg__Clock>> clock_;
  Publisher<geometry_msgs__msg__TwistStamped> commands_;
  Publisher<clc__msg__ReflexStatus> status_;
  WaitSet wait_set_;

  double sim_time_ = 0.0;
  double clock_moved_at_;                               // On the steady clock.
  double decided_at_ = 0.0;                             // On the steady clock.
  double decided_time_ = 0.0;                           // On the node's clock.
  std::array<rmw_time_point_value_t, 64> stop_seen_{};  // When recent stop messages were sent.
  std::size_t stop_count_ = 0;

  std::atomic<StopState> stop_state_;
  std::atomic<bool> running_{true}, failed_{false};
  std::string failure_;
  std::thread thread_;
};

}  // namespace clc
