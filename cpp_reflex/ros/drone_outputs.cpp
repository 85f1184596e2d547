#include "drone_outputs.hpp"

namespace clc {
namespace {

// The text must be followed by a zero, and must outlive the message.
rosidl_runtime_c__String borrow(std::string_view text) {
  return {const_cast<char*>(text.data()), text.size(), text.size() + 1};
}

geometry_msgs__msg__Vector3 to_message(const Vec3& v) { return {v.x(), v.y(), v.z()}; }

void add_to_list(Text& list, std::string_view item) {
  list.append(list.view().empty() ? "" : ",");
  list.append(item);
}

Text listed(Causes causes) {
  Text list;
  causes.for_each([&](const char* name) { add_to_list(list, name); });
  return list;
}

}  // namespace

DroneOutputs::DroneOutputs(rcl_node_t* node, std::vector<std::string> source_names, bool shadow)
    : status_(node, CLC_MESSAGE_TYPE(clc, ReflexStatus), "reflex/status", qos(50, true)),
      source_names_(std::move(source_names)) {
  if (!shadow) {
    commands_.emplace(node, CLC_MESSAGE_TYPE(geometry_msgs, TwistStamped), "cmd_vel",
                      qos(10, true));
  }
}

double DroneOutputs::publish(const Decision& decision, const DroneReflex& reflex, double t,
                             std::string_view frame, double speed, double woke) {
  const std::int64_t nanoseconds = std::llround(t * 1e9);
  const std_msgs__msg__Header header{{static_cast<std::int32_t>(nanoseconds / 1'000'000'000),
                                      static_cast<std::uint32_t>(nanoseconds % 1'000'000'000)},
                                     borrow(frame)};
  if (commands_) {
    commands_->publish({header, {to_message(decision.command), {0.0, 0.0, decision.yaw_rate}}});
  }

  clc__msg__ReflexStatus status{};
  status.latency = seconds_now() - woke;
  const Text causes = listed(decision.causes), latched = listed(reflex.latched());
  Text sources;
  for (std::size_t i = 0; i < source_names_.size(); ++i) {
    if (decision.failed_sources >> i & 1U) add_to_list(sources, source_names_[i]);
  }
  status.header = header;
  status.mode = borrow(kModeNames[static_cast<std::size_t>(decision.mode)]);
  status.cause = borrow(decision.causes.first());
  status.causes = borrow(causes.view());
  status.latched = borrow(latched.view());
  status.failed_sources = borrow(sources.view());
  status.phase = borrow(kPhaseNames[static_cast<std::size_t>(reflex.phase())]);
  status.requested = to_message(decision.requested);
  status.sent = to_message(decision.command);
  status.speed = speed;
  status.obstacle_clearance = decision.obstacle_clearance;
  status.fence_clearance = decision.fence_clearance;
  status_.publish(status);
  return status.latency;
}

}  // namespace clc
