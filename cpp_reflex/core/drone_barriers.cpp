#include "clc/drone_barriers.hpp"

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define CLC_WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define CLC_WIDEST_VECTORS
#endif

namespace clc {
namespace {

CLC_WIDEST_VECTORS void measure(const Cone cone, const Obstacles& obstacles, double margin,
                                double ground_top, double* __restrict values) {
  const double *x = obstacles.x(), *y = obstacles.y(), *z = obstacles.z();
  for (std::size_t i = 0, count = obstacles.size(); i < count; ++i) {
    const double value = cone.nearest(x[i], y[i], z[i]).distance - margin;
    values[i] = z[i] > ground_top ? value : kInfinity;
  }
}

// The cell of a cube map that a vector points at.
std::size_t direction_cell(const Vec3& vector) {
  constexpr std::size_t kCells = DroneBarriers::kCellsPerEdge;
  Eigen::Index axis = 0;
  const double largest = vector.cwiseAbs().maxCoeff(&axis);
  if (!(largest > 1e-12)) return 0;
  const double scale = 0.4999 * kCells / largest;
  const auto cell = [&](Eigen::Index i) {
    return static_cast<std::size_t>(static_cast<int>(vector[i % 3] * scale + 0.5 * kCells));
  };
  const auto face = static_cast<std::size_t>(2 * axis + (vector[axis] < 0.0));
  return (face * kCells + cell(axis + 1)) * kCells + cell(axis + 2);
}

// Calls `visit(outward, offset)` for each side that the box has.
template <class Visit>
void for_each_side(const Box& box, Visit visit) {
  for (Eigen::Index axis = 0; axis < 3; ++axis) {
    visit(Vec3::Unit(axis), box.max[axis]);
    if (box.min[axis] > -kInfinity) visit(-Vec3::Unit(axis), -box.min[axis]);
  }
}

}  // namespace

DroneBarriers::DroneBarriers(std::size_t max_points, double point_margin)
    : point_margin_(point_margin), values_(max_points) {}

void DroneBarriers::survey(const Cone& cone, const Obstacles& obstacles, const Region& region,
                           double reach) {
  cone_ = cone;
  region_ = region;
  obstacles_ = &obstacles;
  measure(cone, obstacles, point_margin_, region.ground_top, values_.data());

  // The nearest points overall would all lie on one wall and hide the next.
  std::array<double, kDirections> least;
  std::array<std::size_t, kDirections> which;
  least.fill(reach);
  double nearest_point = kInfinity;
  for (std::size_t i = 0, size = obstacles.size(); i < size; ++i) {
    const double value = values_[i];
    nearest_point = std::min(nearest_point, value);
    if (value >= reach) continue;
    const Vec3 offset = obstacles[i] - cone.apex;
    const double along = std::clamp(offset.dot(cone.axis), 0.0, cone.length);
    const std::size_t cell = direction_cell(offset - along * cone.axis);
    if (value < least[cell]) least[cell] = value, which[cell] = i;
  }
  clearance_ = nearest_point_ = nearest_point;

  count_ = 0;
  for (std::size_t cell = 0; cell < kDirections; ++cell) {
    if (least[cell] >= reach) continue;
    const Vec3 point = obstacles[which[cell]];
    const double along = cone.nearest(point).along;
    const Vec3 toward = (point - cone.at(along)).normalized();
    nearest_[count_++] = {toward, least[cell], along == 0.0, Cause::kObstacle};
  }
  for_each_side(region.fence, [&](const Vec3& outward, double offset) {
    const auto [along, value] = cone.nearest(outward, offset);
    clearance_ = std::min(clearance_, value);
    if (value < reach) nearest_[count_++] = {outward, value, along == 0.0, Cause::kGeofence};
  });
}

Causes DroneBarriers::objections(const Vec3& position, const Vec3& command, const Cone* commanded,
                                 const Cone* braking, std::size_t count, double allowance) const {
  // Written so that a NaN objects.
  const auto acceptable = [&](const Vec3& toward, double margin, const auto& distance) {
    for (std::size_t m = 0; m < count; ++m) {
      const double value = distance(commanded[m]);
      if (value >= margin + allowance) continue;
      if (!(command.dot(toward) <= 0.0 && value >= distance(braking[m]) - 1e-12)) return false;
    }
    return true;
  };

  Causes causes;
  for_each_side(region_.fence, [&](const Vec3& outward, double offset) {
    const auto distance = [&](const Cone& cone) { return cone.nearest(outward, offset).distance; };
    causes.add(Cause::kGeofence, !acceptable(outward, 0.0, distance));
  });

  // A point that is this far from the surveyed cone is clear of all the others.
  double clear = 0.0;
  for (std::size_t m = 0; m < count; ++m) clear = std::max(clear, cone_.excess_of(commanded[m]));
  clear += allowance;
  if (nearest_point_ >= clear) return causes;
  for (std::size_t i = 0, size = obstacles_->size(); i < size; ++i) {
    if (values_[i] >= clear) continue;
    const Vec3 point = (*obstacles_)[i];
    const auto distance = [&](const Cone& cone) { return cone.nearest(point).distance; };
    if (!acceptable(point - position, point_margin_, distance)) {
      causes.add(Cause::kObstacle);
      break;
    }
  }
  return causes;
}

}  // namespace clc
