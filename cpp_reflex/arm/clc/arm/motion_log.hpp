// The recent states and commands.
#pragma once

#include <algorithm>

#include "clc/arm/chain.hpp"

namespace clc::arm {

template <class Value>
class MotionLog {
 public:
  struct Entry {
    double t;
    Value value;
  };

  void clear() { size_ = 0; }
  bool empty() const { return size_ == 0; }
  double oldest() const { return back(size_ - 1).t; }

  void push(double t, const Value& value) {
    if (size_ == 0 || t > back(0).t) {
      newest_ = (newest_ + 1) % kCapacity;
      size_ = std::min(size_ + 1, kCapacity);
    }
    entries_[newest_] = {t, value};
  }

  // Interpolated, and held beyond either end. The log must not be empty.
  Value at(double t) const {
    std::size_t age = 0;
    while (age + 1 < size_ && back(age).t > t) ++age;
    if (age == 0 || back(age).t > t) return back(age).value;
    const Entry &before = back(age), &after = back(age - 1);
    return before.value + (t - before.t) / (after.t - before.t) * (after.value - before.value);
  }

  // Calls `visit(value, duration)` for each value that was in force from `start` to `end`.
  template <class Visit>
  void for_each(double start, double end, Visit visit) const {
    for (std::size_t age = 0; age < size_ && end > start; ++age) {
      visit(back(age).value, end - std::max(back(age).t, start));
      end = back(age).t;
    }
  }

 private:
  static constexpr std::size_t kCapacity = 4096;

  const Entry& back(std::size_t age) const {
    return entries_[(newest_ + kCapacity - age) % kCapacity];
  }

  std::vector<Entry> entries_ = std::vector<Entry>(kCapacity);
  std::size_t newest_ = 0, size_ = 0;
};

}  // namespace clc::arm
