#pragma once

#include <random>

#include "clc/arm/reflex.hpp"
#include "clc/scans.hpp"

// A planar arm that can fold onto itself, with a camera on its wrist and one that has no mount.
inline clc::arm::Setup test_arm() {
  using namespace clc;
  using namespace clc::arm;
  constexpr int kSize = 4;
  constexpr double kLength = 0.3;
  Envelope e;
  e.chain.size = e.tool_body = kSize;
  for (int j = 1; j < kSize; ++j) e.chain.joints[j].parent_from_joint.origin.x() = kLength;
  e.lower.head(kSize).setConstant(-2.8), e.upper.head(kSize).setConstant(2.8);
  e.max_velocity.setConstant(2.0), e.max_acceleration.setConstant(8.0);
  e.max_tool_speed = 1.5, e.command_delay = e.period = 0.008, e.positional = true;
  e.margin = 0.05, e.self_margin = 0.01, e.people_margin = 0.1, e.people_speed = 1.6;
  e.body_padding = 0.01, e.obstacle_speed = 0.05, e.memory = 0.3;
  e.zones.push_back({{-0.9, 0.0, 0.0}, 1.0, 0.0, {0.1, 2.0, 1.0}, 0.0, 0.0, 0.0, Cause::kKeepOut});
  e.max_points = 1000, e.people_timeout = e.command_timeout = e.trajectory_timeout = 0.3;
  e.state_timeout = e.deadline = e.tracking_tolerance = e.tracking_patience = e.max_jump = 0.1;
  e.policies[static_cast<std::size_t>(Cause::kEmergencyStop)].latch = true;
  SourceEnvelope sensor;
  sensor.range = 5.0, sensor.timeout = 0.3;
  e.sources.push_back({sensor, std::nullopt}), e.sources.push_back({sensor, kSize, 0.05});

  std::vector<Hull> hulls;
  std::vector<Ball> balls;
  std::vector<Vec3> faces;
  for (int i = 0; i < 6; ++i) faces.push_back((i < 3 ? 1.0 : -1.0) * Vec3::Unit(i % 3));
  for (int body = 1; body <= kSize; ++body) {
    hulls.emplace_back(body, std::vector<Vec3>{Vec3::Zero(), {kLength, 0.0, 0.0}}, 0.04, faces);
    for (int i = 0; i <= 3; ++i) balls.push_back({{0.1 * i, 0.0, 0.0}, 0.065, hulls.size() - 1});
  }
  const Cover cover{e.chain, hulls, balls, {{0, 2, {}}, {0, 3, {}}, {1, 3, {}}}};
  return {e, cover, {{kSize - 1}, {0.7, 0.7, 0.0}, 0.1, 0.05}};
}

// Random requests and paths among clouds, zones, people and faults.
class RandomShift {
 public:
  RandomShift() { path_.knots.resize(kKnots), spare_.knots.resize(kKnots); }

  void tick() {
    const double t = kPeriod * tick_;
    if (tick_ % 200 == 0) request_ = random_joints();
    if (tick_ % 997 == 0) request_[0] = clc::kNaN;
    if (tick_ % 5 == 0 && tick_ % 2000 < 1900) scan(t);
    reflex.cell().people.assign(1, t, [&](std::size_t) {
      return clc::arm::Ball{{0.0, 3.0 + 2.0 * std::sin(0.3 * t), 0.0}, 0.3};
    });
    if (tick_ % 3000 == 100) reflex.emergency_stop();
    if (tick_ % 3000 == 200) reflex.reset();
    if (tick_ % 1000 == 800 && !reflex.follower().active()) start_path();

    clc::arm::Reflex::Input input{t, q_, dq_, std::nullopt};
    if (tick_ % 1000 < 700) input.request = request_;
    const bool on_path = reflex.follower().active();
    const clc::arm::Decision decision = reflex.step(input);
    arrived_ |= on_path && reflex.follower().progress().outcome == clc::arm::Outcome::kArrived;
    measured_ |= reflex.clearance().nearest.has_value();
    seen_.add(decision.causes);
    dq_ = decision.command;
    q_ += kPeriod * dq_;
    ++tick_;
  }

  bool met_every_barrier() const {
    using clc::Cause;
    const auto causes = {Cause::kObstacle,   Cause::kPerson,     Cause::kSelfCollision,
                         Cause::kKeepOut,    Cause::kJointLimit, Cause::kToolSpeed,
                         Cause::kSensorStale};
    return arrived_ && measured_ &&
           std::all_of(causes.begin(), causes.end(), [&](Cause each) { return seen_.has(each); });
  }

  clc::arm::Reflex reflex{test_arm()};

 private:
  static constexpr double kPeriod = 0.008;
  static constexpr std::size_t kKnots = 200;

  clc::arm::Joints random_joints() {
    clc::arm::Joints joints = clc::arm::Joints::Zero();
    for (int j = 0; j < reflex.envelope().chain.size; ++j) joints[j] = uniform_(random_);
    return joints;
  }

  void scan(double t) {
    const double points[] = {0.7, 0.7, 0.0, 0.1, 0.0, 0.0, 0.5, -0.8, 0.0};
    for (auto& cloud : reflex.cell().clouds) cloud.assign(points, tick_ % 10 ? 2 : 3, t);
  }

  // The follower hands back the path before, which the first time has no storage.
  void start_path() {
    if (path_.knots.empty()) std::swap(path_, spare_);
    const clc::arm::Joints travel = 0.05 * random_joints();
    const double length = reflex.envelope().stop_time(travel);
    for (std::size_t i = 0; i < kKnots; ++i) {
      const double share = static_cast<double>(i) / (kKnots - 1);
      path_.knots[i] = {q_ + share * travel, share * length, std::sqrt((1.0 - share) * length)};
    }
    path_.start_tolerance = path_.tolerance = path_.goal_tolerance.setConstant(0.01);
    reflex.follower().start(path_);
  }

  std::mt19937 random_{1};
  std::uniform_real_distribution<double> uniform_{-3.0, 3.0};
  clc::arm::Joints q_ = clc::arm::Joints::Zero(), dq_ = q_, request_ = q_;
  clc::arm::Path path_, spare_;
  clc::Causes seen_;
  bool arrived_ = false, measured_ = false;
  int tick_ = 0;
};
