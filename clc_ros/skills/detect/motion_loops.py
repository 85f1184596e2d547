"""Repetition in motions that were no tasks, from their geometry: imported, piloted or taught."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from clc_ros.core.card import Card
from clc_ros.core.episode import XYZ, Episode, Track
from clc_ros.core.incident import Incident
from clc_ros.core.progress import Progress
from clc_ros.motion import spline
from clc_ros.motion.ways import ways_of
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.skills import arm_skills, flight_skills
from clc_ros.skills.candidate import Candidate, Found
from clc_ros.skills.detect import segments, task_loops
from clc_ros.skills.detect.loops import MIN_REPEATS, WIDEST, group, loops_among
from clc_ros.skills.detect.motions import Motion, MotionLoop, motions_of
from clc_ros.skills.detect.shapes import Shape, aligned, distance, distances, mean_shape

_WELL_REPEATED = 8  # So many repeats need no further episodes.
_COMPARED = 50
_SERIOUS = ("high", "critical")

Columns = tuple[str, ...]


def find(
    episodes: list[Episode],
    cards: list[Card],
    envelope: AnyEnvelope,
    progress: Progress,
    incidents: Sequence[Incident] = (),
) -> Iterator[Found]:
    """A loop that one of the `cards` closes keeps that card's name."""
    marks = {each.mark for each in episodes}
    taken = marks | {name for c in cards for name in (c.name, *c.provenance.former_names)}
    cards = [c for c in cards if c.world is None and not c.calls and c.name not in marks]
    joints = tuple(envelope.arm.joints) if isinstance(envelope, ArmEnvelope) else None
    for loop in find_motion_loops(episodes, progress, joints, incidents):
        shapes = [each.shape for each in loop.motions[-_COMPARED:]]
        known = None if loop.mark else _closing(loop, shapes, cards)
        cards = [card for card in cards if card is not known]
        names = (f"{'lap' if shapes[0].closed else 'path'}-{i}" for i in itertools.count(1))
        name = loop.mark or (known.name if known else next(n for n in names if n not in taken))
        taken.add(name)
        draft = _draft(loop, name, envelope)
        remark = f"{loop.unlike} marked episodes are unlike the others" if loop.unlike else ""
        if draft is None:
            remark = f"{name} repeats in {', '.join(loop.names)}, which are not this robot's"
        yield Found(
            name,
            loop.episodes,
            sorted({each.source for each in loop.motions if each.source}),
            1 if loop.repeats >= _WELL_REPEATED else MIN_REPEATS,
            draft,
            repeats=loop.repeats,
            spread=min(float(np.median(distances(shapes)[-1])) / (2 * WIDEST), 1.0),
            remark=remark,
        )


def find_motion_loops(
    episodes: list[Episode],
    progress: Progress,
    joints: Columns | None = None,
    incidents: Sequence[Incident] = (),
) -> list[MotionLoop]:
    """`joints` are those of the robot, if it is an arm. Marked loops come first."""
    mishaps: dict[int | None, list[float]] = defaultdict(list)
    for incident in incidents:
        mishaps[incident.epoch] += [e.t for e in incident.triggers if e.severity in _SERIOUS]
    of_tasks = task_loops.marks(episodes)
    chosen = [e for e in episodes if (e.mark not in of_tasks if e.mark else _is_free_motion(e))]
    pools: dict[tuple[str | None, Columns], list[Motion]] = defaultdict(list)
    marked: dict[str | None, int] = defaultdict(int)
    for done, episode in enumerate(chosen, 1):
        names, pieces = _pieces(episode, joints)
        if not episode.mark:  # What a user has chosen is not second-guessed.
            times = mishaps.get(episode.epoch, ())
            pieces = [
                p for p in pieces if not any(p[0].times[0] < t < p[0].times[-1] for t in times)
            ]
        pools[episode.mark, names] += motions_of(episode, pieces)
        marked[episode.mark] += 1
        progress("Segmenting motions", done, len(chosen))

    loops: list[MotionLoop] = []
    for (mark, names), motions in sorted(pools.items(), key=lambda pool: -len(pool[1])):
        if mark is None:
            loops += [MotionLoop(each, names) for each in _repeated(motions)]
        elif motions and all(each.mark != mark for each in loops):
            way = _commonest_way(motions)
            loops.append(MotionLoop(way, names, mark, marked[mark] - len({m.episode for m in way})))
    return sorted(loops, key=lambda loop: (not loop.mark, -len(loop.episodes)))


def _is_free_motion(episode: Episode) -> bool:
    record = episode.record
    return record is None or (record.mode == "external" and record.ok and not record.interventions)


def _pieces(episode: Episode, joints: Columns | None) -> tuple[Columns, list[tuple[Track, Shape]]]:
    """The names of the columns that count, and the laps or stretches in them."""
    track, names, whole = episode.track, episode.names, episode.mark is not None
    if len(names) != track.positions.shape[1] or (episode.record and joints):
        count = track.positions.shape[1]
        names = joints if joints and len(joints) == count else tuple(f"q{i}" for i in range(count))
    if joints and set(joints) <= set(names):
        track = Track(track.times, track.positions[:, [names.index(each) for each in joints]])
        names = joints
    shape_of: Callable[[Track], Shape | None] = partial(Shape.of, headed=names[:2] == XYZ[:2])
    if names[:3] == XYZ and not joints:
        names = XYZ
        tracks = segments.segment(Track(track.times, track.positions[:, :3]), whole)
    else:
        tracks = segments.between_rests(track, whole)
        shape_of = Shape.of_poses if names[:3] == XYZ and len(names) == 7 else shape_of
    return names, [(each, shape) for each in tracks if (shape := shape_of(each))]


def _repeated(motions: list[Motion]) -> Iterator[list[Motion]]:
    """Those that are alike beyond chance, and those that repeat within their own episodes."""
    shapes = [each.shape for each in motions]
    loops = loops_among(shapes, np.array([each.track.positions[-1] for each in motions]))
    looped = set(itertools.chain(*loops))
    rest = [i for i, each in enumerate(motions) if each.repeats > 1 and i not in looped]
    loops += [[rest[i] for i in each] for each in group([shapes[i] for i in rest])]
    return ([motions[i] for i in each] for each in loops)


def _commonest_way(motions: list[Motion]) -> list[Motion]:
    """Of the latest. Even where a user calls them one loop, two ways are not averaged."""
    motions = motions[-4 * _COMPARED :]
    shapes = [each.shape for each in motions]
    typical = int(distances(shapes).sum(axis=1).argmin())
    return [motions[i] for i in ways_of(np.array(aligned(shapes, typical)[0]))[0]]


def _draft(loop: MotionLoop, name: str, envelope: AnyEnvelope) -> Callable[[], Candidate] | None:
    if isinstance(envelope, ArmEnvelope):
        suits = arm_skills.suits(loop.names, envelope)
        return partial(arm_skills.synthesize, loop, name, envelope) if suits else None
    return partial(flight_skills.synthesize, loop, name, envelope) if loop.names == XYZ else None


def _closing(loop: MotionLoop, shapes: list[Shape], cards: list[Card]) -> Card | None:
    """The skill that was learned from some of these episodes, and draws this shape."""
    episodes, wanted = set(loop.episodes), mean_shape(shapes)[0]

    def unlikeness(card: Card) -> float:
        control = np.array(card.routes[1][0].spline.control)
        if control.shape[1] != wanted.points.shape[1]:  # A tool's path, and the arm's joints.
            return WIDEST / 2
        drawn = Shape.of(Track(spline.PHASE, spline.curve(control)(spline.PHASE)), wanted.headed)
        return distance(drawn, wanted) if drawn else math.inf

    related = (c for c in cards if episodes & set(c.provenance.fitted_on) and any(c.routes[1:2]))
    apart, card = min(((unlikeness(c), c) for c in related), key=lambda x: x[0], default=(1, None))
    return card if apart < WIDEST else None
