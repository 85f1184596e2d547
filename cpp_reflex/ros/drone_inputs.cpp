#include "drone_inputs.hpp"

#include <sensor_msgs/msg/point_field.h>

#include "clc/cloud.hpp"

namespace clc {
namespace {

template <class Xyz>
Vec3 to_vector(const Xyz& value) {
  return {value.x, value.y, value.z};
}

PackedCloud::Field find_field(const sensor_msgs__msg__PointCloud2& cloud, std::string_view name) {
  for (std::size_t i = 0; i < cloud.fields.size; ++i) {
    const auto& field = cloud.fields.data[i];
    if (to_view(field.name) != name) continue;
    if (field.datatype == sensor_msgs__msg__PointField__FLOAT32) return {field.offset, 4};
    if (field.datatype == sensor_msgs__msg__PointField__FLOAT64) return {field.offset, 8};
  }
  return {};
}

}  // namespace

DroneInputs::DroneInputs(const DroneEnvelope& envelope)
    : envelope_(envelope),
      body_from_sensor_(Eigen::Translation3d(envelope.mount_xyz) *
                        Eigen::AngleAxisd(envelope.mount_rpy.z(), Vec3::UnitZ()) *
                        Eigen::AngleAxisd(envelope.mount_rpy.y(), Vec3::UnitY()) *
                        Eigen::AngleAxisd(envelope.mount_rpy.x(), Vec3::UnitX())),
      latest_{-kInfinity, {Vec3::Zero(), Vec3::Zero()}, Eigen::Quaterniond::Identity()} {}

void DroneInputs::read(const nav_msgs__msg__Odometry& odometry) {
  const auto& q = odometry.pose.pose.orientation;
  const Eigen::Quaterniond attitude(q.w, q.x, q.y, q.z);
  const Vec3 position = to_vector(odometry.pose.pose.position);
  const Vec3 body_velocity = to_vector(odometry.twist.twist.linear);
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
}

Request DroneInputs::read(const geometry_msgs__msg__TwistStamped& command, double now) const {
  const Request refused{Vec3::Constant(kNaN), 0.0};
  const double stamp = to_seconds(command.header.stamp);
  if (stamp != 0.0 && std::abs(now - stamp) > envelope_.command_timeout) return refused;

  const std::string_view frame = to_view(command.header.frame_id);
  const Vec3 velocity = to_vector(command.twist.linear);
  if (frame == world_frame_.view()) return {velocity, command.twist.angular.z};
  if (frame != body_frame_.view() || frame.empty()) return refused;
  // Only the heading turns the command: "forward" must not dive when the drone pitches.
  const Vec3 nose = latest_.world_from_body * Vec3::UnitX();
  const Eigen::AngleAxisd heading(std::atan2(nose.y(), nose.x()), Vec3::UnitZ());
  return {heading * velocity, command.twist.angular.z};
}

void DroneInputs::read(const sensor_msgs__msg__PointCloud2& cloud, Obstacles& obstacles) const {
  const double stamp = to_seconds(cloud.header.stamp);
  const std::string_view frame = to_view(cloud.header.frame_id);
  Eigen::Isometry3d world_from_cloud = Eigen::Isometry3d::Identity();
  double min_range = 0.0;
  if (frame != world_frame_.view() || latest_.stamp == -kInfinity) {
    const auto world_from_body = poses_.world_from_body(stamp, envelope_.state_timeout);
    if (!world_from_body) return;  // It cannot be placed, so the last scan goes on ageing.
    const bool in_body = !frame.empty() && frame == body_frame_.view();
    world_from_cloud = in_body ? *world_from_body : *world_from_body * body_from_sensor_;
    min_range = envelope_.min_range;
  }
  const PackedCloud packed{
      cloud.data.data,    cloud.data.size,
      cloud.width,        cloud.height,
      cloud.point_step,   cloud.row_step,
      cloud.is_bigendian, {find_field(cloud, "x"), find_field(cloud, "y"), find_field(cloud, "z")}};
  unpack(packed, world_from_cloud, min_range, envelope_.empty_is_clear, stamp, obstacles);
}

}  // namespace clc
