#include "drone_inputs.hpp"

namespace clc {

DroneInputs::DroneInputs(const DroneEnvelope& envelope)
    : envelope_(envelope),
      latest_{-kInfinity, {Vec3::Zero(), Vec3::Zero()}, Eigen::Quaterniond::Identity()} {}

void DroneInputs::read(const nav_msgs__msg__Odometry& odometry, Health& health) {
  const auto& q = odometry.pose.pose.orientation;
  const Eigen::Quaterniond attitude(q.w, q.x, q.y, q.z);
  const Vec3 position = from_xyz(odometry.pose.pose.position);
  const Vec3 body_velocity = from_xyz(odometry.twist.twist.linear);
  world_frame_.assign(to_view(odometry.header.frame_id));
  body_frame_.assign(to_view(odometry.child_frame_id));
  latest_.stamp = to_seconds(odometry.header.stamp);
  if (!(std::abs(attitude.norm() - 1.0) < 0.1 && (position + body_velocity).allFinite())) {
    latest_.state.position.setConstant(kNaN);
    return;
  }
  latest_.world_from_body = attitude.normalized();
  latest_.state = {position, latest_.world_from_body * body_velocity};
  poses_.push(latest_);

  const double* covariance = odometry.pose.covariance;
  health.position_std =
      std::sqrt(std::fmax(covariance[0], std::fmax(covariance[7], covariance[14])));
  health.tilt = std::acos(std::clamp((latest_.world_from_body * Vec3::UnitZ()).z(), -1.0, 1.0));
}

void DroneInputs::read(const sensor_msgs__msg__BatteryState& battery, double now, Health& health) {
  const double charge = battery.percentage;
  if (!(charge >= 0.0)) return;  // Unknown.
  // Some drivers count to 100. Their last percent must not read as a full battery.
  battery_in_percent_ = battery_in_percent_ || charge > 1.5;
  health.battery = battery_in_percent_ ? charge / 100.0 : charge;
  health.battery_stamp = now;
}

Frame DroneInputs::frame_named(std::string_view name) const {
  if (name == world_frame_.view() && latest_.stamp > -kInfinity) return Frame::kWorld;
  return !name.empty() && name == body_frame_.view() ? Frame::kBody : Frame::kSensor;
}

Request DroneInputs::read(const geometry_msgs__msg__TwistStamped& command, double now) const {
  const double stamp = to_seconds(command.header.stamp);
  const bool timely = stamp == 0.0 || std::abs(now - stamp) <= envelope_.command_timeout;
  const Frame frame = frame_named(to_view(command.header.frame_id));
  if (!timely || frame == Frame::kSensor) return {Vec3::Constant(kNaN), 0.0};
  if (frame == Frame::kBody) return read(command.twist);
  return {from_xyz(command.twist.linear), command.twist.angular.z};
}

// Only the heading turns the command: "forward" must not dive when the drone pitches.
Request DroneInputs::read(const geometry_msgs__msg__Twist& command) const {
  const Vec3 nose = latest_.world_from_body * Vec3::UnitX();
  const Eigen::AngleAxisd heading(std::atan2(nose.y(), nose.x()), Vec3::UnitZ());
  return {heading * from_xyz(command.linear), command.angular.z};
}

}  // namespace clc
