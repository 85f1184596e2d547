"""The conditions that the sandbox can vary for a robot."""

from dataclasses import dataclass

from clc_ros.core.conditions import Conditions
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import AnyEnvelope

USUAL = {"payload": 0.0, "wind": 2.0, "noise": 1.0, "delay": 0.0, "battery": 1.0, "pace": 1.0}
MILDEST = USUAL | {"wind": 0.0, "noise": 0.0}


@dataclass(frozen=True)
class Span:
    """From the usual value to the harshest that is tried."""

    usual: float
    harshest: float

    def at(self, share: float) -> float:
        return round(self.usual + share * (self.harshest - self.usual), 4)


def spans_of(envelope: AnyEnvelope, expected: Conditions | None = None) -> dict[str, Span]:
    """Where a harsher value than usual is `expected`, the span begins there."""
    if isinstance(envelope, Envelope):
        vehicle = envelope.vehicle
        harshest = {
            "payload": 0.4 * vehicle.mass,
            "wind": 10.0,
            "noise": 4.0,
            "delay": 1.5 * vehicle.command_delay + 0.05,
            "battery": min(envelope.failsafes.battery_low.limit + 0.05, 0.9),
        }
    else:
        harshest = {"payload": 5.0, "noise": 4.0, "delay": 1.5 * envelope.arm.command_delay + 0.02}
    spans = {}
    for name, value in harshest.items():
        width, usual = value - USUAL[name], (expected or {}).get(name, USUAL[name])
        share = max(1.0, (usual - USUAL[name]) / width + 0.25)
        spans[name] = Span(usual, max(round(USUAL[name] + share * width, 4), 0.0))
    return spans
