// Links with one or two joints between them are close by design, so distances alone would slow the
// arm everywhere. This is a map of those joints' positions, with the cells proved to be harmless.
#pragma once

#include <algorithm>
#include <cstdint>

#include "clc/arm/chain.hpp"

namespace clc::arm {

class ClearCells {
 public:
  static constexpr int kSide = 64;
  using Bits = std::vector<std::uint64_t>;  // One word for each cell of the first joint, or none.

  ClearCells(int first_joint, int last_joint, Bits bits)
      : first_(first_joint), last_(last_joint), bits_(std::move(bits)) {
    bits_.resize(bits_.empty() ? 0 : kSide);
  }

  // Cell 0 starts at minus this. A turning joint's map wraps round.
  static double half_span(const Joint& joint) { return joint.prismatic ? joint.stroke : M_PI; }

  // Whether every position from `q` to `q + travel`, give or take `deviation`, is in a clear cell.
  bool hold(const Chain& chain, const Joints& q, const Joints& travel,
            const Joints& deviation) const {
    if (bits_.empty()) return false;
    const auto cells = [&](int j) {
      const double low = q[j] + std::min(0.0, travel[j]) - deviation[j];
      return touched(chain.joints[j], low, q[j] + std::max(0.0, travel[j]) + deviation[j]);
    };
    const std::uint64_t rows = cells(first_), columns = cells(last_);
    for (std::uint64_t left = rows; left != 0; left &= left - 1) {
      if ((columns & ~bits_[static_cast<std::size_t>(__builtin_ctzll(left))]) != 0) return false;
    }
    return rows != 0 && columns != 0;
  }

 private:
  // A bit for each cell from `low` to `high`; none if that leaves the map.
  static std::uint64_t touched(const Joint& joint, double low, double high) {
    const double half = half_span(joint), per_cell = kSide / (2.0 * half);
    if (joint.prismatic && !(low >= -half && high < half)) return 0;
    const double first = std::floor((low + half) * per_cell);
    const double count = std::floor((high + half) * per_cell) - first + 1.0;
    if (!(count < kSide)) return ~std::uint64_t{0};
    const std::uint64_t run = (std::uint64_t{1} << static_cast<int>(count)) - 1;
    const auto shift = static_cast<std::uint64_t>(static_cast<std::int64_t>(first)) % kSide;
    return run << shift | run >> (kSide - shift) % kSide;
  }

  int first_, last_;
  Bits bits_;
};

}  // namespace clc::arm
