#pragma once

#include <std_msgs/msg/bool.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "endpoints.hpp"

namespace clc {

// The emergency stop's input and its latch. `latched` and `reset` are for any thread.
class StopButton {
 public:
  StopButton(rcl_node_t* node, bool latched)
      : best_effort_(node, CLC_MESSAGE_TYPE(std_msgs, Bool), kTopic, qos(10, false)),
        reliable_(node, CLC_MESSAGE_TYPE(std_msgs, Bool), kTopic, qos(10, true)),
        durable_(node, CLC_MESSAGE_TYPE(std_msgs, Bool), kTopic, qos(10, true, true)),
        state_(latched ? kLatched : kClear) {}

  bool latched() const { return state_ != kClear; }

  // False while the input is still true.
  bool reset() {
    Latch expected = kLatched;
    return state_.compare_exchange_strong(expected, kClear) || expected == kClear;
  }

  template <class Add>
  void for_each_subscription(Add add) const {
    add(best_effort_.handle), add(reliable_.handle), add(durable_.handle);
  }

  void take(const WaitSet& ready) {
    // The reliable ones keep the order and leave no gaps, so they go first.
    for (auto* subscription : {&durable_, &reliable_, &best_effort_}) {
      ready.drain(*subscription, [&](const auto& message, const rmw_message_info_t& info) {
        if (!is_copy(info.source_timestamp)) set(message.data);
      });
    }
  }

 private:
  enum Latch { kClear, kLatched, kPressed };
  static constexpr const char* kTopic = "emergency_stop";

  // Up to three subscriptions deliver each message, in any order.
  bool is_copy(rmw_time_point_value_t sent) {
    if (sent != 0 && std::find(seen_.begin(), seen_.end(), sent) != seen_.end()) return true;
    seen_[count_++ % seen_.size()] = sent;
    return false;
  }

  void set(bool pressed) {
    Latch expected = kPressed;
    if (pressed) {
      state_ = kPressed;
    } else {
      state_.compare_exchange_strong(expected, kLatched);
    }
  }

  // Between them these match every publisher, and lose no message of a reliable one.
  Subscription<std_msgs__msg__Bool> best_effort_, reliable_, durable_;
  std::array<rmw_time_point_value_t, 64> seen_{};
  std::size_t count_ = 0;
  std::atomic<Latch> state_;
};

}  // namespace clc
