#pragma once

#include <algorithm>
#include <cmath>

#include "clc/source_envelope.hpp"
#include "clc/types.hpp"

namespace clc {

// The space that one scan covered: a camera's pyramid, or from half a turn on a lidar's sector.
class View {
 public:
  View() = default;
  View(const SourceEnvelope& source, const Eigen::Isometry3d& world_from_body, double when)
      : stamp(when),
        sensor_from_world_((world_from_body * source.body_from_sensor).inverse()),
        side_(std::sin(source.horizontal_fov / 2), std::cos(source.horizontal_fov / 2)),
        top_(std::sin(source.vertical_fov / 2), std::cos(source.vertical_fov / 2)),
        min_range_(source.min_range),
        range_(source.range) {}

  // Whether all of the ball lay inside.
  bool contains(const Vec3& centre, double radius = 0.0) const {
    const Vec3 p = sensor_from_world_ * centre;
    const bool whole_turn = side_.y() < -0.9999, pyramid = side_.y() > 0.0;
    if (!whole_turn && p.x() * side_.x() - std::abs(p.y()) * side_.y() < radius) return false;
    const double out = pyramid ? p.x() : p.head<2>().norm();
    if (top_.y() > 1e-3 && out * top_.x() - std::abs(p.z()) * top_.y() < radius) return false;
    const double distance = p.norm();
    return distance >= min_range_ && distance + radius <= range_;
  }

  double stamp = -kInfinity;

 private:
  Eigen::Isometry3d sensor_from_world_ = Eigen::Isometry3d::Identity();
  Eigen::Vector2d side_{0.0, 1.0}, top_{0.0, 1.0};  // Sine and cosine of the half-angles.
  double min_range_ = 0.0, range_ = -1.0;
};

}  // namespace clc
