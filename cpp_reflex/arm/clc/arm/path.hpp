// A trajectory as a fine polyline in joint space. clc_ros/reflex/arm/trajectory.py makes it.
//
// A length is the largest of the joints' travels, each over its acceleration. So it is in s², a
// speed is the time that a synchronised stop would take, and no joint can exceed 1 in acceleration.
#pragma once

#include <algorithm>

#include "clc/arm/chain.hpp"

namespace clc::arm {

struct Path {
  // The share of each joint's acceleration that changes the speed. The rest is for the bends.
  static constexpr double kBraking = 0.6;

  struct Knot {
    Joints q;
    double along;  // It rises strictly from zero. There are at least two knots.
    double speed;  // The most.
  };

  double length() const { return knots.back().along; }

  // The index of the knot that begins the segment at `along`.
  std::size_t segment(double along) const {
    const auto after = std::upper_bound(knots.begin() + 1, knots.end() - 1, along,
                                        [](double a, const Knot& knot) { return a < knot.along; });
    return static_cast<std::size_t>(after - knots.begin()) - 1;
  }

  Joints at(double along) const {
    const std::size_t i = segment(along);
    return knots[i].q + share(i, along) * (knots[i + 1].q - knots[i].q);
  }

  Joints direction(double along) const {
    const std::size_t i = segment(along);
    return (knots[i + 1].q - knots[i].q) / (knots[i + 1].along - knots[i].along);
  }

  double speed(double along) const {
    const std::size_t i = segment(along);
    const double first = knots[i].speed * knots[i].speed, last = knots[i + 1].speed;
    return std::sqrt(std::max(0.0, first + share(i, along) * (last * last - first)));
  }

  // The place from `from` to `to` that is nearest to q.
  double nearest(const Joints& q, double from, double to) const {
    double best = from, least = kInfinity;
    for (std::size_t i = segment(from), last = segment(to); i <= last; ++i) {
      const Joints edge = knots[i + 1].q - knots[i].q, offset = q - knots[i].q;
      const double free = offset.dot(edge) / (edge.squaredNorm() + 1e-300);
      const double part = std::min(std::max(free, share(i, from)), share(i, to));
      const double squared = (offset - part * edge).squaredNorm();
      if (squared < least) {
        least = squared, best = knots[i].along + part * (knots[i + 1].along - knots[i].along);
      }
    }
    return best;
  }

  // How far each joint strays from the straight line between two places.
  Joints bulge(double from, double to) const {
    const Joints start = at(from), chord = at(to) - start;
    Joints most = Joints::Zero();
    for (std::size_t i = segment(from) + 1, last = segment(to); i <= last; ++i) {
      const Joints on_chord = start + (knots[i].along - from) / (to - from) * chord;
      most = most.cwiseMax((knots[i].q - on_chord).cwiseAbs());
    }
    return most;
  }

  std::vector<Knot> knots;
  Joints start_tolerance = Joints::Zero(), tolerance = Joints::Zero();
  Joints goal_tolerance = Joints::Zero();
  double not_before = 0.0;  // On the reflex's clock.

 private:
  double share(std::size_t i, double along) const {
    return std::clamp((along - knots[i].along) / (knots[i + 1].along - knots[i].along), 0.0, 1.0);
  }
};

}  // namespace clc::arm
