#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "clc/causes.hpp"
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

struct Decision {
  Vec3 command = Vec3::Zero();
  double yaw_rate = 0.0;
  Mode mode = Mode::kStop;
  Causes causes;
  Vec3 requested = Vec3::Zero();  // The request in force; zero when there is none.
  double clearance = kNaN;        // From the braking cone to the nearest margin.
};

}  // namespace clc
