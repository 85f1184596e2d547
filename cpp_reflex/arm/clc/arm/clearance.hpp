// The barrier values: how far the arm is from its margins, now and at the end of its stop.
#pragma once

#include "clc/arm/room.hpp"
#include "clc/arm/situation.hpp"

namespace clc::arm {

// Negative inside a margin, infinite beyond kFar, and NaN if the arm's position is not known.
struct Clearance {
  double obstacle = kNaN;       // m, to points, static shapes and people
  double fence = kNaN;          // m, to the workspace and the keep-out zones
  double joint = kNaN;          // rad or m, to the position limits; measured at any distance
  std::optional<Vec3> nearest;  // The point that is least clear.
};

class ClearanceMeter {
 public:
  Clearance measure(const Setup& setup, const Situation& now, const Joints& command) {
    const Envelope& envelope = setup.envelope;
    const double stop_time = envelope.stop_time(command);
    const Joints rest = now.q + (now.latency + 0.5 * stop_time) * command;
    Pose at_rest;
    envelope.chain.place(rest, at_rest);
    const auto for_each_pose = [&](auto visit) {
      visit(at_rest);
      if (stop_time > 0.0) visit(now.pose);
    };

    Clearance result{kFar, kFar, kInfinity, {}};
    // A search that starts near the answer meets few points.
    for (const double most : {std::min(kFar, to_cloud_ + kLikelyChange), kFar}) {
      to_cloud_ = most;
      for_each_pose([&](const Pose& pose) {
        search_cloud(now, pose, envelope.margin + now.approach(stop_time), result.nearest);
      });
      if (result.nearest || most == kFar) break;
    }
    result.obstacle = to_cloud_;
    for_each_pose([&](const Pose& pose) {
      for (const Zone& zone : envelope.zones) {
        double& room = zone.cause == Cause::kObstacle ? result.obstacle : result.fence;
        room = room_to_zone(setup, pose, zone, room);
      }
      for (const Ball& person : now.cell.people.spheres) {
        const Zone zone{
            person.centre, 1.0, 0.0, Vec3::Zero(), 0.0, person.radius, now.separation(stop_time),
            Cause::kPerson};
        result.obstacle = room_to_zone(setup, pose, zone, result.obstacle);
      }
    });
    const Joints room =
        (envelope.upper - rest.cwiseMax(now.q)).cwiseMin(rest.cwiseMin(now.q) - envelope.lower);
    result.joint = room.head(envelope.chain.size).minCoeff();
    if (result.obstacle >= kFar) result.obstacle = kInfinity;
    if (result.fence >= kFar) result.fence = kInfinity;
    return result;
  }

 private:
  static constexpr double kLikelyChange = 0.004;  // m in a step

  void search_cloud(const Situation& now, const Pose& pose, double margin,
                    std::optional<Vec3>& nearest) {
    for (int index = now.envelope.chain.size; index > 0; --index) {
      const Body& body = now.cover.bodies[index];
      const double range = body.bound.radius + margin + to_cloud_;
      if (!now.cell.any_point(pose[index] * body.bound.centre, range)) continue;
      for (const Ball& ball : body.balls) {
        const Vec3 centre = pose[index] * ball.centre;
        const double kept = ball.radius + margin;
        now.cell.any_point(centre, kept + to_cloud_, [&](const Vec3& point, double blur) {
          const double room = (point - centre).norm() - kept - blur;
          if (room < to_cloud_ && !(now.contact.permits(ball) && now.contact.holds(point))) {
            to_cloud_ = room, nearest = point;
          }
          return false;
        });
      }
    }
  }

  double to_cloud_ = kFar;
};

}  // namespace clc::arm
