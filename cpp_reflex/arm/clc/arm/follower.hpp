// Takes the arm along a path. Only the speed is free, and every stop that it checks is on the path.
#pragma once

#include "clc/arm/path.hpp"
#include "clc/arm/revisable.hpp"
#include "clc/arm/stop_check.hpp"

namespace clc::arm {

enum class Outcome {
  kRunning,
  kArrived,
  kCancelled,
  kTakenOver,  // By a streamed command.
  kNewBounds,  // The accelerations changed under it.
  kFault,      // One that latches, a lost clock, or no state to begin from.
  kNotAtStart,
  kMoving,
  kOffPath,
  kOffGoal,
  kHeldUp,
};
inline constexpr std::array kOutcomeNames{"running",    "arrived",  "cancelled",    "taken_over",
                                          "new_bounds", "fault",    "not_at_start", "moving",
                                          "off_path",   "off_goal", "held_up"};

struct Progress {
  Outcome outcome = Outcome::kArrived;
  double began = kNaN, ended = kNaN;
  double along = 0.0;
  Joints error = Joints::Zero();  // From the path to the measured position.
  Causes causes;                  // What last held the arm back.
};

class Follower {
 public:
  struct Result {
    Joints command, requested;
    Causes causes;
    bool braked;
  };

  // Only while none is active. It leaves the last path in the place of the new one.
  void start(Path& path);
  // The arm brakes along the path, which then ends for the first reason that was given.
  void give_up(Outcome reason, Causes causes = {});
  void forget() { places_.clear(); }

  bool active() const { return progress_.outcome == Outcome::kRunning; }
  const Progress& progress() const { return progress_; }

  void begin_step(bool again) { motion_.begin_step(again); }
  // Finds the arm on the path. Under the robot's own stop it may be anywhere since that began.
  void locate(const Situation& now, bool stopped_by_robot);
  // For when the robot's own stop has left the arm short of where it was sent.
  void rewind();
  // The fastest step whose stop is clear. `target` is that of a position controller, if any.
  Result follow(const Situation& now, SelfDistances& distances, const Joints* target);
  // The next step of the last stop that was checked.
  Joints brake(const Envelope& envelope, const Joints& previous, double elapsed, double pace);
  // Ends the path if it is over. `causes` are those of the step's decision.
  void end_step(const Envelope& envelope, double t, double gap, const Joints& command,
                Causes causes);

 private:
  struct Motion {
    double along, speed;
  };

  Joints correction(const Situation& now, const Joints* target) const;
  Stop stop_from(const Situation& now, double speed, const Joints& correction,
                 const Joints* target) const;
  Joints advance(double speed, double pace);

  Path path_;
  Progress progress_;
  Outcome verdict_ = Outcome::kRunning;
  Revisable<Motion> motion_{{0.0, 0.0}};
  MotionLog<double> places_;
  double oldest_ = 0.0, found_ = 0.0;  // Where the commands in flight begin, and where the arm is.
  double held_for_ = 0.0, settling_for_ = 0.0;
  bool located_ = false, waiting_ = false;
};

}  // namespace clc::arm
