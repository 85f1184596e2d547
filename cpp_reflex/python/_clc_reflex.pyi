import numpy as np
from numpy.typing import ArrayLike, NDArray

class Decision:
    command: NDArray[np.float64]
    requested: NDArray[np.float64]
    yaw_rate: float
    clearance: float
    obstacle_clearance: float
    fence_clearance: float
    mode: str
    cause: str
    causes: tuple[str, ...]

class DroneReflex:
    phase: str
    latched: tuple[str, ...]
    def __init__(self, envelope: dict[str, object]) -> None: ...
    def step(
        self,
        t: float,
        position: ArrayLike,
        velocity: ArrayLike,
        command: ArrayLike | None,
        yaw_rate: float = 0.0,
        state_age: float = 0.0,
    ) -> Decision: ...
    def set_obstacles(
        self,
        points: ArrayLike,
        stamp: float,
        source: str | None = None,
        pose: ArrayLike | None = None,
    ) -> None: ...
    def set_health(
        self,
        stamp: float,
        *,
        position_std: float | None = None,
        tilt: float | None = None,
        battery: float | None = None,
    ) -> None: ...
    def sent(self, command: ArrayLike) -> None: ...
    def set_phase(self, phase: str) -> None: ...
    def emergency_stop(self) -> None: ...
    def reset(self) -> None: ...

def solve(
    normals: ArrayLike, bounds: ArrayLike, target: ArrayLike
) -> NDArray[np.float64] | None: ...
