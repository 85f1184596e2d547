from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_JOINTS: int

class Decision:
    command: NDArray[np.float64]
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

class Geometry:
    levers: NDArray[np.float64]
    def __init__(self, envelope: dict[str, Any], cover: dict[str, Any]) -> None: ...
    def tool(
        self, q: ArrayLike
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]: ...
    def room(
        self, poses: ArrayLike, touching: list[int], centre: ArrayLike, radius: float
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
    def set_obstacles(self, points: ArrayLike, stamp: float) -> None: ...
    def set_people(self, centres: ArrayLike, radii: ArrayLike, stamp: float) -> None: ...
    def emergency_stop(self) -> None: ...
    def reset(self) -> None: ...
    def _exchange(self, setup: Setup) -> None: ...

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
