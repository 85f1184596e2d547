import numpy as np
from numpy.typing import ArrayLike, NDArray

class DroneEnvelope:
    def __setattr__(self, name: str, value: object) -> None: ...

class Decision:
    command: NDArray[np.float64]
    requested: NDArray[np.float64]
    yaw_rate: float
    clearance: float
    mode: str
    cause: str
    causes: tuple[str, ...]

class DroneReflex:
    phase: str
    def __init__(self, envelope: DroneEnvelope) -> None: ...
    def step(
        self,
        t: float,
        position: ArrayLike,
        velocity: ArrayLike,
        command: ArrayLike | None,
        yaw_rate: float = 0.0,
        state_age: float = 0.0,
    ) -> Decision: ...
    def set_obstacles(self, points: ArrayLike, stamp: float) -> None: ...
    def set_phase(self, phase: str) -> None: ...
    def emergency_stop(self) -> None: ...
    def reset(self) -> None: ...

def solve(
    normals: ArrayLike, bounds: ArrayLike, target: ArrayLike
) -> NDArray[np.float64] | None: ...
