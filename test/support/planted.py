"""A sandbox whose robot has one weakness, of which the prober is told nothing."""

from dataclasses import dataclass

from clc_ros.sim.conditions import USUAL
from clc_ros.sim.trial import Testbed

_STURDY = 0.4  # What the robot feels of any other condition.


@dataclass(frozen=True)
class Planted(Testbed):
    """It feels the `weakness` `gain` times as much as the envelope's robot would.

    For `clearance`, a new obstacle reaches `gain` metres further than the map says.
    """

    weakness: str = ""
    gain: float = 1.0

    def run(self, task, plan, conditions, seed):
        felt = {name: self._felt(name, value) for name, value in conditions.items()}
        if (ball := task.world.shapes.get("probe")) is not None:
            radius = ball.radius + self.gain if self.weakness == "clearance" else ball.radius
            world = task.world.updated({"probe": ball.model_copy(update={"radius": radius})})
            task = task.model_copy(update={"world": world})
        return super().run(task, plan, felt, seed)

    def _felt(self, name, value):
        if name not in USUAL or name == "pace":
            return value
        gain = self.gain if name == self.weakness else _STURDY
        milder = value < USUAL[name] and name != "battery"
        return value if milder else USUAL[name] + gain * (value - USUAL[name])
