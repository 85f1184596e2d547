#pragma once

#include <clc/msg/people.h>
#include <sensor_msgs/msg/joint_state.h>

#include "clc/arm/reflex.hpp"
#include "sensors.hpp"

namespace clc::arm {

// What the arm's messages call things.
struct Names {
  struct Joint {
    std::string name;
    int in_chain;
  };
  std::vector<Joint> joints;  // In the envelope's order.
  std::string world;
};

// Turns the arm's messages into the order of its chain.
class Inputs {
 public:
  // Both must outlive it.
  Inputs(const Envelope& envelope, const Names& names) : envelope_(envelope), names_(names) {}

  // False if it holds none of the arm's joints. They may come in several messages.
  bool read_state(const sensor_msgs__msg__JointState& state);
  // A request that cannot be trusted comes back as NaN, on which the reflex stops.
  Joints read_request(const sensor_msgs__msg__JointState& command, double now) const;
  void read(const clc__msg__People& report, People& people) const;

  // With the state filled in.
  Reflex::Input at(double t) const;

  // Places the scans of a sensor on one body, or only those in the world's frame.
  class Mounting final : public Placer {
   public:
    Mounting(const Inputs& inputs, std::optional<int> body) : inputs_(inputs), body_(body) {}
    Frame frame_named(std::string_view name) const override;
    Scan::Placement world_from_body(double stamp) const override;

   private:
    const Inputs& inputs_;
    std::optional<int> body_;
  };

 private:
  // Calls `visit(index in the message, index in the chain)` for each of the arm's joints.
  template <class Visit>
  void for_each_joint(const sensor_msgs__msg__JointState& message, Visit visit) const;
  double stamp() const { return stamps_.head(envelope_.chain.size).minCoeff(); }

  const Envelope& envelope_;
  const Names& names_;
  Joints q_ = Joints::Zero(), stamps_ = Joints::Constant(-kInfinity);
  Joints stated_ = Joints::Zero(), dq_ = Joints::Zero();  // The first has NaN where none was given.
  MotionLog<Joints> positions_;
  double logged_at_ = -kInfinity;
};

}  // namespace clc::arm
