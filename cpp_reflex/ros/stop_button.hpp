#pragma once

#include <atomic>

#include "switch.hpp"

namespace clc {

// The emergency stop's input and its latch. `latched` and `reset` are for any thread.
class StopButton : public Switch {
 public:
  StopButton(rcl_node_t* node, bool latched)
      : Switch(node, "emergency_stop"), state_(latched ? kLatched : kClear) {}

  bool latched() const { return state_ != kClear; }

  // False while the input is still true.
  bool reset() {
    Latch expected = kLatched;
    return state_.compare_exchange_strong(expected, kClear) || expected == kClear;
  }

  void take(const WaitSet& ready) {
    drain(ready, [this](bool pressed) {
      Latch expected = kPressed;
      if (pressed) {
        state_ = kPressed;
      } else {
        state_.compare_exchange_strong(expected, kLatched);
      }
    });
  }

 private:
  enum Latch { kClear, kLatched, kPressed };

  std::atomic<Latch> state_;
};

}  // namespace clc
