#pragma once

#include <std_msgs/msg/bool.h>

#include <algorithm>
#include <array>

#include "endpoints.hpp"

namespace clc {

// A topic of truth values, of which not one may be lost.
class Switch {
 public:
  Switch(rcl_node_t* node, const char* topic)
      : best_effort_(node, CLC_MESSAGE_TYPE(std_msgs, Bool), topic, qos(10, false)),
        reliable_(node, CLC_MESSAGE_TYPE(std_msgs, Bool), topic, qos(10, true)),
        durable_(node, CLC_MESSAGE_TYPE(std_msgs, Bool), topic, qos(10, true, true)) {}

  template <class Add>
  void for_each_subscription(Add add) const {
    add(best_effort_.handle), add(reliable_.handle), add(durable_.handle);
  }

  // Calls `visit(value)` once for each new message.
  template <class Visit>
  void drain(const WaitSet& ready, Visit visit) {
    // The reliable ones keep the order and leave no gaps, so they go first.
    for (auto* subscription : {&durable_, &reliable_, &best_effort_}) {
      ready.drain(*subscription, [&](const auto& message, const rmw_message_info_t& info) {
        if (!is_copy(info.source_timestamp)) visit(message.data);
      });
    }
  }

 private:
  // Up to three subscriptions deliver each message, in any order.
  bool is_copy(rmw_time_point_value_t sent) {
    if (sent != 0 && std::find(seen_.begin(), seen_.end(), sent) != seen_.end()) return true;
    seen_[count_++ % seen_.size()] = sent;
    return false;
  }

  // Between them these match every publisher, and lose no message of a reliable one.
  Subscription<std_msgs__msg__Bool> best_effort_, reliable_, durable_;
  std::array<rmw_time_point_value_t, 64> seen_{};
  std::size_t count_ = 0;
};

}  // namespace clc
