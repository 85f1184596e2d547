// The binding of the reflex's core. clc_ros.reflex is its public face.
#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "clc/drone_reflex.hpp"
#include "convert.hpp"

namespace py = pybind11;
using namespace pybind11::literals;

namespace clc {
namespace {

Decision step(DroneReflex& reflex, py::handle t, py::handle position, py::handle velocity,
              py::handle command, py::handle yaw_rate, py::handle state_age) {
  DroneReflex::Input input{to_number(t), {to_vector(position), to_vector(velocity)}, std::nullopt};
  if (!command.is_none()) input.request = Request{to_vector(command), to_number(yaw_rate)};
  input.state_age = to_number(state_age);
  return reflex.step(input);
}

void set_obstacles(DroneReflex& reflex, py::handle points, py::handle stamp) {
  const Array array = Array::ensure(points);
  const bool empty = array && array.ndim() > 0 && array.shape(0) == 0;
  if (!empty && !(array && array.ndim() == 2 && array.shape(1) == 3)) {
    reflex.obstacles().set_blind();
    const std::string found = array ? py::str(array.attr("shape")) : py::str("no numbers");
    throw py::value_error("points must have the shape (N, 3), but there are " + found);
  }
  const double* data = array.data();
  reflex.obstacles().assign(
      static_cast<std::size_t>(array.shape(0)), to_number(stamp),
      [data](std::size_t i) { return Vec3(data[3 * i], data[3 * i + 1], data[3 * i + 2]); },
      [](const Vec3& point) { return point; });
}

void set_phase(DroneReflex& reflex, const std::string& name) {
  const auto phase = phase_named(name);
  if (!phase) throw py::value_error("phase is '" + name + "'; choose flight, takeoff or landing");
  reflex.set_phase(*phase);
}

void bind_envelope(py::module_& module) {
  py::class_<DroneEnvelope> envelope(module, "DroneEnvelope");
  envelope.def(py::init());
#define CLC_FIELD(name) envelope.def_readwrite(#name, &DroneEnvelope::name)
  CLC_FIELD(radius), CLC_FIELD(max_speed), CLC_FIELD(max_yaw_rate), CLC_FIELD(braking);
  CLC_FIELD(response_time), CLC_FIELD(command_delay), CLC_FIELD(max_acceleration);
  CLC_FIELD(min_response_time), CLC_FIELD(drift), CLC_FIELD(position_error);
  CLC_FIELD(fence_min), CLC_FIELD(fence_max), CLC_FIELD(margin), CLC_FIELD(sensor_timeout);
  CLC_FIELD(min_range), CLC_FIELD(max_points), CLC_FIELD(empty_is_clear), CLC_FIELD(mount_xyz);
  CLC_FIELD(mount_rpy), CLC_FIELD(column_speed), CLC_FIELD(column_radius), CLC_FIELD(ground_top);
  CLC_FIELD(period), CLC_FIELD(command_timeout), CLC_FIELD(state_timeout);
  CLC_FIELD(clock_timeout);
#undef CLC_FIELD
}

void bind_decision(py::module_& module) {
  const auto mode = [](const Decision& d) { return kModeNames[static_cast<std::size_t>(d.mode)]; };
  py::class_<Decision>(module, "Decision")
      .def_property_readonly("command", [](const Decision& d) { return to_array(d.command); })
      .def_property_readonly("requested", [](const Decision& d) { return to_array(d.requested); })
      .def_readonly("yaw_rate", &Decision::yaw_rate)
      .def_readonly("clearance", &Decision::clearance)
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
  bind_envelope(module);
  bind_decision(module);
  py::class_<DroneReflex>(module, "DroneReflex")
      .def(py::init<const DroneEnvelope&>())
      .def("step", &step, "t"_a, "position"_a, "velocity"_a, "command"_a, "yaw_rate"_a = 0.0,
           "state_age"_a = 0.0)
      .def("set_obstacles", &set_obstacles, "points"_a, "stamp"_a)
      .def("set_phase", &set_phase, "phase"_a)
      .def("emergency_stop", &DroneReflex::emergency_stop)
      .def("reset", &DroneReflex::reset)
      .def_property_readonly("phase", [](const DroneReflex& reflex) {
        return kPhaseNames[static_cast<std::size_t>(reflex.phase())];
      });
  module.def("solve", &solve, "normals"_a, "bounds"_a, "target"_a);
}
