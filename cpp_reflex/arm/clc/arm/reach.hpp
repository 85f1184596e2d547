// Joint positions that put the tool somewhere. This serves planners, and never runs in a step.
#pragma once

#include <Eigen/Cholesky>
#include <optional>

#include "clc/arm/envelope.hpp"

namespace clc::arm {

struct Goal {
  Vec3 point;
  std::optional<Mat3> rotation;  // Of the tool's body. Without one it is free.
};

struct Reach {
  static constexpr double kTolerance = 1e-5;  // m and rad
  static constexpr double kDamping = 1e-3;
  static constexpr double kLongestStep = 0.4;  // rad or m

  const Envelope& envelope;
  Joints lower, upper;
  int most_steps;

  // Damped least squares, inside the limits.
  std::optional<Joints> descend(Joints q, const Goal& goal) const {
    Pose pose;
    for (int step = 0; step < most_steps; ++step) {
      q = q.cwiseMax(lower).cwiseMin(upper);
      envelope.chain.place(q, pose);
      const Transform& tool = pose[envelope.tool_body];
      const Vec3 point = tool * envelope.tool_point;
      Eigen::Matrix<double, 6, 1> error = Eigen::Matrix<double, 6, 1>::Zero();
      error.head<3>() = goal.point - point;
      if (goal.rotation) {
        const Eigen::AngleAxisd turn(Mat3(*goal.rotation * tool.rotation.transpose()));
        error.tail<3>() = turn.angle() * turn.axis();
      }
      if (error.norm() < kTolerance) return q;

      Eigen::Matrix<double, 6, kMaxJoints> jacobian = Eigen::Matrix<double, 6, kMaxJoints>::Zero();
      for (int joint = 0; joint < envelope.tool_body; ++joint) {
        const Twist unit = envelope.chain.axis(pose, joint);
        jacobian.col(joint).head<3>() = unit.at(point);
        if (goal.rotation) jacobian.col(joint).tail<3>() = unit.angular;
      }
      Eigen::Matrix<double, 6, 6> normal = jacobian.lazyProduct(jacobian.transpose());
      normal.diagonal().array() += kDamping * std::min(error.norm(), 1.0) + 1e-9;
      const Joints change = jacobian.transpose() * normal.llt().solve(error);
      q += change * std::min(1.0, kLongestStep / (change.norm() + 1e-300));
    }
    return std::nullopt;
  }

  // `start`, and `count` poses evenly along the tool's straight way. Empty if one is out of reach.
  std::vector<Joints> along_line(const Joints& start, const Goal& end, int count) const {
    Pose pose;
    envelope.chain.place(start, pose);
    const Transform& first = pose[envelope.tool_body];
    const Vec3 origin = first * envelope.tool_point;
    const Eigen::AngleAxisd turn(
        Mat3(end.rotation.value_or(first.rotation) * first.rotation.transpose()));
    std::vector<Joints> path{start};
    Joints before = start;
    for (int index = 1; index <= count; ++index) {
      const double share = static_cast<double>(index) / count;
      Goal goal{origin + share * (end.point - origin), std::nullopt};
      if (end.rotation) {
        goal.rotation = Eigen::AngleAxisd(share * turn.angle(), turn.axis()) * first.rotation;
      }
      const std::optional<Joints> found = descend(2 * path.back() - before, goal);
      if (!found) return {};
      before = path.back();
      path.push_back(*found);
    }
    return path;
  }
};

}  // namespace clc::arm
