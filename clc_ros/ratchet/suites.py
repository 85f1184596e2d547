"""Suites as users write them, and the cases that they give."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice
from pathlib import Path
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import BeforeValidator, Field

from clc_ros.core import paths, yaml_file
from clc_ros.core.errors import InputError, choices
from clc_ros.core.schema import Model, Name
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.core.yaml_file import Document
from clc_ros.ratchet.records import Case, Ranges, Stream
from clc_ros.ratchet.settings import Share, Threshold
from clc_ros.sim import scenario as scenarios
from clc_ros.sim.orders import furnished
from clc_ros.sim.scenario import Scenario

SHIPPED = paths.SHARE / "sim" / "suites"
RESERVED = ("live", "calibration", "escrow")
_STREAMS = get_args(Stream)
_STRETCHED = (-0.1, 1.1)  # Of each draw's range, in a mutated run.


class SuiteSpec(Model):
    capability: str = Field(default="", max_length=500)
    scenarios: Annotated[
        tuple[str, ...], BeforeValidator(lambda each: [each] if isinstance(each, str) else each)
    ] = Field(default=(), max_length=50)
    status: Literal["diagnostic", "retired"] | None = None  # None: it takes its turn.
    safety: bool = False
    held_out: int = Field(default=6, ge=1, le=100)  # Seeds for each scenario.
    threshold: Threshold | None = None
    floor: Share = 0.6  # For each scenario.
    floors: dict[Name, Share] = {}


class SuiteFile(Model):
    robot: Literal["drone", "arm"]
    suites: dict[Name, SuiteSpec] = Field(min_length=1, max_length=50)


@dataclass(frozen=True)
class Suite:
    name: str
    spec: SuiteSpec
    scenarios: Sequence[Scenario]
    ranges: Mapping[str, Ranges] = field(default_factory=dict)  # Of a bridge, by scenario.

    @property
    def digest(self) -> str:
        parts = [self.spec.held_out, self.spec.safety, *(s.digest() for s in self.scenarios)]
        return f"{zlib.crc32(str(parts).encode()):08x}"

    def only(self, names: Sequence[str]) -> "Suite":
        return replace(self, scenarios=[each for each in self.scenarios if each.name in names])

    def fixed_cases(self, stream: Stream, each: int | None = None) -> list[Case]:
        """The same in every cycle."""
        seeds = range(self.spec.held_out if each is None else each)
        return [self.case(scenario, stream, 0, i) for scenario in self.scenarios for i in seeds]

    def new_cases(self, stream: Stream, cycle: int, number: int) -> list[Case]:
        """On seeds that no other cycle has. The scenarios take turns, and rotate."""
        many = len(self.scenarios)
        cases = (self.case(self.scenarios[(cycle + i) % many], stream, cycle, i) for i in count())
        return list(islice(cases, number)) if many else []

    def case(self, scenario: Scenario, stream: Stream, cycle: int, index: int) -> Case:
        """No two streams share a seed."""
        mixed = zlib.crc32(f"{self.name} {scenario.name} {cycle} {index}".encode())
        seed = mixed * len(_STREAMS) + _STREAMS.index(stream)
        ranges = self.ranges.get(scenario.name, {})
        if stream == "mutated":
            ranges = dict.fromkeys(scenario.script.draw, _STRETCHED)
        return Case(scenario=scenario.name, stream=stream, seed=seed, ranges=ranges)


def practice_cases(scenario: Scenario, cycle: int, number: int, ranges: Ranges) -> list[Case]:
    """A Latin hypercube that reaches both ends of each draw, since no skill covers more."""
    cases = Suite("practice", SuiteSpec(), [scenario]).new_cases("practice", cycle, number)
    rng = np.random.default_rng(cycle)
    shares = {
        name: rng.permutation(np.linspace(*ranges.get(name, (0.0, 1.0)), number)).tolist()
        for name in scenario.script.draw
    }
    return [
        case.model_copy(update={"ranges": {name: (x[i], x[i]) for name, x in shares.items()}})
        for i, case in enumerate(cases)
    ]


def curriculum(
    robot: str, files: Sequence[Path], world: World, task_types: Mapping[str, TaskType]
) -> list[Suite]:
    """Safety suites, the user's, and then those shipped. One of a shipped name takes its place."""
    suites: dict[str, Suite] = {}
    known: dict[str, Scenario] = {}
    for path in (*files, SHIPPED / f"{robot}.yaml"):
        document = yaml_file.load(path)
        content = document.validate(SuiteFile)
        if content.robot != robot:
            raise document.error(("robot",), f"is {content.robot}, but the envelope's is {robot}")
        for name in content.suites:
            if name in suites and path in files:
                raise document.error(("suites", name), "is in an earlier file too")
            if name in suites:
                continue
            found = [furnished(s, world, task_types) for s in scenarios_of(document, content, name)]
            suite = suites[name] = Suite(name, content.suites[name], found)
            for each in suite.scenarios:
                if (first := known.setdefault(each.name, each)).digest() != each.digest():
                    raise first.document.error((), f"has the name of {each.document.source}")
    return sorted(suites.values(), key=lambda each: not each.spec.safety)


def scenarios_of(document: Document, content: SuiteFile, name: str) -> list[Scenario]:
    spec, found = content.suites[name], dict[str, Scenario]()
    if name in RESERVED or name.endswith("_bridge"):
        raise document.error(("suites", name), "is a name that the ratchet keeps for itself")
    if not spec.scenarios and spec.status != "retired":
        raise document.error(("suites", name, "scenarios"), "is missing")
    for index, word in enumerate(spec.scenarios):
        path = Path(document.source).parent / word
        try:
            is_path = path.suffix or "/" in word or path.is_dir()
            chosen = scenarios.find(content.robot, [str(path.absolute()) if is_path else word])
        except (InputError, OSError) as error:
            raise document.error(("suites", name, "scenarios", index), str(error)) from None
        for each in chosen:
            if found.setdefault(each.name, each).script != each.script:
                raise each.document.error((), f"has the name of {found[each.name].document.source}")
    for key in spec.floors.keys() - found.keys():
        cause = f"is none of its scenarios; {choices(key, found)}"
        raise document.error(("suites", name, "floors", key), cause)
    return list(found.values())
