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
from clc_ros.core.schema import Array
from clc_ros.core.world import World
from clc_ros.motion import paths
from clc_ros.motion.fitting import Curve, fit_curve
from clc_ros.motion.retiming import ramped
from clc_ros.motion.spline import AT_REST, PHASE, basis, on_norms, repeated, timed
from clc_ros.planning.robots import Rules, space_of
from clc_ros.planning.space import Space

_SHORTEST_SPAN = 0.5  # m; a shorter move has no heading worth the name
_BRIEFEST = 0.05  # s
# Of a detour. A negative one passes on the other side.
_WIDENINGS = (1.0, 1.25, -1.0, -1.25, 1.6, -1.6)

Demonstration = tuple[FlownMove, Track]


def shows_a_route(move: FlownMove) -> bool:
    brief = move.ended - move.began < 0.5
    return (
        move.kind not in ("wait", "action", "linear")
        and not brief
        and (move.kind != "transit" or math.hypot(*move.axis) >= _SHORTEST_SPAN)
    )


def fit_routes(demos: list[Demonstration], speed: float, rules: Rules) -> list[Route]:
    """One route for each way in which the move was flown.

    Paths on opposite sides of an obstacle lie farther apart than a robot may stray, and only paths
    that are nearer than that everywhere are averaged.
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
        ways = hierarchy.fcluster(tree, rules.tracking.stray, "distance")

    routes, limits = [], on_norms(*space_of(rules).norm_limits(speed))
    for way in np.unique(ways):
        members = np.flatnonzero(ways == way)
        mean = np.mean([local[i].positions for i in members], axis=0)
        duration = float(np.mean([local[i].duration for i in members]))
        curve = fit_curve(mean, duration, AT_REST, limits)
        kind = demos[0][0].kind
        aside = paths.peak(_aside(curve, kind == "joints"))
        detour = kind in ("transit", "joints") and aside > rules.tracking.stray
        routes.append(
            Route(
                spline=curve.to_spline(),
                span=span,
                detour=detour,
                demonstrations=len(members),
                sources=outlines([local[i].positions for i in members]),
            )
        )
    return routes


def outlines(motions: list[Array]) -> list[list[list[float]]]:
    """The last few, each as a few points at equal distances."""
    return [paths.even_points(each, 32).round(3).tolist() for each in motions[-6:]]


class Routes:
    """The routes of one move, ready to generate from."""

    def __init__(self, routes: list[Route], in_joints: bool) -> None:
        self._variants: list[tuple[Curve, Route]] = []
        for route in routes:
            curve = Curve.from_spline(route.spline)
            for widening in _WIDENINGS if route.detour else (1.0,):
                control = curve.control + (widening - 1) * _aside(curve, in_joints)
                self._variants.append((replace(curve, control=control), route))
        self._periodic = bool(routes) and all(each.periodic for each in routes)
        self._variants.sort(key=lambda each: paths.arc_length(each[0].control)[-1])

    def trajectories(self, move: Move, space: Space, world: World) -> Iterator[Trajectory]:
        """Candidates, shortest first, each as quick as the limits allow."""
        if move.still:
            yield Trajectory.still(move.start, move.seconds)
        elif move.kind == "linear" and move.via is not None:
            even = ramped(move.via)
            yield space.hurried(move, even.positions, world) or space.quickest(move, even, world)
        elif move.laps > 1 and move.via is not None and not self._periodic:
            yield space.retime(move, move.via, world)
        elif not self._variants:
            yield _placed(_line(len(move.start)), np.eye(len(move.start)), move, space, world, True)
        else:
            for curve, route in self._variants:
                frame = _world_from_move(move, route.span)
                if route.periodic:
                    yield _lapped(curve, frame, move, space, world)
                else:
                    hurry = not route.rhythmic and move.kind != "path"
                    yield _placed(curve, frame, move, space, world, hurry)


def _aside(curve: Curve, in_joints: bool) -> Array:
    """What makes it a detour: a drone's way to the side, or an arm's way off the straight one."""
    control = curve.control
    if not in_joints:
        return control * [0.0, 1.0, 0.0]
    return control - control[0] - np.outer(curve.progress, control[-1] - control[0])


def _world_from_move(move: Move | FlownMove, span: float) -> Array:
    """Turns x onto the move's axis and scales `span` to it. Only a path scales in height."""
    if move.kind == "joints":
        return np.eye(len(move.start))
    x, y = move.axis[0] / span, move.axis[1] / span
    return np.array([[x, -y, 0.0], [y, x, 0.0], [0.0, 0.0, x if move.kind == "path" else 1.0]])


def _placed(
    curve: Curve, frame: Array, move: Move, space: Space, world: World, hurry: bool
) -> Trajectory:
    control = move.start + curve.control @ frame.T
    control = paths.with_ends(control, curve.progress, move.start, move.goal)
    if hurry and (found := space.hurried(move, basis(len(control))[0] @ control, world)):
        return found
    limits = on_norms(*space.norm_limits(move.speed))
    return space.quickest(move, timed(control, _BRIEFEST, limits), world)


def _lapped(curve: Curve, frame: Array, move: Move, space: Space, world: World) -> Trajectory:
    """From rest to rest, with no stop between laps."""
    control = move.start + (curve.control - curve.control[0]) @ frame.T
    control = paths.with_ends(control, curve.progress, move.start, move.start)
    limits, shift = on_norms(*space.norm_limits(move.speed)), move.goal - move.start
    return space.quickest(move, repeated(control, shift, move.laps, True, _BRIEFEST, limits), world)


def _in_own_frame(move: FlownMove, track: Track, span: float) -> Track:
    times = move.began + PHASE * (move.ended - move.began)
    flown, start = track.at(times), np.array(move.start)
    flown = paths.with_ends(flown, paths.progress(flown), start, np.array(move.goal))
    if move.kind == "vertical":  # What it did sideways was wind.
        flown[:, :2] = start[:2]
    return Track(times, (flown - start) @ np.linalg.inv(_world_from_move(move, span)).T)


def _off_chord(local: Track, move: FlownMove, span: float) -> Array:
    """Offsets from the straight line, as they were flown."""
    points = paths.evenly_spaced(local, 40).positions
    offsets = points - np.linspace(points[0], points[-1], len(points))
    return offsets * (math.hypot(*move.axis) / span if move.kind == "transit" else 1.0)


@cache
def _line(dimension: int) -> Curve:
    return fit_curve(np.outer(paths.ramp(PHASE), np.eye(dimension)[-1]), 1.0, AT_REST)
