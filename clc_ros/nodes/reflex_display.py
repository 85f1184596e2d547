"""The reflex's last decision as a diagnostic status and as RViz markers."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from clc_ros.core.geofence import Geofence, Zone, corners
from clc_ros.core.schema import Array
from clc_ros.core.world import Box, Cylinder, Shape
from clc_ros.nodes import diagnostics, messages
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.envelope import Envelope

_GREEN, _AMBER, _RED = (0.2, 0.8, 0.3), (1.0, 0.7, 0.1), (0.9, 0.1, 0.1)


def health(snapshot: dict[str, Any], sources: list[str]) -> diagnostics.Health:
    causes = [cause for cause in snapshot["causes"] if cause != "command_stale"]
    level = diagnostics.WARN if causes else diagnostics.OK
    if snapshot["latched"] or (causes and snapshot["mode"] == "stop"):
        level = diagnostics.ERROR
    values = {
        "mode": snapshot["mode"],
        "latched": ", ".join(snapshot["latched"]),
        "failed sources": ", ".join(
            each for i, each in enumerate(sources) if snapshot["failed_sources"] >> i & 1
        ),
        "clearance (m)": f"{snapshot['clearance']:.2f}",
        "latency (ms)": f"{1e3 * snapshot['latency']:.3f}",
    }
    if "joint_clearance" in snapshot:
        values["joint clearance (rad or m)"] = f"{snapshot['joint_clearance']:.3f}"
    idle = "idle" if snapshot["causes"] else "following commands"
    return level, ", ".join(causes) or idle, values


def drone_markers(snapshot: dict[str, Any], envelope: Envelope) -> list[Any]:
    fence = envelope.geofence
    colour = {"pass": _GREEN, "filter": _AMBER}.get(snapshot["mode"], _RED)
    outline = [*_prism(Zone(min=fence.min, max=fence.max), fence)]
    outline += _prism(Zone(polygon=fence.polygon), fence) if fence.polygon else []
    zones = [point for zone in fence.keep_out.values() for point in _prism(zone, fence)]
    cone = _cone(snapshot["apex"], snapshot["tip"], envelope)
    marker = partial(_marker, snapshot["frame"])
    return [
        marker("fence", Marker.LINE_LIST, outline, _AMBER, 0.04),
        marker("keep_out", Marker.LINE_LIST, zones, _RED, 0.04),
        marker("cone", Marker.LINE_LIST, cone, colour, 0.015),
        marker("nearest", Marker.SPHERE_LIST, snapshot["points"], _RED, 0.1),
    ]


def arm_markers(snapshot: dict[str, Any], envelope: ArmEnvelope) -> list[Any]:
    marker, outline = partial(_marker, envelope.frame), []
    if space := envelope.workspace:
        box = Geofence(min=space.min, max=space.max)
        outline = [*_prism(Zone(min=box.min, max=box.max), box)]
    solids = {"keep_out": (envelope.keep_out, _RED), "static": (envelope.obstacles.static, _AMBER)}
    return [
        marker("workspace", Marker.LINE_LIST, outline, _AMBER, 0.005),
        *(
            _solid(marker(f"{kind}/{name}", 0, [], rgb, 0.0), shape)
            for kind, (shapes, rgb) in solids.items()
            for name, shape in shapes.items()
        ),
        marker("nearest", Marker.SPHERE_LIST, snapshot["points"], _RED, 0.03),
    ]


def _marker(
    frame: str, name: str, kind: int, points: Iterable[Any], rgb: tuple[float, ...], size: float
) -> Any:
    result = Marker(ns=name, type=kind, color=ColorRGBA(r=rgb[0], g=rgb[1], b=rgb[2], a=1.0))
    result.header.frame_id = frame
    result.scale.x = result.scale.y = result.scale.z = size
    result.points = [Point(x=float(x), y=float(y), z=float(z)) for x, y, z in points]
    result.action = Marker.ADD if result.points else Marker.DELETE
    return result


def _solid(marker: Any, shape: Shape) -> Any:
    if isinstance(shape, Box):
        marker.type, size, turn = Marker.CUBE, shape.size, marker.pose.orientation
        turn.z, turn.w = np.sin(shape.yaw / 2), np.cos(shape.yaw / 2)
    elif isinstance(shape, Cylinder):
        marker.type, size = Marker.CYLINDER, (2 * shape.radius, 2 * shape.radius, shape.height)
    else:
        marker.type, size = Marker.SPHERE, (2 * shape.radius,) * 3
    messages.assign(marker.pose.position, np.array(shape.center))
    messages.assign(marker.scale, np.array(size))
    marker.action, marker.color.a = Marker.ADD, 0.3
    return marker


def _prism(zone: Zone, fence: Geofence) -> Iterator[tuple[float, float, float]]:
    (x0, y0, z0), (x1, y1, z1) = zone.min or fence.min, zone.max or fence.max
    ring = corners(zone.polygon or [x0, y0, x1, y0, x1, y1, x0, y1])
    for a, b in zip(ring, np.roll(ring, -1), strict=True):
        for point, z in ((a, z0), (b, z0), (a, z1), (b, z1), (a, z0), (a, z1)):
            yield point.real, point.imag, z


def _cone(apex: Array, tip: Array, envelope: Envelope) -> Iterator[Array]:
    """The space that the body may sweep while it brakes: two rings and the lines between."""
    radius, length = envelope.vehicle.radius, float(np.linalg.norm(tip - apex))
    _, u, v = np.linalg.svd((tip - apex if length > 1e-3 else np.array([0, 0, 1.0]))[None])[2]
    angles = np.linspace(0, 2 * np.pi, 13)[:, None]
    ring = np.cos(angles) * u + np.sin(angles) * v
    near, far = apex + radius * ring, tip + (radius + envelope.vehicle.drift * length) * ring
    for i in range(12):
        yield from (near[i], near[i + 1], far[i], far[i + 1], near[i], far[i])
