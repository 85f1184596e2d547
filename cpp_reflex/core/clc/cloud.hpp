#pragma once

#include <Eigen/Geometry>
#include <array>
#include <cstdint>

#include "clc/obstacles.hpp"

namespace clc {

// A packed point cloud as a sensor's driver lays it out. Nothing in it is trusted.
struct PackedCloud {
  struct Field {
    std::size_t offset = 0;
    std::size_t bytes = 0;  // 4 for float, 8 for double, 0 if the field is missing.
  };
  const std::uint8_t* data = nullptr;
  std::size_t size = 0;
  std::uint32_t width = 0, height = 0, point_step = 0, row_step = 0;
  bool big_endian = false;
  std::array<Field, 3> xyz;
};

// Replaces `obstacles` with the cloud, or marks them blind if it is malformed or holds no reading.
// Points nearer to the cloud's origin than `min_range` are no reading.
void unpack(const PackedCloud& cloud, const Eigen::Isometry3d& world_from_cloud, double min_range,
            bool empty_is_clear, double stamp, Obstacles& obstacles);

}  // namespace clc
