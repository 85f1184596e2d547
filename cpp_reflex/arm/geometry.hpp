// The arm as the reflex sees it, for planners. Nothing here runs in a step.
#pragma once

#include "clc/arm/reach.hpp"
#include "clc/arm/room.hpp"
#include "from_python.hpp"

namespace clc::arm {

struct Geometry {
  Geometry(const py::dict& envelope, const py::dict& cover)
      : order(to_order(envelope)), setup(to_setup(envelope, cover, {}, py::none(), 0.0, 0.0)) {}

  py::tuple tool(py::handle q) {
    const Envelope& e = setup.envelope;
    e.chain.place(order.read(q), pose);
    const Vec3 point = pose[e.tool_body] * e.tool_point;
    Array rotation({3, 3}), jacobian({6, e.chain.size});
    Eigen::Map<Mat3>(rotation.mutable_data()) = pose[e.tool_body].rotation.transpose();
    for (int i = 0; i < e.chain.size; ++i) {
      const int joint = order.in_chain[static_cast<std::size_t>(i)];
      const Twist unit = joint < e.tool_body ? e.chain.axis(pose, joint) : Twist{};
      for (int row = 0; row < 3; ++row) {
        jacobian.mutable_data()[row * e.chain.size + i] = unit.at(point)[row];
        jacobian.mutable_data()[(row + 3) * e.chain.size + i] = unit.angular[row];
      }
    }
    return py::make_tuple(rotation, to_array(point), jacobian);
  }

  py::object line(py::handle start, py::handle point, py::handle rotation, int count,
                  py::handle lower, py::handle upper, int most_steps) const {
    Goal goal{to_vector(point), std::nullopt};
    if (!rotation.is_none()) {
      const auto matrix = rotation.cast<Array>();
      if (matrix.size() != 9) throw py::value_error("a rotation must be 3 x 3");
      goal.rotation = Mat3(matrix.data()).transpose();
    }
    const Reach reach{setup.envelope, order.read(lower), order.read(upper), most_steps};
    const std::vector<Joints> path = reach.along_line(order.read(start), goal, count);
    if (path.empty()) return py::none();
    Array poses({static_cast<int>(path.size()), setup.envelope.chain.size});
    double* next = poses.mutable_data();
    for (const Joints& q : path) {
      for (std::size_t i = 0; i < order.in_chain.size(); ++i) *next++ = q[order.in_chain[i]];
    }
    return poses;
  }

  // Room beyond `enough` is not measured.
  py::tuple room(const Array& poses, std::vector<std::size_t> touching, py::handle centre,
                 double radius, double enough) {
    const py::ssize_t count = rows(poses);
    setup.contact = {std::move(touching), to_vector(centre), radius, 0.0};
    Array rooms({count, py::ssize_t{2}});
    py::array_t<int> nearest(count);
    for (py::ssize_t i = 0; i < count; ++i) {
      const Joints q = order.from(poses.data(i));
      setup.envelope.chain.place(q, pose);
      double least = enough;
      int which = -1, index = 0;
      for (const Zone& zone : setup.envelope.zones) {
        const double found = room_to_zone(setup, pose, zone, least);
        if (found < least) least = found, which = index;
        ++index;
      }
      rooms.mutable_data()[2 * i] = least, nearest.mutable_data()[i] = which;
      rooms.mutable_data()[2 * i + 1] = room_to_itself(setup, q, pose, enough);
    }
    return py::make_tuple(rooms, nearest);
  }

  Array fastest(const Array& poses, const Array& velocities, std::vector<std::size_t> parts) {
    const py::ssize_t count = rows(poses);
    if (rows(velocities) != count) throw py::value_error("each pose needs one velocity");
    const Envelope& e = setup.envelope;
    const Contact chosen{std::move(parts)};
    Array speeds(count);
    PerBody<Twist> twists;
    for (py::ssize_t i = 0; i < count; ++i) {
      e.chain.place(order.from(poses.data(i)), pose);
      e.chain.move(pose, order.from(velocities.data(i)), twists);
      const auto speed = [&](int body, const Vec3& at) {
        return twists[body].at(pose[body] * at).norm();
      };
      double most = chosen.hulls.empty() ? speed(e.tool_body, e.tool_point) : 0.0;
      for (int body = 1; body <= e.chain.size; ++body) {
        for (const Ball& ball : setup.cover.bodies[body].balls) {
          if (chosen.permits(ball)) most = std::max(most, speed(body, ball.centre));
        }
      }
      speeds.mutable_data()[i] = most;
    }
    return speeds;
  }

  py::ssize_t rows(const Array& array) const {
    const bool fits = array.ndim() == 2 && array.shape(1) == setup.envelope.chain.size;
    if (!fits || !Eigen::Map<const Eigen::VectorXd>(array.data(), array.size()).allFinite()) {
      throw py::value_error("each row needs one finite number for each joint");
    }
    return array.shape(0);
  }

  Order order;
  Setup setup;
  Pose pose;
};

}  // namespace clc::arm
