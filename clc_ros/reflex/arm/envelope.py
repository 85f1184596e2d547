"""An arm's envelope: its settings, checked against the files that they name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import PrivateAttr

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.parameters import read_parameters
from clc_ros.reflex.arm.machine import Machine
from clc_ros.reflex.arm.settings import ArmSettings, SettingError


class ArmEnvelope(ArmSettings):
    _path: Path | None = PrivateAttr(default=None)
    _machine: Machine | None = PrivateAttr(default=None)

    @classmethod
    def from_yaml(
        cls,
        path: str | Path,
        namespace: str | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> Self:
        """Reads the URDF too. Raises InputError, naming the file, the line and the cause."""
        envelope = read_parameters(cls, "reflex", Path(path), namespace, overrides)
        envelope._path = Path(path)
        _ = envelope.machine
        return envelope

    @property
    def machine(self) -> Machine:
        # A changed copy of the envelope inherits the original's machine, which it must not use.
        if self._machine is None or self._machine.settings is not self:
            folder = self._path.absolute().parent if self._path else Path.cwd()
            try:
                self._machine = Machine(self, folder)
            except SettingError as error:
                raise InputError(f"{self._place(error.key)}: {error}") from None
        return self._machine

    def describe(self) -> list[str]:
        """What the envelope implies, one sentence a line."""
        machine, arm = self.machine, self.arm
        latency = arm.command_delay + 1 / self.rate
        stops = machine.max_velocity / arm.max_acceleration
        cover = machine.cover([])
        lines = [
            f"{len(arm.joints)} joints; {len(cover['balls'])} spheres guard the arm from the cell, "
            f"and {len(machine.pairs)} pairs of {len(machine.parts)} convex pieces from itself.",
            f"From full speed it is at rest within {latency + stops.max():.2f} s.",
        ]
        for name, speed, stop in zip(arm.joints, machine.max_velocity, stops, strict=True):
            travel = speed * (latency + stop / 2)
            lines.append(
                f"{name} alone stops from {speed:g} a second within {travel:.3f} (rad or m)."
            )
        lines += [
            f"Not guarded, as they touch in every pose: pieces of {a} and {b}."
            for a, b in machine.always_touching
        ]
        if not self.obstacles.camera:
            lines.append(
                f"No camera: it avoids only its {len(self.obstacles.static)} static shapes."
            )
        return lines + self._about_people(latency, float(np.max(stops)))

    def _about_people(self, latency: float, stop: float) -> list[str]:
        people = self.people
        if not people.tracked:
            return ["No source for people: a person counts only as a still obstacle."]
        near = max(people.margin, self.obstacles.margin) + people.speed * latency
        return [
            f"It cannot move with a person within {near:.2f} m. Full speed needs at least "
            f"{near + people.speed * stop:.2f} m, and {people.speed:g} m more for each second "
            f"of the report's age."
        ]

    def _place(self, key: str) -> str:
        if self._path is None:
            return "the envelope"
        lines = yaml_file.load(self._path).lines
        found = (line for at, line in lines.items() if ".".join(map(str, at)).endswith(f".{key}"))
        return ":".join(map(str, (self._path, *list(found)[:1])))
