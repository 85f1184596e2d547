// The binding of the arm's reflex. clc_ros.reflex.arm is its public face, and checks what it is
// given.
#include <pybind11/stl.h>

#include "clc/arm/reflex.hpp"
#include "clc/arm/survey.hpp"
#include "convert.hpp"

using namespace pybind11::literals;

namespace clc::arm {
namespace {

// The core counts joints from the base; the caller has an order of its own.
struct Order {
  std::vector<int> in_chain;  // For each of the caller's joints.

  Joints read(py::handle value, double unused = 0.0) const {
    std::array<double, kMaxJoints> numbers;
    read_numbers(value, numbers.data(), static_cast<py::ssize_t>(in_chain.size()));
    Joints joints = Joints::Constant(unused);
    for (std::size_t i = 0; i < in_chain.size(); ++i) joints[in_chain[i]] = numbers[i];
    return joints;
  }

  py::array_t<double> write(const Joints& joints) const {
    py::array_t<double> array(static_cast<py::ssize_t>(in_chain.size()));
    double* numbers = array.mutable_data();
    for (std::size_t i = 0; i < in_chain.size(); ++i) numbers[i] = joints[in_chain[i]];
    return array;
  }
};

struct BoundDecision {
  py::array_t<double> command;
  Mode mode;
  Causes causes;
};

Order to_order(const py::dict& values) {
  Order order{values["order"].cast<std::vector<int>>()};
  const auto size = static_cast<int>(order.in_chain.size());
  const auto outside = [size](int joint) { return joint < 0 || joint >= size; };
  if (size < 1 || size > kMaxJoints ||
      std::any_of(order.in_chain.begin(), order.in_chain.end(), outside)) {
    throw py::value_error("order must number the joints of the chain");
  }
  return order;
}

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
  Envelope e;
  e.chain = to_chain(values, order);
  e.lower = order.read(values["lower"]), e.upper = order.read(values["upper"]);
  e.max_velocity = order.read(values["max_velocity"], 1.0);
  e.max_acceleration = order.read(values["max_acceleration"], 1.0);
  e.tool_body = to_body(values["tool_body"], e.chain);
  e.tool_point = to_vector(values["tool_point"]);
#define CLC_FIELD(name) e.name = values[#name].cast<decltype(e.name)>()
  CLC_FIELD(max_tool_speed), CLC_FIELD(command_delay), CLC_FIELD(period), CLC_FIELD(margin);
  CLC_FIELD(self_margin), CLC_FIELD(people_margin), CLC_FIELD(people_speed), CLC_FIELD(slide);
  CLC_FIELD(body_padding), CLC_FIELD(has_camera), CLC_FIELD(has_people), CLC_FIELD(max_points);
  CLC_FIELD(sensor_timeout), CLC_FIELD(people_timeout), CLC_FIELD(command_timeout);
  CLC_FIELD(state_timeout), CLC_FIELD(deadline), CLC_FIELD(tracking_tolerance);
  CLC_FIELD(tracking_patience);
#undef CLC_FIELD
  e.margin += kChordError, e.self_margin += kChordError, e.people_margin += kChordError;
  for (const py::handle zone : values["zones"]) e.zones.push_back(to_zone(zone));
  e.policies = to_policies(values["failsafes"]);
  return e;
}

Hull to_hull(int body, py::handle piece) {
  std::vector<Vec3> vertices;
  for (const py::handle vertex : piece.attr("vertices")) vertices.push_back(to_vector(vertex));
  if (vertices.empty()) throw py::value_error("a hull needs a vertex");
  return {body, std::move(vertices), to_number(piece.attr("rounding"))};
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

struct BoundReflex {
  BoundReflex(const py::dict& envelope, const py::dict& cover)
      : order(to_order(envelope)), core(to_envelope(envelope, order), {}) {
    set_cover(cover);
  }

  void set_cover(const py::dict& cover) { core.set_cover(to_cover(cover, core.envelope().chain)); }

  BoundDecision step(py::handle t, py::handle q, py::handle dq, py::handle command,
                     py::handle age) {
    Reflex::Input input{to_number(t), order.read(q), order.read(dq), std::nullopt, to_number(age)};
    if (!command.is_none()) input.request = order.read(command);
    const Decision decision = core.step(input);
    return {order.write(decision.command), decision.mode, decision.causes};
  }

  void set_obstacles(py::handle points, py::handle stamp) {
    const Array array = Array::ensure(points);
    if (!has_triples(array)) {
      core.cell().cloud.set_blind();
      refuse("points must have the shape (N, 3), but there are " + shape_of(array));
    }
    core.cell().cloud.assign(array.data(), static_cast<std::size_t>(array.shape(0)),
                             to_number(stamp));
  }

  void set_people(py::handle centres, py::handle radii, py::handle stamp) {
    const Array xyz = Array::ensure(centres), sizes = Array::ensure(radii);
    if (!has_triples(xyz) || !sizes || sizes.size() != xyz.shape(0)) {
      core.cell().people.unusable = true;
      refuse("centres and radii must have the shapes (N, 3) and (N,), but there are " +
             shape_of(xyz) + " and " + shape_of(sizes));
    }
    core.cell().people.assign(xyz.data(), sizes.data(), static_cast<std::size_t>(sizes.size()),
                              to_number(stamp));
  }

  Order order;
  Reflex core;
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
    return kModeNames[static_cast<std::size_t>(d.mode)];
  };
  py::class_<BoundDecision>(module, "Decision")
      .def_readonly("command", &BoundDecision::command)
      .def_property_readonly("mode", mode)
      .def_property_readonly("cause", [](const BoundDecision& d) { return d.causes.first(); })
      .def_property_readonly("causes", [](const BoundDecision& d) { return to_names(d.causes); })
      .def("__repr__", [mode](const BoundDecision& d) {
        return py::str("Decision(command={}, mode={!r}, cause={!r})")
            .format(d.command, mode(d), d.causes.first());
      });
  py::class_<BoundReflex>(module, "ArmReflex")
      .def(py::init<const py::dict&, const py::dict&>())
      .def("step", &BoundReflex::step, "t"_a, "q"_a, "dq"_a, "command"_a, "state_age"_a = 0.0)
      .def("set_obstacles", &BoundReflex::set_obstacles, "points"_a, "stamp"_a)
      .def("set_people", &BoundReflex::set_people, "centres"_a, "radii"_a, "stamp"_a)
      .def("emergency_stop", [](BoundReflex& self) { self.core.emergency_stop(); })
      .def("reset", [](BoundReflex& self) { self.core.reset(); })
      .def("_set_cover", &BoundReflex::set_cover)
      .def("_set_contact", [](BoundReflex& self, std::vector<std::size_t> hulls, py::handle centre,
                              double radius, double speed) {
        self.core.cell().contact = {std::move(hulls), to_vector(centre), radius, speed};
      });
  module.def("locate", &locate);
  module.def("survey", &survey);
  module.attr("MAX_JOINTS") = kMaxJoints;
}
