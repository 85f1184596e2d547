"""Repetition in imported flights, from their geometry alone."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d

from clc_ros.core.card import Card, Provenance, Route, Variable
from clc_ros.core.episode import XYZ, Episode, Track
from clc_ros.core.progress import Progress
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.motion import paths
from clc_ros.motion.learning import fit_primitive
from clc_ros.motion.spline import PHASE
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.skills.candidate import Candidate, Case, Found, split
from clc_ros.skills.detect.loops import MIN_REPEATS, WIDEST, group
from clc_ros.skills.detect.segments import segment
from clc_ros.skills.detect.shapes import SAMPLES, Shape, aligned, distance, mean_shape
from clc_ros.skills.routes import outlines

_RANGE = (0.8, 1.25)  # How far beyond the flights a size or speed is tried.
_WAYPOINT_STRIDE = 4


@dataclass(frozen=True)
class Motion:
    """The mean of one flight's repeats of one shape."""

    episode: int
    source: str
    repeats: int
    shape: Shape
    pace: Array  # (SAMPLES,) the share of the time spent after each point
    size: float  # m across
    speed: float  # m/s at its quickest


@dataclass(frozen=True)
class MotionLoop:
    motions: list[Motion]

    @property
    def episodes(self) -> list[int]:
        return sorted({each.episode for each in self.motions})

    @property
    def shape(self) -> Shape:
        return mean_shape([each.shape for each in self.motions])[0]


def find(
    episodes: list[Episode], cards: list[Card], envelope: AnyEnvelope, progress: Progress
) -> Iterator[Found]:
    """A loop that one of the `cards` closes keeps that card's name."""
    if not isinstance(envelope, Envelope):  # Imported flights are a drone's.
        return
    taken, rules = {card.name for card in cards}, envelope.flight_rules()
    for loop in find_motion_loops(episodes, progress):
        known = _drawing(loop, cards)
        cards = [card for card in cards if card is not known]
        names = (f"{'lap' if loop.shape.closed else 'path'}-{i}" for i in itertools.count(1))
        name = known.name if known else next(each for each in names if each not in taken)
        taken.add(name)
        yield Found(
            name,
            loop.episodes,
            sorted({each.source for each in loop.motions}),
            MIN_REPEATS,
            partial(synthesize, loop, name, rules, envelope.column.ground),
            repeats=sum(each.repeats for each in loop.motions),
        )


def _drawing(loop: MotionLoop, cards: list[Card]) -> Card | None:
    """The skill that was learned from some of these flights, and draws this shape."""
    wanted = loop.shape
    alike = [
        (distance(shape, wanted), card)
        for card in cards
        if set(card.provenance.fitted_on) & set(loop.episodes) and (shape := shape_of(card))
    ]
    apart, card = min(alike, key=lambda pair: pair[0], default=(WIDEST, None))
    return card if apart < WIDEST else None


def find_motion_loops(episodes: list[Episode], progress: Progress) -> list[MotionLoop]:
    flights = [
        replace(each, track=Track(each.track.times, each.track.positions[:, :3]), names=XYZ)
        for each in episodes
        if each.source is not None and each.names[:3] == XYZ
    ]
    motions: list[Motion] = []
    for done, flight in enumerate(flights, 1):
        singles = [_motion(flight, each) for each in segment(flight.track)]
        motions += [
            _mean([singles[i] for i in each]) for each in group([one.shape for one in singles])
        ]
        progress("Segmenting flights", done, len(flights))
    # Beside real repeats, a stray lap is a way in or out of them.
    most = {
        id_: max(each.repeats for each in motions if each.episode == id_)
        for id_ in {each.episode for each in motions}
    }
    motions = [each for each in motions if each.repeats > 1 or most[each.episode] == 1]
    loops = [
        MotionLoop([motions[i] for i in each]) for each in group([one.shape for one in motions])
    ]
    repeated = [loop for loop in loops if sum(each.repeats for each in loop.motions) > 1]
    return sorted(repeated, key=lambda loop: -len(loop.episodes))


def _motion(flight: Episode, track: Track) -> Motion:
    shape = Shape.of(track)
    assert shape is not None  # Segments move.
    steps = np.diff(paths.evenly_spaced(track, SAMPLES + 1).times)
    steps = np.minimum(steps, 4 * np.median(steps))  # A pause is no part of the shape.
    steps = gaussian_filter1d(steps, 4, mode="wrap" if shape.closed else "nearest")
    speed = track.length / SAMPLES / float(np.quantile(steps, 0.1))
    size = paths.extent(track.positions)
    return Motion(flight.id, str(flight.source), 1, shape, steps / steps.sum(), size, speed)


def _mean(motions: list[Motion]) -> Motion:
    shape, shifts = mean_shape([each.shape for each in motions])
    pace = np.mean(
        [np.roll(each.pace, -shift) for each, shift in zip(motions, shifts, strict=True)], axis=0
    )
    size, speed = np.median([(each.size, each.speed) for each in motions], axis=0).tolist()
    repeats = sum(each.repeats for each in motions)
    return Motion(motions[0].episode, motions[0].source, repeats, shape, pace, size, speed)


def shape_of(card: Card) -> Shape | None:
    """What a skill from imported flights draws; None for any other skill."""
    if card.world is not None or not (follow := card.definition.steps[1].follow):
        return None
    points = np.array([(0.0, 0.0, 0.0), *follow.path])
    return Shape.of(Track(np.arange(len(points), dtype=float), points))


def synthesize(loop: MotionLoop, name: str, rules: FlightRules, ground: float) -> Candidate:
    """A skill that takes off, flies the shape once from rest to rest, and lands."""
    fitted, held_out = split(loop.episodes)
    mean = _mean([each for each in loop.motions if each.episode in fitted])
    points = mean.shape.points
    points = np.vstack([points, points[0] if mean.shape.closed else 2 * points[-1] - points[-2]])
    unit = (points - points[0]) / paths.extent(points)

    sizes, speeds = np.array([(each.size, each.speed) for each in loop.motions]).T
    size, speed = _range(sizes, np.inf, "m"), _range(speeds, rules.speed, "m/s")
    floor = max(rules.fence.min[2], ground + rules.body) + float(rules.room(speed.high[0]))
    lowest = round(float(floor + 0.35 - unit[:, 2].min() * size.high[0]), 1)
    parameters = {
        "size": size,
        "speed": speed,
        "height": Variable(low=[lowest], high=[lowest + 1.5], unit="m"),
    }
    typical = {
        "size": _rounded(mean.size),
        "speed": min(_rounded(mean.speed), speed.high[0]),
        "height": lowest,
    }
    definition = _definition(unit, typical, parameters, len(loop.episodes))
    route = _route(unit, mean, typical["speed"], rules, len(fitted))
    shapes = [each.shape for each in loop.motions if each.episode in fitted]
    scale = mean.size / paths.extent(points)
    flown = [(each - points[0]) * scale for each in aligned([mean.shape, *shapes], 0)[0][1:]]

    card = Card(
        name=name,
        task_type=name,
        definition=definition,
        world=None,
        variables=parameters,
        routes=[[], [route.model_copy(update={"sources": outlines(flown)})], []],
        provenance=Provenance(fitted_on=fitted, held_out=held_out),
    )
    # The cases start where the largest motion lies in the middle of the fence.
    middle = (
        np.add(rules.fence.min, rules.fence.max)
        - size.high[0] * (unit.min(axis=0) + unit.max(axis=0))
    ) / 2
    start, world = np.array([*middle[:2], ground]), World(ground=ground)
    cases = [
        Case(
            Task.bind(
                name,
                definition,
                {"size": each.size, "speed": min(each.speed, speed.high[0])},
                start,
                world,
            ),
            each.shape,
        )
        for each in loop.motions
        if each.episode in held_out
    ]
    return Candidate(card, cases)


def _range(values: Array, most: float, unit: str) -> Variable:
    high = min(values.max() * _RANGE[1], most)
    low = min(values.min(), high) * _RANGE[0]
    return Variable(low=[_rounded(low)], high=[_rounded(high)], unit=unit)


def _definition(
    unit: Array, typical: dict[str, float], parameters: dict[str, Variable], flights: int
) -> TaskType:
    path = unit[_WAYPOINT_STRIDE::_WAYPOINT_STRIDE].round(4).tolist()
    return TaskType.model_validate(
        {
            "description": f"A motion that {flights} imported flights repeat.",
            "arguments": {
                name: {"type": "number", "unit": parameters[name].unit, "default": value}
                for name, value in typical.items()
            },
            "steps": [
                {"takeoff": {"height": "$height"}},
                {"follow": {"path": path, "scale": "$size", "speed": "$speed", "heading": "keep"}},
                "land",
            ],
            "postconditions": ["landed"],
        }
    )


def _route(unit: Array, mean: Motion, speed: float, rules: FlightRules, flights: int) -> Route:
    flown = Track(np.concatenate([[0.0], np.cumsum(mean.pace)]), unit * mean.size)
    duration = flown.length / SAMPLES / np.quantile(mean.pace, 0.1) / speed / (1 - paths.RAMP_SHARE)
    demo = PHASE * duration, flown.at(paths.ramp(PHASE))
    primitive = fit_primitive(
        [demo], max_speed=speed, max_acceleration=rules.acceleration, at_rest=True
    )
    return Route(spline=primitive.ways[0].curve.to_spline(), span=mean.size, demonstrations=flights)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
