// Units are SI. Vectors are in the world frame, east-north-up, unless their name says otherwise.
#pragma once

#include <Eigen/Core>
#include <limits>

namespace clc {

using Vec3 = Eigen::Vector3d;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

struct State {
  Vec3 position;
  Vec3 velocity;
};

struct Box {
  Vec3 min;
  Vec3 max;
};

// The vector, shortened to `limit` if it is longer. Safe for components near the largest double.
inline Vec3 clamp_norm(const Vec3& vector, double limit) {
  if (vector.squaredNorm() <= limit * limit * (1.0 + 1e-12)) return vector;
  return (vector / vector.cwiseAbs().maxCoeff()).normalized() * limit;
}

}  // namespace clc
