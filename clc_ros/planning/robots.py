"""The one place where planning tells a drone from an arm."""

from clc_ros.core.rules import FlightRules
from clc_ros.planning.airspace import Airspace
from clc_ros.planning.arm.space import JointSpace
from clc_ros.planning.space import Space
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import AnyEnvelope

Rules = FlightRules | JointSpace


def rules_of(envelope: AnyEnvelope) -> Rules:
    return JointSpace(envelope) if isinstance(envelope, ArmEnvelope) else envelope.flight_rules()


def space_of(rules: Rules) -> Space:
    return Airspace(rules) if isinstance(rules, FlightRules) else rules
