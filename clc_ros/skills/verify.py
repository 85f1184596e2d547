"""Runs a candidate in the sandbox, through the reflex, on cases that it was not fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clc_ros.core.card import Card, Parameter, Verification
from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.core.plan import Plan, PlanningError
from clc_ros.core.profile import Profile
from clc_ros.core.progress import Progress
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Position
from clc_ros.core.task import Task, Value
from clc_ros.core.task_type import START
from clc_ros.execution.executor import Executor
from clc_ros.planning.arm.space import JointSpace
from clc_ros.planning.robots import Rules, rules_of, space_of
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.sim.arm.cell import Cell
from clc_ros.sim.flight import Flight
from clc_ros.sim.rig import Rig, lay_out_parts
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
    envelope: AnyEnvelope
    rules: Rules
    profile: Profile
    flown: int = 0
    declined: int = 0
    last_refusal: str = ""
    worst_error: float = 0.0

    def run(self, case: Case) -> None:
        try:
            plan = self.skill.plan(case.task, space_of(self.rules).expand(case.task), self.rules)
        except (PlanningError, InputError) as refusal:
            # At run time this task would go to the interpreter, which is no failure.
            self.declined += 1
            self.last_refusal = str(refusal)
            return
        self.flown += 1
        if failure := self._fly(case, plan):
            raise VerificationError(f"with {_described(case.task)}, {failure}")

    def _fly(self, case: Case, plan: Plan) -> str | None:
        task, rules = case.task, self.rules
        rig = Rig.in_sandbox(self.envelope, task.world, self.profile, self.flown, task.start)
        loop, executor = rig.loop, Executor(task, plan, rules, rig.effects)
        truth: list[tuple[float, ...]] = []
        if isinstance(loop, Cell) and isinstance(rules, JointSpace):
            lay_out_parts(loop.simulator, plan, rules.kinematics)
        if isinstance(loop, Flight) and case.shape:
            drone = loop.simulator
            loop.observers.append(
                lambda reading, *_: truth.append((reading.t, *drone.true_position))
            )
        loop.execute(executor)
        self.worst_error = max(self.worst_error, executor.worst_error)

        if rig.contacts:
            return "the robot touched something"
        if executor.interventions:
            return f"the reflex had to step in: {executor.interventions[0]}"
        if executor.failure:
            return executor.failure
        if executor.worst_error > rules.tracking.stray:
            return f"it strayed {executor.worst_error:.2f} {rules.tracking.unit} from its path"
        for move in executor.moves:
            if case.shape and move.kind == "path":
                until = move.ended + 1.5 * rules.tracking.lead
                rows = np.array([row for row in truth if move.began <= row[0] <= until])
                flown = shapes.Shape.of(Track(rows[:, 0], rows[:, 1:]))
                if flown is None or shapes.distance(flown, case.shape) > 1.5 * WIDEST:
                    return "it flew another shape than the held-out flight"
        return None


def verify(
    candidate: Candidate, envelope: AnyEnvelope, progress: Progress, profile: Profile | None = None
) -> Verification:
    """Raises VerificationError at the first case that fails."""
    trial = _Trial(Skill(candidate.card), envelope, rules_of(envelope), profile or Profile())
    cases = candidate.held_out[-_MOST_HELD_OUT:]
    title, total = f"Verifying {candidate.card.name}", len(cases) + SYNTHETIC_CASES
    for done, case in enumerate(cases, 1):
        trial.run(case)
        progress(title, done, total)
    held_out = trial.flown
    for task in _synthetic(candidate.card, cases[-1].task, isinstance(trial.rules, FlightRules)):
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


def _synthetic(card: Card, example: Task, is_drone: bool) -> Iterator[Task]:
    """First corners of the range, then its inside. Places take turns."""
    rng = np.random.default_rng(0)
    for draw in range(_DRAWS):
        values = {
            name: _drawn(parameter, draw, position, rng)
            for position, (name, parameter) in enumerate(card.parameters.items())
        }
        start = np.atleast_1d(values.pop(START, example.start))
        if is_drone:
            start[2] = max(start[2], example.world.ground)
        yield example.model_copy(update={"arguments": values, "start": tuple(start.tolist())})


def _drawn(
    parameter: Parameter, draw: int, position: int, rng: np.random.Generator
) -> Value | Position:
    if parameter.places:
        count = len(parameter.places)
        return parameter.places[(draw + position * (draw // count)) % count]
    if draw < 4:  # All low, all high, and the two ways of alternating.
        values = parameter.high if (draw + position * (draw // 2)) % 2 else parameter.low
    else:
        values = rng.uniform(parameter.low, parameter.high).tolist()
    return values[0] if len(values) == 1 else tuple(values)


def _described(task: Task) -> str:
    pairs = (
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in task.arguments.items()
    )
    return " ".join(pairs) or "no arguments"
