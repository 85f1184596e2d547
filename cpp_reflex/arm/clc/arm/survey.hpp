// Which pairs of hulls need guarding, and where. This runs when an arm is loaded, never in a step.
#pragma once

#include <algorithm>
#include <deque>

#include "clc/arm/cover.hpp"
#include "clc/arm/envelope.hpp"

namespace clc::arm {

class PairSurvey {
 public:
  // `poses` are spread over the joints' ranges.
  PairSurvey(const Envelope& envelope, const Cover& cover, const HullPair& pair,
             const std::vector<Joints>& poses)
      : chain_(envelope.chain),
        a_(cover.hulls[pair.inner]),
        b_(cover.hulls[pair.outer]),
        levers_(pair.levers) {
    std::vector<double> gaps;
    for (const Joints& q : poses) gaps.push_back(gap(q));
    std::sort(gaps.begin(), gaps.end());
    touching_ = gaps.at(gaps.size() - 1) <= 0.0;
    // A pair that is close by design keeps a quarter of its usual gap, if that is the less.
    needed_ = std::clamp(0.25 * gaps[gaps.size() / 2], 0.0, envelope.self_margin);
    ever_near_ = gaps[0] <= needed_;
  }

  bool always_touching() const { return touching_; }

  bool always_apart(const Joints& lower, const Joints& upper) const {
    return !ever_near_ && apart({0.5 * (lower + upper), 0.5 * (upper - lower)}, 5000);
  }

  ClearCells::Bits clear_cells() const {
    const int first = a_.body, last = b_.body - 1;
    if (last != first && last != first + 1) return {};
    ClearCells::Bits bits(ClearCells::kSide);
    for (int row = 0; row < ClearCells::kSide; ++row) {
      for (int column = 0; column < ClearCells::kSide; ++column) {
        Range range;
        set_cell(range, last, column), set_cell(range, first, row);
        const std::uint64_t clear = apart(range, 100);
        bits[static_cast<std::size_t>(row)] |= clear << column;
      }
    }
    return bits;
  }

 private:
  struct Range {
    Joints middle = Joints::Zero(), half = Joints::Zero();
  };

  void set_cell(Range& range, int joint, int cell) const {
    range.half[joint] = ClearCells::half_span(chain_.joints[joint]) / ClearCells::kSide;
    range.middle[joint] = (2 * cell + 1 - ClearCells::kSide) * range.half[joint];
  }

  double gap(const Joints& q) const {
    Pose pose;
    chain_.place(q, pose);
    return separate(a_, b_, pose[a_.body].to_local(pose[b_.body]), Vec3::UnitX()).distance;
  }

  // True only if halving the box of joint positions, at most so often, proves it.
  bool apart(const Range& whole, int most_boxes) const {
    std::deque<Range> open{whole};
    for (int count = 0; count < most_boxes && !open.empty(); ++count, open.pop_front()) {
      Range range = open.front();
      const double room = gap(range.middle) - needed_;
      if (!(room > 0.0)) return false;
      if (room >= levers_.dot(range.half)) continue;
      Eigen::Index widest = 0;
      levers_.cwiseProduct(range.half).maxCoeff(&widest);
      range.half[widest] *= 0.5;
      const Joints shift = range.half[widest] * Joints::Unit(widest);
      open.push_back({range.middle - shift, range.half});
      open.push_back({range.middle + shift, range.half});
    }
    return open.empty();
  }

  const Chain& chain_;
  const Hull &a_, &b_;
  Joints levers_;
  double needed_;
  bool touching_, ever_near_;
};

}  // namespace clc::arm
