"""The one place where planning tells a drone from an arm."""

import numpy as np

from clc_ros.core.plan import Plan
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.planning.airspace import Airspace
from clc_ros.planning.arm.space import JointSpace
from clc_ros.planning.space import Space
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import AnyEnvelope

Rules = FlightRules | JointSpace

_TOOL_REACH = 0.05  # m


def rules_of(envelope: AnyEnvelope) -> Rules:
    return JointSpace(envelope) if isinstance(envelope, ArmEnvelope) else envelope.flight_rules()


def space_of(rules: Rules) -> Space:
    return Airspace(rules) if isinstance(rules, FlightRules) else rules


def free_points(plan: Plan, rules: Rules) -> Array:
    """(N, 3) along the way of a drone's centre or an arm's tool, where it is to touch nothing."""
    kinds = ("transit", "circle", "path", "joints")
    paths = [each.trajectory.positions for each in plan if each.move.kind in kinds]
    if isinstance(rules, FlightRules):
        return np.vstack([np.empty((0, 3)), *paths])
    return np.reshape([point_of(q, rules) for each in paths for q in each[::4]], (-1, 3))


def point_of(position: Array, rules: Rules) -> Array:
    """Where a drone's centre or an arm's tool is."""
    return position if isinstance(rules, FlightRules) else rules.kinematics.tool(position)[0]


def reach_of(rules: Rules) -> float:
    """Metres round that point that the robot, or its tool, takes up with its margin."""
    return rules.body if isinstance(rules, FlightRules) else _TOOL_REACH
