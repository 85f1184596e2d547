"""What a story does to an arm's cell: it brings parts, and it has a person walk up."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, RootModel

from clc_ros.core.schema import Model, Name, Number, Positive
from clc_ros.core.world import Shape
from clc_ros.sim.arm.model import Solid
from clc_ros.sim.arm.simulator import ArmReading, ArmSimulator
from clc_ros.sim.hazards import Load

_FROM = 2.5  # m that a person walks
_MOVING = 0.5  # rad/s


class Visit(Model):
    """Begins when the arm next moves with something in its grip."""

    type: Literal["person"]
    seconds: Positive  # Spent standing there.
    distance: Positive = 1.1  # m from the arm's base to where they stand
    bearing: Number = 0.0  # rad from x
    speed: Positive = 1.6


class Delivery(Model):
    """At once, in place of the part of that name."""

    type: Literal["part"]
    name: Name = "part"
    shape: Shape


class ArmHazard(RootModel[Annotated[Visit | Delivery | Load, Field(discriminator="type")]]):
    pass


class ArmHazards:
    def __init__(self, simulator: ArmSimulator) -> None:
        self._simulator = simulator
        self._visits: list[Visit] = []
        self._began: float | None = None

    def arm(self, hazard: Visit | Delivery | Load) -> None:
        if isinstance(hazard, Delivery):
            self._simulator.put_part(hazard.name, Solid.of(hazard.name, hazard.shape))
        elif isinstance(hazard, Load):
            self._simulator.set_conditions({"payload": hazard.kg})
        else:
            self._visits.append(hazard)

    def update(self, reading: ArmReading) -> None:
        if self._began is None:
            if not (self._visits and reading.holding and math.hypot(*reading.velocity) > _MOVING):
                return
            self._began = reading.t
        visit = self._visits[0]
        halfway = _FROM / visit.speed + visit.seconds / 2
        away = visit.speed * (abs(reading.t - self._began - halfway) - visit.seconds / 2)
        if reading.t - self._began > 2 * halfway:
            self._simulator.set_person("visitor", None)
            self._visits, self._began = self._visits[1:], None
        else:
            outward = np.array([math.cos(visit.bearing), math.sin(visit.bearing)])
            base = self._simulator.model.bodies[0].pose[:2, 3]
            self._simulator.set_person(
                "visitor", base + (visit.distance + max(away, 0.0)) * outward
            )
