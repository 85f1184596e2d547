#pragma once

#include <geometry_msgs/msg/twist_stamped.h>
#include <nav_msgs/msg/odometry.h>
#include <sensor_msgs/msg/point_cloud2.h>

#include <array>
#include <string_view>

#include "clc/drone_reflex.hpp"
#include "clc/pose_history.hpp"

namespace clc {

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
  std::array<char, 256> characters_{};
  std::size_t size_ = 0;
};

// Turns messages into the reflex's world frame, which is the odometry's.
class DroneInputs {
 public:
  explicit DroneInputs(const DroneEnvelope& envelope);

  void read(const nav_msgs__msg__Odometry& odometry);
  // A request that cannot be trusted comes back as NaN, on which the reflex stops.
  Request read(const geometry_msgs__msg__TwistStamped& command, double now) const;
  void read(const sensor_msgs__msg__PointCloud2& cloud, Obstacles& obstacles) const;

  const State& state() const { return latest_.state; }
  double stamp() const { return latest_.stamp; }
  std::string_view world_frame() const { return world_frame_.view(); }

 private:
  DroneEnvelope envelope_;
  Eigen::Isometry3d body_from_sensor_;
  PoseHistory::Sample latest_;
  PoseHistory poses_;
  Text world_frame_, body_frame_;
};

}  // namespace clc
