// Starts the reflex's loop on an rclpy node's own handle, so that the graph shows one node.
#include <pthread.h>
#include <sys/mman.h>

#include <memory>

#include "drone_loop.hpp"
#include "envelope.hpp"

using namespace pybind11::literals;

namespace clc {
namespace {

// The loop must end before its node does, which Python's collector does not promise.
struct Handle {
  std::unique_ptr<DroneLoop> loop;

  DroneLoop& open() const {
    if (!loop) throw std::runtime_error("the reflex's loop is closed");
    return *loop;
  }
};

Handle start(std::uintptr_t node, const py::dict& envelope, bool use_sim_time, bool latched,
             bool shadow) {
  DroneLoop::Options options{{}, use_sim_time, latched, shadow};
  for (const auto& [name, source] : py::dict(envelope["sources"])) {
    const auto text = [&, values = source](const char* key) {
      return values[key].cast<std::string>();
    };
    options.sensors.push_back(
        {name.cast<std::string>(), text("type"), text("topic"), text("info_topic")});
  }
  return {std::make_unique<DroneLoop>(reinterpret_cast<rcl_node_t*>(node), to_envelope(envelope),
                                      options)};
}

// Returns what the system denied, each with its reason.
py::dict make_realtime(const Handle& self, int priority, int cpu, bool lock_memory) {
  py::dict denied;
  const auto attempt = [&](const char* what, int error) {
    if (error != 0) denied[what] = std::strerror(error);
  };
  if (priority > 0) {
    const sched_param parameter{priority};
    attempt("priority", pthread_setschedparam(self.open().thread(), SCHED_FIFO, &parameter));
  }
  if (cpu >= 0) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(static_cast<std::size_t>(cpu), &set);
    attempt("cpu", pthread_setaffinity_np(self.open().thread(), sizeof set, &set));
  }
  if (lock_memory) attempt("lock_memory", mlockall(MCL_CURRENT | MCL_FUTURE) == 0 ? 0 : errno);
  return denied;
}

py::dict snapshot(const Handle& self) {
  const DroneLoop::Snapshot now = self.open().snapshot();
  const Decision& decision = now.decision;
  py::list points;
  for (const Barrier& barrier : now.barriers) {
    if (barrier.cause == Cause::kObstacle) points.append(to_array(barrier.where));
  }
  const std::string_view frame = now.frame.view();
  return py::dict(
      "mode"_a = kModeNames[static_cast<std::size_t>(decision.mode)],
      "causes"_a = to_names(decision.causes), "latched"_a = to_names(now.latched),
      "failed_sources"_a = decision.failed_sources, "clearance"_a = decision.clearance(),
      "latency"_a = now.latency, "apex"_a = to_array(now.cone.apex),
      "tip"_a = to_array(now.cone.tip()), "points"_a = points,
      "frame"_a = py::bytes(frame.data(), frame.size()).attr("decode")("utf-8", "replace"));
}

}  // namespace
}  // namespace clc

PYBIND11_MODULE(_clc_loop, module) {
  using namespace clc;
  py::class_<Handle>(module, "DroneLoop")
      .def(py::init(&start), "node"_a, "envelope"_a, "use_sim_time"_a, "latched"_a, "shadow"_a)
      .def_property_readonly("latched",
                             [](const Handle& self) { return self.open().stop_latched(); })
      .def_property_readonly("failure", [](const Handle& self) { return self.open().failure(); })
      .def("reset", [](const Handle& self) { return self.open().reset(); })
      .def("configure",
           [](const Handle& self, const py::dict& envelope) {
             self.open().configure(to_envelope(envelope));
           })
      .def("make_realtime", &make_realtime, "priority"_a, "cpu"_a, "lock_memory"_a)
      .def("snapshot", &snapshot)
      .def("close", [](Handle& self) { self.loop.reset(); });
}
