// Fixed convex shapes that the arm stays out of.
#pragma once

#include <algorithm>
#include <cmath>

#include "clc/causes.hpp"
#include "clc/types.hpp"

namespace clc::arm {

struct Distance {
  double value;  // Negative inside.
  Vec3 outward;  // Its gradient.
};

// A box turned about z, rounded first about z and then all over: a box, a cylinder or a sphere.
struct Zone {
  Vec3 centre;
  double cos, sin;
  Vec3 half;
  double side_radius, radius;
  double margin;
  Cause cause;

  Distance distance(const Vec3& point) const {
    const Vec3 offset = point - centre;
    const double x = cos * offset.x() + sin * offset.y(), y = cos * offset.y() - sin * offset.x();
    const Corner side = corner(std::abs(x) - half.x(), std::abs(y) - half.y());
    const Corner all = corner(side.value - side_radius, std::abs(offset.z()) - half.z());
    const double nx = std::copysign(all.first * side.first, x);
    const double ny = std::copysign(all.first * side.second, y);
    return {all.value - radius,
            {cos * nx - sin * ny, sin * nx + cos * ny, std::copysign(all.second, offset.z())}};
  }

 private:
  struct Corner {
    double value, first, second;
  };

  // The signed distance from the quadrant where both are negative, and its two derivatives.
  static Corner corner(double a, double b) {
    if (a <= 0.0 || b <= 0.0) return a > b ? Corner{a, 1.0, 0.0} : Corner{b, 0.0, 1.0};
    const double length = std::sqrt(a * a + b * b);
    return {length, a / length, b / length};
  }
};

}  // namespace clc::arm
