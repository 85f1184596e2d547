#include "drone_loop.hpp"

#include <chrono>
#include <cstring>

namespace clc {
namespace {

template <class Clock>
double seconds_on() {
  return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
}
double steady() { return seconds_on<std::chrono::steady_clock>(); }

// The text must be followed by a zero, and must outlive the message.
rosidl_runtime_c__String borrow(std::string_view text) {
  return {const_cast<char*>(text.data()), text.size(), text.size() + 1};
}

geometry_msgs__msg__Vector3 to_message(const Vec3& v) { return {v.x(), v.y(), v.z()}; }

}  // namespace

DroneLoop::DroneLoop(rcl_node_t* node, const DroneEnvelope& envelope, bool use_sim_time,
                     bool latched)
    : envelope_(envelope),
      reflex_(envelope),
      inputs_(envelope),
      odometry_(node, CLC_MESSAGE_TYPE(nav_msgs, Odometry), "odom", qos(10, false)),
      points_(node, CLC_MESSAGE_TYPE(sensor_msgs, PointCloud2), "points", qos(1, false)),
      requests_(node, CLC_MESSAGE_TYPE(geometry_msgs, TwistStamped), "cmd_vel_in", qos(1, false)),
      phase_(node, CLC_MESSAGE_TYPE(std_msgs, String), "reflex/phase", qos(1, false)),
      stop_best_effort_(node, CLC_MESSAGE_TYPE(std_msgs, Bool), "emergency_stop", qos(10, false)),
      stop_reliable_(node, CLC_MESSAGE_TYPE(std_msgs, Bool), "emergency_stop", qos(10, true)),
      stop_latched_(node, CLC_MESSAGE_TYPE(std_msgs, Bool), "emergency_stop", qos(10, true, true)),
      commands_(node, CLC_MESSAGE_TYPE(geometry_msgs, TwistStamped), "cmd_vel", qos(10, true)),
      status_(node, CLC_MESSAGE_TYPE(clc, ReflexStatus), "reflex/status", qos(50, true)),
      wait_set_(node->context, 8),
      clock_moved_at_(steady()),
      stop_state_(latched ? kLatched : kClear) {
  if (use_sim_time) {
    clock_.emplace(node, CLC_MESSAGE_TYPE(rosgraph_msgs, Clock), "/clock", qos(1, false));
  }
  thread_ = std::thread([this] { run(); });
}

DroneLoop::~DroneLoop() {
  running_ = false;
  thread_.join();
}

bool DroneLoop::reset() {
  StopState expected = kLatched;
  return stop_state_.compare_exchange_strong(expected, kClear) || expected == kClear;
}

void DroneLoop::run() {
  try {
    while (running_) spin_once();
  } catch (const std::exception& error) {
    failure_ = error.what();
    failed_ = true;
  }
  // Many receivers keep the last velocity for ever.
  publish(Decision{}, now(), steady());
}

void DroneLoop::spin_once() {
  wait_set_.wait(std::max(0.0, decided_at_ + envelope_.period - steady()), &odometry_, &points_,
                 &requests_, &phase_, &stop_best_effort_, &stop_reliable_, &stop_latched_,
                 clock_ ? &*clock_ : nullptr);
  const double woke = steady();
  if (clock_) {
    wait_set_.drain(*clock_, [&](const auto& message, const auto&) {
      if (to_seconds(message.clock) != sim_time_) clock_moved_at_ = woke;
      sim_time_ = to_seconds(message.clock);
    });
  }
  if (take_emergency_stops()) decide(std::nullopt, woke);  // Ahead of a cloud, which takes time.

  bool news = false;
  std::optional<Request> request;
  wait_set_.drain(odometry_, [&](const auto& message, const auto&) { inputs_.read(message); });
  wait_set_.drain(phase_, [&](const auto& message, const auto&) {
    reflex_.set_phase(phase_named(to_view(message.data)).value_or(Phase::kFlight));
  });
  wait_set_.drain(points_, [&](const auto& message, const auto&) {
    inputs_.read(message, reflex_.obstacles());
    news = true;
  });
  wait_set_.drain(
      requests_, [&](const auto& message, const auto&) { request = inputs_.read(message, now()); });

  // Simulated time may run faster than the steady clock, or stand still.
  const bool due = steady() - decided_at_ >= envelope_.period ||
                   std::abs(now() - decided_time_) >= envelope_.period - 1e-6;
  if (news || request || due) decide(request, woke);
}

// True if the stop has just latched.
bool DroneLoop::take_emergency_stops() {
  const auto take = [&](const std_msgs__msg__Bool& message, const rmw_message_info_t& info) {
    // Up to three subscriptions deliver each message, in any order. Only the first copy counts.
    auto& seen = stop_seen_;
    const auto sent = info.source_timestamp;
    if (sent != 0 && std::find(seen.begin(), seen.end(), sent) != seen.end()) return;
    seen[stop_count_++ % seen.size()] = sent;
    StopState pressed = kPressed;
    if (message.data) {
      stop_state_ = kPressed;
    } else {
      stop_state_.compare_exchange_strong(pressed, kLatched);
    }
  };
  // The reliable ones keep the order and leave no gaps, so they go first.
  for (auto* source : {&stop_latched_, &stop_reliable_, &stop_best_effort_}) {
    wait_set_.drain(*source, take);
  }
  const bool was_latched = reflex_.latched();
  latched() ? reflex_.emergency_stop() : reflex_.reset();
  return reflex_.latched() && !was_latched;
}

void DroneLoop::decide(const std::optional<Request>& request, double woke) {
  const double t = now();
  const bool stalled = clock_ && woke - clock_moved_at_ > envelope_.clock_timeout;
  publish(reflex_.step({t, inputs_.state(), request, t - inputs_.stamp(), stalled}), t, woke);
  decided_at_ = woke;
  decided_time_ = t;
}

void DroneLoop::publish(const Decision& decision, double t, double woke) {
  const std::int64_t nanoseconds = std::llround(t * 1e9);
  const std_msgs__msg__Header header{{static_cast<std::int32_t>(nanoseconds / 1'000'000'000),
                                      static_cast<std::uint32_t>(nanoseconds % 1'000'000'000)},
                                     borrow(inputs_.world_frame())};
  commands_.publish({header, {to_message(decision.command), {0.0, 0.0, decision.yaw_rate}}});

  clc__msg__ReflexStatus status{};
  status.latency = steady() - woke;
  Text causes;
  decision.causes.for_each([&](const char* name) {
    causes.append(causes.view().empty() ? "" : ",");
    causes.append(name);
  });
  status.header = header;
  status.mode = borrow(kModeNames[static_cast<std::size_t>(decision.mode)]);
  status.cause = borrow(decision.causes.first());
  status.causes = borrow(causes.view());
  status.phase = borrow(kPhaseNames[static_cast<std::size_t>(reflex_.phase())]);
  status.requested = to_message(decision.requested);
  status.sent = to_message(decision.command);
  status.speed = inputs_.state().velocity.norm();
  status.clearance = decision.clearance;
  status_.publish(status);
}

double DroneLoop::now() const {
  return clock_ ? sim_time_ : seconds_on<std::chrono::system_clock>();
}

}  // namespace clc
