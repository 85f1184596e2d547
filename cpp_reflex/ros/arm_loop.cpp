#include "arm_loop.hpp"

namespace clc::arm {
namespace {

constexpr double kLongestFarewell = 3.0;  // s

}  // namespace

ArmLoop::ArmLoop(rcl_node_t* node, const Configuration& configuration, Names names,
                 std::string_view output, const Options& options)
    : Loop(node, options),
      reflex_(configuration.setup),
      phase_(configuration.phase),
      names_(std::move(names)),
      inputs_(reflex_.envelope(), names_),
      status_(node, options.sensors),
      states_(node, CLC_MESSAGE_TYPE(sensor_msgs, JointState), "joint_states", qos(20, false)),
      requests_(node, CLC_MESSAGE_TYPE(sensor_msgs, JointState), "joint_velocity_in",
                qos(1, false)),
      people_(node, CLC_MESSAGE_TYPE(clc, People), "people", qos(1, false)),
      protective_stop_(node, "protective_stop") {
  if (!shadow_) outputs_.emplace(node, names_, output);
  watch(states_.handle), watch(requests_.handle), watch(people_.handle);
  protective_stop_.for_each_subscription([this](const auto& handle) { watch(handle); });
}

// A path that was given before the reset must not begin after it.
void ArmLoop::clear_latches() {
  take_from_owner();
  reflex_.reset();
}

bool ArmLoop::press_stop() {
  reflex_.emergency_stop();
  return !reflex_.latched().has(Cause::kEmergencyStop);
}

bool ArmLoop::take_from_owner() {
  bool news = false;
  next_configuration_.try_take([&](Configuration& next) {
    reflex_.exchange(next.setup);
    phase_ = next.phase, news = true;
  });
  next_path_.try_take([&](Path& path) {
    reflex_.follower().start(path);
    ++paths_taken_, news = true;
  });
  if (cancelled_ == paths_taken_) reflex_.follower().give_up(Outcome::kCancelled);
  return news;
}

bool ArmLoop::take_inputs() {
  bool news = take_from_owner();
  protective_stop_.drain(ready(), [&](bool stopped) {
    news |= stopped != robot_stopped_;
    robot_stopped_ = stopped, robot_was_stopped_ |= stopped;
  });
  ready().drain(states_,
                [&](const auto& state, const auto&) { news |= inputs_.read_state(state); });
  ready().drain(people_, [&](const auto& report, const auto&) {
    inputs_.read(report, reflex_.cell().people);
    news = true;
  });
  for (std::size_t i = 0; i < sensors_.size(); ++i) {
    const Inputs::Mounting mounting(inputs_, reflex_.envelope().sources[i].body);
    news |= sensors_[i].take(ready(), mounting, reflex_.cell().clouds[i]);
  }
  ready().drain(requests_, [&](const auto& command, const auto&) {
    request_ = inputs_.read_request(command, requested_at_ = now());
  });
  return news || request_;
}

void ArmLoop::decide(const Moment& moment) {
  Causes faults;
  faults.add(Cause::kClock, moment.paused_for > reflex_.envelope().clock_timeout);
  faults.add(Cause::kProtectiveStop, std::exchange(robot_was_stopped_, robot_stopped_));
  step(moment, faults);
}

void ArmLoop::step(const Moment& moment, Causes faults) {
  const Envelope& envelope = reflex_.envelope();
  Reflex::Input input = inputs_.at(moment.t);
  input.request = std::exchange(request_, {}), input.faults = faults, input.waited = moment.waited;
  // In shadow, something else moves the arm. Without a request, that motion itself is judged.
  const bool unasked = !(std::abs(moment.t - requested_at_) <= envelope.command_timeout);
  if (shadow_ && unasked) input.request = input.dq;
  const Decision decision = reflex_.step(input);
  if (outputs_) outputs_->publish(decision, envelope, moment.t);

  clc__msg__ReflexStatus status{};
  status.latency = seconds_now() - moment.woke;
  const Clearance clearance = reflex_.clearance();
  if (shadow_) reflex_.sent(input.dq);
  Listed requested(names_, decision.requested), sent(names_, decision.command);
  status.header = to_header(moment.t, names_.world);
  status.phase = borrow(phase_.view());
  status.speed = input.dq.norm();
  status.obstacle_clearance = clearance.obstacle, status.fence_clearance = clearance.fence;
  status.joint_requested = requested.borrow(), status.joint_sent = sent.borrow();
  status_.publish(status, decision, reflex_.latched());

  path_report_.try_write(
      [&](PathReport& report) { report = {paths_taken_, reflex_.follower().progress(), input.q}; });
  if (snapshot_due(moment.woke)) {
    snapshot_.try_write([&](Snapshot& snapshot) {
      snapshot = {decision, reflex_.latched(), clearance, status.latency};
    });
  }
  moving_ = outputs_ && !decision.command.isZero(0.0);
}

// It makes the stop that was last checked. No message is read any more, and so no /clock.
void ArmLoop::leave_at_rest() {
  Causes faults;
  faults.add(Cause::kCommandStale), faults.add(Cause::kClock, simulated());
  reflex_.follower().give_up(Outcome::kCancelled);
  Moment last = moment(seconds_now());
  for (const double end = last.woke + kLongestFarewell; moving_ && last.woke < end;) {
    step(last, faults);
    std::this_thread::sleep_for(std::chrono::duration<double>(period()));
    const double woke = seconds_now();
    last = {now(), last.t, woke, woke - last.woke, 0.0};
  }
  if (moving_) outputs_->publish(Decision{}, reflex_.envelope(), now());
}

}  // namespace clc::arm
