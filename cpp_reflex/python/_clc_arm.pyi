from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_JOINTS: int
PATH_BRAKING: float

class Decision:
    command: NDArray[np.float64]
    requested: NDArray[np.float64]
    obstacle_clearance: float
    fence_clearance: float
    joint_clearance: float
    mode: str
    cause: str
    causes: tuple[str, ...]

class Setup:
    def __init__(
        self,
        envelope: dict[str, Any],
        cover: dict[str, Any],
        touching: list[int],
        centre: ArrayLike,
        radius: float,
        speed: float,
    ) -> None: ...

class Path:
    def __init__(
        self, envelope: dict[str, Any], knots: ArrayLike, tolerances: ArrayLike, not_before: float
    ) -> None: ...

class Geometry:
    levers: NDArray[np.float64]
    def __init__(self, envelope: dict[str, Any], cover: dict[str, Any]) -> None: ...
    def tool(
        self, q: ArrayLike
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]: ...
    def line(
        self,
        start: ArrayLike,
        point: ArrayLike,
        rotation: ArrayLike | None,
        count: int,
        lower: ArrayLike,
        upper: ArrayLike,
        most_steps: int,
    ) -> NDArray[np.float64] | None: ...
    def room(
        self,
        poses: ArrayLike,
        touching: list[int],
        centre: ArrayLike,
        radius: float,
        enough: float = ...,
    ) -> tuple[NDArray[np.float64], NDArray[np.int32]]: ...
    def fastest(
        self, poses: ArrayLike, velocities: ArrayLike, parts: list[int]
    ) -> NDArray[np.float64]: ...

class ArmReflex:
    latched: tuple[str, ...]
    def __init__(self, envelope: dict[str, Any], setup: Setup) -> None: ...
    def step(
        self,
        t: float,
        q: ArrayLike,
        dq: ArrayLike,
        command: ArrayLike | None,
        state_age: float = 0.0,
    ) -> Decision: ...
    def set_obstacles(self, points: ArrayLike, stamp: float, source: str | None = None) -> None: ...
    def set_people(self, centres: ArrayLike, radii: ArrayLike, stamp: float) -> None: ...
    def emergency_stop(self) -> None: ...
    def reset(self) -> None: ...
    def _exchange(self, setup: Setup) -> None: ...

def solve(
    normals: ArrayLike, bounds: ArrayLike, target: ArrayLike
) -> NDArray[np.float64] | None: ...
def locate(
    envelope: dict[str, Any], q: ArrayLike, dq: ArrayLike, body: int, local: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def survey(
    envelope: dict[str, Any],
    cover: dict[str, Any],
    lower: ArrayLike,
    upper: ArrayLike,
    poses: ArrayLike,
) -> tuple[list[tuple[int, int, list[int]]], list[tuple[int, int]]]: ...
