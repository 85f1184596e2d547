#pragma once

#include <optional>

#include "clc/decision.hpp"
#include "clc/drone_faults.hpp"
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
    Causes faults{};  // Those that only the caller can know of.
  };

  explicit DroneReflex(const DroneEnvelope& envelope);
  DroneReflex(const DroneReflex&) = delete;
  DroneReflex& operator=(const DroneReflex&) = delete;

  Decision step(const Input& input) noexcept;
  // Says that this went to the vehicle in place of the last step's command.
  void sent(const Vec3& command);

  const DroneEnvelope& envelope() const { return envelope_; }
  // False, and nothing changes, if the new envelope would need other storage.
  bool configure(const DroneEnvelope& envelope);

  Source& source(std::size_t index) { return sources_[index]; }
  Health& health() { return health_; }
  const DroneFilter& filter() const { return filter_; }
  Phase phase() const { return phase_; }
  void set_phase(Phase phase);

  void emergency_stop() { stop_pressed_ = true; }
  Causes latched() const { return failsafes_.latched(); }
  // Clears every latch and forgets the request, so that motion needs a new one.
  void reset();

 private:
  bool advance_clock(double t);
  Causes faults(const Input& input, bool clock_ok, Decision& decision);
  DroneFilter::Situation situation(const Input& input, Phase phase);
  bool airborne(const State& state) const;
  void follow(const Input& input, Decision& decision);
  void hover(const Input& input, Decision& decision);
  void land(const Input& input, Decision& decision);
  DroneFilter::Result apply(const DroneFilter::Situation& now, const Vec3& request,
                            Decision& decision);

  DroneEnvelope envelope_;
  std::vector<Source> sources_;
  CommandHistory history_;
  DroneFilter filter_;
  Failsafes failsafes_;
  StateMonitor monitor_;
  Health health_;
  Hover hover_;

  Request request_{Vec3::Zero(), 0.0};
  double requested_at_ = -kInfinity;
  double last_step_ = -kInfinity;
  double elapsed_ = 0.0;  // Between the last two steps.
  double hold_;
  double hovered_for_ = 0.0;
  bool stop_pressed_ = false;
  Phase phase_ = Phase::kFlight;
  std::optional<Vec3> column_;  // Where the take-off or landing began.
};

}  // namespace clc
