#include "drone_loop.hpp"

namespace clc {
namespace {

constexpr double kSnapshotPeriod = 0.05;
constexpr std::size_t kMaxSubscriptions = 9 + 2 * kMaxSources;

std::vector<std::string> names_of(const std::vector<SensorTopics>& sensors) {
  std::vector<std::string> names;
  for (const SensorTopics& sensor : sensors) names.push_back(sensor.name);
  return names;
}

}  // namespace

DroneLoop::DroneLoop(rcl_node_t* node, const DroneEnvelope& envelope, const Options& options)
    : reflex_(envelope),
      inputs_(reflex_.envelope()),
      outputs_(node, names_of(options.sensors), options.shadow),
      shadow_(options.shadow),
      button_(node, options.latched),
      odometry_(node, CLC_MESSAGE_TYPE(nav_msgs, Odometry), "odom", qos(10, false)),
      requests_(node, CLC_MESSAGE_TYPE(geometry_msgs, TwistStamped), "cmd_vel_in", qos(1, false)),
      plain_requests_(node, CLC_MESSAGE_TYPE(geometry_msgs, Twist), "cmd_vel_in_unstamped",
                      qos(1, false)),
      battery_(node, CLC_MESSAGE_TYPE(sensor_msgs, BatteryState), "battery", qos(1, false)),
      phase_(node, CLC_MESSAGE_TYPE(std_msgs, String), "reflex/phase", qos(1, false)),
      wait_set_(node->context, kMaxSubscriptions),
      clock_moved_at_(seconds_now()) {
  for (const SensorTopics& topics : options.sensors) sensors_.emplace_back(node, topics);
  if (options.use_sim_time) {
    clock_.emplace(node, CLC_MESSAGE_TYPE(rosgraph_msgs, Clock), "/clock", qos(1, false));
  }
  thread_ = std::thread([this] { run(); });
}

DroneLoop::~DroneLoop() {
  running_ = false;
  thread_.join();
}

bool DroneLoop::reset() {
  if (!button_.reset()) return false;
  reset_wanted_ = true;
  return true;
}

void DroneLoop::run() {
  try {
    while (running_) spin_once();
  } catch (const std::exception& error) {
    failure_ = error.what();
    failed_ = true;
  }
  // Many receivers keep the last velocity for ever.
  publish(Decision{}, now(), seconds_now());
}

void DroneLoop::spin_once() {
  wait();
  const double woke = seconds_now();
  if (clock_) {
    wait_set_.drain(*clock_, [&](const auto& message, const auto&) {
      if (to_seconds(message.clock) != sim_time_) clock_moved_at_ = woke;
      sim_time_ = to_seconds(message.clock);
    });
  }
  if (reset_wanted_.exchange(false)) reflex_.reset();
  button_.take(wait_set_);
  if (button_.latched()) {
    reflex_.emergency_stop();
    // Ahead of the scans, which take time.
    if (!reflex_.latched().has(Cause::kEmergencyStop)) decide(std::nullopt, woke);
  }

  next_envelope_.try_take([&](const DroneEnvelope& envelope) { reflex_.configure(envelope); });
  const bool news = take_sensors();
  const std::optional<Request> request = take_request();
  // Simulated time may run faster than the steady clock, or stand still.
  const double period = reflex_.envelope().period;
  const bool due =
      seconds_now() - decided_at_ >= period || std::abs(now() - decided_time_) >= period - 1e-6;
  if (news || request || due) decide(request, woke);
}

void DroneLoop::wait() {
  const double left = decided_at_ + reflex_.envelope().period - seconds_now();
  wait_set_.wait(std::max(0.0, left), [&](auto add) {
    add(odometry_.handle), add(requests_.handle), add(plain_requests_.handle);
    add(battery_.handle), add(phase_.handle);
    if (clock_) add(clock_->handle);
    button_.for_each_subscription(add);
    for (const Sensor& sensor : sensors_) sensor.for_each_subscription(add);
  });
}

// True if something came that may be a hazard.
bool DroneLoop::take_sensors() {
  bool news = false;
  Health& health = reflex_.health();
  wait_set_.drain(odometry_,
                  [&](const auto& message, const auto&) { inputs_.read(message, health); });
  wait_set_.drain(battery_, [&](const auto& message, const auto&) {
    inputs_.read(message, now(), health);
    news = true;
  });
  for (std::size_t i = 0; i < sensors_.size(); ++i) {
    news |= sensors_[i].take(wait_set_, inputs_, reflex_.source(i));
  }
  return news;
}

std::optional<Request> DroneLoop::take_request() {
  wait_set_.drain(phase_, [&](const auto& message, const auto&) {
    reflex_.set_phase(phase_named(to_view(message.data)).value_or(Phase::kFlight));
  });
  std::optional<Request> request;
  wait_set_.drain(
      requests_, [&](const auto& message, const auto&) { request = inputs_.read(message, now()); });
  wait_set_.drain(plain_requests_,
                  [&](const auto& message, const auto&) { request = inputs_.read(message); });
  return request;
}

void DroneLoop::decide(const std::optional<Request>& request, double woke) {
  const DroneEnvelope& envelope = reflex_.envelope();
  const double t = now();
  Causes faults;
  faults.add(Cause::kClock, clock_ && woke - clock_moved_at_ > envelope.clock_timeout);
  faults.add(Cause::kDeadlineMissed,
             decided_time_ > 0.0 && t - decided_time_ > envelope.period + envelope.deadline);
  const Decision decision =
      reflex_.step({t, inputs_.state(), request, t - inputs_.stamp(), faults});
  if (shadow_) reflex_.sent(decision.requested);
  const double latency = publish(decision, t, woke);
  decided_at_ = woke;
  decided_time_ = t;

  if (woke - snapshot_at_ < kSnapshotPeriod) return;
  snapshot_at_ = woke;
  snapshot_.try_write([&](Snapshot& snapshot) {
    snapshot.decision = decision;
    snapshot.latched = reflex_.latched();
    snapshot.cone = reflex_.filter().cone();
    snapshot.barriers = reflex_.filter().barriers().nearest();
    snapshot.frame.assign(inputs_.world_frame());
    snapshot.latency = latency;
  });
}

double DroneLoop::publish(const Decision& decision, double t, double woke) {
  const double speed = inputs_.state().velocity.norm();
  return outputs_.publish(decision, reflex_, t, inputs_.world_frame(), speed, woke);
}

double DroneLoop::now() const {
  return clock_ ? sim_time_ : seconds_now<std::chrono::system_clock>();
}

}  // namespace clc
