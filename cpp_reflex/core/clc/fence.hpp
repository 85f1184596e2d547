// The fence and the keep-out zones as half-spaces, which a cone is measured against exactly.
#pragma once

#include "clc/cone.hpp"
#include "clc/drone_envelope.hpp"

namespace clc {

// Forbids `outward · x ≥ offset`.
struct HalfSpace {
  Vec3 outward;
  double offset;
  Cause cause;
};
inline constexpr std::size_t kMaxHalfSpaces = 6 + kMaxCorners + kMaxZones;
using HalfSpaces = FixedVector<HalfSpace, kMaxHalfSpaces>;

// Every wall and zone lies inside one of the half-spaces, each turned to leave the cone most room.
// For a vehicle that is already on the wrong side, there is one that lets it take the shortest way
// back. `box` stands in for the envelope's.
void bound(const DroneEnvelope& envelope, const Box& box, const Vec3& position, const Cone& cone,
           HalfSpaces& result);

}  // namespace clc
