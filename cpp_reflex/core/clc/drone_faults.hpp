#pragma once

#include <optional>
#include <vector>

#include "clc/source.hpp"
#include "clc/tracking_monitor.hpp"

namespace clc {

// What the robot says of itself. NaN is unknown, and no fault.
struct Health {
  double position_std = kNaN;
  double tilt = kNaN;
  double battery = kNaN;  // From 0 to 1.
  double battery_stamp = -kInfinity;
};

// How far a stamp may lie ahead of the clock before that is a fault.
inline constexpr double kClockSkew = 0.1;

// These find faults. What is done about them is the ladder's business.
Causes sensor_faults(double t, const Source& source);
Causes health_faults(double t, const Health& health, const DroneEnvelope& envelope);

class StateMonitor {
 public:
  void restart() { last_.reset(), tracking_.restart(); }

  // `history` is null while the vehicle is not expected to follow commands.
  Causes update(double t, double age, const State& state, const CommandHistory* history,
                const DroneEnvelope& envelope);

 private:
  struct Sample {
    double stamp;
    State state;
  };
  std::optional<Sample> last_;
  TrackingMonitor tracking_;
};

}  // namespace clc
