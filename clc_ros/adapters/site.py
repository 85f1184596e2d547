"""The site's frame, which stays put while the autopilot's own begins wherever it is switched on."""

import math
from dataclasses import replace

import numpy as np
import pymap3d

from clc_ros.adapters.link import Fix, Motion
from clc_ros.core.profile import Anchor
from clc_ros.core.rotations import from_rpy
from clc_ros.core.schema import Array

_FARTHEST = 10_000.0  # m from the anchor
_PAIRED = 0.5  # s by which a fix and a position may differ
_JUMP = 0.5  # m by which a new estimate may move the robot; less is blended in
_TURN = 0.05  # rad, likewise
_BLEND = 1.0  # s


class SiteFrame:
    """Without an anchor it is the robot's own frame. `ground` is the ground's height in it."""

    def __init__(self, anchor: Anchor | None, ground: float = 0.0) -> None:
        self._anchor, self._ground = anchor, ground
        self._altitude = anchor.altitude if anchor else None
        self._yaw = anchor.yaw if anchor else 0.0
        self._local_from_site = from_rpy(0, 0, self._yaw)
        fixed = anchor.xyz if anchor else (0.0, 0.0, 0.0)
        self._origin = np.array(fixed) if fixed else None  # The site's, in the robot's frame.
        self._valid_at = math.inf if fixed else -math.inf
        self._why = f"no transform on {anchor.topic}" if anchor and anchor.topic else "no fix"
        self.jumps = 0

    def locate(self, t: float, fix: Fix, motion: Motion, disarmed: bool) -> None:
        """Both come from the same estimator, so their difference is where its origin is."""
        anchor = self._anchor
        if anchor is None or anchor.latitude is None or abs(fix.stamp - motion.stamp) > _PAIRED:
            return
        if not (
            math.isfinite(fix.longitude + fix.altitude + fix.accuracy) and abs(fix.latitude) <= 90
        ):
            self._why = "no fix, or none of known accuracy"
        elif fix.accuracy > anchor.accuracy:
            self._why = f"the fix is good to {fix.accuracy:.1f} m, not {anchor.accuracy:g} m"
        elif self._altitude is None and not disarmed:
            self._why = "it has no altitude, and the drone has not been seen disarmed"
        else:
            if anchor.altitude is None and disarmed:
                self._altitude = fix.altitude - self._ground
            here = (fix.latitude, fix.longitude, fix.altitude)
            offset = np.array(
                pymap3d.geodetic2enu(*here, anchor.latitude, anchor.longitude, self._altitude)
            )
            if (distance := math.hypot(*offset)) > _FARTHEST:
                self._why = f"the drone is {distance / 1000:.0f} km from it"
                return
            position = motion.position + (fix.stamp - motion.stamp) * motion.velocity
            self._estimate(t, position - offset, anchor.yaw, position)

    def place(self, t: float, origin: Array, local_from_site: Array, position: Array) -> None:
        """From a transform: the site's pose in the robot's frame, where it is at `position`."""
        if not (np.isfinite(origin).all() and local_from_site[2, 2] > math.cos(_TURN)):
            self._why = "its transform is not finite and level"
            return
        yaw = math.atan2(local_from_site[1, 0], local_from_site[0, 0])
        self._estimate(t, origin, yaw, position)

    def problem(self, t: float) -> str:
        if self._anchor is None or t - self._valid_at <= self._anchor.timeout:
            return ""
        return f"the site's anchor is not valid: {self._why}"

    def to_site(self, motion: Motion) -> Motion | None:
        """None until the site has been found. Once it has, the last estimate serves."""
        if self._origin is None:
            return None
        site_from_local = self._local_from_site.T
        return replace(
            motion,
            position=site_from_local @ (motion.position - self._origin),
            velocity=site_from_local @ motion.velocity,
            world_from_body=site_from_local @ motion.world_from_body,
        )

    def to_local(self, velocity: Array) -> Array:
        return self._local_from_site @ velocity

    def _estimate(self, t: float, origin: Array, yaw: float, position: Array) -> None:
        if not np.isfinite(origin + position).all():
            return
        if self._origin is not None:
            turn = math.remainder(yaw - self._yaw, math.tau)
            old = (position - self._origin) @ self._local_from_site
            new = (position - origin) @ from_rpy(0, 0, yaw)
            if math.dist(old, new) > _JUMP or abs(turn) > _TURN:
                self.jumps += 1
            else:
                share = min(1.0, (t - self._valid_at) / _BLEND)
                origin, yaw = (
                    self._origin + share * (origin - self._origin),
                    self._yaw + share * turn,
                )
        self._origin, self._yaw, self._local_from_site = origin, yaw, from_rpy(0, 0, yaw)
        self._valid_at, self._why = t, "its source has gone silent"
