// Distances between the arm's own hulls in the present pose, found only as exactly as is needed.
#pragma once

#include "clc/arm/cover.hpp"

namespace clc::arm {

class SelfDistances {
 public:
  void resize(const Cover& cover) {
    pairs_.assign(cover.pairs.size(), {});
    centres_.resize(cover.hulls.size());
  }

  void start(const Cover& cover, const Pose& pose) {
    for (std::size_t i = 0; i < centres_.size(); ++i) {
      centres_[i] = pose[cover.hulls[i].body] * cover.hulls[i].centre;
    }
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const HullPair& pair = cover.pairs[i];
      const double radii = cover.hulls[pair.inner].radius + cover.hulls[pair.outer].radius;
      pairs_[i].best.distance = (centres_[pair.inner] - centres_[pair.outer]).norm() - radii;
      pairs_[i].known = Known::kSpheres;
    }
  }

  // The separation of a pair, or null if its distance is more than `range`.
  const Separation* within(const Cover& cover, const Pose& pose, std::size_t index, double range) {
    auto& [best, known] = pairs_[index];
    while (best.distance <= range) {
      if (known == Known::kExactly) return &best;
      const Hull &a = cover.hulls[cover.pairs[index].inner],
                 &b = cover.hulls[cover.pairs[index].outer];
      const Transform a_from_b = pose[a.body].to_local(pose[b.body]);
      if (known == Known::kSpheres) {
        best.distance = slab(a, b, a_from_b, best.direction), known = Known::kSlab;
      } else {
        best = separate(a, b, a_from_b, best.direction), known = Known::kExactly;
      }
    }
    return nullptr;
  }

 private:
  enum class Known { kSpheres, kSlab, kExactly };
  struct Pair {
    Separation best{0.0, Vec3::UnitX(), Vec3::Zero()};  // Its direction outlives the step.
    Known known = Known::kSpheres;
  };

  std::vector<Pair> pairs_;
  std::vector<Vec3> centres_;
};

}  // namespace clc::arm
