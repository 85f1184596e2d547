#pragma once

#include <clc/msg/reflex_status.h>
#include <geometry_msgs/msg/twist_stamped.h>

#include <chrono>

#include "clc/drone_reflex.hpp"
#include "endpoints.hpp"
#include "fields.hpp"

namespace clc {

template <class Clock = std::chrono::steady_clock>
double seconds_now() {
  return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
}

class DroneOutputs {
 public:
  // In `shadow` there is no publisher for commands at all.
  DroneOutputs(rcl_node_t* node, std::vector<std::string> source_names, bool shadow);

  // Returns the time from `woke`, on the steady clock, until the command was out.
  double publish(const Decision& decision, const DroneReflex& reflex, double t,
                 std::string_view frame, double speed, double woke);

 private:
  std::optional<Publisher<geometry_msgs__msg__TwistStamped>> commands_;
  Publisher<clc__msg__ReflexStatus> status_;
  std::vector<std::string> source_names_;
};

}  // namespace clc
