from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import _clc_arm as native

from clc_ros.core.errors import InputError, choices
from clc_ros.core.tool import ToolState
from clc_ros.core.world import Shape
from clc_ros.core.yaml_file import Document
from clc_ros.reflex.arm.envelope import ArmEnvelope
from clc_ros.reflex.arm.tooling import native_setup


class ArmReflex(native.ArmReflex):
    """Filters joint velocities so that the arm can always stop. SI units, world frame.

    `set_obstacles(points, stamp)` takes the latest (N, 3) cloud, and `set_people(centres, radii,
    stamp)` the latest (N, 3) and (N,) spheres. `step(t, q, dq, command)` never raises, and returns
    a decision with a finite `command`, a `mode` and a `cause`. Send every command that it returns:
    it predicts through the ones that are still in flight.
    """

    def __init__(self, envelope: ArmEnvelope) -> None:
        self._machine, self._tool = envelope.machine, ToolState()
        super().__init__(self._machine.native, native_setup(self._machine, self._tool))

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        """Raises ValueError, naming the file, the line and the cause."""
        return cls(ArmEnvelope.from_yaml(path))

    @property
    def tool(self) -> ToolState:
        return self._tool

    @property
    def phase(self) -> str:
        """The name of the tool state in force."""
        return self._tool.phase

    def set_tool(self, state: ToolState) -> None:
        """Takes the whole state, or raises InputError and keeps the old one."""
        if state != self._tool:
            self._exchange(native_setup(self._machine, state))
            self._tool = state

    def attach(self, name: str, shape: Shape | Mapping[str, Any]) -> None:
        """Guards an object as part of the arm. Its shape is in the tool's frame."""
        if name in self._tool.attached:
            raise InputError(f"attach: {name!r} is already part of the arm")
        self._change("attach", attached=self._tool.attached | {name: shape})

    def release(self, name: str) -> None:
        """Its permission to touch goes with it."""
        attached, contact = dict(self._tool.attached), self._tool.contact
        if attached.pop(name, None) is None:
            raise InputError(f"release: {name!r} is not attached; {choices(name, attached)}")
        if contact:
            links = tuple(link for link in contact.links if link != name)
            contact = contact.model_copy(update={"links": links}) if links else None
        self._change("release", attached=attached, contact=contact)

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
        contact = {"links": links, "centre": centre, "radius": radius, "speed": speed}
        self._change("permit_contact", contact=contact)

    def forbid_contact(self) -> None:
        """Ends the permission. What is still touching may only move away."""
        self._change("forbid_contact", contact=None)

    def _change(self, call: str, **values: Any) -> None:
        self.set_tool(Document(call, self._tool.model_dump() | values).validate(ToolState))
