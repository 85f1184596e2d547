#pragma once

#include <std_msgs/msg/float64_multi_array.h>
#include <trajectory_msgs/msg/joint_trajectory.h>

#include "arm_inputs.hpp"

namespace clc::arm {

// One value for each joint, in the envelope's order, to lend to a message.
class Listed {
 public:
  Listed(const Names& names, const Joints& joints) {
    for (const Names::Joint& joint : names.joints) values_[size_++] = joints[joint.in_chain];
  }
  rosidl_runtime_c__double__Sequence borrow() { return {values_.data(), size_, size_}; }

 private:
  std::array<double, kMaxJoints> values_{};
  std::size_t size_ = 0;
};

// The commands: as a JointState, and as the controller takes them.
class Outputs {
 public:
  // `kind` is position, velocity or trajectory. The names must outlive it.
  Outputs(rcl_node_t* node, const Names& names, std::string_view kind);

  void publish(const Decision& decision, const Envelope& envelope, double t);

 private:
  void publish_stop(const Joints& position, const Joints& command, const Envelope& envelope);
  rosidl_runtime_c__String__Sequence joint_names() {
    return {joint_names_.data(), joint_names_.size(), joint_names_.size()};
  }

  const Names& names_;
  std::vector<rosidl_runtime_c__String> joint_names_;
  Publisher<sensor_msgs__msg__JointState> commands_;
  std::optional<Publisher<std_msgs__msg__Float64MultiArray>> forward_;
  std::optional<Publisher<trajectory_msgs__msg__JointTrajectory>> trajectories_;
};

}  // namespace clc::arm
