#pragma once

#include <Eigen/Geometry>

namespace clc {

inline constexpr std::size_t kMaxSources = 8;

struct SourceEnvelope {
  Eigen::Isometry3d body_from_sensor = Eigen::Isometry3d::Identity();  // It looks along x.
  double horizontal_fov = 2.0 * M_PI;
  double vertical_fov = M_PI;
  double range{};
  double min_range{};
  double timeout{};
  bool all_round = true;
  bool optical{};  // Its clouds have z forward and y down.
  bool empty_is_clear{};
};

}  // namespace clc
