"""Skills from motions that were no tasks. The drafts are planned here, and not verified."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import cards, flights

from clc_ros.core.episode import XYZ, Episode, Track
from clc_ros.core.errors import InputError
from clc_ros.core.incident import Event, Incident
from clc_ros.core.paths import ARM_CONFIG
from clc_ros.core.plan import PlanningError
from clc_ros.core.progress import silent
from clc_ros.core.world import World
from clc_ros.motion import paths
from clc_ros.planning.robots import rules_of
from clc_ros.reflex.robots import load_envelope
from clc_ros.sim.arm.simulator import start_pose
from clc_ros.skills import cases
from clc_ros.skills.attempt import planned
from clc_ros.skills.detect import motion_loops
from clc_ros.skills.skill import Skill

T = np.linspace(0, 6, 300)
U = (1 - np.cos(np.pi * np.clip((T - 1) / 4, 0, 1))) / 2  # With a rest at each end.


def loops(episodes, envelope, known=(), incidents=()):
    return list(motion_loops.find(episodes, list(known), envelope, silent, incidents))


def main_move(candidate, envelope, **values):
    task = cases.changed(candidate.replayed[0].task, values)
    return planned(Skill(candidate.card), task, rules_of(envelope))[1].trajectory


def detour(id_, side, **fields):
    path = np.c_[4 * U, side * np.sin(np.pi * U), 2 + 0 * U]
    return Episode(id_, Track(T, path), **{"source": f"{id_}.csv"} | fields)


@pytest.fixture(scope="module")
def rings():
    rng = np.random.default_rng(0)
    return [
        Episode(i, Track(*flights.flight("circle", rng)), source=f"{i // 2}.csv", epoch=i)
        for i in range(8)
    ]


def test_a_lap_is_flown_several_times_without_a_stop_and_within_the_limits(rings, envelope):
    (found,) = loops(rings, envelope)
    candidate = found.draft()
    assert candidate.card.provenance.held_out == [6, 7]  # One whole file.
    one, three = (main_move(candidate, envelope, size=3.0, speed=0.8, laps=n) for n in (1, 3))
    assert paths.arc_length(three.positions)[-1] == pytest.approx(3 * np.pi * 3.0, rel=0.05)
    assert (three.positions[-1] == one.positions[0]).all()
    speeds = paths.lengths(three.velocities)
    assert speeds[[0, -1]].max() < 1e-9 < 0.6 < speeds[150:-150].min() <= speeds.max() <= 0.8
    change = paths.peak(np.diff(three.velocities, axis=0)) / three.times[1]
    assert change <= rules_of(envelope).acceleration
    with pytest.raises(InputError, match="laps must lie between 1 and"):
        main_move(candidate, envelope, laps=0.2)


def test_a_loop_keeps_the_name_of_its_skill_and_no_other(rings, envelope):
    (found,) = loops(rings[:4], envelope, [cards.hop("lap-1")])
    assert found.name == "lap-2"
    assert [each.name for each in loops(rings, envelope, [found.draft().card])] == ["lap-2"]


def test_many_laps_of_one_flight_are_enough(envelope):
    t = np.arange(0, 60, 0.05)
    flight = Episode(1, Track(t, np.c_[np.cos(t), np.sin(2 * t) / 2, 1 + 0 * t]), source="a.csv")
    (found,) = loops([flight], envelope)
    assert (found.needed, found.repeats, found.draft().held_out) == (1, 9, [])


def test_a_motion_with_a_serious_event_is_not_learned_from(envelope):
    episodes = [detour(i, 1 + i / 100, epoch=i) for i in range(5)]
    events = [Event(3.0, "failsafe", "high"), Event(3.0, "saturation", "medium")]
    incidents = [Incident(i, i, [each], None) for i, each in enumerate(events)]
    assert [each.episodes for each in loops(episodes, envelope, [], incidents)] == [[1, 2, 3, 4]]


def test_a_pilots_clean_flights_count_like_imported_ones(envelope):
    record = cards.run_of(cards.hop()).model_copy(update={"mode": "external"})
    records = [record] * 3 + [record.model_copy(update={"ok": False}), cards.run_of(cards.hop())]
    episodes = [detour(i, 1 + i / 100, source=None, record=each) for i, each in enumerate(records)]
    assert [(each.episodes, each.sources) for each in loops(episodes, envelope)] == [
        ([0, 1, 2], [])
    ]


def test_marked_episodes_are_one_loop_however_sloppy_but_two_routes_are_not_averaged(envelope):
    episodes = [detour(i, side, mark="round") for i, side in enumerate((0.5, 1.0, -1.0, 1.6))]
    (found,) = loops(episodes, envelope)
    assert (found.name, found.episodes, found.needed) == ("round", [0, 1, 3], 3)
    assert found.remark.startswith("1 marked")
    path = main_move(found.draft(), envelope, size=4.0).positions
    assert np.ptp(path[:, 1]) > 0.5
    assert [each.episodes for each in loops(episodes[:1], envelope)] == [[0]]


def test_what_is_not_this_robots_is_only_reported(envelope):
    episodes = [detour(i, 1 + i / 100, names=("q1", "q2", "q3")) for i in range(3)]
    (found,) = loops(episodes, envelope)
    assert (found.draft, found.remark) == (
        None,
        "path-1 repeats in q1, q2, q3, which are not this robot's",
    )


@pytest.fixture(scope="module")
def arm():
    return load_envelope(ARM_CONFIG)


def waves(arm):
    """The first joint goes farther each time, and the fifth swings out and back."""
    home, names = start_pose(arm, World()), tuple(arm.arm.joints)
    tracks = np.tile(home, (5, len(T), 1))
    tracks[:, :, 0] += np.outer(np.linspace(0.6, 0.9, 5), U)
    tracks[:, :, 4] += 0.3 * np.sin(np.pi * U)
    tracks += np.random.default_rng(0).normal(0, 2e-4, tracks.shape)
    return home, [
        Episode(i, Track(T, q), source="teach", names=names) for i, q in enumerate(tracks)
    ]


def test_an_arm_learns_a_motion_of_its_joints_in_any_order(arm):
    home, episodes = waves(arm)
    episodes = [
        replace(e, track=Track(T, e.track.positions[:, ::-1]), names=e.names[::-1])
        for e in episodes
    ]
    (found,) = loops(episodes, arm)
    candidate = found.draft()
    assert list(candidate.card.definition.arguments) == ["speed", "goal1"]
    motion = main_move(candidate, arm, goal1=home[0] + 0.7)
    assert motion.positions[-1] - home == pytest.approx(0.7 * np.eye(len(home))[0], abs=0.005)
    assert np.ptp(motion.positions[:, 4]) == pytest.approx(0.3, abs=0.01)
    assert motion.duration == pytest.approx(3.5, rel=0.3)

    assert candidate.card.variables["start"].covers(tuple(home + 0.15))
    point = tuple(rules_of(arm).kinematics.tool(home + 0.15)[0])
    ball = {"type": "sphere", "center": point, "radius": 0.01}
    task = cases.changed(candidate.replayed[0].task, {"start": tuple(home + 0.15)})
    inside = task.model_copy(update={"world": World(shapes={"ball": ball})})
    with pytest.raises(PlanningError, match="begin within a margin"):
        planned(Skill(candidate.card), inside, rules_of(arm))


def test_an_arm_learns_the_path_and_the_turn_of_a_tool_that_it_can_reach(arm):
    tool, (_, episodes) = rules_of(arm).kinematics.tool, waves(arm)

    def poses(joints):
        points, turns = zip(*map(tool, joints), strict=True)
        return np.c_[points, Rotation.from_matrix(np.array(turns)).as_quat(canonical=True)]

    names = (*XYZ, "qx", "qy", "qz", "qw")
    episodes = [replace(e, track=Track(T, poses(e.track.positions)), names=names) for e in episodes]
    (found,) = loops(episodes, arm)
    made, shown = poses(main_move(found.draft(), arm).positions), episodes[-1].track.positions
    nearest = np.linalg.norm(made[:, None, :3] - shown[:, :3], axis=2).argmin(axis=1)
    assert made[:, :3] == pytest.approx(shown[nearest, :3], abs=0.02)
    assert np.abs((made[:, 3:] * shown[nearest, 3:]).sum(axis=1)).min() > np.cos(0.05)

    far = [replace(e, track=Track(T, e.track.positions + 9 * np.eye(7)[0])) for e in episodes]
    with pytest.raises(PlanningError, match="cannot follow"):
        loops(far, arm)[0].draft()
