#pragma once

#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <optional>

#include "clc/types.hpp"

namespace clc {

// Recent poses, so that a scan is placed with the pose at its own stamp.
class PoseHistory {
 public:
  struct Sample {
    double stamp;
    State state;
    Eigen::Quaterniond world_from_body;
  };

  void push(const Sample& sample) {
    if (size_ > 0 && sample.stamp < back(0).stamp) size_ = 0;
    // The newest sample is replaced until it is kSpacing past the one before.
    if (size_ < 2 || back(0).stamp - back(1).stamp >= kSpacing) {
      ++end_;
      size_ = std::min(size_ + 1, kCapacity);
    }
    samples_[(end_ - 1) % kCapacity] = sample;
  }

  // Nothing if the stamp is more than `tolerance` outside the history.
  std::optional<Eigen::Isometry3d> world_from_body(double stamp, double tolerance) const {
    if (size_ == 0) return std::nullopt;
    std::size_t age = 0;
    while (age + 1 < size_ && back(age).stamp > stamp) ++age;
    const Sample& before = back(age);
    const double elapsed = stamp - before.stamp;
    if (age == 0 || elapsed <= 0.0) {
      if (std::abs(elapsed) > tolerance) return std::nullopt;
      return Eigen::Translation3d(before.state.position + elapsed * before.state.velocity) *
             before.world_from_body;
    }
    const Sample& after = back(age - 1);
    const double share = elapsed / (after.stamp - before.stamp);
    const Vec3 position = (1.0 - share) * before.state.position + share * after.state.position;
    return Eigen::Translation3d(position) *
           before.world_from_body.slerp(share, after.world_from_body);
  }

 private:
  static constexpr std::size_t kCapacity = 1024;
  static constexpr double kSpacing = 0.005;

  const Sample& back(std::size_t age) const { return samples_[(end_ - 1 - age) % kCapacity]; }

  std::array<Sample, kCapacity> samples_;
  std::size_t end_ = 0;
  std::size_t size_ = 0;
};

}  // namespace clc
