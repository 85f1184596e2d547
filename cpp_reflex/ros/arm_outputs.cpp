#include "arm_outputs.hpp"

namespace clc::arm {

Outputs::Outputs(rcl_node_t* node, const Names& names, std::string_view kind)
    : names_(names),
      commands_(node, CLC_MESSAGE_TYPE(sensor_msgs, JointState), "joint_command", qos(10, true)) {
  for (const Names::Joint& joint : names.joints) joint_names_.push_back(borrow(joint.name));
  if (kind == "trajectory") {
    trajectories_.emplace(node, CLC_MESSAGE_TYPE(trajectory_msgs, JointTrajectory),
                          "joint_trajectory", qos(10, true));
  } else {
    forward_.emplace(node, CLC_MESSAGE_TYPE(std_msgs, Float64MultiArray), "commands",
                     qos(10, true));
  }
}

// A controller that is sent no position holds the last one.
void Outputs::publish(const Decision& decision, const Envelope& envelope, double t) {
  Listed position(names_, decision.position.value_or(Joints::Zero()));
  Listed velocity(names_, decision.command);
  if (forward_ && (decision.position_safe || !envelope.positional)) {
    forward_->publish({{}, (envelope.positional ? position : velocity).borrow()});
  }
  if (trajectories_ && decision.position_safe) {
    publish_stop(*decision.position, decision.command, envelope);
  }
  sensor_msgs__msg__JointState command{};
  command.header = to_header(t, names_.world);
  command.name = joint_names();
  if (decision.position) command.position = position.borrow();
  command.velocity = velocity.borrow();
  commands_.publish(command);
}

// The command, and then its synchronised stop, which the controller makes if nothing follows.
void Outputs::publish_stop(const Joints& position, const Joints& command,
                           const Envelope& envelope) {
  const double stop_time = envelope.stop_time(command);
  Listed positions[] = {{names_, position}, {names_, position + 0.5 * stop_time * command}};
  Listed velocities[] = {{names_, command}, {names_, Joints::Zero()}};
  const double times[] = {envelope.period, envelope.period + std::max(stop_time, 1e-3)};
  trajectory_msgs__msg__JointTrajectoryPoint points[2]{};
  for (std::size_t i = 0; i < 2; ++i) {
    const builtin_interfaces__msg__Time time = to_stamp(times[i]);
    points[i].positions = positions[i].borrow(), points[i].velocities = velocities[i].borrow();
    points[i].time_from_start = {time.sec, time.nanosec};
  }
  trajectories_->publish({to_header(0.0, names_.world), joint_names(), {points, 2, 2}});
}

}  // namespace clc::arm
