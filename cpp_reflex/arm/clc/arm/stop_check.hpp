// Whether the arm can follow a command and then make a synchronised stop. Safety rests on this.
#pragma once

#include "clc/arm/self_distances.hpp"
#include "clc/arm/situation.hpp"

namespace clc::arm {

// What stands in the way; nothing if the whole sweep is clear. A gap that is already too small
// is clear as long as it does not shrink, except toward a person.
Causes check_stop(const Situation& now, SelfDistances& distances, const Joints& command);

}  // namespace clc::arm
