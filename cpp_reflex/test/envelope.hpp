#pragma once

#include "clc/drone_envelope.hpp"

// An envelope that uses every feature: a camera beside a lidar, a polygon, a zone, and wind.
inline clc::DroneEnvelope test_envelope() {
  clc::DroneEnvelope e;
  e.radius = 0.3, e.max_speed = 5.0, e.free_speed = 2.0, e.max_yaw_rate = 1.5, e.braking = 3.0;
  e.response_time = 0.45, e.command_delay = 0.1, e.max_acceleration = 12.0;
  e.min_response_time = 0.1, e.drift = 0.15, e.position_error = 0.05, e.wind_drift = 0.05;
  e.fence = {{-8.0, -8.0, 0.5}, {8.0, 8.0, 6.0}};
  for (const auto& [x, y] :
       {std::pair{-9.0, -7.0}, {9.0, -7.0}, {7.0, 9.0}, {0.0, 4.0}, {-7.0, 9.0}}) {
    e.corners.push_back({x, y});
  }
  e.polygons.push_back({0, e.corners.size(), false});
  e.keep_out_boxes.push_back({{3.0, -4.0, 0.0}, {5.0, -2.0, 4.0}});
  e.margin = 0.2, e.memory = 3.0, e.max_points = 1000;
  clc::SourceEnvelope source;
  source.range = 20.0, source.timeout = 0.5;
  e.sources.push_back(source);
  source.all_round = false, source.horizontal_fov = 1.5, source.vertical_fov = 1.0;
  e.sources.push_back(source);
  e.column_speed = 0.8, e.column_radius = 0.6, e.ground_top = 0.15;
  e.period = 0.02, e.command_timeout = 0.25, e.state_timeout = 0.2;
  e.max_jump = 1.0, e.unresponsive_error = 0.5, e.unresponsive_time = 2.0;
  e.least_braking_share = 0.6, e.critical_battery = 0.1;
  e.policies[static_cast<std::size_t>(clc::Cause::kEmergencyStop)].latch = true;
  e.policies[static_cast<std::size_t>(clc::Cause::kBatteryCritical)].action = clc::Action::kLand;
  return e;
}
