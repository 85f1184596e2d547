#include "clc/cloud.hpp"

#include <algorithm>
#include <cstring>

namespace clc {
namespace {

bool well_formed(const PackedCloud& cloud) {
  for (const auto& field : cloud.xyz) {
    if (field.bytes == 0 || field.offset + field.bytes > cloud.point_step) return false;
  }
  const std::uint64_t row = std::uint64_t{cloud.width} * cloud.point_step;
  if (row > cloud.size) return false;
  if (cloud.height == 1) return true;  // Many drivers leave row_step unset for a single row.
  return cloud.row_step >= row &&
         std::uint64_t{cloud.row_step} * (cloud.height - 1) <= cloud.size - row;
}

template <class Number>
double read(const std::uint8_t* source, bool swap) {
  std::array<std::uint8_t, sizeof(Number)> bytes;
  std::memcpy(bytes.data(), source, bytes.size());
  if (swap) std::reverse(bytes.begin(), bytes.end());
  Number number;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

}  // namespace

void unpack(const PackedCloud& cloud, const Eigen::Isometry3d& world_from_cloud, double min_range,
            bool empty_is_clear, double stamp, Obstacles& obstacles) {
  const std::size_t count = std::size_t{cloud.width} * cloud.height;
  if (count == 0 ? !empty_is_clear : !well_formed(cloud)) return obstacles.set_blind();

  const bool swap = cloud.big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
  std::size_t row = 0, column = 0;
  const auto next_point = [&](std::size_t) -> Vec3 {
    const std::uint8_t* start = cloud.data + row * cloud.row_step + column * cloud.point_step;
    if (++column == cloud.width) column = 0, ++row;
    const auto value = [&](const PackedCloud::Field& field) {
      return field.bytes == 4 ? read<float>(start + field.offset, swap)
                              : read<double>(start + field.offset, swap);
    };
    const Vec3 point(value(cloud.xyz[0]), value(cloud.xyz[1]), value(cloud.xyz[2]));
    return point.squaredNorm() < min_range * min_range ? Vec3::Constant(kNaN) : point;
  };
  obstacles.assign(count, stamp, next_point,
                   [&](const Vec3& point) -> Vec3 { return world_from_cloud * point; });
}

}  // namespace clc
