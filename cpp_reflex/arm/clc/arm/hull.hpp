// Convex pieces of the arm, and the distance between two of them.
#pragma once

#include "clc/arm/chain.hpp"

namespace clc::arm {

// Its unit normal, and its distance from a hull's centre.
struct Plane {
  float x, y, z, offset;
};

// The convex hull of some vertices, grown by `rounding`, in the frame of its body.
struct Hull {
  Hull(int its_body, std::vector<Vec3> its_vertices, double its_rounding,
       const std::vector<Vec3>& face_normals = {});

  const Vec3& farthest(const Vec3& direction) const;
  bool within(const Vec3& point, double distance) const;
  Vec3 direction_to(const Vec3& point) const;  // From the nearest place on the hull.

  int body;
  std::vector<Vec3> vertices;
  double rounding;
  Vec3 centre;  // With `radius`, a sphere that holds it.
  double radius;
  std::vector<Plane> planes;  // Of the faces, if it has any, without the rounding.
};

// All in the frame of hull a.
struct Separation {
  double distance;  // Never more than the true one. Negative where they overlap.
  Vec3 direction;   // From a to b.
  Vec3 witness;     // The nearest vertex, or blend of vertices, of b.
};

// The width of the empty slab between the hulls, across a unit direction: a bound on their
// distance.
double slab(const Hull& a, const Hull& b, const Transform& a_from_b, const Vec3& direction);

// The Gilbert-Johnson-Keerthi search for the widest slab, starting from the direction `guess`.
Separation separate(const Hull& a, const Hull& b, const Transform& a_from_b, const Vec3& guess);

}  // namespace clc::arm
