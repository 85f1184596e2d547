// The least that an rcl node can do: the floor for bench/latency.py. It runs until it is killed.
#include <geometry_msgs/msg/twist_stamped.h>
#include <pybind11/pybind11.h>

#include "../ros/endpoints.hpp"

static void run(const std::string& name_space) {
  using namespace clc;
  rcl_init_options_t options = rcl_get_zero_initialized_init_options();
  require(rcl_init_options_init(&options, rcl_get_default_allocator()), "options");
  rcl_context_t context = rcl_get_zero_initialized_context();
  require(rcl_init(0, nullptr, &options, &context), "context");
  rcl_node_t node = rcl_get_zero_initialized_node();
  const rcl_node_options_t node_options = rcl_node_get_default_options();
  require(rcl_node_init(&node, "relay", name_space.c_str(), &context, &node_options), "node");

  const auto type = CLC_MESSAGE_TYPE(geometry_msgs, TwistStamped);
  Subscription<geometry_msgs__msg__TwistStamped> in(&node, type, "cmd_vel_in", qos(1, false));
  Publisher<geometry_msgs__msg__TwistStamped> out(&node, type, "cmd_vel", qos(10, true));
  for (WaitSet ready(&context, 1);;) {
    ready.wait(1.0, [&](auto add) { add(in.handle); });
    ready.drain(in, [&](const auto& message, const auto&) { out.publish(message); });
  }
}

PYBIND11_MODULE(_clc_bare_relay, module) { module.def("run", &run); }
