#pragma once

#include <std_msgs/msg/string.h>

#include "clc/mailbox.hpp"
#include "drone_inputs.hpp"
#include "loop.hpp"
#include "status.hpp"

namespace clc {

class DroneLoop final : public Loop {
 public:
  // A recent decision, for diagnostics and markers.
  struct Snapshot {
    Decision decision;
    Causes latched;
    Cone cone;
    DroneBarriers::Nearest barriers;
    Text frame;
    double latency = 0.0;
  };

  DroneLoop(rcl_node_t* node, const DroneEnvelope& envelope, const Options& options);

  // The loop takes it whole, between two decisions.
  void configure(const DroneEnvelope& envelope) { next_envelope_.put(envelope); }
  Snapshot snapshot() const { return snapshot_.get(); }

 private:
  double period() const override { return reflex_.envelope().period; }
  void clear_latches() override { reflex_.reset(); }
  bool press_stop() override;
  bool take_inputs() override;
  void decide(const Moment& moment) override;
  void leave_at_rest() override { publish(Decision{}, moment(seconds_now())); }

  bool take_sensors();
  void take_request();
  // Returns the time from the wake-up until the command was out.
  double publish(const Decision& decision, const Moment& moment);

  DroneReflex reflex_;
  DroneInputs inputs_;
  std::optional<Request> request_;  // Until the next decision.

  std::optional<Publisher<geometry_msgs__msg__TwistStamped>> commands_;  // None in shadow.
  StatusPublisher status_;
  Subscription<nav_msgs__msg__Odometry> odometry_;
  Subscription<geometry_msgs__msg__TwistStamped> requests_;
  Subscription<geometry_msgs__msg__Twist> plain_requests_;
  Subscription<sensor_msgs__msg__BatteryState> battery_;
  Subscription<std_msgs__msg__String> phase_;

  Mailbox<DroneEnvelope> next_envelope_;
  Mailbox<Snapshot> snapshot_;
};

}  // namespace clc
