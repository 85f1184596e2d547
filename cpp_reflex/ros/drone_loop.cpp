#include "drone_loop.hpp"

namespace clc {
namespace {

geometry_msgs__msg__Vector3 to_message(const Vec3& v) { return {v.x(), v.y(), v.z()}; }

}  // namespace

DroneLoop::DroneLoop(rcl_node_t* node, const DroneEnvelope& envelope, const Options& options)
    : Loop(node, options),
      reflex_(envelope),
      inputs_(reflex_.envelope()),
      status_(node, options.sensors),
      odometry_(node, CLC_MESSAGE_TYPE(nav_msgs, Odometry), "odom", qos(10, false)),
      requests_(node, CLC_MESSAGE_TYPE(geometry_msgs, TwistStamped), "cmd_vel_in", qos(1, false)),
      plain_requests_(node, CLC_MESSAGE_TYPE(geometry_msgs, Twist), "cmd_vel_in_unstamped",
                      qos(1, false)),
      battery_(node, CLC_MESSAGE_TYPE(sensor_msgs, BatteryState), "battery", qos(1, false)),
      phase_(node, CLC_MESSAGE_TYPE(std_msgs, String), "reflex/phase", qos(1, false)) {
  if (!shadow_) {
    commands_.emplace(node, CLC_MESSAGE_TYPE(geometry_msgs, TwistStamped), "cmd_vel",
                      qos(10, true));
  }
  watch(odometry_.handle), watch(requests_.handle), watch(plain_requests_.handle);
  watch(battery_.handle), watch(phase_.handle);
}

bool DroneLoop::press_stop() {
  reflex_.emergency_stop();
  return !reflex_.latched().has(Cause::kEmergencyStop);
}

bool DroneLoop::take_inputs() {
  next_envelope_.try_take([&](const DroneEnvelope& envelope) { reflex_.configure(envelope); });
  const bool news = take_sensors();
  take_request();
  return news || request_;
}

// True if something came that may be a hazard.
bool DroneLoop::take_sensors() {
  bool news = false;
  Health& health = reflex_.health();
  ready().drain(odometry_,
                [&](const auto& message, const auto&) { inputs_.read(message, health); });
  ready().drain(battery_, [&](const auto& message, const auto&) {
    inputs_.read(message, now(), health);
    news = true;
  });
  for (std::size_t i = 0; i < sensors_.size(); ++i) {
    news |= sensors_[i].take(ready(), inputs_, reflex_.source(i));
  }
  return news;
}

void DroneLoop::take_request() {
  ready().drain(phase_, [&](const auto& message, const auto&) {
    reflex_.set_phase(phase_named(to_view(message.data)).value_or(Phase::kFlight));
  });
  ready().drain(requests_,
                [&](const auto& message, const auto&) { request_ = inputs_.read(message, now()); });
  ready().drain(plain_requests_,
                [&](const auto& message, const auto&) { request_ = inputs_.read(message); });
}

void DroneLoop::decide(const Moment& moment) {
  const DroneEnvelope& envelope = reflex_.envelope();
  const double t = moment.t;
  Causes faults;
  faults.add(Cause::kClock, moment.paused_for > envelope.clock_timeout);
  faults.add(Cause::kDeadlineMissed,
             moment.last_t > 0.0 && t - moment.last_t > envelope.period + envelope.deadline);
  const Decision decision =
      reflex_.step({t, inputs_.state(), std::exchange(request_, {}), t - inputs_.stamp(), faults});
  if (shadow_) reflex_.sent(decision.requested);
  const double latency = publish(decision, moment);

  if (!snapshot_due(moment.woke)) return;
  snapshot_.try_write([&](Snapshot& snapshot) {
    snapshot.decision = decision;
    snapshot.latched = reflex_.latched();
    snapshot.cone = reflex_.filter().cone();
    snapshot.barriers = reflex_.filter().barriers().nearest();
    snapshot.frame.assign(inputs_.world_frame());
    snapshot.latency = latency;
  });
}

double DroneLoop::publish(const Decision& decision, const Moment& moment) {
  clc__msg__ReflexStatus status{};
  status.header = to_header(moment.t, inputs_.world_frame());
  status.sent = to_message(decision.command);
  if (commands_) commands_->publish({status.header, {status.sent, {0.0, 0.0, decision.yaw_rate}}});

  status.latency = seconds_now() - moment.woke;
  status.phase = borrow(kPhaseNames[static_cast<std::size_t>(reflex_.phase())]);
  status.requested = to_message(decision.requested);
  status.speed = inputs_.state().velocity.norm();
  status.obstacle_clearance = decision.obstacle_clearance;
  status.fence_clearance = decision.fence_clearance;
  status_.publish(status, decision, reflex_.latched());
  return status.latency;
}

}  // namespace clc
