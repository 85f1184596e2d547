"""Scripted hazards. They run beside the physics, so their timing does not depend on load."""

import math
from typing import Annotated, Literal

from pydantic import Field, RootModel

from clc_ros.core.schema import Model, Number, Positive, as_point
from clc_ros.core.world import Box
from clc_ros.sim.simulator import Reading, Simulator


class Hazard(Model):
    """Begins when the drone next flies level at `speed`, and lasts for `seconds`."""

    type: Literal["obstacle", "sensor_silent"]
    seconds: Positive
    speed: Positive = 1.8
    distance: Positive = 4.0  # From the drone to the wall that appears across its way.


class Load(Model):
    """From now on the robot carries so much more than its envelope describes, and is not told."""

    type: Literal["payload"]
    kg: Number = Field(ge=0, le=1000)


class DroneHazard(RootModel[Annotated[Hazard | Load, Field(discriminator="type")]]):
    pass


class Hazards:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._armed: list[Hazard] = []
        self._ends = math.inf

    def arm(self, hazard: Hazard | Load) -> None:
        """Hazards spring one after the other."""
        if isinstance(hazard, Load):
            self._simulator.set_payload(hazard.kg)
        else:
            self._armed.append(hazard)

    def update(self, reading: Reading) -> None:
        if not self._armed:
            return
        hazard = self._armed[0]
        if reading.t >= self._ends:
            self._set(self._armed.pop(0), None)
            self._ends = math.inf
        elif self._ends == math.inf and math.hypot(*reading.velocity[:2]) >= hazard.speed:
            self._set(hazard, reading)
            self._ends = reading.t + hazard.seconds

    def _set(self, hazard: Hazard, at: Reading | None) -> None:
        if hazard.type == "sensor_silent":
            self._simulator.sensor_on = at is None
        else:
            self._simulator.set_obstacle("hazard", _wall(at, hazard.distance) if at else None)


def _wall(at: Reading, distance: float) -> Box:
    yaw = math.atan2(at.velocity[1], at.velocity[0])
    centre = at.position + distance * at.velocity / math.hypot(*at.velocity)
    return Box(type="box", center=as_point(centre), size=(0.3, 6.0, 6.0), yaw=yaw)
