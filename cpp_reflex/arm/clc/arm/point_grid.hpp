// Small spheres sorted into the cells of a uniform grid, on fixed storage.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "clc/types.hpp"

namespace clc::arm {

// A sphere that holds some of a cloud's points: its centre from the grid's origin, and its radius.
using Blob = Eigen::Array4f;

class PointGrid {
 public:
  PointGrid(const Vec3& origin, std::size_t capacity)
      : origin_(origin),
        blobs_(capacity, Blob::Zero()),
        cells_(capacity),
        sources_(capacity),
        starts_(kMostCells + 2) {}

  const Vec3& origin() const { return origin_; }

  // They must be finite, and no more than the capacity.
  void assign(const Blob* blobs, std::size_t count);

  // Whether `test(centre, radius)` holds for some blob that reaches into the sphere.
  // It stops at the first.
  template <class Test>
  bool any(const Vec3& centre, double radius, Test test) const {
    return search(centre, radius, [&](std::uint32_t slot) {
      const Blob& blob = blobs_[slot];
      return test(Vec3(origin_ + blob.head<3>().matrix().cast<double>()), double{blob[3]});
    });
  }

  bool any(const Vec3& centre, double radius) const {
    return search(centre, radius, [](std::uint32_t) { return true; });
  }

  // The same with `test(slot)`.
  template <class Test>
  bool search(const Vec3& centre, double radius, Test test) const {
    const Eigen::Array3f at = (centre - origin_).cast<float>();
    const float near = static_cast<float>(radius) + kRounding, far = near + high_[3];
    const Eigen::Array3f outside = (low_.head<3>() - at).max(at - high_.head<3>()).max(0.0F);
    if (size_ == 0 || !(outside.square().sum() <= far * far)) return false;

    // In cells. Each column is searched only where the sphere passes through it.
    const Eigen::Array3f middle = (at - low_.head<3>()) * per_metre_;
    const float span = far * per_metre_;
    const auto across = [&](int index, int axis) {
      const float gap = std::abs(static_cast<float>(index) + 0.5F - middle[axis]) - 0.5F;
      return gap > 0.0F ? gap * gap : 0.0F;
    };
    const float gap_z = outside.z() * per_metre_;
    const int last_x = cell(middle.x() + span, 0);
    for (int x = cell(middle.x() - span, 0); x <= last_x; ++x) {
      const float left = span * span - across(x, 0);
      const float wide = std::sqrt(std::max(0.0F, left - gap_z * gap_z));
      const int last_y = cell(middle.y() + wide, 1);
      for (int y = cell(middle.y() - wide, 1); y <= last_y; ++y) {
        const float tall = std::sqrt(std::max(0.0F, left - across(y, 1)));
        const std::uint32_t end = starts_[index(x, y, cell(middle.z() + tall, 2)) + 1];
        for (std::uint32_t i = starts_[index(x, y, cell(middle.z() - tall, 2))]; i < end; ++i) {
          const Blob& blob = blobs_[i];
          const float dx = blob[0] - at[0], dy = blob[1] - at[1], dz = blob[2] - at[2];
          const float most = near + blob[3];
          if (dx * dx + dy * dy + dz * dz <= most * most && test(i)) return true;
        }
      }
    }
    return false;
  }

  const Blob& operator[](std::uint32_t slot) const { return blobs_[slot]; }

  // It keeps its slot, and reaches into no sphere. Returns its index in what was assigned.
  std::uint32_t erase(std::uint32_t slot) {
    blobs_[slot][0] = std::numeric_limits<float>::quiet_NaN();
    return sources_[slot];
  }

 private:
  static constexpr int kMostCells = 1 << 16;
  static constexpr float kRounding = 1e-4F;  // m; a search errs toward finding.

  int cell(float along, int axis) const {
    return static_cast<int>(std::min(std::max(0.0F, along), last_[axis]));
  }
  std::uint32_t index(int x, int y, int z) const {
    return static_cast<std::uint32_t>((x * sides_.y() + y) * sides_.z() + z);
  }

  Vec3 origin_;
  std::vector<Blob> blobs_;
  std::vector<std::uint32_t> cells_, sources_, starts_;
  std::size_t size_ = 0;
  Blob low_ = Blob::Zero(), high_ = Blob::Zero(), last_ = Blob::Zero();
  Eigen::Array4i sides_ = Eigen::Array4i::Ones();
  float per_metre_ = 1.0F;
};

inline void PointGrid::assign(const Blob* blobs, std::size_t count) {
  size_ = count;
  if (count == 0) return;
  Blob low = blobs[0], high = blobs[0];
  for (std::size_t i = 1; i < count; ++i) low = low.min(blobs[i]), high = high.max(blobs[i]);
  low_ = low, high_ = high;
  // Few cells for few blobs: a sparse cloud is searched fastest in those.
  const float most =
      static_cast<float>(std::min<std::size_t>(count / 8 + 1, kMostCells / 8) * 8 - 7);
  for (per_metre_ = 20.0F;; per_metre_ *= 0.8F) {
    last_ = ((high - low) * per_metre_).floor();
    if ((last_.head<3>() + 1.0F).prod() <= most) break;
  }
  sides_ = last_.cast<int>() + 1;
  const auto end = starts_.begin() + sides_.head<3>().prod() + 2;
  std::fill(starts_.begin(), end, 0U);
  for (std::size_t i = 0; i < count; ++i) {
    const Eigen::Array4i at = ((blobs[i] - low) * per_metre_).min(last_).cast<int>();
    cells_[i] = index(at[0], at[1], at[2]);
  }
  for (std::size_t i = 0; i < count; ++i) ++starts_[cells_[i] + 2];
  for (auto start = starts_.begin() + 1; start != end; ++start) *start += start[-1];
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t slot = starts_[cells_[i] + 1]++;
    blobs_[slot] = blobs[i], sources_[slot] = static_cast<std::uint32_t>(i);
  }
}

}  // namespace clc::arm
