#pragma once

#include <algorithm>
#include <array>

#include "clc/response.hpp"
#include "clc/types.hpp"

namespace clc {

// The commands of the last `window` seconds, each in force until the next.
class CommandHistory {
 public:
  void set_window(double window) { resolution_ = window / (kCapacity / 2 - 2); }
  void clear() { size_ = 0; }

  void push(double t, const Vec3& command) {
    if (size_ > 0 && back(0).since >= t) --size_, --end_;
    if (size_ > 0 && back(0).command == command) return;
    // However fast the caller steps, the window fits: brief commands merge into their mean.
    if (size_ > 1 && t - back(1).since < resolution_) {
      const double share = (t - back(0).since) / (t - back(1).since);
      back(1).command += share * (back(0).command - back(1).command);
      --size_, --end_;
    }
    ++end_;
    size_ = std::min(size_ + 1, kCapacity);
    back(0) = {t, command};
  }

  // The command in force at `t`, or `otherwise` if none is known.
  Vec3 at(double t, const Vec3& otherwise) const {
    for (std::size_t age = 0; age < size_; ++age) {
      if (back(age).since <= t) return back(age).command;
    }
    return otherwise;
  }

  // The state once the vehicle has carried out what was sent between `from` and `to`.
  // Before the first known command it is taken to keep its velocity.
  State replay(State state, const Response& response, double from, double to) const {
    std::size_t later = 0;
    while (later < size_ && back(later).since > from) ++later;
    Vec3 command = later < size_ ? back(later).command : state.velocity;
    while (later-- > 0) {
      state = response.advance(state, command, back(later).since - from);
      from = back(later).since;
      command = back(later).command;
    }
    return to > from ? response.advance(state, command, to - from) : state;
  }

 private:
  struct Entry {
    double since;
    Vec3 command;
  };
  static constexpr std::size_t kCapacity = 64;

  Entry& back(std::size_t age) { return entries_[(end_ - 1 - age) % kCapacity]; }
  const Entry& back(std::size_t age) const { return entries_[(end_ - 1 - age) % kCapacity]; }

  std::array<Entry, kCapacity> entries_;
  std::size_t end_ = 0;
  std::size_t size_ = 0;
  double resolution_ = 0.0;
};

}  // namespace clc
