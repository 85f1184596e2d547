// The envelope from the dictionary that clc_ros/reflex/drone.py makes of it.
#pragma once

#include "clc/drone_envelope.hpp"
#include "convert.hpp"

namespace clc {

inline Box to_box(py::handle values) {
  return {to_vector(values["min"]), to_vector(values["max"])};
}

inline DroneEnvelope to_envelope(const py::dict& values) {
  DroneEnvelope result;
  CLC_READ(radius), CLC_READ(max_speed), CLC_READ(free_speed), CLC_READ(max_yaw_rate);
  CLC_READ(braking), CLC_READ(response_time), CLC_READ(command_delay), CLC_READ(max_acceleration);
  CLC_READ(min_response_time), CLC_READ(drift), CLC_READ(position_error), CLC_READ(wind_drift);
  CLC_READ(margin), CLC_READ(obstacle_speed), CLC_READ(memory), CLC_READ(slide);
  CLC_READ(max_points), CLC_READ(column_speed), CLC_READ(column_radius), CLC_READ(ground_top);
  CLC_READ(hover_min_height), CLC_READ(hover_max_height), CLC_READ(period);
  CLC_READ(command_timeout), CLC_READ(state_timeout), CLC_READ(clock_timeout);
  CLC_READ(battery_timeout), CLC_READ(max_jump), CLC_READ(max_position_std), CLC_READ(max_tilt);
  CLC_READ(low_battery), CLC_READ(critical_battery), CLC_READ(unresponsive_error);
  CLC_READ(unresponsive_time), CLC_READ(least_braking_share), CLC_READ(max_hover_time);
  CLC_READ(deadline);
  result.policies = to_policies(values["policies"]);
  result.fence = to_box(values["fence"]);
  for (const auto& [name, source] : py::dict(values["sources"])) {
    require_room(result.sources.push_back(to_source(source)));
  }
  for (py::handle box : values["keep_out_boxes"]) {
    require_room(result.keep_out_boxes.push_back(to_box(box)));
  }
  for (py::handle polygon : values["polygons"]) {
    const py::list corners = polygon["corners"];
    const bool keep_out = polygon["keep_out"].cast<bool>();
    require_room(result.polygons.push_back({result.corners.size(), corners.size(), keep_out}));
    for (py::handle corner : corners) {
      Eigen::Vector2d point;
      read_numbers(corner, point.data(), 2);
      require_room(result.corners.push_back(point));
    }
  }
  return result;
}

}  // namespace clc
