// The checked values of an envelope file, in fixed storage so that the loop can take a new one.
// clc_ros/reflex/envelope.py has their meanings and defaults.
#pragma once

#include <Eigen/Geometry>

#include "clc/failsafes.hpp"
#include "clc/fixed_vector.hpp"
#include "clc/source_envelope.hpp"
#include "clc/types.hpp"

namespace clc {

inline constexpr std::size_t kMaxCorners = 64;  // Of all polygons together.
inline constexpr std::size_t kMaxZones = 16;

// Some of `DroneEnvelope::corners`. Its walls have no top.
struct Polygon {
  std::size_t first;
  std::size_t count;
  bool keep_out;  // Otherwise the vehicle stays inside.
};

struct DroneEnvelope {
  double radius{};
  double max_speed{};   // Already lowered to what the sensors' ranges allow.
  double free_speed{};  // Allowed in any direction, seen or not.
  double max_yaw_rate{};
  double braking{};
  double response_time{};
  double command_delay{};
  double max_acceleration{};
  double min_response_time{};
  double drift{};
  double position_error{};
  double wind_drift{};

  Box fence{Vec3::Zero(), Vec3::Zero()};
  FixedVector<Eigen::Vector2d, kMaxCorners> corners;
  FixedVector<Polygon, kMaxZones + 1> polygons;
  FixedVector<Box, kMaxZones> keep_out_boxes;

  double margin{};
  double obstacle_speed{};
  double memory{};
  bool slide = true;
  std::size_t max_points{};
  FixedVector<SourceEnvelope, kMaxSources> sources;

  double column_speed{};
  double column_radius{};
  double ground_top{};  // Points up to this height are the ground.
  double hover_min_height = -kInfinity;
  double hover_max_height = kInfinity;

  double period{};
  double command_timeout{};
  double state_timeout{};
  double clock_timeout{};
  double battery_timeout = kInfinity;

  FailsafePolicies policies;
  double max_jump = kInfinity;
  double max_position_std = kInfinity;
  double max_tilt = kInfinity;
  double low_battery{};
  double critical_battery{};
  double unresponsive_error = kInfinity;
  double unresponsive_time{};
  double least_braking_share{};
  double max_hover_time = kInfinity;
  double deadline = kInfinity;
};

}  // namespace clc
