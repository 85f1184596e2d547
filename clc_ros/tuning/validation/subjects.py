import importlib.util
from pathlib import Path

from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import AnyEnvelope, load_envelope
from clc_ros.sim.simulator import PERIOD
from clc_ros.tuning.validation.drone import DroneSubject
from clc_ros.tuning.validation.harness import Subject


def load_subject(config: Path, vehicle: Path | None, engine: str, bypass: bool) -> Subject:
    """The reflex gets `config`. The simulated robot is built from `vehicle`, if there is one."""
    envelope = load_envelope(config)
    built_from = load_envelope(vehicle) if vehicle else envelope
    if envelope.robot != built_from.robot:
        raise InputError(
            f"{vehicle}: robot: is {built_from.robot}, but {envelope.robot} in {config}"
        )
    if joints_of(envelope) != joints_of(built_from):
        raise InputError(f"{vehicle}: arm.joints: differs from that of {config}")
    return subject_of(envelope, built_from, engine, bypass)


def joints_of(envelope: AnyEnvelope) -> tuple[str, ...]:
    return () if isinstance(envelope, Envelope) else tuple(envelope.arm.joints)


def subject_of(
    envelope: AnyEnvelope, built_from: AnyEnvelope, engine: str, bypass: bool = False
) -> Subject:
    """Of two envelopes for one kind of robot, with the same joints."""
    period = PERIOD if isinstance(envelope, Envelope) else _arm_period()
    if envelope.rate > 1 / period:  # The simulators step no faster.
        envelope = envelope.model_copy(update={"rate": 1 / period})
    if engine == "gazebo" and importlib.util.find_spec("gz") is None:
        raise UnavailableError("Gazebo's Python bindings are missing; use ./run or --sim embedded")
    if isinstance(envelope, Envelope) and isinstance(built_from, Envelope):
        return DroneSubject(envelope, built_from, engine, bypass)
    assert not isinstance(envelope, Envelope) and not isinstance(built_from, Envelope)
    from clc_ros.tuning.validation.arm import ArmSubject

    return ArmSubject(envelope, built_from, engine, bypass)


def _arm_period() -> float:
    from clc_ros.sim.arm import simulator

    return simulator.PERIOD
