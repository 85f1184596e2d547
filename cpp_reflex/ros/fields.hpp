// Small helpers for the fields of ROS messages.
#pragma once

#include <builtin_interfaces/msg/time.h>
#include <rosidl_runtime_c/string.h>

#include <array>
#include <string_view>

#include "clc/types.hpp"

namespace clc {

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
