#pragma once

#include <mutex>

namespace clc {

// Passes the latest value between the loop and its owner. The loop's side never waits: while the
// owner holds the lock, it skips its turn.
template <class T>
class Mailbox {
 public:
  void put(const T& value) {
    const std::lock_guard lock(mutex_);
    value_ = value, fresh_ = true;
  }
  T get() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }

  template <class Write>
  void try_write(Write write) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) write(value_);
  }
  // Calls `read` if something has been put since the last time.
  template <class Read>
  void try_take(Read read) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && fresh_) {
      read(value_);
      fresh_ = false;
    }
  }

 private:
  mutable std::mutex mutex_;
  T value_{};
  bool fresh_ = false;
};

}  // namespace clc
