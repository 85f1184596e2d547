#pragma once

#include <sensor_msgs/msg/camera_info.h>
#include <sensor_msgs/msg/image.h>
#include <sensor_msgs/msg/laser_scan.h>
#include <sensor_msgs/msg/point_cloud2.h>

#include <vector>

#include "clc/scans.hpp"
#include "endpoints.hpp"
#include "fields.hpp"

namespace clc {

struct SensorTopics {
  std::string name, type, topic, info_topic;
};

// Knows where a sensor's body is.
class Placer {
 public:
  virtual Frame frame_named(std::string_view name) const = 0;
  // Nothing, if the pose at that time is not known.
  virtual Scan::Placement world_from_body(double stamp) const = 0;

 protected:
  ~Placer() = default;
};

// The subscriptions of one source.
class Sensor {
 public:
  Sensor(rcl_node_t* node, const SensorTopics& topics);

  template <class Add>
  void for_each_subscription(Add add) const {
    if (cloud_) add(cloud_->handle);
    if (scan_) add(scan_->handle);
    if (image_) add(image_->handle), add(info_->handle);
  }

  // Puts what has arrived into `source`, and says whether there was anything. A scan that cannot be
  // placed is dropped, so the last one goes on ageing.
  bool take(const WaitSet& ready, const Placer& placer, Scan& source);

 private:
  void read(const sensor_msgs__msg__Image& image, const Eigen::Isometry3d& world_from_body,
            Scan& source) const;

  std::optional<Subscription<sensor_msgs__msg__PointCloud2>> cloud_;
  std::optional<Subscription<sensor_msgs__msg__LaserScan>> scan_;
  std::optional<Subscription<sensor_msgs__msg__Image>> image_;
  std::optional<Subscription<sensor_msgs__msg__CameraInfo>> info_;
  DepthImage calibration_;
};

}  // namespace clc
