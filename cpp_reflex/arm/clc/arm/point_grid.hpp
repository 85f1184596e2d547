// Points sorted into the cells of a uniform grid, on fixed storage.
#pragma once

#include <Eigen/Geometry>
#include <algorithm>
#include <cstdint>
#include <vector>

#include "clc/types.hpp"

namespace clc::arm {

class PointGrid {
 public:
  explicit PointGrid(std::size_t capacity)
      : points_(capacity), cells_(capacity), starts_(kSide * kSide * kSide + 3) {}

  // Takes those points that are in `box`. They must be finite, and no more than the capacity.
  void assign(const std::vector<Vec3>& points, const Eigen::AlignedBox3d& box) {
    box_ = box;
    if (box_.isEmpty()) return;
    // About one point to a cell: a sparse cloud is searched fastest in few cells.
    side_ = std::clamp(static_cast<int>(std::cbrt(static_cast<double>(points.size()))), 1, kSide);
    per_metre_ = side_ / std::max(box_.sizes().maxCoeff(), 0.1);
    const auto outside = static_cast<std::uint32_t>(side_ * side_ * side_);
    const auto end = starts_.begin() + outside + 3;
    std::fill(starts_.begin(), end, 0U);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Vec3& point = points[i];
      cells_[i] =
          box_.contains(point) ? index(cell(point, 0), cell(point, 1), cell(point, 2)) : outside;
      ++starts_[cells_[i] + 2];
    }
    for (auto start = starts_.begin() + 1; start != end; ++start) *start += start[-1];
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (cells_[i] != outside) points_[starts_[cells_[i] + 1]++] = points[i];
    }
  }

  // Whether `test` holds for some point within `radius`. It stops at the first.
  template <class Test>
  bool any(const Vec3& centre, double radius, Test test) const {
    if (box_.isEmpty() || box_.squaredExteriorDistance(centre) > radius * radius) return false;
    const Vec3 low = centre.array() - radius, high = centre.array() + radius;
    const int last_x = cell(high, 0), first_y = cell(low, 1), last_y = cell(high, 1);
    const int first_z = cell(low, 2), last_z = cell(high, 2);
    for (int x = cell(low, 0); x <= last_x; ++x) {
      for (int y = first_y; y <= last_y; ++y) {
        const std::uint32_t end = starts_[index(x, y, last_z) + 1];
        for (std::uint32_t i = starts_[index(x, y, first_z)]; i < end; ++i) {
          const Vec3& point = points_[i];
          if ((point - centre).squaredNorm() <= radius * radius && test(point)) return true;
        }
      }
    }
    return false;
  }

  bool any(const Vec3& centre, double radius) const {
    return any(centre, radius, [](const Vec3&) { return true; });
  }

  // An erased point keeps its slot, and is within no radius.
  template <class Test>
  void erase_if(const Vec3& centre, double radius, Test test) {
    any(centre, radius, [&](const Vec3& point) {
      if (test(point)) points_[static_cast<std::size_t>(&point - points_.data())].x() = kNaN;
      return false;
    });
  }

 private:
  static constexpr int kSide = 32;

  int cell(const Vec3& point, int axis) const {
    const double along = (point[axis] - box_.min()[axis]) * per_metre_;
    return static_cast<int>(std::min(std::max(0.0, along), side_ - 1.0));
  }
  std::uint32_t index(int x, int y, int z) const {
    return static_cast<std::uint32_t>((x * side_ + y) * side_ + z);
  }

  std::vector<Vec3> points_;
  std::vector<std::uint32_t> cells_, starts_;
  Eigen::AlignedBox3d box_;
  int side_ = 1;
  double per_metre_ = 1.0;
};

}  // namespace clc::arm
