#include "sensors.hpp"

#include <sensor_msgs/msg/point_field.h>

namespace clc {
namespace {

PackedCloud::Field find_field(const sensor_msgs__msg__PointCloud2& cloud, std::string_view name) {
  for (std::size_t i = 0; i < cloud.fields.size; ++i) {
    const auto& field = cloud.fields.data[i];
    if (to_view(field.name) != name) continue;
    if (field.datatype == sensor_msgs__msg__PointField__FLOAT32) return {field.offset, 4};
    if (field.datatype == sensor_msgs__msg__PointField__FLOAT64) return {field.offset, 8};
  }
  return {};
}

PackedCloud packed(const sensor_msgs__msg__PointCloud2& cloud) {
  return {{cloud.data.data, cloud.data.size, cloud.width, cloud.height, cloud.point_step,
           cloud.row_step, cloud.is_bigendian},
          {find_field(cloud, "x"), find_field(cloud, "y"), find_field(cloud, "z")}};
}

}  // namespace

Sensor::Sensor(rcl_node_t* node, const SensorTopics& topics) {
  const char* topic = topics.topic.c_str();
  const auto latest = qos(1, false);
  if (topics.type == "cloud") {
    cloud_.emplace(node, CLC_MESSAGE_TYPE(sensor_msgs, PointCloud2), topic, latest);
  } else if (topics.type == "scan") {
    scan_.emplace(node, CLC_MESSAGE_TYPE(sensor_msgs, LaserScan), topic, latest);
  } else {
    image_.emplace(node, CLC_MESSAGE_TYPE(sensor_msgs, Image), topic, latest);
    info_.emplace(node, CLC_MESSAGE_TYPE(sensor_msgs, CameraInfo), topics.info_topic.c_str(),
                  latest);
  }
}

bool Sensor::take(const WaitSet& ready, const Placer& placer, Scan& source) {
  bool news = false;
  const auto drain = [&](auto& subscription, auto read_message) {
    if (!subscription) return;
    ready.drain(*subscription, [&](const auto& message, const auto&) {
      const double stamp = to_seconds(message.header.stamp);
      read_message(message, stamp, placer.world_from_body(stamp));
      news = true;
    });
  };
  drain(cloud_, [&](const auto& cloud, double stamp, const auto& pose) {
    const Frame frame = placer.frame_named(to_view(cloud.header.frame_id));
    if (pose || frame == Frame::kWorld) unpack(packed(cloud), frame, pose, stamp, source);
  });
  drain(scan_, [&](const auto& scan, double stamp, const auto& pose) {
    const PlanarScan planar{scan.ranges.data,     scan.ranges.size, scan.angle_min,
                            scan.angle_increment, scan.range_min,   scan.range_max};
    if (pose) unpack(planar, *pose, stamp, source);
  });
  drain(info_, [&](const auto& info, double, const auto&) {
    const Grid size{nullptr, 0, info.width, info.height};
    calibration_ = {size, info.k[0], info.k[4], info.k[2], info.k[5]};
  });
  drain(image_, [&](const auto& image, double, const auto& pose) {
    if (pose) read(image, *pose, source);
  });
  return news;
}

void Sensor::read(const sensor_msgs__msg__Image& image, const Eigen::Isometry3d& world_from_body,
                  Scan& source) const {
  // A calibration for another size would put every point in the wrong place.
  if (image.width != calibration_.grid.width || image.height != calibration_.grid.height) {
    return source.set_blind();
  }
  const std::string_view encoding = to_view(image.encoding);
  const bool millimetres = encoding == "16UC1" || encoding == "mono16";
  const std::uint32_t bytes = millimetres ? 2 : encoding == "32FC1" ? 4 : 0;
  DepthImage depth = calibration_;
  depth.grid = {image.data.data, image.data.size,        image.width, image.height, bytes,
                image.step,      image.is_bigendian != 0};
  unpack(depth, world_from_body, to_seconds(image.header.stamp), source);
}

}  // namespace clc
