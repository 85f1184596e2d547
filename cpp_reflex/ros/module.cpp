// Starts the reflex's loop on an rclpy node's own handle, so that the graph shows one node.
#include <pybind11/pybind11.h>

#include <memory>

#include "drone_loop.hpp"

namespace py = pybind11;
using namespace pybind11::literals;

namespace {

// The loop must end before its node does, which Python's collector does not promise.
struct Handle {
  std::unique_ptr<clc::DroneLoop> loop;

  clc::DroneLoop& open() const {
    if (!loop) throw std::runtime_error("the reflex's loop is closed");
    return *loop;
  }
};

}  // namespace

PYBIND11_MODULE(_clc_loop, module) {
  py::module_::import("_clc_reflex");
  py::class_<Handle>(module, "DroneLoop")
      .def(py::init([](std::uintptr_t node, const clc::DroneEnvelope& envelope, bool use_sim_time,
                       bool latched) {
             return Handle{std::make_unique<clc::DroneLoop>(reinterpret_cast<rcl_node_t*>(node),
                                                            envelope, use_sim_time, latched)};
           }),
           "node"_a, "envelope"_a, "use_sim_time"_a, "latched"_a)
      .def_property_readonly("latched", [](const Handle& self) { return self.open().latched(); })
      .def_property_readonly("failure", [](const Handle& self) { return self.open().failure(); })
      .def("reset", [](const Handle& self) { return self.open().reset(); })
      .def("close", [](Handle& self) { self.loop.reset(); });
}
