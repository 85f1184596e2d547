#include "clc/scans.hpp"

#include <cstring>

namespace clc {
namespace {

constexpr Point kNoReading{kNaN, kNaN, kNaN};
constexpr Point kNothingThere{kInfinity, kInfinity, kInfinity};

// A rigid transform in plain numbers, which the compiler keeps in registers.
struct Placement {
  explicit Placement(const Eigen::Isometry3d& transform) {
    Eigen::Map<Eigen::Matrix<double, 3, 4, Eigen::RowMajor>>(m.data()) = transform.affine();
  }
  Point operator()(double x, double y, double z) const {
    return {m[0] * x + m[1] * y + m[2] * z + m[3], m[4] * x + m[5] * y + m[6] * z + m[7],
            m[8] * x + m[9] * y + m[10] * z + m[11]};
  }
  std::array<double, 12> m;
};

Eigen::Isometry3d sensor_from_optical() {
  Eigen::Isometry3d transform = Eigen::Isometry3d::Identity();
  transform.linear() << 0, 0, 1, -1, 0, 0, 0, -1, 0;
  return transform;
}

std::size_t count_of(const Grid& grid) { return std::size_t{grid.width} * grid.height; }

bool holds_its_cells(const Grid& grid) {
  const std::uint64_t row = std::uint64_t{grid.width} * grid.point_step;
  if (count_of(grid) == 0 || row > grid.size) return false;
  if (grid.height == 1) return true;  // Many drivers leave row_step unset for a single row.
  return grid.row_step >= row &&
         std::uint64_t{grid.row_step} * (grid.height - 1) <= grid.size - row;
}

// Walks a grid's cells in order, from the first whenever it is asked for that.
struct Cursor {
  const std::uint8_t* at(std::size_t i) {
    if (i == 0) {
      row = column = 0;
    } else if (++column == grid.width) {
      column = 0, ++row;
    }
    return grid.data + row * grid.row_step + column * grid.point_step;
  }
  Grid grid;
  std::size_t row = 0, column = 0;
};

template <class Number>
double read(const std::uint8_t* source, bool big_endian) {
  Number number;
  std::memcpy(&number, source, sizeof number);
  if (big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)) {
    auto* bytes = reinterpret_cast<std::uint8_t*>(&number);
    std::reverse(bytes, bytes + sizeof number);
  }
  return number;
}

// What the range means, in metres: itself, NaN or +inf.
double trusted(double range, double min_range) {
  if (range == -kInfinity) return min_range;
  return range > 0.0 && range >= min_range ? range : kNaN;
}

}  // namespace

void unpack(const PackedCloud& cloud, Frame frame,
            const std::optional<Eigen::Isometry3d>& world_from_body, double stamp, Scan& source) {
  const SourceEnvelope& sensor = source.envelope();
  const Grid& grid = cloud.grid;
  const bool fields_fit = std::all_of(cloud.xyz.begin(), cloud.xyz.end(), [&](const auto& field) {
    return (field.bytes == 4 || field.bytes == 8) && field.offset + field.bytes <= grid.point_step;
  });
  const bool usable =
      count_of(grid) == 0 ? sensor.empty_is_clear : fields_fit && holds_its_cells(grid);
  if (!usable || (frame != Frame::kWorld && !world_from_body)) return source.set_blind();

  Eigen::Isometry3d world_from_cloud = Eigen::Isometry3d::Identity();
  if (frame != Frame::kWorld) world_from_cloud = *world_from_body;
  if (frame == Frame::kSensor) world_from_cloud = world_from_cloud * sensor.body_from_sensor;
  if (frame == Frame::kSensor && sensor.optical) {
    world_from_cloud = world_from_cloud * sensor_from_optical();
  }
  const Placement place(world_from_cloud);
  const double nearest2 = frame == Frame::kWorld ? 0.0 : sensor.min_range * sensor.min_range;
  const auto assign = [&](auto value) {
    Cursor cursor{grid};
    source.assign(count_of(grid), stamp, world_from_body, [=](std::size_t i) mutable {
      const std::uint8_t* cell = cursor.at(i);
      const double x = value(cell, 0), y = value(cell, 1), z = value(cell, 2);
      const double range2 = x * x + y * y + z * z;
      if (range2 >= nearest2 && range2 < kInfinity) return place(x, y, z);
      return std::isinf(x) || std::isinf(y) || std::isinf(z) ? kNothingThere : kNoReading;
    });
  };

  const auto xyz = cloud.xyz;
  const bool big = grid.big_endian;
  if (!big && xyz[0].bytes + xyz[1].bytes + xyz[2].bytes == 12) {  // Nearly every driver's layout.
    assign([=](const std::uint8_t* cell, std::size_t axis) {
      return read<float>(cell + xyz[axis].offset, false);
    });
  } else {
    assign([=](const std::uint8_t* cell, std::size_t axis) {
      cell += xyz[axis].offset;
      return xyz[axis].bytes == 4 ? read<float>(cell, big) : read<double>(cell, big);
    });
  }
}

void unpack(const DepthImage& image, const Eigen::Isometry3d& world_from_body, double stamp,
            Scan& source) {
  const Grid& grid = image.grid;
  const bool calibrated = image.fx > 1e-3 && image.fy > 1e-3 &&
                          std::isfinite(image.fx + image.fy + image.cx + image.cy);
  const bool known_encoding = grid.point_step == 2 || grid.point_step == 4;
  if (!calibrated || !known_encoding || !holds_its_cells(grid)) return source.set_blind();

  const SourceEnvelope& sensor = source.envelope();
  const Placement place(world_from_body * sensor.body_from_sensor * sensor_from_optical());
  const double per_column = 1.0 / image.fx, per_row = 1.0 / image.fy;
  Cursor cursor{grid};
  source.assign(count_of(grid), stamp, world_from_body, [&](std::size_t i) {
    const std::uint8_t* cell = cursor.at(i);
    const double raw = grid.point_step == 4 ? read<float>(cell, grid.big_endian)
                                            : 1e-3 * read<std::uint16_t>(cell, grid.big_endian);
    const double depth = trusted(raw, sensor.min_range);
    if (depth == kInfinity) return kNothingThere;
    return place((static_cast<double>(cursor.column) - image.cx) * per_column * depth,
                 (static_cast<double>(cursor.row) - image.cy) * per_row * depth, depth);
  });
}

void unpack(const PlanarScan& scan, const Eigen::Isometry3d& world_from_body, double stamp,
            Scan& source) {
  const SourceEnvelope& sensor = source.envelope();
  const bool described = std::isfinite(scan.first_angle + scan.increment + scan.min_range) &&
                         scan.max_range > scan.min_range;
  if (scan.count == 0 ? !sensor.empty_is_clear : !described) return source.set_blind();

  const Placement place(world_from_body * sensor.body_from_sensor);
  source.assign(scan.count, stamp, world_from_body, [&](std::size_t i) {
    const double range = trusted(scan.ranges[i], std::max(scan.min_range, sensor.min_range));
    if (range > scan.max_range || range == kInfinity) return kNothingThere;
    const double angle = scan.first_angle + scan.increment * static_cast<double>(i);
    return place(range * std::cos(angle), range * std::sin(angle), 0.0);
  });
}

}  // namespace clc
