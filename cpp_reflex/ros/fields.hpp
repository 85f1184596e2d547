// Small helpers for the fields of ROS messages.
#pragma once

#include <builtin_interfaces/msg/time.h>
#include <rosidl_runtime_c/string.h>
#include <std_msgs/msg/header.h>

#include <array>
#include <chrono>
#include <cmath>
#include <string_view>

#include "clc/types.hpp"

namespace clc {

template <class Clock = std::chrono::steady_clock>
double seconds_now() {
  return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
}

template <class Xyz>
Vec3 from_xyz(const Xyz& value) {
  return {value.x, value.y, value.z};
}

inline double to_seconds(const builtin_interfaces__msg__Time& time) {
  return time.sec + 1e-9 * time.nanosec;
}

inline std::string_view to_view(const rosidl_runtime_c__String& text) {
  return {text.data, text.size};
}

// The text must be followed by a zero, and must outlive the message.
inline rosidl_runtime_c__String borrow(std::string_view text) {
  return {const_cast<char*>(text.data()), text.size(), text.size() + 1};
}

inline builtin_interfaces__msg__Time to_stamp(double t) {
  const std::int64_t nanoseconds = std::llround(t * 1e9);
  return {static_cast<std::int32_t>(nanoseconds / 1'000'000'000),
          static_cast<std::uint32_t>(nanoseconds % 1'000'000'000)};
}

inline std_msgs__msg__Header to_header(double t, std::string_view frame) {
  return {to_stamp(t), borrow(frame)};
}

// A string in fixed storage. What does not fit is cut off.
class Text {
 public:
  void assign(std::string_view text) { size_ = 0, append(text); }
  void append(std::string_view text) {
    size_ += text.copy(characters_.data() + size_, characters_.size() - 1 - size_);
    characters_[size_] = '\0';
  }
  std::string_view view() const { return {characters_.data(), size_}; }

 private:
  std::array<char, 600> characters_{};
  std::size_t size_ = 0;
};

}  // namespace clc
