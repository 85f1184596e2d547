"""Named actions in a simulator: each has the effect that its profile gives it."""

from collections.abc import Mapping

from clc_ros.core.actions import Action
from clc_ros.execution.actions import Outcome
from clc_ros.sim.arm.simulator import ArmSimulator

_HOLDING = {"grip": True, "release": False}


class Effects:
    awaited = "the simulated gripper"
    sent = True

    def __init__(self, actions: Mapping[str, Action], arm: ArmSimulator | None = None) -> None:
        self.actions, self._arm = actions, arm
        self._wanted: bool | None = None

    def start(self, name: str) -> None:
        self._wanted = _HOLDING.get(self.actions[name].simulated)
        if self._arm and self._wanted is not None:
            self._arm.suck(self._wanted)

    def poll(self) -> Outcome | None:
        done = not self._arm or self._wanted in (None, self._arm.holding)
        return Outcome() if done else None

    def end(self) -> None:
        self._wanted = None

    def holds(self, name: str) -> bool | None:
        wanted = _HOLDING.get(self.actions[name].simulated)
        return None if wanted is None or not self._arm else self._arm.holding == wanted
