"""What a scenario needs of a robot, whichever it is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from clc_ros.core.parameters import flatten
from clc_ros.core.profile import Profile
from clc_ros.core.rotations import from_rpy
from clc_ros.core.schema import Array, Model, as_point
from clc_ros.core.world import Box, Shape

FAR = 1000.0  # m; a distance when there is nothing to measure to


@dataclass(frozen=True)
class Frame:
    """A scenario's own coordinates: z is up, and x is the way that the robot is sent."""

    origin: Array
    heading: float

    def vector(self, local: Any) -> Array:
        turned: Array = from_rpy(0.0, 0.0, self.heading) @ local
        return turned

    def point(self, local: Any) -> Array:
        return self.origin + self.vector(local)

    def local(self, vector: Array) -> Array:
        turned: Array = vector @ from_rpy(0.0, 0.0, self.heading)
        return turned

    def shape(self, local: Shape) -> Shape:
        moved: dict[str, Any] = {"center": as_point(self.point(local.center))}
        if isinstance(local, Box):
            moved["yaw"] = local.yaw + self.heading
        return local.model_copy(update=moved)


class Harness(ABC):
    """A simulated robot behind its reflex. Vectors and shapes are in the world frame."""

    period: float

    def __init__(self, simulator: Any, faults: Any, loop: "Loop") -> None:
        self._simulator, self._faults, self._loop = simulator, faults, loop
        self.causes: set[str] = set()

    @abstractmethod
    def step(self) -> None: ...

    @abstractmethod
    def measure(self) -> dict[str, float]:
        """From the simulator's truth. Among them: contacts, speed, and x, y, z in the frame."""

    @abstractmethod
    def place(self, name: str, shape: Shape | None, person: bool) -> None: ...

    @abstractmethod
    def command(self, values: list[float]) -> None:
        """Raises ValueError for one that this robot cannot take."""

    def apply(self, effect: str, value: Any) -> None:
        if effect == "command":
            self.command(value)
        elif effect == "kill":
            self._loop.kill(value)
        elif effect == "sensors":
            self._simulator.sensor_on = value
        elif effect == "push":
            self._simulator.push = value
        else:
            setattr(self._faults, effect, value)

    def close(self) -> None:
        try:
            self._loop.close()
        finally:
            self._simulator.close()


@dataclass(frozen=True)
class Stage:
    """Where one run takes place. Nothing is simulated before `start`."""

    frame: Frame
    scales: Mapping[str, float | str]  # Among them `patience`: the longest wait for a step.
    start: Callable[[Mapping[str, Any]], Harness]  # Given the script's world, start and conditions.


class UnstagedError(Exception):
    """No such situation was found. Unless one is `needed`, the robot may simply have none."""

    def __init__(self, cause: str, needed: bool) -> None:
        super().__init__(cause)
        self.needed = needed


class Loop(Protocol):
    """From the script's request to the simulator's next step."""

    def step(self, request: Array) -> tuple[str, ...]:
        """Returns the causes that the reflex names."""

    def kill(self, process: str) -> None: ...

    def close(self) -> None: ...


class Unguarded:
    """The loop without a reflex: the robot keeps the last request, whatever happens."""

    def __init__(self, envelope: Any, faults: Any) -> None:
        self._faults = faults

    def step(self, request: Array) -> tuple[str, ...]:
        self._faults.step(request)
        return ()

    def kill(self, process: str) -> None:
        """There is none."""

    def close(self) -> None:
        """Nothing was opened."""


# Makes a loop from the envelope, and the simulator with its faults.
Nodes = Callable[[Any, Any], Loop]


class Subject(Protocol):
    """The envelope under test, and the robot that is simulated for it."""

    robot: ClassVar[str]
    stages: ClassVar[Collection[str]]
    effects: ClassVar[Collection[str]]
    measures: ClassVar[Collection[str]]

    def identity(self) -> str:
        """Differs whenever a result might."""

    def describe(self) -> list[str]: ...

    def scale_names(self) -> Collection[str]: ...

    def stage(self, name: str, seed: int, fine_sensors: bool, nodes: Nodes | None) -> Stage:
        """Raises UnstagedError."""


def watchdog_timeout(rate: float) -> float:
    """Seconds of silence after which a robot whose reflex was killed is stopped."""
    return max(Profile().watchdog, 2 / rate)


def keys_of(envelope: Model) -> dict[str, float | str]:
    """Its single numbers and words, by their dotted names."""
    return {
        name: value if isinstance(value, str) else float(value)
        for name, value in flatten(envelope.model_dump())
        if isinstance(value, str) or (isinstance(value, int | float) and math.isfinite(value))
    }
