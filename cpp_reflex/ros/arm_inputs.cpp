#include "arm_inputs.hpp"

namespace clc::arm {
namespace {

constexpr double kWindow = 0.03;  // s over which a missing velocity is taken from the positions.

}  // namespace

template <class Visit>
void Inputs::for_each_joint(const sensor_msgs__msg__JointState& message, Visit visit) const {
  for (std::size_t i = 0; i < message.name.size; ++i) {
    for (const Names::Joint& joint : names_.joints) {
      if (joint.name == to_view(message.name.data[i])) visit(i, joint.in_chain);
    }
  }
}

bool Inputs::read_state(const sensor_msgs__msg__JointState& state) {
  bool any = false;
  for_each_joint(state, [&](std::size_t i, int j) {
    q_[j] = state.position.size == state.name.size ? state.position.data[i] : kNaN;
    stated_[j] = state.velocity.size == state.name.size ? state.velocity.data[i] : kNaN;
    stamps_[j] = to_seconds(state.header.stamp);
    any = true;
  });
  if (!any || stamp() == -kInfinity || !(q_.array().abs() < 1e6).all()) return any;

  if (stamp() < logged_at_ - envelope_.state_timeout) positions_.clear();  // The clock ran back.
  const Joints q = positions_.empty() ? q_ : envelope_.beside(q_, positions_.at(kInfinity));
  positions_.push(logged_at_ = stamp(), q);
  dq_ = stated_.array().isNaN().select((q - positions_.at(stamp() - kWindow)) / kWindow, stated_);
  return true;
}

Joints Inputs::read_request(const sensor_msgs__msg__JointState& command, double now) const {
  const double sent = to_seconds(command.header.stamp);
  const bool timely = sent == 0.0 || std::abs(now - sent) <= envelope_.command_timeout;
  if (!timely || command.velocity.size != command.name.size) return Joints::Constant(kNaN);
  Joints request = Joints::Zero(), named = Joints::Zero();
  for_each_joint(command, [&](std::size_t i, int j) {
    request[j] = command.velocity.data[i];
    ++named[j];
  });
  const bool each_once = (named.head(envelope_.chain.size).array() == 1.0).all();
  return each_once ? request : Joints::Constant(kNaN);
}

void Inputs::read(const clc__msg__People& report, People& people) const {
  const std::string_view frame = to_view(report.header.frame_id);
  people.unusable = true;
  if (report.centres.size != report.radii.size || !(frame.empty() || frame == names_.world)) return;
  people.assign(report.centres.size, to_seconds(report.header.stamp), [&](std::size_t i) {
    return Ball{from_xyz(report.centres.data[i]), report.radii.data[i]};
  });
}

Reflex::Input Inputs::at(double t) const {
  return {t, q_, dq_, std::nullopt, t - stamp(), stated_.hasNaN() ? kWindow : 0.0};
}

Frame Inputs::Mounting::frame_named(std::string_view name) const {
  return name == inputs_.names_.world ? Frame::kWorld : Frame::kSensor;
}

Scan::Placement Inputs::Mounting::world_from_body(double stamp) const {
  if (!body_) return std::nullopt;
  Pose pose;
  if (*body_ > 0) {
    const MotionLog<Joints>& log = inputs_.positions_;
    const double ahead = stamp - inputs_.logged_at_, most = inputs_.envelope_.state_timeout;
    if (log.empty() || ahead > most || stamp < log.oldest() - most) return std::nullopt;
    inputs_.envelope_.chain.place(log.at(stamp) + std::max(0.0, ahead) * inputs_.dq_, pose);
  }
  return pose[*body_].isometry();
}

}  // namespace clc::arm
