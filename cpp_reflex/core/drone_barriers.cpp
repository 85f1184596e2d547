#include "clc/drone_barriers.hpp"

#include "clc/vectors.hpp"

namespace clc {
namespace {

constexpr std::size_t kBlock = 256;
constexpr double kRounding = 1e-3;  // Of `measure`, as a share of the distances involved.

struct Margins {
  float point, ground;
  double ground_top;
};

// For `count` points from `first`: each one's barrier value, and the cell of a cube map around the
// cone that it lies in. This is `Cone::nearest` in single precision and without branches. It only
// picks the points that are then measured exactly.
CLC_WIDEST_VECTORS void measure(const Cone& cone, const Margins margins, const PointSet& points,
                                std::size_t first, std::size_t count, float* __restrict values,
                                std::int32_t* __restrict cells) {
  const double *px = &points.x[first], *py = &points.y[first], *pz = &points.z[first];
  const double ox = cone.apex.x(), oy = cone.apex.y(), oz = cone.apex.z();
  const auto single = [](double value) { return static_cast<float>(value); };
  const float ax = single(cone.axis.x()), ay = single(cone.axis.y()), az = single(cone.axis.z());
  const float length = single(cone.length), drift = single(cone.drift), lean = single(cone.lean);
  for (std::size_t i = 0; i < count; ++i) {
    float x = single(px[i] - ox), y = single(py[i] - oy), z = single(pz[i] - oz);
    const float above_ground = single(pz[i] - margins.ground_top);
    const float ahead = x * ax + y * ay + z * az;
    const float beside = std::sqrt(std::max(0.0F, x * x + y * y + z * z - ahead * ahead));
    const float along = std::min(length, std::max(0.0F, ahead + lean * beside));
    x -= along * ax, y -= along * ay, z -= along * az;
    const float margin = above_ground > 0.0F ? margins.point : margins.ground;
    values[i] = std::sqrt(x * x + y * y + z * z) - drift * along - margin;

    const float largest = std::max(std::abs(x), std::max(std::abs(y), std::abs(z)));
    const bool on_x = std::abs(x) == largest, on_y = std::abs(y) == largest;
    const float axis = on_x ? 0.0F : on_y ? 32.0F : 64.0F, depth = on_x ? x : on_y ? y : z;
    const float u = on_x ? y : x, v = on_x ? z : on_y ? z : y;
    const float scale = 1.999F / std::max(largest, 1e-9F);
    cells[i] = static_cast<std::int32_t>(axis + (depth < 0.0F ? 16.0F : 0.0F)) +
               4 * static_cast<std::int32_t>(u * scale + 2.0F) +
               static_cast<std::int32_t>(v * scale + 2.0F);
  }
}

}  // namespace

DroneBarriers::DroneBarriers(const DroneEnvelope& envelope, const std::vector<Source>& sources)
    : envelope_(envelope),
      sources_(sources),
      values_(envelope.sources.size() * (envelope.max_points + Source::kRemembered)) {}

double DroneBarriers::margin(bool ground, double age, const Cone& cone) const {
  if (ground && ground_exempt_) return -kInfinity;
  const double until_rest = envelope_.command_delay + cone.duration;
  const double approach = ground ? 0.0 : envelope_.obstacle_speed * (age + until_rest);
  return envelope_.radius + envelope_.margin + envelope_.wind_drift * until_rest + approach;
}

void DroneBarriers::survey(double t, const Vec3& position, const Cone& cone, const Region& region,
                           double reach) {
  position_ = position;
  cone_ = cone;
  ground_exempt_ = region.ground_exempt;
  clouds_.clear();
  std::size_t first = 0;
  for (const Source& source : sources_) {
    const double age = std::clamp(t - source.stamp(), 0.0, source.envelope().timeout);
    for (const PointSet* points : {&source.scan(), &source.remembered()}) {
      if (points->size > 0) clouds_.push_back({points, age, first});
      first += points->size;
    }
  }
  nearest_.clear();
  survey_points(reach);

  bound(envelope_, region.fence, position, cone, sides_);
  fence_clearance_ = kInfinity;
  const double blown = envelope_.wind_drift * (envelope_.command_delay + cone.duration);
  for (const HalfSpace& side : sides_) {
    const auto [along, distance] = cone.nearest(side.outward, side.offset);
    fence_clearance_ = std::min(fence_clearance_, distance - blown);
    if (distance - blown >= reach) continue;
    const Vec3 where = cone.at(along) + (distance + cone.drift * along) * side.outward;
    nearest_.push_back(
        {side.outward, where, distance - blown, envelope_.wind_drift, along == 0.0, side.cause});
  }
}

// The nearest points overall would all lie on one wall and hide the next.
void DroneBarriers::survey_points(double reach) {
  constexpr float kNone = std::numeric_limits<float>::max();
  std::array<float, kDirections> least;
  std::array<std::pair<const Cloud*, std::size_t>, kDirections> which;
  std::array<std::int32_t, kBlock> cells;
  least.fill(kNone);
  for (const Cloud& cloud : clouds_) {
    const Margins margins{static_cast<float>(margin(false, cloud.age, cone_)),
                          static_cast<float>(margin(true, cloud.age, cone_)), envelope_.ground_top};
    for (std::size_t first = 0; first < cloud.points->size; first += kBlock) {
      const std::size_t count = std::min(kBlock, cloud.points->size - first);
      float* values = &values_[cloud.first + first];
      measure(cone_, margins, *cloud.points, first, count, values, cells.data());
      for (std::size_t i = 0; i < count; ++i) {
        const auto cell = static_cast<std::size_t>(cells[i]);
        if (values[i] < least[cell]) least[cell] = values[i], which[cell] = {&cloud, first + i};
      }
    }
  }

  obstacle_clearance_ = kInfinity;
  for (std::size_t cell = 0; cell < kDirections; ++cell) {
    if (least[cell] == kNone) continue;
    obstacle_clearance_ = std::min<double>(obstacle_clearance_, least[cell]);
    if (least[cell] >= reach) continue;
    const auto [cloud, index] = which[cell];
    const Vec3 point = (*cloud->points)[index];
    const bool ground = point.z() <= envelope_.ground_top;
    const auto [along, distance] = cone_.nearest(point);
    nearest_.push_back({(point - cone_.at(along)).normalized(), point,
                        distance - margin(ground, cloud->age, cone_),
                        envelope_.wind_drift + (ground ? 0.0 : envelope_.obstacle_speed),
                        along == 0.0, Cause::kObstacle});
  }
}

Causes DroneBarriers::objections(const Vec3& command, const Cone* commanded, const Cone* braking,
                                 std::size_t count) const {
  // Written so that a NaN objects.
  const auto acceptable = [&](const Vec3& toward, const auto& value_for) {
    for (std::size_t m = 0; m < count; ++m) {
      const double value = value_for(commanded[m], commanded[m]);
      if (value >= envelope_.position_error) continue;
      // A retreat takes longer to stop from than standing does, which must not count against it.
      const double unhurried = value_for(commanded[m], braking[m]);
      const double braked = value_for(braking[m], braking[m]);
      const bool leaves = commanded[m].axis.dot(toward) < 0.0;
      const double compared = leaves ? unhurried : value;
      if (!(command.dot(toward) <= 0.0 && compared >= braked - 1e-12)) return false;
    }
    return true;
  };

  Causes causes;
  for (const HalfSpace& side : sides_) {
    causes.add(side.cause, !acceptable(side.outward, [&](const Cone& cone, const Cone& timed) {
                 return cone.nearest(side.outward, side.offset).distance -
                        envelope_.wind_drift * (envelope_.command_delay + timed.duration);
               }));
  }

  // A point that is this far from the surveyed cone is clear of all the others.
  const double creep = envelope_.wind_drift + envelope_.obstacle_speed;
  double clear = 0.0;
  for (std::size_t m = 0; m < count; ++m) {
    const double longer = std::max(0.0, commanded[m].duration - cone_.duration);
    clear = std::max(clear, cone_.excess_of(commanded[m]) + creep * longer);
  }
  clear += envelope_.position_error + kRounding * (1.0 + clear + cone_.length);
  if (obstacle_clearance_ >= clear) return causes;
  for (const Cloud& cloud : clouds_) {
    const float* values = &values_[cloud.first];
    const auto threshold = static_cast<float>(clear);
    for (std::size_t i = 0, size = cloud.points->size; i < size; ++i) {
      if (values[i] >= threshold) continue;
      const Vec3 point = (*cloud.points)[i];
      const bool ground = point.z() <= envelope_.ground_top;
      const auto value_for = [&](const Cone& cone, const Cone& timed) {
        return cone.nearest(point).distance - margin(ground, cloud.age, timed);
      };
      if (!acceptable(point - position_, value_for)) return causes.add(Cause::kObstacle), causes;
    }
  }
  return causes;
}

}  // namespace clc
