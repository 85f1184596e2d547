// Which pairs of hulls need guarding. This runs when an arm is loaded, never in a step.
#pragma once

#include <algorithm>
#include <deque>

#include "clc/arm/cover.hpp"

namespace clc::arm {

inline double gap(const Chain& chain, const Cover& cover, const HullPair& pair, const Joints& q) {
  Pose pose;
  chain.place(q, pose);
  const Hull &a = cover.hulls[pair.inner], &b = cover.hulls[pair.outer];
  return separate(a, b, pose[a.body].to_local(pose[b.body]), Vec3::UnitX()).distance;
}

// True only if it is proved, by halving the box of joint positions, that the pair always stays
// `distance` apart.
inline bool stays_apart(const Chain& chain, const Cover& cover, const HullPair& pair,
                        const Joints& lower, const Joints& upper, double distance) {
  // The search grows as a power of the number of joints between the two, so it suits two or so.
  const int most_boxes = (pair.levers.array() > 0.0).count() <= 2 ? 200'000 : 5'000;
  struct Range {
    Joints middle, half;
  };
  std::deque<Range> open{{0.5 * (lower + upper), 0.5 * (upper - lower)}};
  for (int count = 0; count < most_boxes && !open.empty(); ++count, open.pop_front()) {
    Range range = open.front();
    const double room = gap(chain, cover, pair, range.middle) - distance;
    if (!(room > 0.0)) return false;
    if (room >= pair.levers.dot(range.half)) continue;
    Eigen::Index widest = 0;
    pair.levers.cwiseProduct(range.half).maxCoeff(&widest);
    range.half[widest] *= 0.5;
    const Joints shift = range.half[widest] * Joints::Unit(widest);
    open.push_back({range.middle - shift, range.half});
    open.push_back({range.middle + shift, range.half});
  }
  return open.empty();
}

}  // namespace clc::arm
