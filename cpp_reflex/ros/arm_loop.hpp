#pragma once

#include "arm_outputs.hpp"
#include "clc/mailbox.hpp"
#include "loop.hpp"
#include "status.hpp"

namespace clc::arm {

class ArmLoop final : public Loop {
 public:
  struct Configuration {
    Setup setup;
    Text phase;  // The name of its tool state.
  };
  // A recent decision, for diagnostics and markers.
  struct Snapshot {
    Decision decision;
    Causes latched;
    Clearance clearance;
    double latency = 0.0;
  };
  struct PathReport {
    unsigned number = 0;  // Of the path that it is about. They count from one.
    Progress progress;
    Joints q = Joints::Zero();
  };

  ArmLoop(rcl_node_t* node, const Configuration& configuration, Names names,
          std::string_view output, const Options& options);

  // The loop takes it whole, between two decisions.
  void configure(const Configuration& configuration) { next_configuration_.put(configuration); }
  Snapshot snapshot() const { return snapshot_.get(); }

  // Only once the last path has been reported as ended. Returns its number.
  unsigned follow(const Path& path) { return next_path_.put(path), ++paths_given_; }
  void cancel() { cancelled_ = paths_given_; }
  PathReport path_report() const { return path_report_.get(); }

 private:
  double period() const override { return reflex_.envelope().period; }
  void clear_latches() override;
  bool press_stop() override;
  bool take_inputs() override;
  void decide(const Moment& moment) override;
  void leave_at_rest() override;

  bool take_from_owner();
  void step(const Moment& moment, Causes faults);

  Reflex reflex_;
  Text phase_;
  Names names_;
  Inputs inputs_;
  std::optional<Joints> request_;  // Until the next decision.
  double requested_at_ = -kInfinity;
  bool robot_stopped_ = false, robot_was_stopped_ = false;  // Now, and since the last decision.

  bool moving_ = false;  // By the last command.

  std::optional<Outputs> outputs_;  // None in shadow.
  StatusPublisher status_;
  Subscription<sensor_msgs__msg__JointState> states_, requests_;
  Subscription<clc__msg__People> people_;
  Switch protective_stop_;

  Mailbox<Configuration> next_configuration_;
  Mailbox<Path> next_path_;
  Mailbox<PathReport> path_report_;
  Mailbox<Snapshot> snapshot_;
  unsigned paths_given_ = 0, paths_taken_ = 0;  // The owner's count, and the loop's.
  std::atomic<unsigned> cancelled_{0};
};

}  // namespace clc::arm
