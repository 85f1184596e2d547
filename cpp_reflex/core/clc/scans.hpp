// Scans as sensors' drivers lay them out. Nothing in one is trusted.
#pragma once

#include <array>
#include <cstdint>

#include "clc/scan.hpp"

namespace clc {

struct Grid {
  const std::uint8_t* data = nullptr;
  std::size_t size = 0;
  std::uint32_t width = 0, height = 0, point_step = 0, row_step = 0;
  bool big_endian = false;
};

struct PackedCloud {
  struct Field {
    std::size_t offset = 0;
    std::size_t bytes = 0;  // 4 for float, 8 for double, 0 if the field is missing.
  };
  Grid grid;
  std::array<Field, 3> xyz;
};

// `point_step` is 2 for millimetres as integers, and 4 for metres as floats.
struct DepthImage {
  Grid grid;
  double fx = 0.0, fy = 0.0, cx = 0.0, cy = 0.0;
};

struct PlanarScan {
  const float* ranges = nullptr;
  std::size_t count = 0;
  double first_angle = 0.0, increment = 0.0, min_range = 0.0, max_range = 0.0;
};

enum class Frame { kWorld, kBody, kSensor };

// Each replaces the source's scan, or marks it blind if the message is malformed or holds no
// reading. As in REP 117, +inf is a ray that met nothing and -inf one that met something too near.
void unpack(const PackedCloud& cloud, Frame frame,
            const std::optional<Eigen::Isometry3d>& world_from_body, double stamp, Scan& source);
void unpack(const DepthImage& image, const Eigen::Isometry3d& world_from_body, double stamp,
            Scan& source);
void unpack(const PlanarScan& scan, const Eigen::Isometry3d& world_from_body, double stamp,
            Scan& source);

}  // namespace clc
