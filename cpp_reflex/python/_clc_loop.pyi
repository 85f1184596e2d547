from _clc_reflex import DroneEnvelope

class DroneLoop:
    latched: bool
    failure: str
    def __init__(
        self, node: int, envelope: DroneEnvelope, use_sim_time: bool, latched: bool
    ) -> None: ...
    def reset(self) -> bool: ...
    def close(self) -> None: ...
