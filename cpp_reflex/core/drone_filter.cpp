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

DroneFilter::DroneFilter(const DroneEnvelope& envelope, const std::vector<Source>& sources)
    : envelope_(envelope), sources_(sources), barriers_(envelope, sources) {}

DroneFilter::Result DroneFilter::filter(const Situation& now, const Vec3& request,
                                        const CommandHistory& history) {
  predict(now, history);
  const double rate = approach_rate(envelope_, now.hold);
  barriers_.survey(now.t, now.state.position, cone_, now.region, reach(request, rate));
  Result result = choose(now, request, rate);
  if (const Vec3 away = now.airborne ? lean() : Vec3::Zero(); !away.isZero(0.0)) {
    result.command = clamp_norm(result.command + away, now.max_speed);
    result.causes.add(tightest_cause());
  }
  return result;
}

DroneFilter::Result DroneFilter::choose(const Situation& now, const Vec3& request, double rate) {
  build_rows(request, rate, now.airborne && now.following);

  Causes causes;
  for (const double share : kRequestShares) {
    auto proposal = propose(share * request, causes);
    if (proposal.status == QpStatus::kInfeasible) {  // Squeezed: there is nowhere to back off to.
      build_rows(request, rate, false);
      proposal = propose(share * request, causes);
    }
    if (proposal.status != QpStatus::kSolved) break;
    const Vec3 wanted = clamp_norm(proposal.point, now.max_speed);
    const Vec3 command = within_view(now.state.position, wanted);
    causes.add(Cause::kUnseen, command != wanted);
    if (share == 0.0 && command.isZero(0.0)) break;

    const Causes objections = check(now, command);
    causes.add(objections);
    if (objections.any()) continue;
    if (!within_braking_limit(command) && !command.isZero(0.0)) continue;
    if (share < 1.0 && !causes.any()) causes.add(tightest_cause());
    return {command, causes, false};
  }
  if (!causes.any()) causes.add(tightest_cause());
  return {Vec3::Zero(), causes, true};
}

// In a wind a zero command is no stop. So at a margin the vehicle leans away, by as much as the
// wind could carry it in. Between opposite margins it leans away from the nearer.
Vec3 DroneFilter::lean() {
  if (envelope_.wind_drift == 0.0) return Vec3::Zero();
  const double least = std::min(barriers_.obstacle_clearance(), barriers_.fence_clearance());
  const double onset = std::min(least, envelope_.position_error) + kSoftMargin;
  rows_.size = 0;
  for (const Barrier& barrier : barriers_.nearest()) {
    if (barrier.value >= onset) continue;
    rows_.normal[rows_.size] = barrier.toward;
    rows_.bound[rows_.size++] = envelope_.wind_drift * (barrier.value - onset) / kSoftMargin;
  }
  const auto away = project<3>(rows_, Vec3::Zero());
  if (away.status != QpStatus::kSolved) return Vec3::Zero();
  return clamp_norm(away.point, envelope_.wind_drift);
}

// The command nearest to the target that satisfies the rows, with sliding slowed or ruled out.
Projection<3> DroneFilter::propose(const Vec3& target, Causes& causes) const {
  const auto nearest = project<3>(rows_, target);
  for (std::size_t j = 0; j < nearest.active_count; ++j) {
    causes.add(barriers_.nearest()[nearest.active[j]].cause);
  }
  if (nearest.status != QpStatus::kSolved || nearest.active_count == 0) return nearest;
  if (envelope_.slide) return project<3>(rows_, with_friction(target, nearest.point));
  double share = 1.0;
  for (std::size_t i = 0; i < rows_.size; ++i) {
    const double closing = rows_.normal[i].dot(target);
    if (closing > 0.0) share = std::min(share, std::max(0.0, rows_.bound[i]) / closing);
  }
  return project<3>(rows_, share * target);
}

// Slows the command until a sensor has seen where it would stop, or to the speed for unseen space.
Vec3 DroneFilter::within_view(const Vec3& position, const Vec3& command) const {
  const auto seen = [&](double distance, double radius) {
    const Vec3 centre = position + distance * command.normalized();
    return std::any_of(sources_.begin(), sources_.end(),
                       [&](const Source& source) { return source.has_seen(centre, radius); });
  };
  const double wanted = command.norm();
  for (double speed = wanted; speed > envelope_.free_speed * (1.0 + 1e-9); speed *= 0.8) {
    const double stop = speed * (envelope_.command_delay + envelope_.period) +
                        (1.0 + envelope_.drift) * brakes_.stopping_distance(speed);
    // No camera sees the whole body's width just in front of it.
    const double distance = std::max(stop + envelope_.margin, 4.0 * envelope_.radius);
    if (seen(distance, envelope_.radius) && seen(0.6 * distance, 0.0)) {
      return speed == wanted ? command : Vec3(command * (speed / wanted));
    }
  }
  return clamp_norm(command, envelope_.free_speed * (1.0 + 1e-9));
}

// Where each vehicle will be when this step's command reaches it, and its cone if that is to brake.
void DroneFilter::predict(const Situation& now, const CommandHistory& history) {
  brakes_ = {envelope_.response_time, envelope_.braking};
  for (std::size_t m = 0; m < kVehicles; ++m) {
    vehicles_[m] = {m & 1U ? envelope_.min_response_time : envelope_.response_time,
                    m & 2U ? envelope_.max_acceleration : envelope_.braking};
    const double delay = now.state_age + (m & 4U ? 0.0 : envelope_.command_delay);
    predicted_[m] = history.replay(now.state, vehicles_[m], now.t - delay, now.t);
    const State braked = vehicles_[m].advance(predicted_[m], Vec3::Zero(), now.hold);
    braking_[m] = Cone(braked, brakes_, envelope_.drift);
  }
  cone_ = Cone(predicted_[0], brakes_, envelope_.drift);
}

// No barrier with a larger value can limit a command as large as the request.
double DroneFilter::reach(const Vec3& request, double rate) const {
  const double speed = predicted_[0].velocity.norm();
  const double leverage = brakes_.stopping_slope(speed) / brakes_.lag;
  const double creep = envelope_.wind_drift + envelope_.obstacle_speed;
  const double gain = (1.0 + envelope_.drift) * leverage + creep / brakes_.knee();
  const double closing = speed + creep + gain * (request.norm() + speed);
  return closing / rate + envelope_.position_error + kSoftMargin;
}

// One row for each barrier: the tip of the cone may close on it at `rate` times its value.
// Braking satisfies every row unless they ask to back off.
void DroneFilter::build_rows(const Vec3& request, double rate, bool back_off) {
  const Vec3& velocity = predicted_[0].velocity;
  const double speed = velocity.norm();
  const bool moving = speed > kRestSpeed;
  const Vec3 axis = moving ? cone_.axis : request.normalized();
  // How much the tip moves, along and across the axis, for a change of command.
  const double along = brakes_.stopping_slope(speed) / brakes_.lag;
  const double across = moving ? cone_.length / (speed * brakes_.lag) : 1.0;

  rows_.size = 0;
  for (const Barrier& barrier : barriers_.nearest()) {
    const double allowed = rate * (barrier.value - envelope_.position_error - kSoftMargin);
    Vec3 normal = barrier.toward;
    double bound = std::max(allowed, 0.0);
    if (!(moving && barrier.behind)) {
      const double ahead = barrier.toward.dot(axis);
      normal = across * (barrier.toward - ahead * axis) + along * (ahead + envelope_.drift) * axis;
      if (moving) normal += barrier.creep / brakes_.knee() * axis;  // Speed delays the rest.
      bound += std::max(0.0, (normal - barrier.toward).dot(velocity));
    }
    push_[rows_.size] = back_off ? std::clamp(-allowed, 0.0, kBackOffSpeed) : 0.0;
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
    const bool ahead = barriers_.nearest()[i].toward.dot(velocity) > 0.0;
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
  return barriers_.objections(command, commanded.data(), braking_.data(), kVehicles);
}

Cause DroneFilter::tightest_cause() const {
  const auto by_value = [](const Barrier& a, const Barrier& b) { return a.value < b.value; };
  const auto& nearest = barriers_.nearest();
  const Barrier* tightest = std::min_element(nearest.begin(), nearest.end(), by_value);
  return tightest == nearest.end() ? Cause::kObstacle : tightest->cause;
}

}  // namespace clc
