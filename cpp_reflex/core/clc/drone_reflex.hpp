#pragma once

#include <optional>

#include "clc/drone_filter.hpp"
#include "clc/hover.hpp"

namespace clc {

struct Request {
  Vec3 velocity;
  double yaw_rate;
};

// The drone's reflex: failsafes and flight phases around the filter.
// Only the constructor allocates, and nothing else throws.
class DroneReflex {
 public:
  struct Input {
    double t;
    State state;
    std::optional<Request> request;  // Nothing: no new request has arrived.
    double state_age = 0.0;
    bool clock_stalled = false;
  };

  // How far a stamp may lie ahead of the clock before that is a fault.
  static constexpr double kClockSkew = 0.1;

  explicit DroneReflex(const DroneEnvelope& envelope);

  Decision step(const Input& input) noexcept;

  Obstacles& obstacles() { return obstacles_; }
  Phase phase() const { return phase_; }
  void set_phase(Phase phase);
  bool latched() const { return latched_; }
  void emergency_stop() { latched_ = true; }
  // Clears the latch and forgets the request, so that motion needs a new one.
  void reset();

 private:
  bool advance_clock(double t);
  Causes faults(const Input& input, bool clock_ok) const;
  DroneFilter::Situation situation(const Input& input);
  bool airborne(const State& state) const;
  void follow(const Input& input, Decision& decision);
  void hover(const Input& input, Decision& decision);

  DroneEnvelope envelope_;
  Obstacles obstacles_;
  CommandHistory history_;
  DroneFilter filter_;
  Hover hover_;

  Request request_{Vec3::Zero(), 0.0};
  double requested_at_ = -kInfinity;
  double last_step_ = -kInfinity;
  double hold_;
  bool latched_ = false;
  Phase phase_ = Phase::kFlight;
  std::optional<Vec3> column_;  // Where the take-off or landing began.
};

}  // namespace clc
