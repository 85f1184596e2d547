"""Between the reflex and a drone's link: the site's frame, and when the stack may fly."""

import math

import numpy as np

from clc_ros.adapters.firmware import FIRMWARES
from clc_ros.adapters.handover import Handover, Stage
from clc_ros.adapters.link import Fix, Link, Motion
from clc_ros.adapters.site import SiteFrame
from clc_ros.core.profile import Profile
from clc_ros.core.robot import ReflexReport
from clc_ros.core.rotations import yaw_of
from clc_ros.core.schema import Array
from clc_ros.reflex.envelope import Envelope

_LOST = 1.0  # s without a position, or without the reflex, before control is given back
_AT_REST = 0.5  # m/s
_STANDING = 0.5  # m between the ground and a drone that stands on it, at most
_RESET_SHIFT, _RESET_TURN = 0.1, 0.2  # m, rad. PX4 realigns its heading after most take-offs.
# The reflex latches these while a pilot flies, as it sees its commands ignored.
_OF_NOT_FLYING = {"controller_unresponsive", "weak_braking", "hover_timeout"}


class Copilot:
    """`t` is a steady clock. A link without a firmware has no modes, and is always engaged."""

    def __init__(self, link: Link, profile: Profile, envelope: Envelope) -> None:
        self._link, self._patience = link, profile.watchdog
        self.envelope = envelope
        self.site = SiteFrame(profile.anchor, envelope.column.ground)
        self.handover = Handover(link, FIRMWARES[profile.firmware]) if profile.firmware else None
        self.local: Motion | None = None  # The last motion, in the robot's own frame.
        self.fix: Fix | None = None
        self._report: ReflexReport | None = None
        self._moved_at = self._commanded_at = self._reported_at = -math.inf
        self._jumps = 0
        self._earned: set[str] = set()  # Latched while we flew, so only a person may reset them.
        self._touched_down = self._moving = False

    @property
    def stage(self) -> Stage:
        return self.handover.stage if self.handover else Stage.engaged

    @property
    def wants_reset(self) -> bool:
        """Whether the reflex has latched only what the pilot's flying made it latch."""
        return self.stage == Stage.engaging and bool(self._latched) and not self._barring

    def unready(self, t: float) -> str:
        """Why no task may run; empty if one may."""
        return self.problem(t) or (self.handover.unready if self.handover else "")

    def engage(self, t: float, arm: bool) -> str:
        """Begins to take control, or says why not."""
        if self.envelope.shadow:
            return "the reflex is in shadow mode"
        refusal = self.problem(t)
        if refusal or not self.handover or self.stage == Stage.engaged:
            return refusal
        return self._misplaced() or self.handover.engage(t, arm)

    def release(self, t: float, reason: str) -> None:
        if self.handover:
            self.handover.release(t, reason)
        elif self._moving:
            self._pass_on(t, np.zeros(3), 0.0)

    def on_command(self, t: float, velocity: Array, yaw_rate: float) -> None:
        """The reflex's, in the site's frame."""
        if np.isfinite([*velocity, yaw_rate]).all():
            self._commanded_at = t
            if self.problem(t):
                velocity, yaw_rate = np.zeros(3), 0.0
            self._pass_on(t, self.site.to_local(velocity), yaw_rate)

    def on_report(self, t: float, report: ReflexReport) -> None:
        new = set(report.latched) - self._latched
        self._report, self._reported_at = report, t
        self._earned &= self._latched
        self._earned |= new if self.stage == Stage.engaged else set()
        if not self.handover or self.stage == Stage.engaging:
            return
        low = self._height() < _STANDING
        descending = report.phase == "landing"
        self._touched_down = (
            low and report.phase != "takeoff" and (self._touched_down or descending)
        )
        if report.mode == "land" and not descending:
            self.handover.land(t, f"the reflex asked for a landing: {', '.join(report.causes)}")
        elif self._touched_down and "command_stale" in report.causes:
            self._touched_down = False
            self.handover.land(t, "the drone has landed")
        elif report.latched and report.taken_over:
            self.handover.hover(t, f"the reflex has latched {', '.join(report.latched)}")

    def step(self, t: float) -> list[Motion]:
        """Takes in the link's telemetry. Returns its motions, in the site's frame."""
        telemetry, handover = self._link.telemetry, self.handover
        motions, fixes, statuses = telemetry.motions, telemetry.fixes, telemetry.statuses
        telemetry.motions, telemetry.fixes, telemetry.statuses = [], [], []
        for motion in motions:
            if handover and self.local and (jump := self._reset_by(self.local, motion)):
                handover.hover(t, f"the autopilot's estimator was reset, by {jump}")
            self.local, self._moved_at = motion, t
        if handover:
            handover.step(t, statuses, not self._latched)
        if fixes and self.local:
            self.fix, status = fixes[-1], handover and handover.status
            self.site.locate(t, self.fix, self.local, bool(status and not status.armed))
        if self.site.jumps != self._jumps:
            self._jumps = self.site.jumps
            if handover and telemetry.airborne:  # Arming moves the origin of some autopilots.
                handover.hover(t, "the site's anchor has jumped")
        if handover and (problem := self.problem(t)):
            handover.hover(t, problem)
        if t - self._commanded_at > self._patience and (handover or self._moving):
            self._pass_on(t, np.zeros(3), 0.0)
        return [placed for each in motions if (placed := self.site.to_site(each))]

    @property
    def _latched(self) -> set[str]:
        return set(self._report.latched) if self._report else set()

    @property
    def _barring(self) -> set[str]:
        return self._latched - (_OF_NOT_FLYING - self._earned)

    def _pass_on(self, t: float, velocity: Array, yaw_rate: float) -> None:
        self._moving = bool(velocity.any() or yaw_rate)
        if self.handover:
            self.handover.command(t, velocity, yaw_rate)
        else:
            self._link.send_velocity(velocity, yaw_rate)

    def problem(self, t: float) -> str:
        if self.handover and (silence := self.handover.silence(t)):
            return silence
        if t - self._moved_at > _LOST:
            return "the robot reports no position"
        if problem := self.site.problem(t):
            return problem
        if t - self._reported_at > _LOST:
            return "the reflex is silent"
        barring = ", ".join(sorted(self._barring)) if self.stage != Stage.engaged else ""
        return f"the reflex has latched {barring}; call reflex/reset" if barring else ""

    def _misplaced(self) -> str:
        motion = self.local and self.site.to_site(self.local)
        assert motion
        airborne, height = bool(self._link.telemetry.airborne), self._height()
        if not self.envelope.geofence.room(motion.position[None], floor=airborne)[0] > 0:
            place = ", ".join(f"{each:.1f}" for each in motion.position)
            return f"the drone is at ({place}), which is outside the fence"
        if not airborne and abs(height) > _STANDING:
            return (
                f"the drone stands {height:+.1f} m from column.ground; correct that, "
                f"or the anchor's altitude"
            )
        if not (speed := math.hypot(*motion.velocity)) < _AT_REST:
            return f"the drone moves at {speed:.1f} m/s; bring it to rest first"
        return ""

    def _height(self) -> float:
        motion = self.local and self.site.to_site(self.local)
        return float(motion.position[2] - self.envelope.column.ground) if motion else math.inf

    def _reset_by(self, before: Motion, after: Motion) -> str:
        if after.resets == before.resets:
            return ""
        flown = (after.stamp - before.stamp) * (after.velocity + before.velocity) / 2
        shift = math.dist(after.position, before.position + flown)
        turn = abs(yaw_of(after.world_from_body @ before.world_from_body.T))
        small = shift <= max(_RESET_SHIFT, self.envelope.vehicle.position_error)
        return "" if small and turn <= _RESET_TURN else f"{shift:.2f} m and {turn:.2f} rad"
