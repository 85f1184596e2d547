#pragma once

#include <random>

#include "clc/drone_reflex.hpp"
#include "clc/scans.hpp"
#include "envelope.hpp"

// A random flight through scans, phases, faults and changes of envelope.
class RandomFlight {
 public:
  RandomFlight() : points_(3 * 300) {
    for (float& value : points_) value = uniform_(random_);
  }

  void tick() {
    const double t = 0.02 * tick_;
    if (tick_ % 100 == 0)
      request_ = {uniform_(random_), uniform_(random_), 0.3 * uniform_(random_)};
    if (tick_ % 997 == 0) request_.x() = clc::kNaN;
    if (tick_ % 5 == 0 && tick_ % 2000 < 1900) scan(t);
    if (tick_ % 3000 == 100) reflex.emergency_stop();
    if (tick_ % 3000 == 200) reflex.reset();
    reflex.health().battery = tick_ % 7000 > 6850 ? 0.05 : 0.9;
    reflex.set_phase(tick_ % 5000 < 100 ? clc::Phase::kLanding : clc::Phase::kFlight);
    const clc::Decision decision = reflex.step({t, state_, clc::Request{request_, 0.0}});
    ++modes_[static_cast<std::size_t>(decision.mode)];
    state_ = clc::Response{0.45, 3.0}.advance(state_, decision.command, 0.02);
    ++tick_;
  }

  bool met_every_mode() const { return *std::min_element(modes_.begin(), modes_.end()) > 0; }

  clc::DroneReflex reflex{test_envelope()};

 private:
  void scan(double t) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(points_.data());
    const clc::PackedCloud cloud{{bytes, 3600, 300, 1, 12, 3600}, {{{0, 4}, {4, 4}, {8, 4}}}};
    const Eigen::Isometry3d pose =
        Eigen::Translation3d(state_.position) * Eigen::AngleAxisd(t, clc::Vec3::UnitZ());
    for (const std::size_t index : {0U, 1U}) {
      clc::unpack(cloud, clc::Frame::kWorld, pose, t, reflex.source(index));
    }
  }

  std::mt19937 random_{1};
  std::uniform_real_distribution<float> uniform_{-8.0F, 8.0F};
  std::vector<float> points_;
  clc::State state_{{0.0, 0.0, 3.0}, clc::Vec3::Zero()};
  clc::Vec3 request_ = clc::Vec3::Zero();
  std::array<int, clc::kModeNames.size()> modes_{};
  int tick_ = 0;
};
