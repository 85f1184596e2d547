#pragma once

#include <cstddef>

#include "clc/types.hpp"

namespace clc {

// The checked values of the envelope file. clc_ros/reflex/envelope.py has meanings and defaults.
struct DroneEnvelope {
  double radius{};
  double max_speed{};  // Already lowered to what the sensor's range allows.
  double max_yaw_rate{};
  double braking{};
  double response_time{};
  double command_delay{};
  double max_acceleration{};
  double min_response_time{};
  double drift{};
  double position_error{};

  Vec3 fence_min = Vec3::Zero();
  Vec3 fence_max = Vec3::Zero();

  double margin{};
  double sensor_timeout{};
  double min_range{};
  std::size_t max_points{};
  bool empty_is_clear{};
  Vec3 mount_xyz = Vec3::Zero();
  Vec3 mount_rpy = Vec3::Zero();

  double column_speed{};
  double column_radius{};
  double ground_top{};  // In a landing, points up to this height are the ground.

  double period{};
  double command_timeout{};
  double state_timeout{};
  double clock_timeout{};
};

}  // namespace clc
