// The arm's setup and paths, from what clc_ros/reflex/arm makes of them.
#pragma once

#include <pybind11/stl.h>

#include "clc/arm/setup.hpp"
#include "order.hpp"

namespace clc::arm {

inline int to_body(py::handle value, const Chain& chain) {
  const int body = value.cast<int>();
  if (body < 0 || body > chain.size) throw py::value_error("the chain has no such body");
  return body;
}

inline Chain to_chain(const py::dict& values, const Order& order) {
  Chain chain;
  chain.size = static_cast<int>(order.in_chain.size());
  for (int j = 0; j < chain.size; ++j) {
    const py::object joint = values["joints"][py::int_(j)];
    Transform placement{{}, to_vector(joint.attr("origin"))};
    for (int row = 0; row < 3; ++row) {
      placement.rotation.row(row) = to_vector(joint.attr("rotation")[py::int_(row)]);
    }
    chain.joints[j] = {placement, joint.attr("prismatic").cast<bool>(),
                       to_number(joint.attr("stroke"))};
  }
  return chain;
}

inline Zone to_zone(py::handle zone) {
  const auto number = [&](const char* name) { return to_number(zone.attr(name)); };
  const auto cause = zone.attr("cause").cast<std::string>();
  return {to_vector(zone.attr("centre")),
          std::cos(number("yaw")),
          std::sin(number("yaw")),
          to_vector(zone.attr("half")),
          number("side_radius"),
          number("radius"),
          number("margin") + kChordError,
          cause == "obstacle"    ? Cause::kObstacle
          : cause == "workspace" ? Cause::kWorkspace
                                 : Cause::kKeepOut};
}

inline Envelope to_envelope(const py::dict& values, const Order& order) {
  Envelope result;
  result.chain = to_chain(values, order);
  result.lower = order.read(values["lower"]), result.upper = order.read(values["upper"]);
  result.max_velocity = order.read(values["max_velocity"], 1.0);
  result.max_acceleration = order.read(values["max_acceleration"], 1.0);
  result.tool_body = to_body(values["tool_body"], result.chain);
  result.tool_point = to_vector(values["tool_point"]);
  CLC_READ(max_tool_speed), CLC_READ(command_delay), CLC_READ(period), CLC_READ(margin);
  CLC_READ(self_margin), CLC_READ(people_margin), CLC_READ(people_speed), CLC_READ(slide);
  CLC_READ(body_padding), CLC_READ(has_camera), CLC_READ(has_people), CLC_READ(max_points);
  CLC_READ(obstacle_speed), CLC_READ(memory), CLC_READ(positional), CLC_READ(people_timeout);
  CLC_READ(command_timeout), CLC_READ(state_timeout), CLC_READ(clock_timeout);
  CLC_READ(trajectory_timeout), CLC_READ(deadline), CLC_READ(tracking_tolerance);
  CLC_READ(tracking_patience), CLC_READ(max_jump), CLC_READ(least_braking_share);
  for (const auto& [name, source] : py::dict(values["sources"])) {
    MountedSource mounted{to_source(source), std::nullopt};
    const auto link = source["body_from_link"].cast<Array>();
    if (link.size() != 16) throw py::value_error("body_from_link must be 4 x 4");
    const Eigen::Isometry3d body_from_link(Eigen::Matrix4d(link.data()).transpose());
    mounted.sensor.body_from_sensor = body_from_link * mounted.sensor.body_from_sensor;
    if (!source["body"].is_none()) mounted.body = to_body(source["body"], result.chain);
    mounted.thickness = to_number(source["thickness"]);
    require_room(result.sources.push_back(mounted));
  }
  result.margin += kChordError, result.self_margin += kChordError,
      result.people_margin += kChordError;
  for (const py::handle zone : values["zones"]) result.zones.push_back(to_zone(zone));
  result.policies = to_policies(values["failsafes"]);
  result.policies[static_cast<std::size_t>(Cause::kEmergencyStop)].latch = true;
  return result;
}

inline std::vector<Vec3> to_vectors(py::handle rows) {
  const auto array = rows.cast<Array>();
  std::vector<Vec3> vectors;
  for (py::ssize_t i = 0; i + 3 <= array.size(); i += 3) vectors.emplace_back(array.data() + i);
  return vectors;
}

inline Hull to_hull(int body, py::handle piece) {
  std::vector<Vec3> vertices = to_vectors(piece.attr("vertices"));
  if (vertices.empty()) throw py::value_error("a hull needs a vertex");
  return {body, std::move(vertices), to_number(piece.attr("rounding")),
          to_vectors(piece.attr("normals"))};
}

inline Cover to_cover(const py::dict& values, const Chain& chain) {
  std::vector<Hull> hulls;
  std::vector<Ball> balls;
  for (const py::handle part : values["parts"]) {
    hulls.push_back(to_hull(to_body(part.attr("body"), chain), part.attr("hull")));
  }
  using Row = std::pair<std::size_t, std::array<double, 4>>;
  for (const auto& [hull, ball] : values["balls"].cast<std::vector<Row>>()) {
    balls.push_back({{ball[0], ball[1], ball[2]}, ball[3], hull});
  }
  return {chain, std::move(hulls), balls, values["pairs"].cast<std::vector<GuardedPair>>()};
}

inline Setup to_setup(const py::dict& values, const py::dict& cover,
                      std::vector<std::size_t> touching, py::handle centre, double radius,
                      double speed) {
  const Envelope envelope = to_envelope(values, to_order(values));
  return {envelope,
          to_cover(cover, envelope.chain),
          {std::move(touching), to_vector(centre), radius, speed}};
}

// Each row of `knots` has the joints' positions, the length so far and the most speed.
inline Path to_path(const py::dict& envelope, const Array& knots, py::handle tolerances,
                    double not_before) {
  const Order order = to_order(envelope);
  const auto size = static_cast<py::ssize_t>(order.in_chain.size());
  Path path;
  bool usable = knots.ndim() == 2 && knots.shape(0) >= 2 && knots.shape(1) == size + 2;
  for (py::ssize_t i = 0; usable && i < knots.shape(0); ++i) {
    const Path::Knot knot{order.from(knots.data(i)), knots.data(i)[size], knots.data(i)[size + 1]};
    usable = std::isfinite(knot.q.sum() + knot.along + knot.speed) &&
             (i == 0 ? knot.along == 0.0 : knot.along > path.length());
    path.knots.push_back(knot);
  }
  if (!usable) throw py::value_error("a path needs finite knots, at lengths that rise from zero");
  path.start_tolerance = order.read(tolerances[py::int_(0)]);
  path.tolerance = order.read(tolerances[py::int_(1)]);
  path.goal_tolerance = order.read(tolerances[py::int_(2)]);
  path.not_before = not_before;
  return path;
}

}  // namespace clc::arm
