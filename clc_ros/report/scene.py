"""Paths among a world's shapes: from above, and in three dimensions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from clc_ros.core.episode import XYZ, Episode
from clc_ros.core.schema import Array
from clc_ros.core.world import Box, Cylinder, Shape, World
from clc_ros.report import plots
from clc_ros.report.plots import COLOURS, Figure, Trace
from clc_ros.report.sketch import Sketch, inner, ticks

_MOST_POINTS = 200  # Of one path.
_MOST_SHAPES = 40  # The nearest; a scanned site has thousands.
_AFTER = 0.1  # s after its episode in which an incident still belongs to it
_PLAN = 730, 430  # px
_SOLID = "#c3cad2"
# By whether the robot is an arm.
_AXES = {False: ("east (m)", "north (m)", "up (m)"), True: ("x (m)", "y (m)", "z (m)")}


def has_path(episode: Episode) -> bool:
    """Of some, such as another program's trajectories, only the joints are known."""
    in_space = episode.record.mode != "external" if episode.record else episode.names[:3] == XYZ
    points = episode.path.positions
    return in_space and len(points) > 1 and points.shape[1] == 3 and bool(np.isfinite(points).all())


def holds(episode: Episode, t: float) -> bool:
    times = episode.track.times
    return bool(len(times) and times[0] <= t <= times[-1] + _AFTER)


def from_above(
    by_mode: Mapping[str, Sequence[Array]],
    incidents: Sequence[tuple[Array, str]],
    world: World | None,
    arm: bool,
) -> Sketch:
    joined = {mode: _joined(paths) for mode, paths in by_mode.items()}
    points = np.vstack(list(joined.values()))
    low, high = np.nanmin(points, axis=0)[:2], np.nanmax(points, axis=0)[:2]
    pixels = np.array(inner(_PLAN))
    half = pixels * max(((high - low) / pixels).max(), 1e-3) * 0.6  # At one scale both ways.
    across, up = zip((low + high) / 2 - half, (low + high) / 2 + half, strict=True)
    sketch = Sketch(_PLAN, across, up, _AXES[arm][:2], ticks(across, 10), ticks(up))
    for name, shape in _nearest(world, points, np.inf).items():
        ring = _ring(shape) + complex(*shape.center[:2])
        sketch.line(ring.real, ring.imag, "none", name, fill=COLOURS["imported"], opacity=0.35)
    for mode, path in joined.items():
        sketch.legend[mode] = COLOURS[mode]
        sketch.line(path[:, 0], path[:, 1], COLOURS[mode], opacity=0.85)
    for place, causes in incidents:
        sketch.legend["incident"] = COLOURS["bad"]
        sketch.dot(place[0], place[1], COLOURS["bad"], causes, 5.5)
    return sketch


def around(before: Array, after: Array, cloud: Array, world: World | None, arm: bool) -> Figure:
    """The path up to a trigger and on from it, with what was sensed and what is mapped nearby."""
    reach, here = 1.0 if arm else 6.0, after[0]
    ground = world.ground + reach / 50 if world else -np.inf
    cloud = cloud[(np.linalg.norm(cloud - here, axis=1) < reach) & (cloud[:, 2] > ground)]
    traces = [
        _spatial(before, "before", mode="lines", line={"color": COLOURS["skill"], "width": 6}),
        _spatial(after, "after", mode="lines", line={"color": COLOURS["reflex"], "width": 6}),
        _spatial(after[:1], "trigger", mode="markers", marker={"color": COLOURS["bad"], "size": 6}),
    ]
    if len(cloud):
        dots = {"mode": "markers", "marker": {"color": COLOURS["interpreter"], "size": 2}}
        traces.append(_spatial(cloud[:: len(cloud) // 1500 + 1], "sensed at the trigger", **dots))
    traces += [_solid(*each) for each in _nearest(world, np.vstack([before, after]), reach).items()]
    way = complex(*(here - before[0])[:2])  # A drone is seen from beside it, an arm from the front.
    side = 1.7 - 0.6j if arm else (-0.9 - 1.7j) * (way / abs(way) if way else 1j)
    # Plotly's own framing would cut a long, thin scene off.
    shown = np.vstack([before, after, cloud])
    middle, sides = (shown.min(axis=0) + shown.max(axis=0)) / 2, np.ptp(shown, axis=0) + reach / 3
    sides = np.maximum(sides, sides.max() / 3)
    view = {
        f"{axis}axis": {"title": {"text": title}, "range": ends, "nticks": 6, "zeroline": False}
        for axis, title, ends in zip(
            "xyz", _AXES[arm], (middle + np.outer([-0.5, 0.5], sides)).T.tolist(), strict=True
        )
    }
    aspect = dict(zip("xyz", plots.values(1.7 * sides / np.linalg.norm(sides)), strict=True))
    camera = {"eye": {"x": side.real, "y": side.imag, "z": 1.1}, "center": {"z": -0.2}}
    return plots.figure(
        traces,
        scene={"aspectmode": "manual", "aspectratio": aspect, "camera": camera, **view},
        margin=dict.fromkeys("lrtb", 0),
        legend={"orientation": "h", "y": 1, "itemsizing": "constant"},
    )


def _joined(paths: Sequence[Array]) -> Array:
    """As one with gaps, which draws much faster than many."""
    parts = []
    for path in paths:
        kept = np.linspace(0, len(path) - 1, min(len(path), _MOST_POINTS)).round().astype(int)
        parts += [path[kept], np.full((1, 3), np.nan)]
    return np.vstack(parts)


def _nearest(world: World | None, points: Array, reach: float) -> dict[str, Shape]:
    if world is None:
        return {}
    away: dict[str, float] = {}
    points = points[np.isfinite(points).all(axis=1)]
    for point in points[:: len(points) // 50 + 1]:
        for name, distance in world.distances(point).items():
            away[name] = min(distance, away.get(name, np.inf))
    near = sorted((name for name in away if away[name] < reach), key=away.__getitem__)
    return {name: world.shapes[name] for name in near[:_MOST_SHAPES]}


def _ring(shape: Shape) -> Any:
    """Its outline from above, about its centre, as complex numbers."""
    if isinstance(shape, Box):
        corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2
        outline = corners.real * shape.size[0] + 1j * corners.imag * shape.size[1]
        return outline * np.exp(1j * shape.yaw)
    return shape.radius * np.exp(2j * np.pi * np.arange(24) / 24)


def _solid(name: str, shape: Shape) -> Trace:
    """Rings of points, one above the other, joined into a closed surface."""
    if isinstance(shape, Box | Cylinder):
        half = (shape.size[2] if isinstance(shape, Box) else shape.height) / 2
        levels = [(0.0, -half), (1.0, -half), (1.0, half), (0.0, half)]
    else:
        levels = [(np.sin(a), -shape.radius * np.cos(a)) for a in np.linspace(0, np.pi, 13)]
    ring = _ring(shape)
    points = np.array([(scale * p.real, scale * p.imag, z) for scale, z in levels for p in ring])
    count = len(ring)
    here = np.arange(len(points) - count)
    beside = here - here % count + (here + 1) % count
    faces = np.hstack([[here, beside, beside + count], [here, beside + count, here + count]])
    look = {"color": _SOLID, "flatshading": True, "hoverinfo": "name"}
    light = {"ambient": 0.75, "diffuse": 0.45, "specular": 0}
    corners = dict(zip("ijk", faces.tolist(), strict=True))
    return _spatial(points + shape.center, name, type="mesh3d", lighting=light, **look, **corners)


def _spatial(points: Array, name: str, **style: Any) -> Trace:
    axes = dict(zip("xyz", map(plots.values, points.T), strict=True))
    return {"type": "scatter3d", "name": plots.text(name)} | axes | style
