#pragma once

#include <array>
#include <cstdint>

namespace clc {

// Why the reflex changed a command, highest rank first: faults, and then barriers and limits.
#define CLC_CAUSES(X)                                   \
  X(kEmergencyStop, "emergency_stop")                   \
  X(kProtectiveStop, "protective_stop")                 \
  X(kClock, "clock")                                    \
  X(kStateInvalid, "state_invalid")                     \
  X(kStateStale, "state_stale")                         \
  X(kBatteryCritical, "battery_critical")               \
  X(kPositionJump, "position_jump")                     \
  X(kLocalisationUncertain, "localisation_uncertain")   \
  X(kTilt, "tilt")                                      \
  X(kControllerUnresponsive, "controller_unresponsive") \
  X(kWeakBraking, "weak_braking")                       \
  X(kHoverTimeout, "hover_timeout")                     \
  X(kSensorBlind, "sensor_blind")                       \
  X(kSensorStale, "sensor_stale")                       \
  X(kPeopleStale, "people_stale")                       \
  X(kBatteryStale, "battery_stale")                     \
  X(kDeadlineMissed, "deadline_missed")                 \
  X(kCommandInvalid, "command_invalid")                 \
  X(kCommandStale, "command_stale")                     \
  X(kPerson, "person")                                  \
  X(kObstacle, "obstacle")                              \
  X(kSelfCollision, "self_collision")                   \
  X(kKeepOut, "keep_out")                               \
  X(kGeofence, "geofence")                              \
  X(kWorkspace, "workspace")                            \
  X(kJointLimit, "joint_limit")                         \
  X(kUnseen, "unseen")                                  \
  X(kToolSpeed, "tool_speed")                           \
  X(kSpeedLimit, "speed_limit")                         \
  X(kAccelerationLimit, "acceleration_limit")           \
  X(kYawRateLimit, "yaw_rate_limit")                    \
  X(kBatteryLow, "battery_low")

#define CLC_ENUMERATOR(enumerator, name) enumerator,
enum class Cause { CLC_CAUSES(CLC_ENUMERATOR) };
#undef CLC_ENUMERATOR
#define CLC_NAME(enumerator, name) name,
inline constexpr std::array kCauseNames{CLC_CAUSES(CLC_NAME)};
#undef CLC_NAME
#undef CLC_CAUSES

class Causes {
 public:
  void add(Cause cause, bool active = true) { bits_ |= active ? bit(cause) : 0U; }
  void add(Causes other) { bits_ |= other.bits_; }
  bool any() const { return bits_ != 0; }
  // Whether it holds any one of them.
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
    return any() ? kCauseNames[static_cast<std::size_t>(__builtin_ctzll(bits_))] : "";
  }

 private:
  static std::uint64_t bit(Cause cause) { return std::uint64_t{1} << static_cast<unsigned>(cause); }
  std::uint64_t bits_ = 0;
};

}  // namespace clc
