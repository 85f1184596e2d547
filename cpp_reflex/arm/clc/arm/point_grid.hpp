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
      : points_(capacity), starts_(kSide * kSide * kSide + 2) {}

  // The points must be finite, and no more than the capacity.
  void assign(const std::vector<Vec3>& points) {
    box_.setEmpty();
    if (points.empty()) return;
    for (const Vec3& point : points) box_.extend(point);
    // About one point to a cell: a sparse cloud is searched fastest in few cells.
    side_ = std::clamp(static_cast<int>(std::cbrt(static_cast<double>(points.size()))), 1, kSide);
    per_metre_ = side_ / std::max(box_.sizes().maxCoeff(), 0.1);
    const auto end = starts_.begin() + side_ * side_ * side_ + 2;
    std::fill(starts_.begin(), end, 0U);
    for (const Vec3& point : points) ++starts_[index(cell(point)) + 2];
    for (auto start = starts_.begin() + 1; start != end; ++start) *start += start[-1];
    for (const Vec3& point : points) points_[starts_[index(cell(point)) + 1]++] = point;
  }

  // Whether `test` holds for some point within `radius`. It stops at the first.
  template <class Test>
  bool any(const Vec3& centre, double radius, Test test) const {
    if (box_.isEmpty() || box_.squaredExteriorDistance(centre) > radius * radius) return false;
    const Eigen::Array3i low = cell(centre.array() - radius), high = cell(centre.array() + radius);
    for (int x = low.x(); x <= high.x(); ++x) {
      for (int y = low.y(); y <= high.y(); ++y) {
        const std::uint32_t end = starts_[index({x, y, high.z()}) + 1];
        for (std::uint32_t i = starts_[index({x, y, low.z()})]; i < end; ++i) {
          if ((points_[i] - centre).squaredNorm() <= radius * radius && test(points_[i]))
            return true;
        }
      }
    }
    return false;
  }

  bool any(const Vec3& centre, double radius) const {
    return any(centre, radius, [](const Vec3&) { return true; });
  }

 private:
  static constexpr int kSide = 32;

  Eigen::Array3i cell(const Vec3& point) const {
    return ((point - box_.min()).array() * per_metre_).max(0.0).min(side_ - 1.0).cast<int>();
  }
  std::size_t index(const Eigen::Array3i& at) const {
    return static_cast<std::size_t>((at.x() * side_ + at.y()) * side_ + at.z());
  }

  std::vector<Vec3> points_;
  std::vector<std::uint32_t> starts_;
  Eigen::AlignedBox3d box_;
  int side_ = 1;
  double per_metre_ = 1.0;
};

}  // namespace clc::arm
