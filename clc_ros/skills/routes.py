"""Primitives for single moves: fitted in the move's own frame, and placed back into the world."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.cluster import hierarchy

from clc_ros.core.card import Route
from clc_ros.core.episode import FlownMove, Track
from clc_ros.core.plan import Move, Trajectory
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.motion import paths
from clc_ros.motion.fitting import fit_primitive
from clc_ros.motion.primitive import PHASE, Primitive, timed

_SHORTEST_SPAN = 0.5  # m; a shorter move has no heading worth the name
# Of a detour. A negative one passes on the other side.
_WIDENINGS = (1.0, 1.25, -1.0, -1.25, 1.6, -1.6)

Demonstration = tuple[FlownMove, Track]


def shows_a_route(move: FlownMove) -> bool:
    brief = move.ended - move.began < 0.5
    return (
        move.kind != "wait"
        and not brief
        and (move.kind != "transit" or math.hypot(*move.axis) >= _SHORTEST_SPAN)
    )


def fit_routes(demos: list[Demonstration], speed: float, rules: FlightRules) -> list[Route]:
    """One route for each way in which the move was flown.

    Paths on opposite sides of an obstacle lie over a body's width apart, and only paths that are
    nearer than that everywhere are averaged.
    """
    if not demos:
        return []
    span = float(np.median([math.hypot(*move.axis) for move, _ in demos]))
    local = [_in_own_frame(move, track, span) for move, track in demos]
    ways = np.ones(len(demos), dtype=int)
    if len(demos) > 1:
        sideways = np.array(
            [_off_chord(each, demo[0], span) for each, demo in zip(local, demos, strict=True)]
        )
        apart = np.linalg.norm(sideways[:, None] - sideways, axis=3).max(axis=2)
        tree = hierarchy.linkage(apart[np.triu_indices(len(demos), 1)], "complete")
        ways = hierarchy.fcluster(tree, rules.body, "distance")

    routes = []
    for way in np.unique(ways):
        members = np.flatnonzero(ways == way)
        primitive = fit_primitive(
            [(local[i].times, local[i].positions) for i in members],
            max_speed=speed,
            max_acceleration=rules.acceleration,
            at_rest=True,
        )
        aside = paths.peak(primitive.control[:, 1:2])
        detour = demos[0][0].kind == "transit" and aside > rules.body
        spline = primitive.to_spline()
        routes.append(Route(spline=spline, span=span, detour=detour, demonstrations=len(members)))
    return routes


class Routes:
    """The routes of one move, ready to generate from."""

    def __init__(self, routes: list[Route]) -> None:
        self._variants: list[tuple[Primitive, float]] = []
        for route in routes:
            primitive = Primitive.from_spline(route.spline)
            for widening in _WIDENINGS if route.detour else (1.0,):
                control = primitive.control * [1.0, widening, 1.0]
                self._variants.append((replace(primitive, control=control), route.span))
        self._variants.sort(key=lambda each: paths.arc_length(each[0].control)[-1])

    def trajectories(self, move: Move, rules: FlightRules) -> Iterator[Trajectory]:
        """Candidates, shortest first, each as quick as the limits allow."""
        if move.kind == "wait":
            yield Trajectory.still(move.start, move.seconds)
        elif not self._variants:
            yield _placed(_line(), np.eye(3), move, rules)
        for primitive, span in self._variants:
            yield _placed(primitive, _world_from_move(move, span), move, rules)


def _world_from_move(move: Move | FlownMove, span: float) -> Array:
    """Turns x onto the move's axis and scales `span` to it. Only a path scales in height."""
    x, y = move.axis[0] / span, move.axis[1] / span
    return np.array([[x, -y, 0.0], [y, x, 0.0], [0.0, 0.0, x if move.kind == "path" else 1.0]])


def _placed(primitive: Primitive, frame: Array, move: Move, rules: FlightRules) -> Trajectory:
    control = move.start + primitive.control @ frame.T
    control = paths.with_ends(control, primitive.progress, move.start, move.goal)
    return timed(control, 0.05, move.speed, rules.acceleration)


def _in_own_frame(move: FlownMove, track: Track, span: float) -> Track:
    times = move.began + PHASE * (move.ended - move.began)
    flown, start = track.at(times), np.array(move.start)
    flown = paths.with_ends(flown, paths.progress(flown), start, np.array(move.goal))
    if move.kind == "vertical":  # What it did sideways was wind.
        flown[:, :2] = start[:2]
    return Track(times, (flown - start) @ np.linalg.inv(_world_from_move(move, span)).T)


def _off_chord(local: Track, move: FlownMove, span: float) -> Array:
    """Offsets from the straight line, in metres as they were flown."""
    points = paths.evenly_spaced(local, 40).positions
    offsets = points - np.linspace(points[0], points[-1], len(points))
    return offsets * (math.hypot(*move.axis) / span if move.kind == "transit" else 1.0)


@cache
def _line() -> Primitive:
    ramped = paths.ramp(PHASE)
    return fit_primitive([(PHASE, np.outer(ramped, [0.0, 0.0, 1.0]))], at_rest=True)
