import numpy as np
import pytest

from clc_ros.core.robot import ReflexReport
from clc_ros.demo import wire
from clc_ros.events.reflex import ReflexEvents


def events(*timeline):
    """Each entry is half a second of (causes, requested, sent, speed) along x."""
    rules, found = ReflexEvents(), []
    for index, (causes, requested, sent, speed) in enumerate(timeline):
        vectors = np.array([requested, 0, 0]), np.array([sent, 0, 0])
        found += rules.update(
            ReflexReport(index / 2, "", tuple(causes.split()), "flight", *vectors, speed, 0)
        )
    return [(each.t, each.cause) for each in found]


FLYING, IDLE = ("", 2, 2, 2), ("command_stale", 0, 0, 0)


def test_starting_idling_and_a_light_touch_are_no_incidents():
    starting = ("state_stale sensor_stale command_stale", 0, 0, 0)
    assert events(starting, IDLE, FLYING, ("obstacle", 2, 1.8, 2), ("", 0, 0, 0.2), IDLE) == []


def test_each_intervention_is_one_event():
    braking = ("obstacle", 2, 0, 2)
    assert events(FLYING, braking, FLYING, braking, *[FLYING] * 3, braking) == [
        (0.5, "obstacle"),
        (3.5, "obstacle"),
    ]


def test_a_commander_that_dies_in_flight_is_an_incident():
    assert events(FLYING, *[("command_stale", 0, 0, 2)] * 6) == [(0.5, "command_stale")]


@pytest.mark.parametrize(
    ("of_joints", "sent", "counts"),
    [
        (True, (1.2, 0, 0), False),
        (True, (0.9, 0, 0), True),
        (True, (1.2, 0.6, 0), True),
        (False, (1.2, 0, 0), True),
    ],
)
def test_only_an_arm_may_be_slowed_on_its_path_without_an_intervention(of_joints, sent, counts):
    vectors = np.array([2.0, 0, 0]), np.array(sent, float)
    report = ReflexReport(0.0, "filter", ("obstacle",), "any", *vectors, 1.0, of_joints=of_joints)
    status = wire._status(wire._header(0.0, "world"), report)
    assert bool(report.interventions) == bool(ReflexReport.of(status, 0.0).interventions) == counts
