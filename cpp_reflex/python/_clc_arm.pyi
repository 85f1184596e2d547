from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_JOINTS: int

class Decision:
    command: NDArray[np.float64]
    mode: str
    cause: str
    causes: tuple[str, ...]

class ArmReflex:
    def __init__(self, envelope: dict[str, Any], cover: dict[str, Any]) -> None: ...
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
    def _set_cover(self, cover: dict[str, Any]) -> None: ...
    def _set_contact(
        self, hulls: list[int], centre: ArrayLike, radius: float, speed: float
    ) -> None: ...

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
