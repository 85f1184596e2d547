#pragma once

#include <algorithm>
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
  // From the braking cone to the nearest margin of each kind. NaN if it was not measured.
  double obstacle_clearance = kNaN;
  double fence_clearance = kNaN;
  unsigned failed_sources = 0;  // A bit for each.

  double clearance() const { return std::min(obstacle_clearance, fence_clearance); }
};

}  // namespace clc
