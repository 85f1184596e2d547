// The permission for some hulls to touch obstacles, slowly and within one sphere.
#pragma once

#include "clc/arm/cover.hpp"
#include "clc/arm/zone.hpp"

namespace clc::arm {

struct Contact {
  std::vector<std::size_t> hulls;
  Vec3 centre = Vec3::Zero();
  double radius = 0.0, speed = 0.0;

  bool permits(const Ball& ball) const {
    return std::find(hulls.begin(), hulls.end(), ball.hull) != hulls.end();
  }
  bool holds(const Vec3& point, double beyond = 0.0) const {
    return (point - centre).norm() <= radius + beyond;
  }
  // Whether the place where a ball `at` a point would touch the zone lies in the region.
  bool holds_touch(const Zone& zone, const Ball& ball, const Vec3& at, const Distance& to) const {
    return zone.cause == Cause::kObstacle && holds(at - to.value * to.outward) &&
           holds(at, ball.radius + 2.0 * zone.margin);
  }
};

}  // namespace clc::arm
