// Starts a reflex's loop on an rclpy node's own handle, so that the graph shows one node.
#include <pthread.h>
#include <sys/mman.h>

#include <memory>

#include "arm_loop.hpp"
#include "drone_loop.hpp"
#include "envelope.hpp"
#include "order.hpp"

using namespace pybind11::literals;

namespace clc {
namespace {

// The loop must end before its node does, which Python's collector does not promise.
class Handle {
 public:
  explicit Handle(std::unique_ptr<Loop> loop) : loop_(std::move(loop)) { loop_->start(); }
  Handle(Handle&&) = default;
  ~Handle() { close(); }

  template <class Kind = Loop>
  Kind& open() const {
    if (!loop_) throw std::runtime_error("the reflex's loop is closed");
    return static_cast<Kind&>(*loop_);
  }

  void close() {
    if (loop_) loop_->stop();
    loop_.reset();
  }

 private:
  std::unique_ptr<Loop> loop_;
};

struct DroneHandle : Handle {};
struct ArmHandle : Handle {
  arm::Order order;
};

std::vector<SensorTopics> to_topics(const py::dict& sources) {
  std::vector<SensorTopics> topics;
  for (const auto& [name, source] : sources) {
    const auto text = [&, values = source](const char* key) {
      return values[key].cast<std::string>();
    };
    topics.push_back({name.cast<std::string>(), text("type"), text("topic"), text("info_topic")});
  }
  return topics;
}

DroneHandle start_drone(std::uintptr_t node, const py::dict& envelope, bool use_sim_time,
                        bool latched, bool shadow) {
  const Loop::Options options{to_topics(envelope["sources"]), use_sim_time, latched, shadow};
  return {Handle(std::make_unique<DroneLoop>(reinterpret_cast<rcl_node_t*>(node),
                                             to_envelope(envelope), options))};
}

arm::ArmLoop::Configuration to_configuration(const arm::Setup& setup, const std::string& phase) {
  arm::ArmLoop::Configuration configuration{setup, {}};
  configuration.phase.assign(phase);
  return configuration;
}

ArmHandle start_arm(std::uintptr_t node, const py::dict& envelope, const arm::Setup& setup,
                    const std::string& phase, bool use_sim_time, bool latched, bool shadow) {
  Loop::Options options{to_topics(envelope["sources"]), use_sim_time, latched, shadow};
  if (!setup.envelope.has_camera) options.sensors.clear();
  const arm::Order order = arm::to_order(envelope);
  arm::Names names{{}, envelope["frame"].cast<std::string>()};
  for (std::size_t i = 0; i < order.in_chain.size(); ++i) {
    names.joints.push_back({envelope["names"][py::int_(i)].cast<std::string>(), order.in_chain[i]});
  }
  return {Handle(std::make_unique<arm::ArmLoop>(reinterpret_cast<rcl_node_t*>(node),
                                                to_configuration(setup, phase), names,
                                                envelope["output"].cast<std::string>(), options)),
          order};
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

template <class Snapshot>
py::dict described(const Snapshot& now, double clearance, const py::list& points) {
  return py::dict("mode"_a = kModeNames[static_cast<std::size_t>(now.decision.mode)],
                  "causes"_a = to_names(now.decision.causes), "latched"_a = to_names(now.latched),
                  "failed_sources"_a = now.decision.failed_sources, "clearance"_a = clearance,
                  "latency"_a = now.latency, "points"_a = points);
}

py::dict drone_snapshot(const DroneHandle& self) {
  const DroneLoop::Snapshot now = self.open<DroneLoop>().snapshot();
  py::list points;
  for (const Barrier& barrier : now.barriers) {
    if (barrier.cause == Cause::kObstacle) points.append(to_array(barrier.where));
  }
  const std::string_view frame = now.frame.view();
  py::dict result = described(now, now.decision.clearance(), points);
  result["apex"] = to_array(now.cone.apex), result["tip"] = to_array(now.cone.tip());
  result["frame"] = py::bytes(frame.data(), frame.size()).attr("decode")("utf-8", "replace");
  return result;
}

py::dict arm_snapshot(const ArmHandle& self) {
  const arm::ArmLoop::Snapshot now = self.open<arm::ArmLoop>().snapshot();
  py::list points;
  if (now.clearance.nearest) points.append(to_array(*now.clearance.nearest));
  py::dict result = described(now, std::min(now.clearance.obstacle, now.clearance.fence), points);
  result["joint_clearance"] = now.clearance.joint;
  return result;
}

py::dict path_report(const ArmHandle& self) {
  const arm::ArmLoop::PathReport report = self.open<arm::ArmLoop>().path_report();
  py::dict result = to_dict(report.progress, self.order);
  result["number"] = report.number, result["q"] = self.order.write(report.q);
  return result;
}

}  // namespace
}  // namespace clc

PYBIND11_MODULE(_clc_loop, module) {
  using namespace clc;
  using arm::ArmLoop;
  py::class_<Handle>(module, "Loop")
      .def_property_readonly("latched",
                             [](const Handle& self) { return self.open().stop_latched(); })
      .def_property_readonly("failure", [](const Handle& self) { return self.open().failure(); })
      .def("reset", [](const Handle& self) { return self.open().reset(); })
      .def("make_realtime", &make_realtime, "priority"_a, "cpu"_a, "lock_memory"_a)
      .def("close", &Handle::close);
  py::class_<DroneHandle, Handle>(module, "DroneLoop")
      .def(py::init(&start_drone), "node"_a, "envelope"_a, "use_sim_time"_a, "latched"_a,
           "shadow"_a)
      .def("configure",
           [](const DroneHandle& self, const py::dict& envelope) {
             self.open<DroneLoop>().configure(to_envelope(envelope));
           })
      .def("snapshot", &drone_snapshot);
  // Setup and Path are types of _clc_arm.
  py::class_<ArmHandle, Handle>(module, "ArmLoop")
      .def(py::init(&start_arm), "node"_a, "envelope"_a, "setup"_a, "phase"_a, "use_sim_time"_a,
           "latched"_a, "shadow"_a)
      .def("configure",
           [](const ArmHandle& self, const arm::Setup& setup, const std::string& phase) {
             self.open<ArmLoop>().configure(to_configuration(setup, phase));
           })
      .def("follow", [](const ArmHandle& self,
                        const arm::Path& path) { return self.open<ArmLoop>().follow(path); })
      .def("cancel", [](const ArmHandle& self) { self.open<ArmLoop>().cancel(); })
      .def("path_report", &path_report)
      .def("snapshot", &arm_snapshot);
}
