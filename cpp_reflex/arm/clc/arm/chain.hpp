// Kinematics of a serial arm. Body 0 is the base, and joint j carries body j + 1.
#pragma once

#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "clc/types.hpp"

namespace clc::arm {

inline constexpr int kMaxJoints = 12;
// One value for each joint, from the base outward. Unused entries are zero.
using Joints = Eigen::Matrix<double, kMaxJoints, 1>;
using Mat3 = Eigen::Matrix3d;

// From a point to the segment that runs along `chord` from `start`.
inline double squared_distance(const Vec3& point, const Vec3& start, const Vec3& chord) {
  const double along = (point - start).dot(chord) / (chord.squaredNorm() + 1e-300);
  return (point - start - std::clamp(along, 0.0, 1.0) * chord).squaredNorm();
}

template <class Value>
class PerBody {
 public:
  Value& operator[](int body) { return values_[static_cast<std::size_t>(body)]; }
  const Value& operator[](int body) const { return values_[static_cast<std::size_t>(body)]; }

 private:
  std::array<Value, kMaxJoints + 1> values_;
};

// A name `a_from_b` takes coordinates in frame b to frame a.
struct Transform {
  Mat3 rotation = Mat3::Identity();
  Vec3 origin = Vec3::Zero();

  Vec3 operator*(const Vec3& point) const { return rotation * point + origin; }
  Vec3 to_local(const Vec3& point) const { return rotation.transpose() * (point - origin); }
  Transform to_local(const Transform& other) const {
    return {rotation.transpose() * other.rotation, to_local(other.origin)};
  }
  Eigen::Isometry3d isometry() const {
    Eigen::Isometry3d result = Eigen::Isometry3d::Identity();
    result.linear() = rotation, result.translation() = origin;
    return result;
  }
};

struct Twist {
  Vec3 linear = Vec3::Zero();  // Of the body's point that is at the world's origin.
  Vec3 angular = Vec3::Zero();

  Vec3 at(const Vec3& point) const { return linear + angular.cross(point); }
};

struct Joint {
  Transform parent_from_joint;  // It turns about, or slides along, its own z axis.
  bool prismatic = false;
  double stroke = 0.0;  // The farthest that it slides from zero.
};

using Pose = PerBody<Transform>;  // world_from_body

struct Chain {
  int size = 0;
  PerBody<Joint> joints;

  void place(const Joints& q, Pose& pose) const {
    for (int j = 0; j < size; ++j) {
      const Mat3 rest = pose[j].rotation * joints[j].parent_from_joint.rotation;
      Transform& body = pose[j + 1];
      body.origin = pose[j] * joints[j].parent_from_joint.origin;
      body.rotation = rest;
      if (joints[j].prismatic) {
        body.origin += q[j] * rest.col(2);
      } else {
        const double cos = std::cos(q[j]), sin = std::sin(q[j]);
        body.rotation.col(0) = cos * rest.col(0) + sin * rest.col(1);
        body.rotation.col(1) = cos * rest.col(1) - sin * rest.col(0);
      }
    }
  }

  // The motion that a unit speed of joint j gives to every body beyond it.
  Twist axis(const Pose& pose, int j) const {
    const Vec3 z = pose[j + 1].rotation.col(2);
    if (joints[j].prismatic) return {z, Vec3::Zero()};
    return {pose[j + 1].origin.cross(z), z};
  }

  void move(const Pose& pose, const Joints& dq, PerBody<Twist>& twists) const {
    for (int j = 0; j < size; ++j) {
      const Twist unit = axis(pose, j);
      twists[j + 1] = {twists[j].linear + dq[j] * unit.linear,
                       twists[j].angular + dq[j] * unit.angular};
    }
  }

  // The speed along `direction` of a point of `body`, seen from `viewer`, for each unit joint
  // speed.
  Joints gradient(const Pose& pose, int viewer, int body, const Vec3& point,
                  const Vec3& direction) const {
    Joints row = Joints::Zero();
    for (int j = viewer; j < body; ++j) row[j] = direction.dot(axis(pose, j).at(point));
    return row;
  }

  // In any pose, the most that a unit of each joint moves a point within `extent` of a body's
  // origin.
  Joints levers(int body, double extent) const {
    Joints result = Joints::Zero();
    for (int j = body - 1; j >= 0; --j) {
      result[j] = joints[j].prismatic ? 1.0 : extent;
      extent += joints[j].stroke + joints[j].parent_from_joint.origin.norm();
    }
    return result;
  }
};

}  // namespace clc::arm
