"""All that the page, the metrics and the exports are made from. It holds no track and no clip."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel

from clc_ros.core.card import Card
from clc_ros.core.episode import Mode
from clc_ros.core.incident import Incident
from clc_ros.core.standing import Usage
from clc_ros.core.trace import Levels, levels
from clc_ros.ratchet.status import status
from clc_ros.store import Store


class _Task(BaseModel):
    name: str
    arguments: dict[str, Any]


class _Fault(BaseModel):
    cause: str


class Run(BaseModel):
    """The part of a `TaskRecord` that is quick to read for every episode."""

    task: _Task
    mode: Mode
    reason: str
    skill: str | None = None
    decision_ms: float
    ok: bool
    failure: str = ""
    began: float
    ended: float
    interventions: list[str] = []
    corrections: list[Any] = []
    fault: _Fault | None = None
    fallback: str = ""
    skill_fault: str = ""
    rehearsal: bool = False

    @property
    def attempted(self) -> bool:
        """The stack set the robot to do it, and nobody called it off."""
        ran = self.mode in ("interpreter", "skill") and not self.rehearsal
        cause = self.fault.cause if self.fault else self.failure
        return ran and cause not in ("cancelled", "preempted")

    @property
    def seconds(self) -> float:
        return max(self.ended - self.began, 0.0)


@dataclass(frozen=True)
class Entry:
    """An episode: a task's run, or a flight from an imported file."""

    id: int
    epoch: int | None
    robot: str
    source: str | None
    run: Run | None


@dataclass(frozen=True)
class VersionFacts:
    card: Card
    usage: Usage


@dataclass(frozen=True)
class SkillFacts:
    card: Card  # The version in force, or else the newest.
    versions: list[VersionFacts]

    @property
    def runs(self) -> int:
        return sum(each.usage.runs for each in self.versions)

    @property
    def successes(self) -> int:
        return sum(each.usage.successes for each in self.versions)

    @property
    def awaiting(self) -> list[Card]:
        """These have passed their tests, and only a person's word can put them in force."""
        return [each.card for each in self.versions if each.card.state == "tested"]


@dataclass(frozen=True)
class Epoch:
    began: float  # Unix time.
    robot: str


@dataclass(frozen=True)
class Facts:
    now: float
    entries: list[Entry]
    evicted: int  # Episodes that the store no longer has.
    epochs: dict[int | None, Epoch]
    skills: list[SkillFacts]
    incidents: list[Incident]
    levels: Levels
    stored: dict[str, int]  # Bytes that count against the budget.
    budget: int | None
    ratchets: list[dict[str, Any]]  # Each robot's status.

    @classmethod
    def of(cls, store: Store) -> Self:
        query = "SELECT id, epoch, robot, source, record FROM episodes ORDER BY id"
        entries = [
            Entry(id_, epoch, robot, source, Run.model_validate_json(text) if text else None)
            for id_, epoch, robot, source, text in store.database.execute(query)
        ]
        epochs = store.database.execute("SELECT id, began, robot FROM epochs").fetchall()
        shelf = store.shelf
        return cls(
            now=time.time(),
            entries=entries,
            evicted=store.episode_count() - len(entries),
            epochs={id_: Epoch(began, robot) for id_, began, robot in epochs},
            skills=[
                SkillFacts(
                    card, [VersionFacts(v, shelf.usage(v)) for v in shelf.versions(card.name)]
                )
                for card in store.cards()
            ],
            incidents=store.incidents(),
            levels=levels(store.trace.events()),
            stored=_stored(store),
            budget=store.timeline.budget(),
            ratchets=[status(store, robot) for robot in store.ledger.robots()],
        )

    @cached_property
    def runs(self) -> list[Run]:
        """A rehearsal says nothing of the robot."""
        return [each.run for each in self.entries if each.run and not each.run.rehearsal]

    @cached_property
    def rehearsals(self) -> int:
        return sum(each.run.rehearsal for each in self.entries if each.run)

    @cached_property
    def attempts(self) -> list[Run]:
        return [each for each in self.runs if each.attempted]

    @cached_property
    def versions(self) -> list[VersionFacts]:
        return [version for skill in self.skills for version in skill.versions]

    def in_mode(self, mode: Mode) -> list[Run]:
        return [each for each in self.attempts if each.mode == mode]

    def robot_of(self, incident: Incident) -> str:
        return epoch.robot if (epoch := self.epochs.get(incident.epoch)) else ""

    def began(self, epoch: int | None) -> float | None:
        """When its recording began, or its file was imported."""
        return found.began if (found := self.epochs.get(epoch)) else None


def _stored(store: Store) -> dict[str, int]:
    database = 0
    for path in [*store.root.glob("store.sqlite*"), store.root / "reserve"]:
        with suppress(OSError):
            database += path.stat().st_size
    (clips,) = store.database.execute("SELECT total(bytes) FROM incidents").fetchone()
    return {"clips": int(clips), "database": database}
