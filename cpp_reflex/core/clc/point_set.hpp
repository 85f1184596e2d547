#pragma once

#include <vector>

#include "clc/types.hpp"

namespace clc {

// Points in columns, allocated once.
struct PointSet {
  explicit PointSet(std::size_t capacity) : x(capacity), y(capacity), z(capacity) {}

  Vec3 operator[](std::size_t i) const { return {x[i], y[i], z[i]}; }
  void push_back(const Vec3& point) {
    x[size] = point.x(), y[size] = point.y(), z[size] = point.z();
    ++size;
  }

  std::vector<double> x, y, z;
  std::size_t size = 0;
};

}  // namespace clc
