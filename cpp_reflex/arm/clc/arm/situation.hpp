// What one step knows. The proposal and the stopping check both read it.
#pragma once

#include "clc/arm/cell.hpp"
#include "clc/arm/contact.hpp"
#include "clc/arm/envelope.hpp"
#include "clc/arm/motion_log.hpp"

namespace clc::arm {

struct Situation {
  const Envelope& envelope;
  const Cover& cover;
  const Contact& contact;
  const Cell& cell;
  const MotionLog<Joints>& commands;
  const Pose& pose;
  double t;
  Joints q;
  Joints previous;        // The last command.
  Joints tracking_error;  // How far the measured velocity is outside the commands in flight.
  Joints slack;           // How far a position controller may yet move, beyond those.
  double elapsed;         // The time over which the command may change.
  double delay;           // From the measurement of q until this command takes effect.
  double latency;         // The same, until the next command takes effect.

  // How far the tracking error takes each joint, until `duration` after the next command.
  Joints drift(double duration) const {
    const Joints catching_up = 0.5 * tracking_error.cwiseQuotient(envelope.max_acceleration);
    return tracking_error.array() * (catching_up.array() + latency + duration);
  }

  // For each joint, how far the arm may stray from the line along `command` before it is at rest.
  Joints deviation(const Joints& command) const {
    Joints sum = slack + drift(envelope.stop_time(command));
    commands.for_each(t - delay, t, [&](const Joints& sent, double held) {
      sum += held * (sent - command).cwiseAbs();
    });
    return sum;
  }

  // How far a point may have come nearer `duration` after the next command takes effect.
  double approach(double duration) const {
    if (envelope.obstacle_speed == 0.0) return 0.0;
    return envelope.obstacle_speed * (cell.cloud_age(t) + latency + duration);
  }

  // How near to a person the arm may be `duration` after the next command takes effect.
  double separation(double duration) const {
    const double age = std::max(0.0, t - cell.people.stamp);
    return envelope.people_margin + envelope.people_speed * (age + latency + duration);
  }
};

}  // namespace clc::arm
