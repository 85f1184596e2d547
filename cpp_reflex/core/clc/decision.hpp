#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "clc/types.hpp"

namespace clc {

enum class Mode { kPass, kFilter, kStop, kLand };
inline constexpr std::array kModeNames{"pass", "filter", "stop", "land"};

enum class Phase { kFlight, kTakeoff, kLanding };
inline constexpr std::array kPhaseNames{"flight", "takeoff", "landing"};

inline std::optional<Phase> phase_named(std::string_view name) {
  for (std::size_t i = 0; i < kPhaseNames.size(); ++i) {
    if (name == kPhaseNames[i]) return static_cast<Phase>(i);
  }
  return std::nullopt;
}

// Highest rank first.
enum class Cause {
  kEmergencyStop,
  kClock,
  kStateInvalid,
  kStateStale,
  kSensorBlind,
  kSensorStale,
  kCommandInvalid,
  kCommandStale,
  kObstacle,
  kGeofence,
  kSpeedLimit,
  kYawRateLimit,
};
inline constexpr std::array kCauseNames{"emergency_stop",  "clock",         "state_invalid",
                                        "state_stale",     "sensor_blind",  "sensor_stale",
                                        "command_invalid", "command_stale", "obstacle",
                                        "geofence",        "speed_limit",   "yaw_rate_limit"};

class Causes {
 public:
  void add(Cause cause, bool active = true) { bits_ |= active ? bit(cause) : 0U; }
  void add(Causes other) { bits_ |= other.bits_; }
  bool any() const { return bits_ != 0; }
  template <class... Some>
  bool has(Some... causes) const {
    return (bits_ & (bit(causes) | ...)) != 0;
  }

  // Calls `visit` with the name of each cause, highest rank first.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t i = 0; i < kCauseNames.size(); ++i) {
      if (has(static_cast<Cause>(i))) visit(kCauseNames[i]);
    }
  }
  const char* first() const {
    return any() ? kCauseNames[static_cast<std::size_t>(__builtin_ctz(bits_))] : "";
  }

 private:
  static std::uint32_t bit(Cause cause) { return 1U << static_cast<unsigned>(cause); }
  std::uint32_t bits_ = 0;
};

struct Decision {
  Vec3 command = Vec3::Zero();
  double yaw_rate = 0.0;
  Mode mode = Mode::kStop;
  Causes causes;
  Vec3 requested = Vec3::Zero();  // The request in force; zero when there is none.
  double clearance = kNaN;        // From the braking cone to the nearest margin.
};

}  // namespace clc
