// The command nearest to the request that is likely to pass the stopping check.
// Safety does not rest on anything here.
#pragma once

#include <optional>

#include "clc/arm/self_distances.hpp"
#include "clc/arm/situation.hpp"
#include "clc/qp.hpp"

namespace clc::arm {

class Proposal {
 public:
  static constexpr std::size_t kCapacity = 256;
  using Rows = Polyhedron<kMaxJoints, kCapacity>;

  // What outlives a step, so that a step need not allocate or initialise it.
  struct Storage {
    Rows rows, scaled;
    std::array<Cause, kCapacity> causes;
    PerBody<Twist> twists;
  };

  Proposal(const Situation& now, SelfDistances& distances, Storage& storage);

  // Within the limits of velocity and acceleration. Nothing, if it finds no way but to brake.
  std::optional<Joints> command(const Joints& request);
  Causes causes() const { return causes_; }

 private:
  Joints slowed(const Joints& request);
  double share_for_joint_limits(const Joints& velocity) const;
  double share_for_people(double stop_time) const;
  double share_for_contact(double stop_time) const;
  double share_that_stops(double speed, double stop_time, double room, double extra = 0.0) const;

  bool add_broken_rows(const Joints& velocity);
  void add_zone_rows(int body);
  void add_cloud_rows(int body);
  void add_self_rows(const Joints& velocity);
  void add_ball_row(int body, const Vec3& centre, const Vec3& toward, double room, Cause cause);
  void add_row(const Joints& gradient, double bound, Cause cause);
  void add_joint_rows();
  double range(int body) const;
  double cushion(int body) const;

  std::optional<Joints> slide(const Joints& wanted);
  Joints halt(const Joints& wanted);

  const Situation& now_;
  const Envelope& envelope_;
  SelfDistances& distances_;
  Storage& storage_;
  Joints deviation_;
  double lead_;            // The horizon at rest.
  double horizon_ = 0.0;   // No gap may close in less than this.
  double approach_ = 0.0;  // How far a point may come nearer meanwhile.
  bool sliding_ = false;   // Whether rows are built for a solution of the QP.
  Causes causes_;
};

}  // namespace clc::arm
