"""The 3-D view of the flights or the tool's paths, as Plotly data."""

import html
from typing import Any

import numpy as np

from clc_ros.core.episode import XYZ, Episode
from clc_ros.core.incident import Incident
from clc_ros.core.schema import Array
from clc_ros.core.world import Box, Cylinder, Shape

COLOURS = {
    "interpreter": "#c9762b",
    "skill": "#1c7ed6",
    "imported": "#7b8794",
    "incident": "#d6283b",
}
MOST_FLIGHTS = 200
_POINTS_PER_FLIGHT = 400

Trace = dict[str, Any]


def figure(episodes: list[Episode], incidents: list[Incident]) -> dict[str, Any]:
    # Of some, such as another program's trajectories, only the joints are known.
    shown_modes = [
        each
        for each in episodes
        if (each.record.mode != "external" if each.record else each.names[:3] == XYZ)
    ]
    flown = [each for each in shown_modes if len(each.path.times) > 1][-MOST_FLIGHTS:]
    worlds = [each.record.task.world for each in flown if each.record]
    traces = [_solid(name, shape) for name, shape in worlds[-1].shapes.items()] if worlds else []
    shown: set[str] = set()
    for episode in flown:
        mode = episode.record.mode if episode.record else "imported"
        path = episode.path.positions
        stride = len(path) // _POINTS_PER_FLIGHT + 1
        traces.append(
            _xyz(path[::stride])
            | {
                "type": "scatter3d",
                "mode": "lines",
                "line": {"color": COLOURS[mode], "width": 4},
                "name": mode,
                "legendgroup": mode,
                "showlegend": mode not in shown,
                "hoverinfo": "text",
                "text": f"episode {episode.id}",
            }
        )
        shown.add(mode)
    traces += _incident_marks(flown, incidents)
    axes = {
        f"{axis}axis": {"title": {"text": f"{name} (m)"}, "gridcolor": "#dde2e8"}
        for axis, name in zip("xyz", ("east", "north", "up"), strict=True)
    }
    camera = {"eye": {"x": 0.55, "y": -1.7, "z": 1.0}, "center": {"x": 0, "y": 0, "z": -0.25}}
    if flown and flown[-1].record and flown[-1].record.tool_path:  # An arm is seen from the front.
        camera = {"eye": {"x": 1.7, "y": -0.5, "z": 1.0}, "center": {"x": 0, "y": 0, "z": 0.1}}
    layout = {
        "scene": {"aspectmode": "data", "camera": camera, **axes},
        "margin": dict.fromkeys("lrtb", 0),
        "legend": {"x": 0.01, "y": 0.99},
    }
    return {"data": traces, "layout": layout}


def episode_of(incident: Incident, episodes: list[Episode]) -> Episode | None:
    during = (
        each
        for each in episodes
        if each.epoch == incident.epoch
        and len(times := each.track.times)
        and times[0] <= incident.t <= times[-1] + 0.1
    )
    return next(during, None)


def _incident_marks(episodes: list[Episode], incidents: list[Incident]) -> list[Trace]:
    placed = [(each, episode) for each in incidents if (episode := episode_of(each, episodes))]
    if not placed:
        return []
    points = np.vstack([episode.path.at(np.array([each.t])) for each, episode in placed])
    return [
        _xyz(points)
        | {
            "type": "scatter3d",
            "mode": "markers+text",
            "name": "incident",
            "marker": {"color": COLOURS["incident"], "size": 6, "symbol": "diamond"},
            "textfont": {"color": COLOURS["incident"], "size": 13},
            "text": [html.escape(", ".join(each.causes)) for each, _ in placed],
            "hoverinfo": "text",
        }
    ]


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
        "color": "#aab4bf",
        "flatshading": True,
        "hoverinfo": "text",
        "text": html.escape(name),
    }
    return _xyz(points + shape.center) | {"type": "mesh3d", "i": i, "j": j, "k": k} | style


def _xyz(points: Array) -> Trace:
    return dict(zip("xyz", points.T.round(3).tolist(), strict=True))
