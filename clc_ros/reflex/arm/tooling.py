"""An arm with what it holds and what it may touch, as the native core takes it."""

from functools import lru_cache
from typing import Any

import _clc_arm as native

from clc_ros.core.errors import InputError, choices
from clc_ros.core.tool import ToolState
from clc_ros.core.world import Shape
from clc_ros.reflex.arm.machine import Machine
from clc_ros.reflex.arm.parts import Part
from clc_ros.reflex.arm.urdf import LARGEST_SHAPE


def native_setup(machine: Machine, state: ToolState, **changes: Any) -> native.Setup:
    """`changes` replace values of `machine.native`. Raises InputError."""
    attached = [_attached(machine, name, shape) for name, shape in state.attached.items()]
    values, cover = machine.native | changes, machine.cover(attached)
    if not (contact := state.contact):
        return native.Setup(values, cover, [], (0, 0, 0), 0, 0)

    limit = machine.settings.tool.contact_speed
    speed = contact.speed or limit
    if speed > limit:
        raise InputError(f"contact.speed: {speed:g} m/s is over tool.contact_speed, {limit:g}")
    links = [part.link for part in cover["parts"]]
    for link in contact.links:
        if link not in links:
            raise InputError(f"contact.links: {link!r} has no shape; {choices(link, set(links))}")
    touching = [index for index, link in enumerate(links) if link in contact.links]
    return native.Setup(values, cover, touching, contact.centre, contact.radius, speed)


@lru_cache(maxsize=32)
def _attached(machine: Machine, name: str, shape: Shape) -> Part:
    if name in machine.links:
        raise InputError(f"attached: {name!r} is already part of the arm")
    sizes = shape.model_dump(exclude={"type", "center", "yaw"})
    most = LARGEST_SHAPE / 4
    if max(*(sizes.get("size") or sizes.values()), *map(abs, shape.center)) > most:
        raise InputError(f"attached.{name}: reaches over {most:g} m; sizes are in metres")
    return machine.tool.part(name, shape, machine.settings.arm.cover_tolerance)
