"""The drone's story. It scripts the tasks and the hazards, and never an outcome."""

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from clc_ros.core.episode import TaskRecord
from clc_ros.routing.router import Request
from clc_ros.sim.hazards import Hazard

_STRUCTURES = ["mast", "tank", "pylon"]
_PADS = ["pad_west", "home", "pad_east"]
_STANDOFF = (1.6, 2.8)
_HEIGHT = (2.0, 4.5)
_FIRST_DAY = 8


class Stack(Protocol):
    @property
    def contacts(self) -> int:
        """Unintended ones, by the simulator's physics."""

    def arm(self, hazard: Hazard) -> None: ...

    def run(self, request: Request) -> TaskRecord: ...

    def learn(self) -> list[str]:
        """Give the learner its turn. Returns what it says of each loop."""


def play(stack: Stack, seed: int, say: Callable[[str], None]) -> list[TaskRecord]:
    records: list[TaskRecord] = []
    for caption, arguments, hazard in _script(np.random.default_rng(seed)):
        if caption:
            say(caption)
        if hazard:
            stack.arm(hazard)
        records.append(stack.run(Request("inspect", arguments)))
        say(_summary(len(records), records[-1], explain=len(records) > _FIRST_DAY))
        verdicts = stack.learn()
        if len(records) == _FIRST_DAY:
            say(f"The learner: {'; '.join(verdicts)}")
    return records


def _script(rng: np.random.Generator) -> Iterator[tuple[str, dict[str, object], Hazard | None]]:
    """Each task starts on the pad where the last one ended."""

    def in_turn(names: list[str]) -> Iterator[str]:
        while True:
            yield from rng.permutation(names).tolist()

    structures, pads = in_turn(_STRUCTURES), in_turn(_PADS)

    def task(standoff: float | None = None, height: float | None = None) -> dict[str, object]:
        return {
            "structure": next(structures),
            "standoff": round(float(standoff or rng.uniform(*_STANDOFF)), 2),
            "height": round(float(height or rng.uniform(*_HEIGHT)), 2),
            "pad": next(pads),
        }

    standoffs, heights = (
        rng.permutation(np.linspace(*ends, _FIRST_DAY)) for ends in (_STANDOFF, _HEIGHT)
    )
    for index, pair in enumerate(zip(standoffs, heights, strict=True)):
        yield (
            "" if index else "A drone is asked to inspect structures, again and again.",
            task(*pair),
            None,
        )
    for index in range(3):
        yield (
            "" if index else "The same work, with values that it has not flown before.",
            task(),
            None,
        )
    yield "Higher than it has ever flown.", task(height=_HEIGHT[1] + 1.0), None
    yield "A wall that is on no map appears in its way.", task(), Hazard(type="obstacle", seconds=5)
    yield "Its range sensor falls silent.", task(), Hazard(type="sensor_silent", seconds=4)


def _summary(number: int, record: TaskRecord, explain: bool) -> str:
    given = record.task.arguments
    text = (
        f"  {number:2d}  {given['structure']:<5}"
        f"  {given['standoff']:.2f} m off  {given['height']:.2f} m up"
        f"  {record.mode:<11} {record.decision_ms:6.1f} ms  {'ok' if record.ok else record.failure}"
    )
    if explain and record.mode != "skill":
        text += f"\n      because {record.reason}"
    if record.interventions:
        text += f"\n      the reflex stepped in: {', '.join(record.interventions)}"
    return text
