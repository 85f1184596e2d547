from collections.abc import Iterable
from contextlib import closing

from clc_ros.core.card import Card
from clc_ros.core.errors import InputError
from clc_ros.core.evidence import Probe, Stage
from clc_ros.core.plan import Plan, PlanningError
from clc_ros.core.progress import Progress
from clc_ros.core.task import Task
from clc_ros.core.workers import Workers
from clc_ros.sim.trial import Testbed
from clc_ros.skills.attempt import Attempt, attempt, planned
from clc_ros.skills.candidate import Case
from clc_ros.skills.skill import Skill

USUAL_RUNS = 40  # In one verification.


class Examiner:
    """Runs cases of one card, and keeps each result."""

    def __init__(self, card: Card, testbed: Testbed, workers: Workers, progress: Progress) -> None:
        self.testbed, self._workers, self._progress = testbed, workers, progress
        self.probes: list[Probe] = []
        self.use(card)

    def use(self, card: Card) -> None:
        self.card, self._skill = card, Skill(card)

    def plan(self, task: Task) -> Plan | None:
        """None if the skill declines it."""
        try:
            return planned(self._skill, task, self.testbed.rules)
        except (PlanningError, InputError):
            return None

    def run(self, stage: Stage, cases: Iterable[Case], seed: int | None = None) -> list[Probe]:
        """All of a boundary's probes; of others, those up to the first that fails."""
        first = len(self.probes)
        jobs = [
            Attempt(self.card, self.testbed, case, stage, index if seed is None else seed)
            for index, case in enumerate(cases, first)
        ]
        with closing(self._workers.map(attempt, jobs, keep=Probe)) as probes:
            for probe in probes:
                self.probes.append(probe)
                self._show(min(len(self.probes), USUAL_RUNS - 1))
                if probe.outcome == "failed" and stage != "boundary":
                    break
        return self.probes[first:]

    def put_outside(self, first: int, last: int) -> None:
        """The range has shrunk, so these probes now only mark its boundary."""
        update = {"stage": "boundary"}
        self.probes[first:last] = [p.model_copy(update=update) for p in self.probes[first:last]]

    def finish(self) -> None:
        self._show(USUAL_RUNS)

    def _show(self, done: int) -> None:
        self._progress(f"Verifying {self.card.name}", done, USUAL_RUNS)


def failure_in(probes: list[Probe]) -> Probe | None:
    return next((each for each in probes if each.outcome == "failed"), None)
