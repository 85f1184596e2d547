// How far the arm, in one pose, is from its margins. Each takes the most that is of interest.
#pragma once

#include "clc/arm/setup.hpp"

namespace clc::arm {

inline constexpr double kFar = 0.3;  // m; more room than this is not measured.

// A permitted touch does not count.
inline double room_to_zone(const Setup& setup, const Pose& pose, const Zone& zone, double room) {
  for (int index = setup.envelope.chain.size; index > 0; --index) {
    const Body& body = setup.cover.bodies[index];
    const double bound = zone.distance(pose[index] * body.bound.centre).value - body.bound.radius;
    if (bound - zone.margin >= room) continue;
    for (const Ball& ball : body.balls) {
      const Vec3 centre = pose[index] * ball.centre;
      const Distance to = zone.distance(centre);
      if (setup.contact.permits(ball) && setup.contact.holds_touch(zone, ball, centre, to))
        continue;
      room = std::min(room, to.value - ball.radius - zone.margin);
    }
  }
  return room;
}

inline double room_to_itself(Setup& setup, const Joints& q, const Pose& pose, double room) {
  const Envelope& envelope = setup.envelope;
  const Cover& cover = setup.cover;
  setup.distances.start(cover, pose);
  for (std::size_t i = 0; i < cover.pairs.size(); ++i) {
    if (cover.pairs[i].clear.hold(envelope.chain, q, Joints::Zero(), Joints::Zero())) continue;
    const Separation* near = setup.distances.within(cover, pose, i, room + envelope.self_margin);
    if (near) room = near->distance - envelope.self_margin;
  }
  return room;
}

}  // namespace clc::arm
