#pragma once

#include <clc/msg/reflex_status.h>

#include "clc/decision.hpp"
#include "sensors.hpp"

namespace clc {

class StatusPublisher {
 public:
  StatusPublisher(rcl_node_t* node, std::vector<SensorTopics> sensors)
      : publisher_(node, CLC_MESSAGE_TYPE(clc, ReflexStatus), "reflex/status", qos(50, true)),
        sensors_(std::move(sensors)) {}

  // Adds the words that every robot's status has.
  template <class AnyDecision>
  void publish(clc__msg__ReflexStatus status, const AnyDecision& decision, Causes latched) {
    const Text causes = listed(decision.causes), kept = listed(latched);
    Text sources;
    for (std::size_t i = 0; i < sensors_.size(); ++i) {
      if (decision.failed_sources >> i & 1U) add_to_list(sources, sensors_[i].name);
    }
    status.mode = borrow(kModeNames[static_cast<std::size_t>(decision.mode)]);
    status.cause = borrow(decision.causes.first());
    status.causes = borrow(causes.view());
    status.latched = borrow(kept.view());
    status.failed_sources = borrow(sources.view());
    publisher_.publish(status);
  }

 private:
  static void add_to_list(Text& list, std::string_view item) {
    list.append(list.view().empty() ? "" : ",");
    list.append(item);
  }

  static Text listed(Causes causes) {
    Text list;
    causes.for_each([&](const char* name) { add_to_list(list, name); });
    return list;
  }

  Publisher<clc__msg__ReflexStatus> publisher_;
  std::vector<SensorTopics> sensors_;
};

}  // namespace clc
