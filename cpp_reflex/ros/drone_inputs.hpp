#pragma once

#include <geometry_msgs/msg/twist.h>
#include <geometry_msgs/msg/twist_stamped.h>
#include <nav_msgs/msg/odometry.h>
#include <sensor_msgs/msg/battery_state.h>

#include "clc/drone_reflex.hpp"
#include "clc/pose_history.hpp"
#include "sensors.hpp"

namespace clc {

// Turns the vehicle's messages into the reflex's world frame, which is the odometry's.
class DroneInputs final : public Placer {
 public:
  // The envelope must outlive it.
  explicit DroneInputs(const DroneEnvelope& envelope);

  void read(const nav_msgs__msg__Odometry& odometry, Health& health);
  void read(const sensor_msgs__msg__BatteryState& battery, double now, Health& health);
  // A request that cannot be trusted comes back as NaN, on which the reflex stops.
  Request read(const geometry_msgs__msg__TwistStamped& command, double now) const;
  // Without a header, a command is relative to the heading.
  Request read(const geometry_msgs__msg__Twist& command) const;

  const State& state() const { return latest_.state; }
  double stamp() const { return latest_.stamp; }
  std::string_view world_frame() const { return world_frame_.view(); }
  // Any frame but the odometry's two is taken for the sensor's own.
  Frame frame_named(std::string_view name) const override;
  Scan::Placement world_from_body(double stamp) const override {
    return poses_.world_from_body(stamp, envelope_.state_timeout);
  }

 private:
  const DroneEnvelope& envelope_;
  PoseHistory::Sample latest_;
  PoseHistory poses_;
  Text world_frame_, body_frame_;
  bool battery_in_percent_ = false;
};

}  // namespace clc
