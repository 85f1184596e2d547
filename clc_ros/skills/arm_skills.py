"""From a repeated motion to an arm's skill, which goes to its beginning and then makes it."""

import itertools
import re
from collections.abc import Iterator

import numpy as np

from clc_ros.core.card import Card, Provenance, Route, Variable
from clc_ros.core.episode import XYZ, Track
from clc_ros.core.plan import PlanningError
from clc_ros.core.rotations import rotation
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.core.task_type import START, Argument, TaskType
from clc_ros.core.world import World
from clc_ros.motion import paths
from clc_ros.motion.fitting import fit_curve
from clc_ros.motion.spline import AT_REST, on_norms
from clc_ros.motion.ways import ways_of
from clc_ros.planning.arm.scene import Scene
from clc_ros.planning.arm.space import JointSpace
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.simulator import start_pose
from clc_ros.skills import ranges
from clc_ros.skills.candidate import Candidate, Case
from clc_ros.skills.detect.motions import Motion, MotionLoop, pace_of, timed_path
from clc_ros.skills.detect.shapes import SAMPLES
from clc_ros.skills.routes import outlines

_MOST_FITTED, _MOST_HELD_OUT = 50, 8  # The latest.
_POSTURES = 8  # That are tried for a tool's path.
_WAYPOINTS = 60
_START_REACH = 0.2  # rad


def suits(names: tuple[str, ...], envelope: ArmEnvelope) -> bool:
    """A tool's path, the arm's joints, or as many that are only numbered."""
    joints = tuple(envelope.arm.joints)
    numbered = all(re.fullmatch(r"(q|j|joint)_?\d+", each) for each in names)
    return names[:3] == XYZ or names == joints or (numbered and len(names) == len(joints))


def synthesize(loop: MotionLoop, name: str, envelope: ArmEnvelope) -> Candidate:
    """Raises PlanningError if the arm cannot follow the path of a tool."""
    space, home = JointSpace(envelope), start_pose(envelope, World())
    fitted, held_out = loop.split()
    motions = [*fitted[-_MOST_FITTED:], *held_out[-_MOST_HELD_OUT:]]
    if loop.names[:3] == XYZ:
        motions, tracks = _in_joints(motions, space, Scene(envelope.machine, World(), {}), home)
    else:
        tracks = [each.track for each in motions]
    shown = np.array([paths.evenly_spaced(each, SAMPLES + 1).positions for each in tracks])
    unseen = {each.episode for each in held_out}
    rows = np.array([i for i, each in enumerate(motions) if each.episode not in unseen])
    rows = rows[ways_of(shown[rows])[0]]

    # It begins where the most central one did, and keeps how far each went.
    starts, chords = shown[rows, 0], shown[:, -1] - shown[:, 0]
    first = starts[paths.lengths(starts - np.median(starts, axis=0)).argmin()].round(4)
    relative = shown[rows] - starts[:, None]
    goals, speeds = (first + chords).round(4), [_tool_speed(each, space) for each in tracks]
    variables = {"speed": ranges.around([speeds[i] for i in rows], np.inf, "m/s")}
    typical = {"speed": ranges.rounded(float(np.median([speeds[i] for i in rows])))}
    goal: list[float | str] = []
    for joint, values in enumerate(goals[rows].T):
        goal.append(middle := round(float(values.mean()), 4))
        if np.ptp(values) > space.tracking.stray:  # Less is the scatter of a hand.
            variables[key := f"goal{joint + 1}"] = Variable(
                low=[values.min()], high=[values.max()], unit="rad"
            )
            typical[key], goal[-1] = middle, f"${key}"
    definition = _definition(first, goal, ranges.arguments(typical, variables), len(loop.episodes))
    # Round the motion's own ends, so that it can follow itself.
    start = ranges.of_start([first, *goals[rows]], _START_REACH, "rad")

    pace = np.mean([(p := pace_of(tracks[i], False)) / p.sum() for i in rows], axis=0)
    curve = fit_curve(
        timed_path(relative.mean(axis=0), pace, from_rest=True),
        float(np.mean([tracks[i].duration for i in rows])),
        AT_REST,
        on_norms(*space.norm_limits(typical["speed"])),
    )
    sources = outlines(list(relative))
    route = Route(
        spline=curve.to_spline(), span=1.0, rhythmic=True, demonstrations=len(rows), sources=sources
    )
    card = Card(
        name=name,
        purpose=definition.description,
        family="path",
        task_type=name,
        definition=definition,
        world=None,
        variables=variables | {START: start},
        routes=[[], [route]],
        provenance=Provenance(
            fitted_on=sorted({each.episode for each in fitted}), held_out=sorted(unseen)
        ),
    )

    def case(index: int) -> Case:
        values = {f"goal{j}": x for j, x in enumerate(goals[index], 1)} | {"speed": speeds[index]}
        given = {key: np.clip(values[key], v.low, v.high)[0] for key, v in variables.items()}
        return Case(Task.bind(name, definition, given, first, World()))

    others = (i for i, each in enumerate(motions) if each.episode in unseen)
    return Candidate(card, list(map(case, others)), [case(rows[-1])])


def _definition(
    first: Array, goal: list[float | str], arguments: dict[str, Argument], episodes: int
) -> TaskType:
    return TaskType.model_validate(
        {
            "description": f"Go to where a motion of {episodes} episodes begins, and make it.",
            "arguments": arguments,
            "steps": [
                {"move_joints": {"to": first.tolist()}},
                {"move_joints": {"to": goal, "speed": "$speed"}},
            ],
        }
    )


def _tool_speed(track: Track, space: JointSpace) -> float:
    """About its highest. A wrist that only turns still needs some."""
    times = np.linspace(track.times[0], track.times[-1], 40)
    points = np.array([space.kinematics.tool(q)[0] for q in track.at(times)])
    return max(paths.peak(np.diff(points, axis=0)) / float(times[1] - times[0]), 0.05)


def _in_joints(
    motions: list[Motion], space: JointSpace, scene: Scene, home: Array
) -> tuple[list[Motion], list[Track]]:
    """Those that the arm can follow in one posture, in which it can follow the first."""
    for posture in itertools.islice(
        _solutions(motions[0].track.positions[0], home, space), _POSTURES
    ):
        track = _followed(motions[0].track, posture, space)
        if track and (scene.room(track.positions, None) >= scene.slack).all():
            tracks = [(each, _followed(each.track, posture, space)) for each in motions]
            return [each for each, own in tracks if own], [own for _, own in tracks if own]
    where = "({:.2f}, {:.2f}, {:.2f})".format(*motions[0].track.positions[0])
    raise PlanningError(f"its tool cannot follow the path that begins at {where}")


def _followed(tool: Track, near: Array, space: JointSpace) -> Track | None:
    """In straight lines between its waypoints."""
    waypoints = paths.evenly_spaced(tool, _WAYPOINTS)
    joints = list(itertools.islice(_solutions(waypoints.positions[0], near, space), 1))
    for pose in waypoints.positions[1:]:
        line = space.kinematics.line(joints[-1], pose[:3], _orientation(pose)) if joints else None
        if line is None:
            return None
        joints.append(line[-1])
    return Track(waypoints.times, np.array(joints))


def _solutions(pose: Array, near: Array, space: JointSpace) -> Iterator[Array]:
    return space.kinematics.solutions(near, pose[:3], _orientation(pose))


def _orientation(pose: Array) -> Array | None:
    """Episodes hold x, y, z, w."""
    return rotation(np.roll(pose[3:], 1) / np.linalg.norm(pose[3:])) if len(pose) == 7 else None
