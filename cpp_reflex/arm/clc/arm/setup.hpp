// All that only the owner changes. It is built outside the loop, and taken over whole.
#pragma once

#include "clc/arm/contact.hpp"
#include "clc/arm/envelope.hpp"
#include "clc/arm/self_distances.hpp"

namespace clc::arm {

inline constexpr double kOldestCloud = 5.0;  // s; no source may have a longer timeout.

struct Setup {
  Setup() = default;
  Setup(Envelope its_envelope, Cover its_cover, Contact its_contact = {})
      : envelope(std::move(its_envelope)),
        cover(std::move(its_cover)),
        contact(std::move(its_contact)) {
    distances.resize(cover);
    for (int body = envelope.chain.size; body > 0; --body) {
      const Ball& bound = cover.bodies[body].bound;
      const Joint& joint = envelope.chain.joints[body - 1];
      reach = std::max(reach, bound.centre.norm() + bound.radius) + joint.stroke;
      if (body > 1) reach += joint.parent_from_joint.origin.norm();
    }
    double until_rest = 0.0, thickest = 0.0;
    for (const MountedSource& each : envelope.sources) {
      until_rest = std::max(until_rest, std::min(each.sensor.timeout, kOldestCloud));
      thickest = std::max(thickest, each.thickness);
    }
    until_rest += envelope.command_delay + envelope.state_timeout + envelope.period +
                  3.0 * envelope.stop_time(envelope.max_velocity);
    reach += envelope.margin + thickest + envelope.obstacle_speed * until_rest;
  }

  Envelope envelope;
  Cover cover;
  Contact contact;
  SelfDistances distances;
  double reach = 0.0;  // m from the first joint, beyond which no point can limit the arm.
};

}  // namespace clc::arm
