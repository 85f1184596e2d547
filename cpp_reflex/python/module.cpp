// The binding of the reflex's core. clc_ros.reflex is its public face.
#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "clc/drone_reflex.hpp"
#include "envelope.hpp"

namespace py = pybind11;
using namespace pybind11::literals;

namespace clc {
namespace {

// Holds the sources' names, which the core has no use for.
struct NamedReflex : DroneReflex {
  explicit NamedReflex(const py::dict& envelope)
      : DroneReflex(to_envelope(envelope)), names(py::dict(envelope["sources"]).attr("keys")()) {}

  py::list names;
};

Decision step(NamedReflex& reflex, py::handle t, py::handle position, py::handle velocity,
              py::handle command, py::handle yaw_rate, py::handle state_age) {
  DroneReflex::Input input{to_number(t), {to_vector(position), to_vector(velocity)}, std::nullopt};
  if (!command.is_none()) input.request = Request{to_vector(command), to_number(yaw_rate)};
  input.state_age = to_number(state_age);
  return reflex.step(input);
}

std::optional<Eigen::Isometry3d> to_pose(py::handle pose) {
  if (pose.is_none()) return std::nullopt;
  const Array array = Array::ensure(pose);
  if (array && array.ndim() == 2 && array.shape(0) == 4 && array.shape(1) == 4) {
    const Eigen::Isometry3d result(Eigen::Matrix<double, 4, 4, Eigen::RowMajor>(array.data()));
    if (result.matrix().allFinite() && result.linear().isUnitary(1e-3)) return result;
  }
  throw py::value_error("pose must be a rigid 4 x 4 transform from the body to the world");
}

void set_obstacles(NamedReflex& reflex, py::handle points, py::handle stamp, py::handle name,
                   py::handle pose) {
  Source& source = reflex.source(source_index(reflex.names, name));
  source.set_blind();  // It stays so if anything below is refused.
  const Array array = Array::ensure(points);
  if (!has_triples(array)) {
    throw py::value_error("points must have the shape (N, 3), but there are " + shape_of(array));
  }
  source.assign(array.data(), static_cast<std::size_t>(array.shape(0)), to_number(stamp),
                to_pose(pose));
}

void set_health(NamedReflex& reflex, double stamp, std::optional<double> position_std,
                std::optional<double> tilt, std::optional<double> battery) {
  Health& health = reflex.health();
  health.position_std = position_std.value_or(health.position_std);
  health.tilt = tilt.value_or(health.tilt);
  if (battery && *battery >= 0.0) health.battery = *battery, health.battery_stamp = stamp;
}

void set_phase(NamedReflex& reflex, const std::string& name) {
  const auto phase = phase_named(name);
  if (!phase) throw py::value_error("phase is '" + name + "'; choose flight, takeoff or landing");
  reflex.set_phase(*phase);
}

void bind_decision(py::module_& module) {
  const auto mode = [](const Decision& d) { return kModeNames[static_cast<std::size_t>(d.mode)]; };
  py::class_<Decision>(module, "Decision")
      .def_property_readonly("command", [](const Decision& d) { return to_array(d.command); })
      .def_property_readonly("requested", [](const Decision& d) { return to_array(d.requested); })
      .def_readonly("yaw_rate", &Decision::yaw_rate)
      .def_property_readonly("clearance", &Decision::clearance)
      .def_readonly("obstacle_clearance", &Decision::obstacle_clearance)
      .def_readonly("fence_clearance", &Decision::fence_clearance)
      .def_property_readonly("mode", mode)
      .def_property_readonly("cause", [](const Decision& d) { return d.causes.first(); })
      .def_property_readonly("causes", [](const Decision& d) { return to_names(d.causes); })
      .def("__repr__", [mode](const Decision& d) {
        return py::str("Decision(command={}, mode={!r}, cause={!r})")
            .format(to_array(d.command), mode(d), d.causes.first());
      });
}

// The solver alone, so that tests can hold it against others. None unless it is solved.
py::object solve(const Eigen::MatrixX3d& normals, const Eigen::VectorXd& bounds,
                 const Vec3& target) {
  Polyhedron<3, DroneBarriers::kCapacity> rows;
  rows.size = static_cast<std::size_t>(bounds.size());
  if (normals.rows() != bounds.size() || rows.size > rows.bound.size()) {
    throw py::value_error("too many rows, or not one bound for each");
  }
  for (std::size_t i = 0; i < rows.size; ++i) {
    rows.normal[i] = normals.row(static_cast<Eigen::Index>(i));
    rows.bound[i] = bounds[static_cast<Eigen::Index>(i)];
  }
  const auto result = project<3>(rows, target);
  return result.status == QpStatus::kSolved ? py::object(to_array(result.point)) : py::none();
}

}  // namespace
}  // namespace clc

PYBIND11_MODULE(_clc_reflex, module) {
  using namespace clc;
  py::module_::import("numpy");
  bind_decision(module);
  py::class_<NamedReflex>(module, "DroneReflex")
      .def(py::init<const py::dict&>())
      .def("step", &step, "t"_a, "position"_a, "velocity"_a, "command"_a, "yaw_rate"_a = 0.0,
           "state_age"_a = 0.0)
      .def("set_obstacles", &set_obstacles, "points"_a, "stamp"_a, "source"_a = py::none(),
           "pose"_a = py::none())
      .def("set_health", &set_health, "stamp"_a, py::kw_only(), "position_std"_a = py::none(),
           "tilt"_a = py::none(), "battery"_a = py::none())
      .def(
          "sent", [](NamedReflex& reflex, py::handle command) { reflex.sent(to_vector(command)); },
          "command"_a)
      .def("set_phase", &set_phase, "phase"_a)
      .def("emergency_stop", [](NamedReflex& reflex) { reflex.emergency_stop(); })
      .def("reset", [](NamedReflex& reflex) { reflex.reset(); })
      .def_property_readonly("latched",
                             [](const NamedReflex& reflex) { return to_names(reflex.latched()); })
      .def_property_readonly("phase", [](const NamedReflex& reflex) {
        return kPhaseNames[static_cast<std::size_t>(reflex.phase())];
      });
  module.def("solve", &solve, "normals"_a, "bounds"_a, "target"_a);
}
