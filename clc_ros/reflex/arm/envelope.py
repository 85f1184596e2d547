"""An arm's envelope: its settings, checked against the files that they name."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import PrivateAttr

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.parameters import read_parameters
from clc_ros.reflex.arm import files
from clc_ros.reflex.arm.machine import Machine
from clc_ros.reflex.arm.settings import ArmSettings, SettingError

# These say where things are and how the node runs, and nothing of what the arm may do.
_INCIDENTAL: Any = {"arm": {"urdf", "srdf", "package_paths"}} | dict.fromkeys(
    ("output", "realtime", "shadow", "locked"), True
)


class ArmEnvelope(ArmSettings):
    _path: Path | None = PrivateAttr(default=None)
    # A changed copy of the envelope inherits these, and must not use them. So each has its owner.
    _machine: Machine | None = PrivateAttr(default=None)
    _digest: tuple[object, str] = PrivateAttr(default=(None, ""))

    @classmethod
    def from_yaml(
        cls,
        path: str | Path | None,
        namespace: str | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> Self:
        """Reads the URDF too, and makes every path absolute.

        Raises InputError, naming the file, the line and the cause.
        """
        file = Path(path) if path else None
        return read_parameters(cls, "reflex", file, namespace, overrides).loaded(file)

    def loaded(self, file: Path | None) -> Self:
        """As `from_yaml` returns it, given the file that the values came from."""
        self._path = file
        with self._placing_errors():
            arm = files.resolved(self.arm, file.absolute().parent if file else Path.cwd())
        envelope = self.model_copy(update={"arm": arm})
        _ = envelope.machine
        return envelope

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ArmEnvelope) and self.model_dump() == other.model_dump()

    def __reduce__(self) -> tuple[Any, ...]:
        """The failsafes' classes are made at run time, so pickle cannot find them by name."""
        return self.model_validate_json, (self.model_dump_json(),)

    @property
    def machine(self) -> Machine:
        if self._machine is None or self._machine.settings is not self:
            with self._placing_errors():
                self._machine = Machine(self)
        return self._machine

    def digest(self) -> str:
        """Of the settings and of what is in their files, wherever those are."""
        if self._digest[0] is not self:
            text = self.model_dump_json(exclude_defaults=True, exclude=_INCIDENTAL)
            with self._placing_errors():
                arm = files.resolved(self.arm, Path.cwd())
                for key, name in (("arm.urdf", arm.urdf), ("arm.srdf", arm.srdf)):
                    if name:
                        text += files.fingerprint(key, Path(name), files.package_folders(arm))
            self._digest = self, hashlib.sha256(text.encode()).hexdigest()[:16]
        return self._digest[1]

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
        elif thin := [name for name, each in self.obstacles.sensors.items() if not each.thickness]:
            lines.append(
                f"The space behind what {', '.join(thin)} shows is taken as free. To guard it, "
                f"give the source a `thickness`, which needs its mount."
            )
        if speed := self.obstacles.speed:
            grown = speed * (latency + stops.max())
            lines.append(
                f"For obstacles that move, the margin grows by {grown:.2f} m at full speed, "
                f"and by {speed:g} m for each second of the cloud's age."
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

    @contextmanager
    def _placing_errors(self) -> Iterator[None]:
        try:
            yield
        except SettingError as error:
            raise InputError(f"{self._place(error.key)}: {error}") from None

    def _place(self, key: str) -> str:
        if self._path is None:
            return "the envelope"
        lines = yaml_file.load(self._path).lines
        found = (line for at, line in lines.items() if ".".join(map(str, at)).endswith(f".{key}"))
        return ":".join(map(str, (self._path, *list(found)[:1])))
