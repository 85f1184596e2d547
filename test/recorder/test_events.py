import numpy as np
import pytest

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.world import World
from clc_ros.events.monitor import Monitor, incidents_among
from clc_ros.events.rules import BUILT_IN, Rule, RuleWatch
from clc_ros.recorder.settings import RecorderSettings

SITE = World(shapes={"shed": {"type": "box", "center": (0, 30, 2), "size": (4, 4, 4)}})
GROUND = np.random.default_rng(0).uniform((-20, -20, 0), (40, 20, 0.02), (2000, 3))


def wall(x, y):
    across = np.linspace(0, 1, 30)
    return np.array(
        [
            (np.interp(s, (0, 1), x), np.interp(s, (0, 1), y), z)
            for s in across
            for z in np.linspace(1, 3, 9)
        ]
    )


def causes(position=None, velocity=None, yaw=0, deviation=0, points=None, motors=None, silent=()):
    """Ten seconds east at 1 m/s. Each argument is a function of time that changes one thing."""
    monitor = Monitor(world=SITE, radius=0.3)
    for t in np.arange(0, 10, 0.02):
        now = lambda given, usual, t=t: given(t) if given else usual  # noqa: E731
        monitor.commanded_turn(t, 0.0)
        monitor.motion(
            t,
            np.array([now(position, t), 0, 2]),
            np.array([now(velocity, 1), 0, 0]),
            now(yaw, 0),
            now(deviation, 0.1),
        )
        monitor.actuators(t, now(motors, [0.5, 0.55, 0.5, 0.45]))
        if round(50 * t) % 5 == 0 and int(t) not in silent:
            monitor.heard("/points", t)
            monitor.cloud(t, np.vstack([GROUND, now(points, GROUND[:0])]))
        monitor.tick(t)
    return [each.cause for each in monitor.events]


_BRAKING = {"position": lambda t: 6 * min(t, 5), "velocity": lambda t: 6 * (t < 5)}
_FAR = GROUND[:0]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, ""),
        (_BRAKING, "hard_acceleration"),
        ({"position": lambda t: t + 2 * (t > 5)}, "localisation_jump"),
        ({"position": lambda t: min(t, 5)}, "slip"),
        ({"yaw": lambda t: max(0, t - 5)}, "yaw_drift"),
        ({"deviation": lambda t: t / 4}, "localisation_uncertain"),
        ({"motors": lambda t: [min(1, 0.7 + t / 20)] * 4}, "saturation"),
        ({"motors": lambda t: [0.8, 0.3, 0.5, 0.5]}, "thrust_imbalance"),
        ({"silent": (4, 5)}, "sensor_dropout"),
        ({"points": lambda t: wall((14, 14), (-2, 2)) if t > 9.8 else _FAR}, "obstacle_appeared"),
        (
            {"points": lambda t: wall((10.2, 10.2), (-2, 2))},
            "map_mismatch unexpected_obstacle obstacle_approaching near_collision",
        ),
        (
            {"points": lambda t: np.vstack([wall((8, 12), (y, y)) for y in (-0.9, 0.9)])},
            "map_mismatch unexpected_obstacle corridor_narrowing",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_built_in_event_comes_once_and_only_with_its_cause(change, expected):
    assert causes(**change) == expected.split()


@pytest.mark.parametrize("seed", range(5))
def test_noise_at_a_limit_is_one_event(seed):
    watch, rng = RuleWatch(Rule(above=80, clear=75, hold=0.2)), np.random.default_rng(seed)
    values = np.r_[[60] * 50, 200, np.nan, [60] * 50, rng.normal(81, 1.2, 500), [60] * 50]
    changes = [watch.update(i / 10, float(value)) for i, value in enumerate(values)]
    assert [(each, i > 102) for i, each in enumerate(changes) if each] == [
        ("began", True),
        ("ended", True),
    ]


def test_triggers_are_grouped_as_clips_would_be():
    monitor = Monitor()
    for t, value in enumerate([1, 0, 1, 0, 0, 0, 1]):
        monitor.signal("human_override", t, value)
    assert [[e.t for e in group] for group in incidents_among(monitor.events, 2.0)] == [[0, 2], [6]]
    assert [note.data["lasted"] for note in monitor.recoveries] == [1, 1]


def rules(text):
    return yaml_file.parse(f"rules: {{{text}}}", "file").validate(RecorderSettings).rules


def test_a_built_in_rule_is_changed_key_by_key():
    changed = rules("battery_low: {below: 0.4}, slip: {trigger: true}")
    assert changed["battery_low"] == BUILT_IN["battery_low"].model_copy(
        update={"below": 0.4, "clear": None}
    )
    assert changed["slip"] == BUILT_IN["slip"].model_copy(update={"trigger": True})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hot: {above: 80}", "needs a `topic`"),
        ("slips: {above: 1}", "did you mean 'slip'"),
        ("hot: {topic: t}", "exactly one of"),
        ("hot: {topic: t, above: 80, clear: 85}", "good side"),
        ("hot: {topic: t, above: 80, field: __class__.__name__}", "rules.hot.field"),
        ("hot: {topic: t, above: 80, field: 'exit()'}", "rules.hot.field"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        rules(text)
