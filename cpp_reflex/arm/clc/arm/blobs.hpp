// Small spheres under two levels of bounding boxes, on fixed storage.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "clc/types.hpp"

namespace clc::arm {

// A sphere that holds some of a cloud's points: its centre from the origin, and its radius.
using Blob = Eigen::Array4f;

class Blobs {
 public:
  Blobs(const Vec3& origin, std::size_t most_groups, std::size_t most_leaves, std::size_t most)
      : origin_(origin), groups_(most_groups), leaves_(most_leaves), blobs_(most, Blob::Zero()) {}

  const Vec3& origin() const { return origin_; }
  Vec3 centre(const Blob& blob) const { return origin_ + blob.head<3>().matrix().cast<double>(); }

  // They are written to their slots in order. Those of a leaf, and the leaves of a group, should
  // be near each other.
  Blob& operator[](std::uint32_t slot) { return blobs_[slot]; }
  void clear() { group_count_ = leaf_count_ = 0; }
  void add_leaf(std::uint32_t begin, std::uint32_t end) {
    Node& leaf = leaves_[leaf_count_++];
    leaf.begin = begin, leaf.end = end;
    fit_leaf(leaf);
  }
  void end_group() {
    const std::uint32_t begin = group_count_ == 0 ? 0 : groups_[group_count_ - 1].end;
    Node& group = groups_[group_count_++];
    group.begin = begin, group.end = leaf_count_;
    fit_group(group);
  }

  // Whether `test(centre, radius)` holds for some blob that reaches into the sphere.
  // It stops at the first.
  template <class Test>
  bool any(const Vec3& middle, double radius, Test test) const {
    return search(middle, radius, [&](std::uint32_t slot) {
      return test(centre(blobs_[slot]), double{blobs_[slot][3]});
    });
  }

  bool any(const Vec3& middle, double radius) const {
    return search(middle, radius, [](std::uint32_t) { return true; });
  }

  // The same with `test(slot)`.
  template <class Test>
  bool search(const Vec3& middle, double radius, Test test) const {
    const Eigen::Vector3f offset = (middle - origin_).cast<float>();
    const Blob at(offset.x(), offset.y(), offset.z(), 0.0F);
    const float near = static_cast<float>(radius) + kRounding;
    const auto misses = [&](const Node& node) {
      return (node.low - at).max(at - node.high).max(0.0F).square().sum() > near * near;
    };
    for (std::uint32_t g = 0; g < group_count_; ++g) {
      if (misses(groups_[g])) continue;
      for (std::uint32_t l = groups_[g].begin; l < groups_[g].end; ++l) {
        if (misses(leaves_[l])) continue;
        for (std::uint32_t i = leaves_[l].begin, end = leaves_[l].end; i < end; ++i) {
          const Blob d = blobs_[i] - at;
          const float most = near + d[3];
          if (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] <= most * most && test(i)) return true;
        }
      }
    }
    return false;
  }

  // It then reaches into no sphere.
  void erase(std::uint32_t slot) { blobs_[slot][0] = std::numeric_limits<float>::quiet_NaN(); }
  bool erased(std::uint32_t slot) const { return std::isnan(blobs_[slot][0]); }

  // Shrinks the boxes to what was not erased. It changes the slots.
  void tidy() {
    std::uint32_t groups = 0, leaves = 0;
    for (std::uint32_t g = 0; g < group_count_; ++g) {
      const std::uint32_t first = leaves;
      for (std::uint32_t l = groups_[g].begin; l < groups_[g].end; ++l) {
        Node leaf = leaves_[l];
        std::uint32_t end = leaf.begin;
        for (std::uint32_t i = leaf.begin; i < leaf.end; ++i) {
          const bool kept = !erased(i);
          blobs_[end] = blobs_[i], end += kept;
        }
        if (end < leaf.end) leaf.end = end, fit_leaf(leaf);
        if (end > leaf.begin) leaves_[leaves++] = leaf;
      }
      if (leaves == first) continue;
      groups_[groups].begin = first, groups_[groups].end = leaves;
      fit_group(groups_[groups++]);
    }
    group_count_ = groups, leaf_count_ = leaves;
  }

 private:
  static constexpr float kRounding = 1e-4F;  // m; a search errs toward finding.
  static constexpr float kNowhere = 1e15F;

  struct Node {
    Blob low = Blob::Zero(), high = Blob::Zero();  // Their fourth values have zero between them.
    std::uint32_t begin = 0, end = 0;
  };

  void fit_leaf(Node& leaf) const {
    Blob low = Blob::Constant(kNowhere), high = -low;
    for (std::uint32_t i = leaf.begin; i < leaf.end; ++i) {
      low = low.min(blobs_[i] - blobs_[i][3]), high = high.max(blobs_[i] + blobs_[i][3]);
    }
    leaf.low = low, leaf.high = high;
  }
  void fit_group(Node& group) const {
    Blob low = Blob::Constant(kNowhere), high = -low;
    for (std::uint32_t i = group.begin; i < group.end; ++i) {
      low = low.min(leaves_[i].low), high = high.max(leaves_[i].high);
    }
    group.low = low, group.high = high;
  }

  Vec3 origin_;
  std::vector<Node> groups_, leaves_;
  std::vector<Blob> blobs_;
  std::uint32_t group_count_ = 0, leaf_count_ = 0;
};

}  // namespace clc::arm
