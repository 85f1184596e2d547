// Whether the arm can follow a command and then stop. Safety rests on this.
#pragma once

#include "clc/arm/self_distances.hpp"
#include "clc/arm/situation.hpp"

namespace clc::arm {

// A command, and the way to rest after it: straight legs in joint space.
struct Stop {
  static constexpr std::size_t kLegs = 4;

  Joints command;
  FixedVector<Joints, kLegs> ends;  // Of each leg, from the measured position.
  Joints deviation;                 // How far each joint may stray from the legs.
  double duration;                  // From when the next command takes effect.
};

// All joints slow together, which is one leg.
inline Stop synchronised_stop(const Situation& now, const Joints& command) {
  Stop stop{command, {}, now.deviation(command), now.envelope.stop_time(command)};
  stop.ends.push_back((now.latency + 0.5 * stop.duration) * command);
  return stop;
}

// What stands in the way; nothing if the whole sweep is clear. A gap that is already too small
// is clear as long as it does not shrink, except toward a person.
Causes check_stop(const Situation& now, SelfDistances& distances, const Stop& stop);

}  // namespace clc::arm
