// The binding of the arm's reflex. clc_ros.reflex.arm is its public face, and checks what it is
// given.
#include <pybind11/stl.h>

#include "clc/arm/reflex.hpp"
#include "clc/arm/survey.hpp"
#include "from_python.hpp"
#include "geometry.hpp"

using namespace pybind11::literals;

namespace clc::arm {
namespace {

struct BoundDecision {
  py::array_t<double> command;
  Decision all;
  Clearance clearance;
  Order order;
};

[[noreturn]] void refuse(const std::string& message) {
  PyErr_SetString(py::module_::import("clc_ros.core.errors").attr("InputError").ptr(),
                  message.c_str());
  throw py::error_already_set();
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
