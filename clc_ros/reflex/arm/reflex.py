from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import _clc_arm as native
from pydantic import Field

from clc_ros.core.errors import InputError, choices
from clc_ros.core.schema import Model, Name, Number, Point, Positive
from clc_ros.core.world import Shape
from clc_ros.core.yaml_file import Document
from clc_ros.reflex.arm.envelope import ArmEnvelope
from clc_ros.reflex.arm.parts import Part
from clc_ros.reflex.arm.urdf import LARGEST_SHAPE

LARGEST_REGION = 0.5  # m, in radius


class _Contact(Model):
    links: tuple[str, ...] = Field(min_length=1)
    centre: Point
    radius: Number = Field(gt=0, le=LARGEST_REGION)
    speed: Positive


class _Attachment(Model):
    name: Name
    shape: Shape


class ArmReflex(native.ArmReflex):
    """Filters joint velocities so that the arm can always stop. SI units, world frame.

    `set_obstacles(points, stamp)` takes the latest (N, 3) cloud, and `set_people(centres, radii,
    stamp)` the latest (N, 3) and (N,) spheres. `step(t, q, dq, command)` never raises, and returns
    a decision with a finite `command`, a `mode` and a `cause`. Send every command that it returns:
    it predicts through the ones that are still in flight.
    """

    def __init__(self, envelope: ArmEnvelope) -> None:
        super().__init__(envelope.machine.native, envelope.machine.cover([]))
        self._envelope = envelope
        self._attached: dict[str, Part] = {}
        self._contact: _Contact | None = None

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        """Raises ValueError, naming the file, the line and the cause."""
        return cls(ArmEnvelope.from_yaml(path))

    def attach(self, name: str, shape: Shape | Mapping[str, Any]) -> None:
        """Guards an object as part of the arm. Its shape is in the tool's frame."""
        checked = Document("attach", {"name": name, "shape": shape}).validate(_Attachment)
        machine = self._envelope.machine
        if name in machine.links or name in self._attached:
            raise InputError(f"attach: name: {name!r} is already part of the arm")
        sizes = checked.shape.model_dump(exclude={"type", "center", "yaw"})
        if max(sizes.get("size") or sizes.values()) > LARGEST_SHAPE / 4:
            raise InputError(f"attach: shape: is over {LARGEST_SHAPE / 4:g} m; sizes are in metres")
        tolerance = self._envelope.arm.cover_tolerance
        self._attached[name] = machine.tool.part(name, checked.shape, tolerance)
        self._reshape()

    def release(self, name: str) -> None:
        if name not in self._attached:
            raise InputError(f"release: {name!r} is not attached; {choices(name, self._attached)}")
        del self._attached[name]
        self._reshape()

    def permit_contact(
        self,
        links: Sequence[str],
        centre: Sequence[float],
        radius: float,
        speed: float | None = None,
    ) -> None:
        """Lets links, tool shapes or attached objects touch the obstacles within one sphere.

        Near it they move no faster than `speed`, by default and at most `tool.contact_speed`.
        People, keep-out zones and the workspace still count. It replaces any earlier permission.
        """
        limit = self._envelope.tool.contact_speed
        values = {"links": links, "centre": centre, "radius": radius}
        document = Document("permit_contact", values | {"speed": limit if speed is None else speed})
        contact = document.validate(_Contact)
        if contact.speed > limit:
            raise document.error(("speed",), f"{speed:g} m/s is over tool.contact_speed, {limit:g}")
        known = {part.link for part in self._parts()}
        for link in set(contact.links) - known:
            raise document.error(("links",), f"{link!r} has no shape; {choices(link, known)}")
        self._contact = contact
        self._send_contact()

    def forbid_contact(self) -> None:
        """Ends the permission. What is still touching may only move away."""
        self._contact = None
        self._send_contact()

    def _parts(self) -> list[Part]:
        return [*self._envelope.machine.parts, *self._attached.values()]

    def _reshape(self) -> None:
        self._set_contact([], (0, 0, 0), 0, 0)  # It counts parts, whose numbers are changing.
        self._set_cover(self._envelope.machine.cover(list(self._attached.values())))
        self._send_contact()

    def _send_contact(self) -> None:
        if contact := self._contact:
            parts = [i for i, part in enumerate(self._parts()) if part.link in contact.links]
            self._set_contact(parts, contact.centre, contact.radius, contact.speed)
        else:
            self._set_contact([], (0, 0, 0), 0, 0)
