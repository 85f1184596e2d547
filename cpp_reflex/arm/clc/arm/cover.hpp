// The arm's shape: hulls, which guard it from itself, and balls round those, for all else.
#pragma once

#include <algorithm>
#include <tuple>
#include <utility>

#include "clc/arm/clear_cells.hpp"
#include "clc/arm/hull.hpp"

namespace clc::arm {

struct Ball {
  Vec3 centre = Vec3::Zero();  // In the frame of its body.
  double radius = 0.0;
  std::size_t hull = 0;  // The index of the one that it covers.
};

struct Body {
  std::vector<Ball> balls;
  Ball bound;                      // It holds them all.
  Joints levers = Joints::Zero();  // See Chain::levers.
};

struct HullPair {
  std::size_t inner, outer;  // Indices of hulls; the inner one is nearer the base.
  Joints levers;             // Of the outer hull, for the joints between the two.
  ClearCells clear;
};

using GuardedPair = std::tuple<std::size_t, std::size_t, ClearCells::Bits>;

struct Cover {
  Cover() = default;
  Cover(const Chain& chain, std::vector<Hull> its_hulls, const std::vector<Ball>& balls,
        const std::vector<GuardedPair>& guarded)
      : hulls(std::move(its_hulls)) {
    for (const Ball& ball : balls) bodies[hulls.at(ball.hull).body].balls.push_back(ball);
    for (int body = 1; body <= chain.size; ++body) measure(chain, body);
    for (const Hull& hull : hulls) levers = levers.cwiseMax(levers_of(chain, hull));
    for (auto [inner, outer, bits] : guarded) {
      if (hulls.at(inner).body > hulls.at(outer).body) std::swap(inner, outer);
      const Hull& hull = hulls[outer];
      Joints between = levers_of(chain, hull);
      between.head(hulls[inner].body).setZero();
      pairs.push_back({inner, outer, between, {hulls[inner].body, hull.body - 1, bits}});
    }
  }

  std::vector<Hull> hulls;
  std::vector<HullPair> pairs;
  PerBody<Body> bodies;
  Joints levers = Joints::Zero();  // The longest of any part.

 private:
  static Joints levers_of(const Chain& chain, const Hull& hull) {
    double extent = 0.0;
    for (const Vec3& vertex : hull.vertices) extent = std::max(extent, vertex.norm());
    return chain.levers(hull.body, extent);
  }

  void measure(const Chain& chain, int index) {
    Body& body = bodies[index];
    if (body.balls.empty()) return;
    Eigen::AlignedBox3d box;
    for (const Ball& ball : body.balls) box.extend(ball.centre);
    body.bound.centre = box.center();
    double extent = 0.0;
    for (const Ball& ball : body.balls) {
      const double span = (ball.centre - body.bound.centre).norm() + ball.radius;
      body.bound.radius = std::max(body.bound.radius, span);
      extent = std::max(extent, ball.centre.norm());
    }
    body.levers = chain.levers(index, extent);
    levers = levers.cwiseMax(body.levers);
  }
};

}  // namespace clc::arm
