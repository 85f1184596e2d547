"""Flies a candidate in the sandbox, through the reflex, on cases that it was not fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clc_ros.core.card import Card, Parameter, Verification
from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.core.moves import expand
from clc_ros.core.plan import Plan, PlanningError
from clc_ros.core.progress import Progress
from clc_ros.core.schema import as_point
from clc_ros.core.task import Task, Value
from clc_ros.core.task_type import START
from clc_ros.execution.executor import Executor
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.flight import Flight
from clc_ros.sim.sandbox import Sandbox
from clc_ros.skills import shapes
from clc_ros.skills.candidate import Candidate, Case
from clc_ros.skills.loops import WIDEST
from clc_ros.skills.skill import Skill

SYNTHETIC_CASES = 8
_DRAWS = 60
_MOST_HELD_OUT = 10


class VerificationError(Exception):
    """The candidate is no skill. The message names the case and what went wrong."""


@dataclass
class _Trial:
    """Runs cases, and keeps the score."""

    skill: Skill
    envelope: Envelope
    flown: int = 0
    declined: int = 0
    last_refusal: str = ""
    worst_error: float = 0.0

    def run(self, case: Case) -> None:
        rules = self.envelope.flight_rules()
        try:
            plan = self.skill.plan(case.task, expand(case.task, rules), rules)
        except (PlanningError, InputError) as refusal:
            # At run time this task would go to the interpreter, which is no failure.
            self.declined += 1
            self.last_refusal = str(refusal)
            return
        self.flown += 1
        if failure := self._fly(case, plan):
            raise VerificationError(f"with {_described(case.task)}, {failure}")

    def _fly(self, case: Case, plan: Plan) -> str | None:
        task, rules = case.task, self.envelope.flight_rules()
        sandbox = Sandbox(self.envelope, task.world, task.start, seed=self.flown)
        flight, executor = Flight(sandbox, self.envelope), Executor(task, plan, rules)
        truth: list[tuple[float, ...]] = []
        flight.observers.append(
            lambda reading, *_: truth.append((reading.t, *sandbox.true_position))
        )
        flight.execute(executor)
        self.worst_error = max(self.worst_error, executor.worst_error)

        if sandbox.contacts.count:
            return "the drone touched something"
        if executor.interventions:
            return f"the reflex had to step in: {executor.interventions[0]}"
        if executor.failure:
            return executor.failure
        if executor.worst_error > rules.body:
            return f"it strayed {executor.worst_error:.2f} m from its path"
        for move in executor.moves:
            if case.shape and move.kind == "path":
                rows = np.array(
                    [row for row in truth if move.began <= row[0] <= move.ended + rules.lag]
                )
                flown = shapes.Shape.of(Track(rows[:, 0], rows[:, 1:]))
                if flown is None or shapes.distance(flown, case.shape) > 1.5 * WIDEST:
                    return "it flew another shape than the held-out flight"
        return None


def verify(candidate: Candidate, envelope: Envelope, progress: Progress) -> Verification:
    """Raises VerificationError at the first case that fails."""
    trial = _Trial(Skill(candidate.card), envelope)
    cases = candidate.held_out[-_MOST_HELD_OUT:]
    title, total = f"Verifying {candidate.card.name}", len(cases) + SYNTHETIC_CASES
    for done, case in enumerate(cases, 1):
        trial.run(case)
        progress(title, done, total)
    held_out = trial.flown
    for task in _synthetic(candidate.card, cases[-1].task):
        trial.run(Case(task))
        progress(title, len(cases) + trial.flown - held_out, total)
        if trial.flown - held_out == SYNTHETIC_CASES:
            return Verification(
                envelope=envelope.digest(),
                held_out=held_out,
                synthetic=SYNTHETIC_CASES,
                declined=trial.declined,
                worst_tracking_error=round(trial.worst_error, 3),
            )
    raise VerificationError(
        f"it declined {trial.declined} cases in its own range: {trial.last_refusal}"
    )


def _synthetic(card: Card, example: Task) -> Iterator[Task]:
    """First corners of the range, then its inside. Places take turns."""
    rng = np.random.default_rng(0)
    for draw in range(_DRAWS):
        values = {
            name: _drawn(parameter, draw, position, rng)
            for position, (name, parameter) in enumerate(card.parameters.items())
        }
        x, y, z = as_point(values.pop(START, example.start))
        start = x, y, max(z, example.world.ground)
        yield example.model_copy(update={"arguments": values, "start": start})


def _drawn(parameter: Parameter, draw: int, position: int, rng: np.random.Generator) -> Value:
    if parameter.places:
        count = len(parameter.places)
        return parameter.places[(draw + position * (draw // count)) % count]
    if draw < 4:  # All low, all high, and the two ways of alternating.
        values = parameter.high if (draw + position * (draw // 2)) % 2 else parameter.low
    else:
        values = rng.uniform(parameter.low, parameter.high).tolist()
    return values[0] if len(values) == 1 else as_point(values)


def _described(task: Task) -> str:
    pairs = (
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in task.arguments.items()
    )
    return " ".join(pairs) or "no arguments"
