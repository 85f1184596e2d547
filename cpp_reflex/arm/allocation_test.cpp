// Counts every heap allocation while the arm moves among clouds, zones, people and faults.
#include <cstdio>
#include <cstdlib>
#include <random>

#include "../test/allocation_counter.hpp"
#include "clc/arm/reflex.hpp"

namespace {

using namespace clc;
using namespace clc::arm;

constexpr int kSize = 4;
constexpr double kLength = 0.3, kPeriod = 0.008;

// A planar arm that can fold onto itself.
Envelope envelope() {
  Envelope e;
  e.chain.size = e.tool_body = kSize;
  for (int j = 1; j < kSize; ++j) e.chain.joints[j].parent_from_joint.origin.x() = kLength;
  e.lower.head(kSize).setConstant(-2.8), e.upper.head(kSize).setConstant(2.8);
  e.max_velocity.setConstant(2.0), e.max_acceleration.setConstant(8.0);
  e.max_tool_speed = 1.5, e.command_delay = e.period = kPeriod;
  e.margin = 0.05, e.self_margin = 0.01, e.people_margin = 0.1, e.people_speed = 1.6;
  e.zones.push_back({{-0.9, 0.0, 0.0}, 1.0, 0.0, {0.1, 2.0, 1.0}, 0.0, 0.0, 0.0, Cause::kKeepOut});
  e.max_points = 100, e.sensor_timeout = e.people_timeout = e.command_timeout = 0.3;
  e.state_timeout = e.deadline = e.tracking_tolerance = e.tracking_patience = 0.1;
  return e;
}

Cover cover(const Chain& chain) {
  std::vector<Hull> hulls;
  std::vector<Ball> balls;
  for (int body = 1; body <= kSize; ++body) {
    hulls.emplace_back(body, std::vector<Vec3>{Vec3::Zero(), {kLength, 0.0, 0.0}}, 0.04);
    for (int i = 0; i <= 3; ++i) balls.push_back({{0.1 * i, 0.0, 0.0}, 0.065, hulls.size() - 1});
  }
  return {chain, hulls, balls, {{0, 2, {}}, {0, 3, {}}, {1, 3, {}}}};
}

}  // namespace

int main() {
  const std::size_t at_start = allocations;
  Reflex reflex({envelope(), cover(envelope().chain), {{kSize - 1}, {0.7, 0.7, 0.0}, 0.1, 0.05}});
  const bool counter_works = allocations > at_start;

  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-3.0, 3.0);
  const double points[] = {0.7, 0.7, 0.0, 0.5, -0.8, 0.0, 0.1, 0.0, 0.0}, radius = 0.3;
  Joints q = Joints::Zero(), dq = Joints::Zero(), request = Joints::Zero();
  Causes seen;
  const std::size_t before = allocations;
  for (int tick = 0; tick < 50'000; ++tick) {
    const double t = kPeriod * tick, person[] = {0.0, 3.0 + 2.0 * std::sin(0.3 * t), 0.0};
    for (int j = 0; j < kSize && tick % 200 == 0; ++j) request[j] = uniform(random);
    if (tick % 997 == 0) request[0] = kNaN;
    if (tick % 5 == 0 && tick % 2000 < 1900) reflex.cell().cloud.assign(points, 3, t);
    reflex.cell().people.assign(person, &radius, 1, t);
    if (tick % 3000 == 100) reflex.emergency_stop();
    if (tick % 3000 == 200) reflex.reset();
    const arm::Decision decision = reflex.step({t, q, dq, request});
    seen.add(decision.causes);
    dq = decision.command;
    q += kPeriod * dq;
  }
  const std::size_t in_steps = allocations - before;

  bool every_barrier = true;
  for (const Cause cause :
       {Cause::kObstacle, Cause::kPerson, Cause::kSelfCollision, Cause::kKeepOut,
        Cause::kJointLimit, Cause::kToolSpeed, Cause::kSensorStale}) {
    every_barrier = every_barrier && seen.has(cause);
  }
  std::printf("allocations=%zu counter_works=%d every_barrier=%d\n", in_steps, counter_works,
              every_barrier);
  return in_steps == 0 && counter_works && every_barrier ? EXIT_SUCCESS : EXIT_FAILURE;
}
