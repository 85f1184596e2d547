#include "clc/fence.hpp"

namespace clc {
namespace {

using Vec2 = Eigen::Vector2d;

struct Wall {
  Vec2 from, to;

  Vec3 closest(const Vec3& point) const {
    const Vec2 along = to - from;
    const double share = (point.head<2>() - from).dot(along) / along.squaredNorm();
    const Vec2 flat = from + std::clamp(share, 0.0, 1.0) * along;
    return {flat.x(), flat.y(), point.z()};
  }
  Vec3 left() const { return Vec3(from.y() - to.y(), to.x() - from.x(), 0.0).normalized(); }
  // Whether a ray from the point toward +x crosses it.
  bool is_east_of(const Vec3& point) const {
    if ((from.y() > point.y()) == (to.y() > point.y())) return false;
    return from.x() + (point.y() - from.y()) / (to.y() - from.y()) * (to.x() - from.x()) >
           point.x();
  }
};

// A half-space that holds a convex solid. Any such is safe; the search only wins room.
template <class Closest>
HalfSpace around(Closest closest, const Vec3& position, const Cone& cone, Cause cause) {
  const auto seen_from = [&](const Vec3& point) {
    const Vec3 touch = closest(point), outward = (touch - point).normalized();
    return HalfSpace{outward, outward.dot(touch), cause};
  };
  const auto room = [&](const HalfSpace& side) {
    return cone.nearest(side.outward, side.offset).distance;
  };
  const HalfSpace plain = seen_from(position);
  if (room(plain) > 2.0 * cone.length + 3.0) return plain;

  // Along the axis, the distance less the cone's radius is convex: halve on its slope.
  double low = 0.0, high = cone.length;
  for (int i = 0; i < 14; ++i) {
    const double middle = 0.5 * (low + high);
    (seen_from(cone.at(middle)).outward.dot(cone.axis) + cone.drift > 0.0 ? low : high) = middle;
  }
  const HalfSpace turned = seen_from(cone.at(high));
  const bool usable = turned.outward.squaredNorm() > 0.5 && room(turned) > 0.0 &&
                      turned.outward.dot(position) < turned.offset;
  return usable && room(turned) > room(plain) ? turned : plain;
}

// The corners run anticlockwise, so the inside is on each wall's left.
void bound_polygon(const DroneEnvelope& envelope, const Polygon& polygon, const Vec3& position,
                   const Cone& cone, HalfSpaces& result) {
  const auto wall = [&](std::size_t i) {
    return Wall{envelope.corners[polygon.first + i],
                envelope.corners[polygon.first + (i + 1) % polygon.count]};
  };
  bool inside = false;
  std::size_t nearest = 0;
  double least = kInfinity;
  for (std::size_t i = 0; i < polygon.count; ++i) {
    inside ^= wall(i).is_east_of(position);
    const double distance = (wall(i).closest(position) - position).norm();
    if (distance < least) least = distance, nearest = i;
  }
  const Cause cause = polygon.keep_out ? Cause::kKeepOut : Cause::kGeofence;
  if (inside == polygon.keep_out || least < 1e-9) {
    const Vec3 touch = wall(nearest).closest(position);
    const Vec3 across = polygon.keep_out ? wall(nearest).left() : -wall(nearest).left();
    const Vec3 outward = least < 1e-9 ? across : (position - touch).normalized();
    result.push_back({outward, outward.dot(touch), cause});
    return;
  }
  for (std::size_t i = 0; i < polygon.count; ++i) {
    result.push_back(
        around([&](const Vec3& p) { return wall(i).closest(p); }, position, cone, cause));
  }
}

HalfSpace bound_box(const Box& box, const Vec3& position, const Cone& cone) {
  const auto closest = [&](const Vec3& p) -> Vec3 { return p.cwiseMax(box.min).cwiseMin(box.max); };
  if ((closest(position) - position).norm() > 1e-9) {
    return around(closest, position, cone, Cause::kKeepOut);
  }
  // Inside. The way out is never through the bottom, where the ground may be.
  Eigen::Index low_axis = 0, high_axis = 0;
  const double to_low = (position - box.min).head<2>().minCoeff(&low_axis);
  const double to_high = (box.max - position).minCoeff(&high_axis);
  if (to_low < to_high) return {Vec3::Unit(low_axis), box.min[low_axis], Cause::kKeepOut};
  return {-Vec3::Unit(high_axis), -box.max[high_axis], Cause::kKeepOut};
}

}  // namespace

void bound(const DroneEnvelope& envelope, const Box& box, const Vec3& position, const Cone& cone,
           HalfSpaces& result) {
  result.clear();
  for (Eigen::Index axis = 0; axis < 3; ++axis) {
    result.push_back({Vec3::Unit(axis), box.max[axis], Cause::kGeofence});
    if (box.min[axis] > -kInfinity) {
      result.push_back({-Vec3::Unit(axis), -box.min[axis], Cause::kGeofence});
    }
  }
  for (const Polygon& polygon : envelope.polygons) {
    bound_polygon(envelope, polygon, position, cone, result);
  }
  for (const Box& zone : envelope.keep_out_boxes) result.push_back(bound_box(zone, position, cone));
}

}  // namespace clc
