#include "loop.hpp"

namespace clc {
namespace {

constexpr double kSnapshotPeriod = 0.05;

}  // namespace

Loop::Loop(rcl_node_t* node, const Options& options)
    : shadow_(options.shadow),
      context_(node->context),
      button_(node, options.latched),
      clock_moved_at_(seconds_now()) {
  const auto add = [this](const rcl_subscription_t& handle) { watch(handle); };
  button_.for_each_subscription(add);
  for (const SensorTopics& topics : options.sensors) {
    sensors_.emplace_back(node, topics).for_each_subscription(add);
  }
  if (options.use_sim_time) {
    clock_.emplace(node, CLC_MESSAGE_TYPE(rosgraph_msgs, Clock), "/clock", qos(1, false));
    watch(clock_->handle);
  }
}

void Loop::start() {
  wait_set_.emplace(context_, watched_.size());
  thread_ = std::thread([this] { run(); });
}

void Loop::stop() {
  running_ = false;
  if (thread_.joinable()) thread_.join();
  wait_set_.reset();
}

bool Loop::reset() {
  if (!button_.reset()) return false;
  reset_wanted_ = true;
  while (reset_wanted_ && !failed_) std::this_thread::sleep_for(std::chrono::microseconds(200));
  return true;
}

void Loop::run() {
  try {
    while (running_) spin_once();
  } catch (const std::exception& error) {
    failure_ = error.what();
    failed_ = true;
  }
  leave_at_rest();
}

void Loop::spin_once() {
  wait_set_->wait(std::max(0.0, decided_at_ + period() - seconds_now()), [&](auto add) {
    for (const rcl_subscription_t* handle : watched_) add(*handle);
  });
  const double woke = seconds_now();
  if (clock_) {
    ready().drain(*clock_, [&](const auto& message, const auto&) {
      if (to_seconds(message.clock) != sim_time_) clock_moved_at_ = woke;
      sim_time_ = to_seconds(message.clock);
    });
  }
  if (reset_wanted_) clear_latches(), reset_wanted_ = false;
  button_.take(ready());
  // Ahead of the scans, which take time.
  if (button_.latched() && press_stop()) decide_at(woke);

  const bool news = take_inputs();
  // Simulated time may run faster than the steady clock, or stand still.
  const bool due =
      seconds_now() - decided_at_ >= period() || std::abs(now() - decided_time_) >= period() - 1e-6;
  if (news || due) decide_at(woke);
}

void Loop::decide_at(double woke) {
  const Moment present = moment(woke);
  decide(present);
  decided_at_ = woke;
  decided_time_ = present.t;
}

Loop::Moment Loop::moment(double woke) const {
  return {now(), decided_time_, woke, woke - decided_at_, clock_ ? woke - clock_moved_at_ : 0.0};
}

bool Loop::snapshot_due(double woke) {
  if (woke - snapshot_at_ < kSnapshotPeriod) return false;
  snapshot_at_ = woke;
  return true;
}

double Loop::now() const { return clock_ ? sim_time_ : seconds_now<std::chrono::system_clock>(); }

}  // namespace clc
