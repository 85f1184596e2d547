#include "clc/arm/proposal.hpp"

namespace clc::arm {
namespace {

// The proposal is softer than the check in each respect, so that the arm seldom has to brake.
constexpr double kCushion = 0.012;       // m
constexpr double kSelfCushion = 0.004;   // m
constexpr double kJointCushion = 0.002;  // rad or m
constexpr double kSettling = 0.06;       // s
constexpr double kBraking = 0.8;         // Of the stop's duration; the check uses a half.
constexpr double kSpeedShare = 0.98;
constexpr double kOutward = 0.05;      // Inside a cushion a slide leans out by up to this slope.
constexpr double kSelfOutward = 0.15;  // More between links, whose flat faces rock on each other.

constexpr double kCrawl = 1e-3;        // rad/s or m/s; a limited command below this is rest.
constexpr double kJointWeight = 0.05;  // m²/rad²; the cost of joint motion beside tool motion.
constexpr int kRounds = 4;

using Square = Eigen::Matrix<double, kMaxJoints, kMaxJoints>;

Joints settled(const Joints& velocity) {
  return velocity.cwiseAbs().maxCoeff() < kCrawl ? Joints::Zero() : velocity;
}

// The Cholesky factor of the cost of a change in joint velocity.
Square cost_factor(const Envelope& envelope, const Pose& pose) {
  const Vec3 tool = pose[envelope.tool_body] * envelope.tool_point;
  std::array<Vec3, kMaxJoints> columns;
  Square factor = Square::Identity();
  for (int i = 0; i < envelope.chain.size; ++i) {
    Vec3& column = columns[static_cast<std::size_t>(i)];
    column = i < envelope.tool_body ? envelope.chain.axis(pose, i).at(tool) : Vec3::Zero();
    for (int j = 0; j <= i; ++j) {
      double rest = column.dot(columns[static_cast<std::size_t>(j)]);
      for (int k = 0; k < j; ++k) rest -= factor(i, k) * factor(j, k);
      factor(i, j) = i == j ? std::sqrt(rest + kJointWeight) : rest / factor(j, j);
    }
  }
  return factor;
}

Joints divide(const Square& factor, Joints row, int size) {
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < i; ++j) row[i] -= factor(i, j) * row[j];
    row[i] /= factor(i, i);
  }
  return row;
}

Joints divide_transposed(const Square& factor, Joints row, int size) {
  for (int i = size - 1; i >= 0; --i) {
    for (int j = i + 1; j < size; ++j) row[i] -= factor(j, i) * row[j];
    row[i] /= factor(i, i);
  }
  return row;
}

}  // namespace

Proposal::Proposal(const Situation& now, SelfDistances& distances, Storage& storage)
    : now_(now),
      envelope_(now.envelope),
      distances_(distances),
      storage_(storage),
      deviation_(now.deviation(now.previous)),
      lead_(2.0 * now.latency + kSettling) {
  storage_.rows.size = 0;
}

std::optional<Joints> Proposal::command(const Joints& request) {
  const Joints target = slowed(request);
  const Joints wanted = envelope_.ramp(now_.previous, target, now_.elapsed);
  causes_.add(Cause::kAccelerationLimit, wanted != target);
  horizon_ = lead_ + kBraking * envelope_.stop_time(wanted);
  approach_ = now_.approach(kSettling + 2.0 * kBraking * envelope_.stop_time(wanted));
  if (target.isZero(0.0) || !add_broken_rows(wanted)) return wanted;

  const std::optional<Joints> avoiding = envelope_.slide ? slide(wanted) : halt(wanted);
  if (!avoiding) return std::nullopt;
  return envelope_.ramp(now_.previous, slowed(settled(*avoiding)), now_.elapsed);
}

// These limits scale the whole request, so that the tool keeps its direction.
Joints Proposal::slowed(const Joints& request) {
  Joints velocity = request;
  const auto scale = [&](double share, Cause cause) {
    if (share >= 1.0) return;
    velocity = settled(share * velocity);
    causes_.add(cause);
  };
  const auto speed_shares = envelope_.max_velocity.array() / request.array().abs();
  scale(speed_shares.minCoeff(), Cause::kSpeedLimit);
  scale(share_for_joint_limits(velocity), Cause::kJointLimit);

  const double stop_time = envelope_.stop_time(velocity);
  envelope_.chain.move(now_.pose, velocity, storage_.twists);
  const Vec3 tool = now_.pose[envelope_.tool_body] * envelope_.tool_point;
  const double tool_speed = storage_.twists[envelope_.tool_body].at(tool).norm();
  const double for_tool = kSpeedShare * envelope_.max_tool_speed / tool_speed;
  const double for_people = share_for_people(stop_time), for_contact = share_for_contact(stop_time);
  const double share = std::min({for_tool, for_people, for_contact});
  scale(share, share == for_people ? Cause::kPerson
               : share == for_tool ? Cause::kToolSpeed
                                   : Cause::kObstacle);
  return velocity;
}

// The largest s with s · speed · (lead + kBraking · s · stop_time) + s · extra ≤ room.
double Proposal::share_that_stops(double speed, double stop_time, double room, double extra) const {
  if (room <= 0.0) return 0.0;
  const double square = kBraking * speed * stop_time, linear = speed * lead_ + extra;
  if (square + linear <= room) return 1.0;
  return 2.0 * room / (linear + std::sqrt(linear * linear + 4.0 * square * room));
}

double Proposal::share_for_joint_limits(const Joints& velocity) const {
  const double stop_time = envelope_.stop_time(velocity);
  double share = 1.0;
  for (int j = 0; j < envelope_.chain.size; ++j) {
    if (velocity[j] == 0.0) continue;
    const double room =
        velocity[j] > 0.0 ? envelope_.upper[j] - now_.q[j] : now_.q[j] - envelope_.lower[j];
    share = std::min(share, share_that_stops(std::abs(velocity[j]), stop_time,
                                             room - kJointCushion - deviation_[j]));
  }
  return share;
}

double Proposal::share_for_people(double stop_time) const {
  double share = 1.0;
  if (stop_time == 0.0) return share;
  const double walked = 2.0 * kBraking * stop_time * envelope_.people_speed;
  for (const Ball& person : now_.cell.people.spheres) {
    // The cushion includes the walk between two reports, which would otherwise come as a jolt.
    const double apart = person.radius + now_.separation(kSettling);
    for (int body = 1; body <= envelope_.chain.size; ++body) {
      const double kept = apart + cushion(body);
      for (const Ball& ball : now_.cover.bodies[body].balls) {
        const Vec3 centre = now_.pose[body] * ball.centre, offset = person.centre - centre;
        const double distance = offset.norm(), room = distance - ball.radius - kept;
        if (room <= 0.0) return 0.0;
        const double closing =
            std::max(0.0, storage_.twists[body].at(centre).dot(offset) / distance);
        share = std::min(share, share_that_stops(closing, stop_time, room, walked));
      }
    }
  }
  return share;
}

double Proposal::share_for_contact(double stop_time) const {
  const Contact& contact = now_.contact;
  double share = 1.0;
  if (contact.hulls.empty()) return share;
  for (int body = 1; body <= envelope_.chain.size; ++body) {
    for (const Ball& ball : now_.cover.bodies[body].balls) {
      if (!contact.permits(ball)) continue;
      const Vec3 centre = now_.pose[body] * ball.centre;
      const double speed = storage_.twists[body].at(centre).norm();
      const double room = (centre - contact.centre).norm() - contact.radius - ball.radius -
                          envelope_.margin - cushion(body);
      const double slow = kSpeedShare * contact.speed / speed;
      share = std::min(share, std::max(slow, share_that_stops(speed, stop_time, room)));
    }
  }
  return share;
}

double Proposal::cushion(int body) const {
  return kCushion + now_.cover.bodies[body].levers.dot(deviation_);
}

// From the centre of a body's bound, how far away a margin can be and still limit its speed.
double Proposal::range(int body) const {
  const Ball& bound = now_.cover.bodies[body].bound;
  const Twist& twist = storage_.twists[body];
  const double speed =
      twist.at(now_.pose[body] * bound.centre).norm() + twist.angular.norm() * bound.radius;
  return bound.radius + cushion(body) + speed * horizon_;
}

// Only the rows that this velocity breaks are built. Returns whether there was any.
bool Proposal::add_broken_rows(const Joints& velocity) {
  const std::size_t before = storage_.rows.size;
  envelope_.chain.move(now_.pose, velocity, storage_.twists);
  add_self_rows(velocity);
  for (int body = envelope_.chain.size; body > 0; --body) {
    if (now_.cover.bodies[body].balls.empty()) continue;
    add_zone_rows(body);
    add_cloud_rows(body);
  }
  return storage_.rows.size > before;
}

void Proposal::add_zone_rows(int body) {
  const Body& shape = now_.cover.bodies[body];
  const Vec3 middle = now_.pose[body] * shape.bound.centre;
  const double reach = range(body), soft = cushion(body);
  for (const Zone& zone : envelope_.zones) {
    if (zone.distance(middle).value > reach + zone.margin) continue;
    for (const Ball& ball : shape.balls) {
      const Vec3 centre = now_.pose[body] * ball.centre;
      const Distance to = zone.distance(centre);
      if (now_.contact.permits(ball) && now_.contact.holds_touch(zone, ball, centre, to)) continue;
      add_ball_row(body, centre, -to.outward, to.value - ball.radius - zone.margin - soft,
                   zone.cause);
    }
  }
}

// For each ball, the one point that it approaches most too fast.
void Proposal::add_cloud_rows(int body) {
  const Body& shape = now_.cover.bodies[body];
  const double margin = envelope_.margin + approach_;
  if (!now_.cell.any_point(now_.pose[body] * shape.bound.centre, range(body) + margin)) return;
  const double soft = cushion(body);
  for (const Ball& ball : shape.balls) {
    const Vec3 centre = now_.pose[body] * ball.centre;
    const Vec3 travel = horizon_ * storage_.twists[body].at(centre);
    const double kept = ball.radius + margin + soft, length = travel.norm();
    const bool may_touch = now_.contact.permits(ball);
    double worst = -kOutward * length, room = kNaN;
    Vec3 toward = Vec3::Zero();
    const auto weigh = [&](const Vec3& point, double blur) {
      const Vec3 offset = point - centre;
      const double distance = offset.norm(), gap = distance - kept - blur;
      const double excess = travel.dot(offset) / distance - std::max(0.0, gap);
      if (excess > worst && !(may_touch && now_.contact.holds(point))) {
        worst = excess, toward = offset, room = gap;
      }
      return false;
    };
    // A point that is approached too fast lies in this sphere, which is centred ahead of the ball.
    now_.cell.any_point(centre + 0.5 * travel, kept + 0.5 * length, weigh);
    if (!std::isnan(room)) add_ball_row(body, centre, toward.normalized(), room, Cause::kObstacle);
  }
}

void Proposal::add_ball_row(int body, const Vec3& centre, const Vec3& toward, double room,
                            Cause cause) {
  const Vec3 velocity = storage_.twists[body].at(centre);
  if (room > 0.0 && velocity.dot(toward) <= room / horizon_ + 1e-6) return;
  const Joints gradient = envelope_.chain.gradient(now_.pose, 0, body, centre, toward);
  double bound = room / horizon_;
  if (room <= 0.0) {
    // A slide along a tangent would sink through the cushion as the path curves.
    // Only a slide leans: a push straight in from rest must not make the arm back away.
    const double speed = sliding_ ? kInfinity : gradient.cwiseAbs().dot(now_.previous.cwiseAbs());
    bound = -kOutward * std::min(1.0, -room / kCushion) * std::min(speed, velocity.norm());
  }
  if (velocity.dot(toward) > bound + 1e-6) add_row(gradient, bound, cause);
}

void Proposal::add_self_rows(const Joints& velocity) {
  const Cover& cover = now_.cover;
  const Joints travel = horizon_ * velocity;
  for (std::size_t i = 0; i < cover.pairs.size(); ++i) {
    const HullPair& pair = cover.pairs[i];
    const double kept = envelope_.self_margin + kSelfCushion + pair.levers.dot(deviation_);
    const Hull &inner = cover.hulls[pair.inner], &outer = cover.hulls[pair.outer];
    const Twist relative{storage_.twists[outer.body].linear - storage_.twists[inner.body].linear,
                         storage_.twists[outer.body].angular - storage_.twists[inner.body].angular};
    const double most = pair.levers.dot(travel.cwiseAbs());
    if (most == 0.0 || pair.clear.hold(envelope_.chain, now_.q, travel, deviation_)) continue;
    const double speed = relative.at(now_.pose[outer.body] * outer.centre).norm() +
                         relative.angular.norm() * outer.radius;
    const Separation* near =
        distances_.within(cover, now_.pose, i, kept + std::min(most, speed * horizon_));
    if (!near) continue;
    const Vec3 witness = now_.pose[inner.body] * near->witness;
    const Vec3 toward = -(now_.pose[inner.body].rotation * near->direction);
    const double room = near->distance - kept;
    const double lean = sliding_ ? kSelfOutward * std::min(1.0, -room / kSelfCushion) : 0.0;
    const double bound = room > 0.0 ? room / horizon_ : -lean * speed;
    if (relative.at(witness).dot(toward) <= bound + 1e-6) continue;
    add_row(envelope_.chain.gradient(now_.pose, inner.body, outer.body, witness, toward), bound,
            Cause::kSelfCollision);
  }
}

void Proposal::add_row(const Joints& gradient, double bound, Cause cause) {
  Rows& rows = storage_.rows;
  if (rows.size == kCapacity) return;
  rows.normal[rows.size] = gradient, rows.bound[rows.size] = bound;
  storage_.causes[rows.size++] = cause;
}

void Proposal::add_joint_rows() {
  storage_.rows.size = std::min<std::size_t>(storage_.rows.size, kCapacity - 2 * kMaxJoints);
  for (int j = 0; j < envelope_.chain.size; ++j) {
    const double change = envelope_.max_acceleration[j] * now_.elapsed;
    for (const double sign : {1.0, -1.0}) {
      const double room = sign * ((sign > 0.0 ? envelope_.upper : envelope_.lower)[j] - now_.q[j]);
      const double near_limit = std::max(0.0, room - kJointCushion - deviation_[j]) / horizon_;
      const double speed = sign * now_.previous[j];
      const double bound = std::clamp(std::min(near_limit, envelope_.max_velocity[j]),
                                      speed - change, speed + change);
      add_row(sign * Joints::Unit(j), bound,
              bound == near_limit ? Cause::kJointLimit : Cause::kAccelerationLimit);
    }
  }
}

// The QP: the least change in tool motion, and then in joint velocity, that meets every row.
std::optional<Joints> Proposal::slide(const Joints& wanted) {
  const Rows& rows = storage_.rows;
  Rows& scaled = storage_.scaled;
  const int size = envelope_.chain.size;
  const Square factor = cost_factor(envelope_, now_.pose);
  for (std::size_t i = 0; i < rows.size; ++i) causes_.add(storage_.causes[i]);
  add_joint_rows();
  scaled.size = 0;
  sliding_ = true;
  Joints velocity = wanted;
  for (int round = 1;; ++round) {
    for (std::size_t& i = scaled.size; i < rows.size; ++i) {
      scaled.normal[i] = divide(factor, rows.normal[i], size);
      scaled.bound[i] = rows.bound[i] - rows.normal[i].dot(wanted);
    }
    const auto change = project<kMaxJoints>(scaled, Joints(Joints::Zero()));
    if (change.status != QpStatus::kSolved) return std::nullopt;
    for (std::size_t i = 0; i < change.active_count; ++i)
      causes_.add(storage_.causes[change.active[i]]);
    velocity = wanted + divide_transposed(factor, change.point, size);
    if (round == kRounds || !add_broken_rows(velocity)) return velocity;
  }
}

Joints Proposal::halt(const Joints& wanted) {
  const Rows& rows = storage_.rows;
  double share = 1.0;
  for (std::size_t i = 0; i < rows.size; ++i) {
    const double closing = rows.normal[i].dot(wanted);
    if (closing <= 0.0) continue;
    share = std::min(share, std::max(0.0, rows.bound[i]) / closing);
    causes_.add(storage_.causes[i]);
  }
  return share * wanted;
}

}  // namespace clc::arm
