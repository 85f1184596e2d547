// The binding of the arm's reflex. clc_ros.reflex.arm is its public face, and checks what it is
// given.
#include <pybind11/stl.h>

#include "clc/arm/reach.hpp"
#include "clc/arm/reflex.hpp"
#include "clc/arm/survey.hpp"
#include "order.hpp"

using namespace pybind11::literals;

namespace clc::arm {
namespace {

struct BoundDecision {
  py::array_t<double> command;
  Decision all;
  Clearance clearance;
  Order order;
};

int to_body(py::handle value, const Chain& chain) {
  const int body = value.cast<int>();
  if (body < 0 || body > chain.size) throw py::value_error("the chain has no such body");
  return body;
}

Chain to_chain(const py::dict& values, const Order& order) {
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

Zone to_zone(py::handle zone) {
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

Envelope to_envelope(const py::dict& values, const Order& order) {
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
    require_room(result.sources.push_back(mounted));
  }
  result.margin += kChordError, result.self_margin += kChordError,
      result.people_margin += kChordError;
  for (const py::handle zone : values["zones"]) result.zones.push_back(to_zone(zone));
  result.policies = to_policies(values["failsafes"]);
  result.policies[static_cast<std::size_t>(Cause::kEmergencyStop)].latch = true;
  return result;
}

std::vector<Vec3> to_vectors(py::handle rows) {
  const auto array = rows.cast<Array>();
  std::vector<Vec3> vectors;
  for (py::ssize_t i = 0; i + 3 <= array.size(); i += 3) vectors.emplace_back(array.data() + i);
  return vectors;
}

Hull to_hull(int body, py::handle piece) {
  std::vector<Vec3> vertices = to_vectors(piece.attr("vertices"));
  if (vertices.empty()) throw py::value_error("a hull needs a vertex");
  return {body, std::move(vertices), to_number(piece.attr("rounding")),
          to_vectors(piece.attr("normals"))};
}

Cover to_cover(const py::dict& values, const Chain& chain) {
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

Setup to_setup(const py::dict& values, const py::dict& cover, std::vector<std::size_t> touching,
               py::handle centre, double radius, double speed) {
  const Envelope envelope = to_envelope(values, to_order(values));
  return {envelope,
          to_cover(cover, envelope.chain),
          {std::move(touching), to_vector(centre), radius, speed}};
}

bool is_empty(const Array& array) { return array && array.ndim() > 0 && array.shape(0) == 0; }
bool has_triples(const Array& array) {
  return is_empty(array) || (array && array.ndim() == 2 && array.shape(1) == 3);
}
std::string shape_of(const Array& array) {
  return array ? py::str(array.attr("shape")) : py::str("no numbers");
}

[[noreturn]] void refuse(const std::string& message) {
  PyErr_SetString(py::module_::import("clc_ros.core.errors").attr("InputError").ptr(),
                  message.c_str());
  throw py::error_already_set();
}

// Each row of `knots` has the joints' positions, the length so far and the most speed.
Path to_path(const py::dict& envelope, const Array& knots, py::handle tolerances,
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

struct BoundReflex {
  BoundReflex(const py::dict& envelope, const Setup& setup)
      : order(to_order(envelope)),
        names(py::dict(envelope["sources"]).attr("keys")()),
        core(setup) {}

  BoundDecision step(py::handle t, py::handle q, py::handle dq, py::handle command,
                     py::handle age) {
    Reflex::Input input{to_number(t), order.read(q), order.read(dq), std::nullopt, to_number(age)};
    if (!command.is_none()) input.request = order.read(command);
    const Decision decision = core.step(input);
    return {order.write(decision.command), decision, core.clearance(), order};
  }

  void set_obstacles(py::handle points, py::handle stamp, py::handle source) {
    Cloud& cloud = core.cell().clouds[source_index(names, source)];
    const Array array = Array::ensure(points);
    if (!has_triples(array)) {
      cloud.set_blind();
      refuse("points must have the shape (N, 3), but there are " + shape_of(array));
    }
    cloud.assign(array.data(), static_cast<std::size_t>(array.shape(0)), to_number(stamp));
  }

  void set_people(py::handle centres, py::handle radii, py::handle stamp) {
    const Array xyz = Array::ensure(centres), sizes = Array::ensure(radii);
    if (!has_triples(xyz) || !sizes || sizes.size() != xyz.shape(0)) {
      core.cell().people.unusable = true;
      refuse("centres and radii must have the shapes (N, 3) and (N,), but there are " +
             shape_of(xyz) + " and " + shape_of(sizes));
    }
    core.cell().people.assign(
        static_cast<std::size_t>(sizes.size()), to_number(stamp),
        [&](std::size_t i) { return Ball{Vec3(xyz.data() + 3 * i), sizes.data()[i]}; });
  }

  void follow(Path path) {
    if (core.follower().active()) throw py::value_error("the arm is still on another path");
    core.follower().start(path);
  }

  Order order;
  py::list names;
  Reflex core;
};

// The solver alone, as the proposal uses it: the joints that an arm lacks have zero columns.
py::object solve(const Array& normals, const Array& bounds, const Array& target) {
  Proposal::Rows rows;
  const py::ssize_t size = target.size();
  rows.size = static_cast<std::size_t>(bounds.size());
  if (size > kMaxJoints || rows.size > rows.bound.size() ||
      normals.size() != bounds.size() * size) {
    throw py::value_error("too many rows or columns, or not one bound for each row");
  }
  const auto padded = [size](const double* numbers) {
    Joints joints = Joints::Zero();
    std::copy_n(numbers, size, joints.data());
    return joints;
  };
  for (std::size_t i = 0; i < rows.size; ++i) {
    rows.normal[i] = padded(normals.data() + i * static_cast<std::size_t>(size));
    rows.bound[i] = bounds.data()[i];
  }
  const auto result = project<kMaxJoints>(rows, padded(target.data()));
  if (result.status != QpStatus::kSolved) return py::none();
  return Array(size, result.point.data());
}

// The arm as the reflex sees it, for planners.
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

// The position and velocity of a point of a body, so that tests can hold them against Pinocchio's.
py::tuple locate(const py::dict& envelope, py::handle q, py::handle dq, py::handle body,
                 py::handle local) {
  const Order order = to_order(envelope);
  const Chain chain = to_chain(envelope, order);
  Pose pose;
  PerBody<Twist> twists;
  chain.place(order.read(q), pose);
  chain.move(pose, order.read(dq), twists);
  const int index = to_body(body, chain);
  const Vec3 point = pose[index] * to_vector(local);
  return py::make_tuple(to_array(point), to_array(twists[index].at(point)));
}

// The cover's pairs that need guarding, with their clear cells, and those that always touch.
py::tuple survey(const py::dict& values, const py::dict& shapes, py::handle lower, py::handle upper,
                 py::handle poses) {
  const Order order = to_order(values);
  const Envelope envelope = to_envelope(values, order);
  const Cover cover = to_cover(shapes, envelope.chain);
  std::vector<Joints> samples;
  for (const py::handle q : poses) samples.push_back(order.read(q));
  py::list guarded, touching;
  for (const HullPair& pair : cover.pairs) {
    const PairSurvey found(envelope, cover, pair, samples);
    if (found.always_touching()) {
      touching.append(py::make_tuple(pair.inner, pair.outer));
    } else if (!found.always_apart(order.read(lower), order.read(upper))) {
      guarded.append(py::make_tuple(pair.inner, pair.outer, found.clear_cells()));
    }
  }
  return py::make_tuple(guarded, touching);
}

}  // namespace
}  // namespace clc::arm

PYBIND11_MODULE(_clc_arm, module) {
  using namespace clc;
  using namespace clc::arm;
  py::module_::import("numpy");
  const auto mode = [](const BoundDecision& d) {
    return kModeNames[static_cast<std::size_t>(d.all.mode)];
  };
  py::class_<BoundDecision>(module, "Decision")
      .def_readonly("command", &BoundDecision::command)
      .def_property_readonly("mode", mode)
      .def_property_readonly("cause", [](const BoundDecision& d) { return d.all.causes.first(); })
      .def_property_readonly("causes",
                             [](const BoundDecision& d) { return to_names(d.all.causes); })
      .def_property_readonly("requested",
                             [](const BoundDecision& d) { return d.order.write(d.all.requested); })
      .def_property_readonly("obstacle_clearance",
                             [](const BoundDecision& d) { return d.clearance.obstacle; })
      .def_property_readonly("fence_clearance",
                             [](const BoundDecision& d) { return d.clearance.fence; })
      .def_property_readonly("joint_clearance",
                             [](const BoundDecision& d) { return d.clearance.joint; })
      .def_property_readonly(
          "_position",
          [](const BoundDecision& d) {
            return d.order.write(d.all.position.value_or(Joints::Constant(kNaN)));
          })
      .def("__repr__", [mode](const BoundDecision& d) {
        return py::str("Decision(command={}, mode={!r}, cause={!r})")
            .format(d.command, mode(d), d.all.causes.first());
      });
  py::class_<Setup>(module, "Setup").def(py::init(&to_setup));
  py::class_<Path>(module, "Path").def(py::init(&to_path));
  py::class_<Geometry>(module, "Geometry")
      .def(py::init<const py::dict&, const py::dict&>())
      .def("tool", &Geometry::tool)
      .def("line", &Geometry::line)
      .def("room", &Geometry::room, "poses"_a, "touching"_a, "centre"_a, "radius"_a,
           "enough"_a = kFar)
      .def("fastest", &Geometry::fastest)
      .def_property_readonly(
          "levers", [](const Geometry& self) { return self.order.write(self.setup.cover.levers); });
  py::class_<BoundReflex>(module, "ArmReflex")
      .def(py::init<const py::dict&, const Setup&>())
      .def("step", &BoundReflex::step, "t"_a, "q"_a, "dq"_a, "command"_a, "state_age"_a = 0.0)
      .def("set_obstacles", &BoundReflex::set_obstacles, "points"_a, "stamp"_a,
           "source"_a = py::none())
      .def("set_people", &BoundReflex::set_people, "centres"_a, "radii"_a, "stamp"_a)
      .def("emergency_stop", [](BoundReflex& self) { self.core.emergency_stop(); })
      .def("reset", [](BoundReflex& self) { self.core.reset(); })
      .def_property_readonly("latched",
                             [](const BoundReflex& self) { return to_names(self.core.latched()); })
      .def("_follow", &BoundReflex::follow)
      .def("_progress",
           [](BoundReflex& self) { return to_dict(self.core.follower().progress(), self.order); })
      .def("_exchange", [](BoundReflex& self, Setup setup) { self.core.exchange(setup); });
  module.def("locate", &locate);
  module.def("survey", &survey);
  module.def("solve", &solve, "normals"_a, "bounds"_a, "target"_a);
  module.attr("PATH_BRAKING") = Path::kBraking;
  module.attr("MAX_JOINTS") = kMaxJoints;
}
