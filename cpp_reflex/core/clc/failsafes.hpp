// The ladder of failsafes. It knows what to do about each cause, and nothing of how one is found.
#pragma once

#include <algorithm>
#include <array>

#include "clc/causes.hpp"
#include "clc/types.hpp"

namespace clc {

// In rising rank. Under kFilter the cause is reported, and commands still go through the filter.
enum class Action { kFilter, kStop, kLand };

struct FailsafePolicy {
  Action action = Action::kStop;
  bool latch = false;       // It stays until a reset.
  double hysteresis = 0.0;  // Otherwise it stays until it has been absent for this long.
};
using FailsafePolicies = std::array<FailsafePolicy, kCauseNames.size()>;

class Failsafes {
 public:
  explicit Failsafes(const FailsafePolicies& policies) : policies_(policies) {}

  void configure(const FailsafePolicies& policies) { policies_ = policies; }

  // `present`: the faults that this step found. `elapsed`: the time since the last step.
  void update(Causes present, double elapsed) {
    if (!present.any() && !active_.any()) return;
    Causes active, latched;
    action_ = Action::kFilter;
    for (std::size_t i = 0; i < policies_.size(); ++i) {
      const auto cause = static_cast<Cause>(i);
      if (!present.has(cause) && !active_.has(cause)) continue;
      absent_for_[i] = present.has(cause) ? 0.0 : absent_for_[i] + elapsed;
      const bool latch = policies_[i].latch || latched_.has(cause);
      if (!present.has(cause) && !latch && absent_for_[i] >= policies_[i].hysteresis) continue;
      active.add(cause);
      latched.add(cause, latch);
      action_ = std::max(action_, policies_[i].action);
    }
    active_ = active, latched_ = latched;
  }

  // Forgets each latched cause. One that is still present is back at the next update.
  // Returns whether there was any.
  bool reset() {
    const bool any = latched_.any();
    Causes active;
    for (std::size_t i = 0; i < policies_.size(); ++i) {
      const auto cause = static_cast<Cause>(i);
      active.add(cause, active_.has(cause) && !latched_.has(cause));
    }
    active_ = active, latched_ = {};
    if (!active_.any()) action_ = Action::kFilter;
    return any;
  }

  Causes active() const { return active_; }
  Causes latched() const { return latched_; }
  Action action() const { return action_; }  // The highest-ranked one of the active causes.

 private:
  FailsafePolicies policies_;
  std::array<double, kCauseNames.size()> absent_for_{};
  Causes active_, latched_;
  Action action_ = Action::kFilter;
};

}  // namespace clc
