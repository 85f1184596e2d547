#include "clc/drone_filter.hpp"

namespace clc {
namespace {

// These shape how smoothly the vehicle slows. Safety rests on the check and on none of them.
constexpr double kSoftMargin = 0.1;    // m that the QP keeps beyond what the check demands
constexpr double kBackOffSpeed = 0.2;  // m/s
constexpr double kRestSpeed = 0.05;    // m/s below which the velocity has no useful direction
constexpr double kFriction = 0.2;
constexpr std::array kRequestShares{1.0, 0.7, 0.45, 0.2, 0.0};

// 1/s: a barrier may shrink by this share of its value each second. Higher rates would oscillate
// on a vehicle that is quicker than configured, or that has a long delay.
double approach_rate(const DroneEnvelope& envelope, double hold) {
  return std::min(1.35 / envelope.response_time, 0.5 / (envelope.command_delay + hold));
}

// A surface of sampled points is bumpy, and a hard push would rattle from bump to bump. So sliding
// is slowed in proportion to the push, as by friction.
Vec3 with_friction(const Vec3& target, const Vec3& nearest) {
  const Vec3 push = target - nearest;
  const Vec3 sliding = nearest - nearest.dot(push.normalized()) * push.normalized();
  return nearest - clamp_norm(sliding, kFriction * push.norm());
}

}  // namespace

DroneFilter::DroneFilter(const DroneEnvelope& envelope)
    : envelope_(envelope),
      brakes_{envelope.response_time, envelope.braking},
      barriers_(envelope.max_points, envelope.radius + envelope.margin) {
  for (std::size_t m = 0; m < kVehicles; ++m) {
    vehicles_[m] = {m & 1U ? envelope.min_response_time : envelope.response_time,
                    m & 2U ? envelope.max_acceleration : envelope.braking};
  }
}

DroneFilter::Result DroneFilter::filter(const Situation& now, const Vec3& request,
                                        const Obstacles& obstacles, const CommandHistory& history) {
  predict(now, history);
  const Cone cone(predicted_[0], brakes_, envelope_.drift);
  const double rate = approach_rate(envelope_, now.hold);
  barriers_.survey(cone, obstacles, now.region, reach(request, rate));
  build_rows(cone, request, rate, now.may_back_off ? kBackOffSpeed : 0.0);

  Causes causes;
  for (const double share : kRequestShares) {
    auto proposal = project<3>(rows_, share * request);
    if (proposal.status == QpStatus::kInfeasible) {  // Squeezed: there is nowhere to back off to.
      build_rows(cone, request, rate, 0.0);
      proposal = project<3>(rows_, share * request);
    }
    for (std::size_t j = 0; j < proposal.active_count; ++j) {
      causes.add(barriers_.begin()[proposal.active[j]].cause);
    }
    if (proposal.status == QpStatus::kSolved && proposal.active_count > 0) {
      proposal = project<3>(rows_, with_friction(share * request, proposal.point));
    }
    if (proposal.status != QpStatus::kSolved) break;
    const Vec3 command = clamp_norm(proposal.point, now.max_speed);
    if (share == 0.0 && command.isZero(0.0)) break;

    const Causes objections = check(now, command);
    causes.add(objections);
    if (objections.any()) continue;
    if (!within_braking_limit(command) && !command.isZero(0.0)) continue;
    if (share < 1.0 && !causes.any()) causes.add(tightest_cause());
    return {command, causes, false, barriers_.clearance()};
  }
  if (!causes.any()) causes.add(tightest_cause());
  return {Vec3::Zero(), causes, true, barriers_.clearance()};
}

// Where each vehicle will be when this step's command reaches it, and its cone if that is to brake.
void DroneFilter::predict(const Situation& now, const CommandHistory& history) {
  for (std::size_t m = 0; m < kVehicles; ++m) {
    const double delay = now.state_age + (m & 4U ? 0.0 : envelope_.command_delay);
    predicted_[m] = history.replay(now.state, vehicles_[m], now.t - delay, now.t);
    const State braked = vehicles_[m].advance(predicted_[m], Vec3::Zero(), now.hold);
    braking_[m] = Cone(braked, brakes_, envelope_.drift);
  }
}

// No barrier with a larger value can limit a command as large as the request.
double DroneFilter::reach(const Vec3& request, double rate) const {
  const double speed = predicted_[0].velocity.norm();
  const double leverage = brakes_.stopping_slope(speed) / brakes_.lag;
  const double closing = (1.0 + envelope_.drift) * (speed + leverage * (request.norm() + speed));
  return closing / rate + envelope_.position_error + kSoftMargin;
}

// One row for each barrier: the tip of the cone may close on it at `rate` times its value.
// Braking satisfies every row unless they ask to back off.
void DroneFilter::build_rows(const Cone& cone, const Vec3& request, double rate, double back_off) {
  const Vec3& velocity = predicted_[0].velocity;
  const double speed = velocity.norm();
  const bool moving = speed > kRestSpeed;
  const Vec3 axis = moving ? cone.axis : request.normalized();
  // How much the tip moves, along and across the axis, for a change of command.
  const double along = brakes_.stopping_slope(speed) / brakes_.lag;
  const double across = moving ? cone.length / (speed * brakes_.lag) : 1.0;

  rows_.size = 0;
  for (const Barrier& barrier : barriers_) {
    const double allowed = rate * (barrier.value - envelope_.position_error - kSoftMargin);
    Vec3 normal = barrier.toward;
    double bound = std::max(allowed, 0.0);
    if (!(moving && barrier.behind)) {
      const double ahead = barrier.toward.dot(axis);
      normal = across * (barrier.toward - ahead * axis) + along * (ahead + envelope_.drift) * axis;
      bound += std::max(0.0, (normal - barrier.toward).dot(velocity));
    }
    push_[rows_.size] = std::clamp(-allowed, 0.0, back_off);
    rows_.normal[rows_.size] = normal;
    rows_.bound[rows_.size] = bound - push_[rows_.size];
    ++rows_.size;
  }
}

// The rows know no limit on acceleration. A hard turn uses up the braking that they count on.
bool DroneFilter::within_braking_limit(const Vec3& command) const {
  const Vec3& velocity = predicted_[0].velocity;
  const Vec3 effective = velocity + clamp_norm(command - velocity, brakes_.knee());
  for (std::size_t i = 0; i < rows_.size; ++i) {
    const bool needs_braking = rows_.normal[i].dot(velocity) > rows_.bound[i];
    const bool ahead = barriers_.begin()[i].toward.dot(velocity) > 0.0;
    const double excess = rows_.normal[i].dot(effective) - rows_.bound[i] - push_[i];
    if (needs_braking && ahead && excess > kRestSpeed) return false;
  }
  return true;
}

Causes DroneFilter::check(const Situation& now, const Vec3& command) const {
  std::array<Cone, kVehicles> commanded;
  for (std::size_t m = 0; m < kVehicles; ++m) {
    const State next = vehicles_[m].advance(predicted_[m], command, now.hold);
    commanded[m] = Cone(next, brakes_, envelope_.drift);
  }
  return barriers_.objections(now.state.position, command, commanded.data(), braking_.data(),
                              kVehicles, envelope_.position_error);
}

Cause DroneFilter::tightest_cause() const {
  const auto by_value = [](const Barrier& a, const Barrier& b) { return a.value < b.value; };
  const Barrier* tightest = std::min_element(barriers_.begin(), barriers_.end(), by_value);
  return tightest == barriers_.end() ? Cause::kObstacle : tightest->cause;
}

}  // namespace clc
