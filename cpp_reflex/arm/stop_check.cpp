// Each leg of a stop is a straight line in joint space. It is cut into pieces so short that every
// point of the arm stays within kChordError of a chord, and each chord is checked from end to end.
#include "clc/arm/stop_check.hpp"

namespace clc::arm {
namespace {

constexpr double kMostChords = 256;
constexpr double kRounding = 1e-10;  // m

// Two lines lie below a function on [0, 1]: one from `start` to `ahead`, one from `behind` to
// `end`. Returns the least value that they allow it.
double least(double start, double ahead, double behind, double end) {
  const double ends = std::min(start, end), lead = start - behind, lag = end - ahead;
  if (lead <= 0.0 || lag <= 0.0) return ends;
  return std::min(ends, start + (ahead - start) * lead / (lead + lag));
}

class Sweep {
 public:
  Sweep(const Situation& now, SelfDistances& distances, const Stop& stop)
      : now_(now),
        envelope_(now.envelope),
        distances_(distances),
        stop_(stop),
        command_(stop.command),
        deviation_(stop.deviation),
        approach_(now.approach(stop.duration)) {}

  Causes check() {
    Causes causes;
    causes.add(Cause::kToolSpeed, !within_tool_speed());
    to_ = &now_.pose;
    for (const Joints& end : stop_.ends) {
      travel_ = end - start_;
      const double needed = chords();
      causes.add(Cause::kJointLimit, !within_joint_limits());
      causes.add(Cause::kSpeedLimit, !(needed <= kMostChords));
      for (double i = 1.0; i <= needed && !causes.any(); ++i) {
        causes.add(check_chord(start_ + i / needed * travel_));
      }
      if (causes.any()) break;
      start_ = end;
    }
    return causes;
  }

 private:
  // The path of one ball's centre over the present chord.
  struct Path {
    Vec3 origin, start, end;  // `origin` is where it is now.
    bool may_touch;
  };

  // From the end of the last one to this offset from the measured position.
  Causes check_chord(const Joints& end) {
    Pose& spare = poses_[to_ == &poses_[0]];
    envelope_.chain.place(now_.q + end, spare);
    from_ = to_, to_ = &spare;
    moved_ = moved_.cwiseMax(end.cwiseAbs());
    Causes causes;
    for (int body = 1; body <= envelope_.chain.size; ++body) causes.add(check_body(body));
    causes.add(Cause::kSelfCollision, !clear_of_itself());
    return causes;
  }

  // A curve strays from its chord by at most an eighth of its second derivative.
  double chords() const {
    double turn = 0.0, bend = 0.0;
    for (int j = 0; j < envelope_.chain.size; ++j) {
      const double own = envelope_.chain.joints[j].prismatic ? 0.0 : std::abs(travel_[j]);
      bend += std::abs(travel_[j]) * now_.cover.levers[j] * (2.0 * turn + own);
      turn += own;
    }
    return std::floor(std::sqrt(bend / (8.0 * kChordError))) + 1.0;
  }

  bool within_joint_limits() const {
    const auto end = (now_.q + start_ + travel_).array();
    const auto over = travel_.array() > 0.0 && end + deviation_.array() > envelope_.upper.array();
    const auto under = travel_.array() < 0.0 && end - deviation_.array() < envelope_.lower.array();
    return !(over || under).any();
  }

  bool within_tool_speed() const {
    if (envelope_.max_tool_speed == kInfinity) return true;
    Pose later;
    envelope_.chain.place(now_.q + now_.latency * command_, later);
    const auto speed = [&](const Pose& pose) {
      return speed_of(pose, envelope_.tool_body, envelope_.tool_point);
    };
    return std::max(speed(now_.pose), speed(later)) <= envelope_.max_tool_speed;
  }

  double speed_of(const Pose& pose, int body, const Vec3& local) const {
    const Vec3 point = pose[body] * local;
    Vec3 velocity = Vec3::Zero();
    for (int j = 0; j < body; ++j)
      velocity += command_[j] * envelope_.chain.axis(pose, j).at(point);
    return velocity.norm();
  }

  Path path(int body, const Ball& ball) const {
    const Contact& contact = now_.contact;
    return {now_.pose[body] * ball.centre, (*from_)[body] * ball.centre, (*to_)[body] * ball.centre,
            contact.permits(ball) && speed_of(now_.pose, body, ball.centre) <= contact.speed};
  }

  Causes check_body(int index) const {
    const Body& body = now_.cover.bodies[index];
    Causes causes;
    if (body.balls.empty()) return causes;
    // One sphere holds the body at both ends of the chord, and so every chord between them.
    const Vec3 start = (*from_)[index] * body.bound.centre, end = (*to_)[index] * body.bound.centre;
    const Vec3 middle = 0.5 * (start + end);
    const double stray = body.levers.dot(deviation_);
    const double radius = body.bound.radius + 0.5 * (end - start).norm() + stray;
    const auto every_ball = [&](auto clear) {
      return std::all_of(body.balls.begin(), body.balls.end(),
                         [&](const Ball& ball) { return clear(ball, path(index, ball)); });
    };

    for (const Zone& zone : envelope_.zones) {
      if (zone.distance(middle).value >= radius + zone.margin) continue;
      causes.add(zone.cause, !every_ball([&](const Ball& ball, const Path& its) {
                   return clear_of_zone(zone, ball, its, stray);
                 }));
    }
    if (now_.cell.any_point(middle, radius + envelope_.margin + approach_)) {
      causes.add(Cause::kObstacle, !every_ball([&](const Ball& ball, const Path& its) {
                   return clear_of_cloud(ball, its, stray + approach_);
                 }));
    }
    for (const Ball& person : now_.cell.people.spheres) {
      const double apart = person.radius + now_.separation(stop_.duration);
      if ((person.centre - middle).norm() >= radius + apart) continue;
      causes.add(Cause::kPerson, !every_ball([&](const Ball& ball, const Path& its) {
                   const double needed = apart + ball.radius + stray;
                   return squared_distance(person.centre, its.start, its.end - its.start) >=
                          needed * needed;
                 }));
    }
    return causes;
  }

  // The distance from a convex shape is convex, so it lies above its tangents at both ends.
  bool clear_of_zone(const Zone& zone, const Ball& ball, const Path& its, double stray) const {
    const Distance start = zone.distance(its.start), end = zone.distance(its.end);
    const Vec3 chord = its.end - its.start;
    const double nearest = least(start.value, start.value + start.outward.dot(chord),
                                 end.value - end.outward.dot(chord), end.value);
    if (nearest >= ball.radius + zone.margin + stray) return true;
    if (its.may_touch && now_.contact.holds_touch(zone, ball, its.end, end)) return true;
    const Distance origin = zone.distance(its.origin);
    // A permitted touch must not be carried out of its region along the surface.
    if (its.may_touch && now_.contact.holds_touch(zone, ball, its.origin, origin)) {
      return nearest - start.value >= -kRounding && end.value - start.value >= 0.5 * chord.norm();
    }
    if (nearest < origin.value - kRounding) return false;
    return origin.value >= ball.radius + zone.margin ||
           hull_keeps_off(ball, its.origin - origin.value * origin.outward, -origin.outward,
                          zone.margin);
  }

  bool clear_of_cloud(const Ball& ball, const Path& its, double stray) const {
    const Vec3 chord = its.end - its.start;
    const auto blocks = [&](const Vec3& point, double blur) {
      const double kept = ball.radius + envelope_.margin + blur, needed = kept + stray;
      const double squared = squared_distance(point, its.start, chord);
      if (squared >= needed * needed || (its.may_touch && now_.contact.holds(point))) return false;
      const double at_origin = (point - its.origin).squaredNorm();
      if (squared < at_origin - needed * kRounding) return true;
      if (at_origin >= kept * kept) return false;
      const Hull& hull = now_.cover.hulls[ball.hull];
      const Transform& placed = now_.pose[hull.body];
      const Vec3 toward = placed.rotation * hull.direction_to(placed.to_local(point));
      return !hull_keeps_off(ball, point, toward, envelope_.margin + blur);
    };
    const double range = ball.radius + envelope_.margin + stray + 0.5 * chord.norm();
    return !now_.cell.any_point(its.start + 0.5 * chord, range, blocks);
  }

  // Inside a margin, a ball can keep its distance while a corner of its hull turns toward the
  // obstacle. So the hull itself must keep off the plane through `point`, across `toward`.
  bool hull_keeps_off(const Ball& ball, const Vec3& point, const Vec3& toward,
                      double margin) const {
    const Hull& hull = now_.cover.hulls[ball.hull];
    const auto gap = [&](const Pose& pose) {
      const Transform& placed = pose[hull.body];
      const Vec3 corner = placed * hull.farthest(placed.rotation.transpose() * toward);
      return (point - corner).dot(toward) - hull.rounding;
    };
    return std::min(gap(*from_), gap(*to_)) >= std::min(margin, gap(now_.pose) - kRounding);
  }

  // While vertices move along chords, the slab across a fixed direction is concave in time, so it
  // lies above the line between its two ends.
  bool clear_of_itself() const {
    const Cover& cover = now_.cover;
    const Joints q = now_.q + start_;
    for (std::size_t i = 0; i < cover.pairs.size(); ++i) {
      const HullPair& pair = cover.pairs[i];
      const double closing = pair.levers.dot(moved_);
      if (closing == 0.0 || pair.clear.hold(envelope_.chain, q, travel_, deviation_)) continue;
      const double wanted = envelope_.self_margin + pair.levers.dot(deviation_);
      const Separation* origin = distances_.within(cover, now_.pose, i, wanted + closing);
      if (!origin) continue;
      const double needed = std::min(wanted, origin->distance - kRounding);
      if (!pair_clear(cover.hulls[pair.inner], cover.hulls[pair.outer], *origin, needed))
        return false;
    }
    return true;
  }

  bool pair_clear(const Hull& a, const Hull& b, const Separation& origin, double needed) const {
    const Transform first = (*from_)[a.body].to_local((*from_)[b.body]);
    const Transform last = (*to_)[a.body].to_local((*to_)[b.body]);
    const bool at_origin = from_ == &now_.pose;
    if (slab(a, b, last, origin.direction) >= needed &&
        (at_origin || slab(a, b, first, origin.direction) >= needed)) {
      return true;
    }
    const Separation start = at_origin ? origin : separate(a, b, first, origin.direction);
    const Separation end = separate(a, b, last, start.direction);
    return least(start.distance, slab(a, b, last, start.direction),
                 slab(a, b, first, end.direction), end.distance) >= needed;
  }

  const Situation& now_;
  const Envelope& envelope_;
  SelfDistances& distances_;
  const Stop& stop_;
  const Joints &command_, &deviation_;
  double approach_;
  Joints start_ = Joints::Zero(), travel_;  // Of the present leg.
  Joints moved_ = Joints::Zero();           // The farthest so far, for each joint.
  std::array<Pose, 2> poses_;
  const Pose *from_ = nullptr, *to_ = nullptr;
};

}  // namespace

Causes check_stop(const Situation& now, SelfDistances& distances, const Stop& stop) {
  return Sweep(now, distances, stop).check();
}

}  // namespace clc::arm
