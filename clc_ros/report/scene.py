"""Paths among a world's shapes, in three dimensions."""

from collections.abc import Sequence

import numpy as np

from clc_ros.core.episode import XYZ, Episode
from clc_ros.core.schema import Array
from clc_ros.core.world import Box, Cylinder, Shape, World
from clc_ros.report import plots
from clc_ros.report.plots import COLOURS, Figure, Trace

_MOST_POINTS = 200  # Of one path.
_MOST_SHAPES = 40  # The nearest; a scanned site has thousands.
_AFTER = 0.1  # s after its episode in which an incident still belongs to it


def has_path(episode: Episode) -> bool:
    """Of some, such as another program's trajectories, only the joints are known."""
    in_space = episode.record.mode != "external" if episode.record else episode.names[:3] == XYZ
    return in_space and len(episode.path.times) > 1 and episode.path.positions.shape[1] == 3


def holds(episode: Episode, t: float) -> bool:
    times = episode.track.times
    return bool(len(times) and times[0] <= t <= times[-1] + _AFTER)


def paths(several: Sequence[Array], name: str, colour: str, width: int = 4) -> Trace:
    """As one trace with gaps, which draws much faster than many."""
    parts = []
    for path in several:
        kept = np.linspace(0, len(path) - 1, min(len(path), _MOST_POINTS)).round().astype(int)
        parts += [path[kept], np.full((1, 3), np.nan)]
    style = {"mode": "lines", "line": {"color": colour, "width": width}, "hoverinfo": "x+y+z"}
    return _xyz(np.vstack(parts)) | {"type": "scatter3d", "name": name} | style


def points(cloud: Array, name: str, colour: str) -> Trace:
    style = {"mode": "markers", "marker": {"color": colour, "size": 2}, "hoverinfo": "skip"}
    return _xyz(cloud) | {"type": "scatter3d", "name": name} | style


def marks(labelled: Sequence[tuple[Array, str]], name: str) -> list[Trace]:
    if not labelled:
        return []
    style = {
        "mode": "markers",
        "marker": {"color": COLOURS["bad"], "size": 5, "symbol": "diamond"},
        "text": [plots.text(label) for _, label in labelled],
        "hoverinfo": "text",
    }
    places = np.array([place for place, _ in labelled])
    return [_xyz(places) | {"type": "scatter3d", "name": name} | style]


def figure(
    traces: list[Trace],
    world: World | None,
    arm: bool,
    reach: float = np.inf,
    way: complex = 0j,
) -> Figure:
    """With the shapes within `reach` of the first trace. A drone's `way` is seen from its side."""
    solids = []
    if world:
        first = np.array([traces[0][axis] for axis in "xyz"]).T
        first = first[np.isfinite(first).all(axis=1)]
        away: dict[str, float] = {}
        for point in first[:: len(first) // 20 + 1]:
            for name, distance in world.distances(point).items():
                away[name] = min(distance, away.get(name, np.inf))
        near = sorted((name for name in away if away[name] < reach), key=away.__getitem__)
        solids = [_solid(name, world.shapes[name]) for name in near[:_MOST_SHAPES]]
    axes = {
        f"{axis}axis": {"title": {"text": f"{name} (m)"}, "nticks": 6, "zeroline": False}
        for axis, name in zip("xyz", "xyz" if arm else ("east", "north", "up"), strict=True)
    }
    side = (-0.9 - 1.7j) * way / abs(way) if way else 0.55 - 1.7j
    eye = (1.7, -0.6, 1.2) if arm else (side.real, side.imag, 1.0)
    camera = {"eye": dict(zip("xyz", eye, strict=True)), "center": {"x": 0, "y": 0, "z": -0.2}}
    return plots.figure(
        traces + solids,
        scene={"aspectmode": "data", "camera": camera, **axes},
        margin=dict.fromkeys("lrtb", 0),
        legend={"orientation": "h", "y": 1, "itemsizing": "constant"},
        showlegend=True,
    )


def _solid(name: str, shape: Shape) -> Trace:
    """Rings of points, one above the other, joined into a closed surface."""
    if isinstance(shape, Box):
        corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2
        ring = (corners.real * shape.size[0] + 1j * corners.imag * shape.size[1]) * np.exp(
            1j * shape.yaw
        )
    else:
        ring = shape.radius * np.exp(2j * np.pi * np.arange(24) / 24)
    if isinstance(shape, Box | Cylinder):
        half = (shape.size[2] if isinstance(shape, Box) else shape.height) / 2
        levels = [(0.0, -half), (1.0, -half), (1.0, half), (0.0, half)]
    else:
        levels = [
            (np.sin(angle), -shape.radius * np.cos(angle)) for angle in np.linspace(0, np.pi, 13)
        ]
    points = np.array([(scale * p.real, scale * p.imag, z) for scale, z in levels for p in ring])
    count = len(ring)
    here = np.arange(len(points) - count)
    beside = here - here % count + (here + 1) % count
    i, j, k = np.hstack(
        [[here, beside, beside + count], [here, beside + count, here + count]]
    ).tolist()
    style = {
        "color": "#c3cad2",
        "flatshading": True,
        "lighting": {"ambient": 0.75, "diffuse": 0.45, "specular": 0},
        "hoverinfo": "text",
        "text": plots.text(name),
    }
    return _xyz(points + shape.center) | {"type": "mesh3d", "i": i, "j": j, "k": k} | style


def _xyz(points: Array) -> Trace:
    return dict(zip("xyz", points.T.round(3).tolist(), strict=True))
