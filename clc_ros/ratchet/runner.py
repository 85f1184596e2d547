"""Runs cases on the workers, and keeps each result until something that it rests on changes."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing

from clc_ros.core.progress import Progress
from clc_ros.core.workers import Workers, result_of
from clc_ros.core.workers.fingerprint import software_digest
from clc_ros.ratchet.records import Case, Cost
from clc_ros.ratchet.results import Result
from clc_ros.ratchet.runs import Run, play, play_alone
from clc_ros.ratchet.stack import Stack
from clc_ros.sim.scenario import Scenario
from clc_ros.store import Store

_KEPT = 1000  # results


class Runner:
    def __init__(
        self, store: Store, scenarios: Mapping[str, Scenario], workers: Workers, progress: Progress
    ) -> None:
        self._ledger, self._scenarios = store.ledger, scenarios
        self.workers, self.progress, self.code = workers, progress, software_digest()[:16]
        self.costs: dict[str, Cost] = defaultdict(Cost)  # Of what had to be run, by scenario.
        self._results: dict[str, Result] = {}

    def run(
        self,
        title: str,
        stack: Stack,
        cases: Sequence[Case],
        engine: str = "embedded",
        afresh: bool = False,
    ) -> list[Result]:
        robot, runs = stack.envelope.robot, self._runs(stack, cases, engine)
        missing = {key: run for key, run in runs if afresh or not self._recall(robot, key)}
        keys, alone = list(missing), engine != "embedded"
        jobs = list(missing.values())
        answers = self.workers.finished(play_alone if alone else play, jobs, fresh=alone)
        with closing(answers):
            for done, (index, answer) in enumerate(answers, 1):
                self._results[keys[index]] = result = result_of(answer)
                self.costs[result.case.scenario].add(1, result.cpu_s)
                if not result.lessons:
                    self._ledger.put(robot, "run", keys[index], result.model_dump_json(), _KEPT)
                self.progress(title, done, len(jobs))
        return [self._results[key] for key, _ in runs]

    def _recall(self, robot: str, key: str) -> bool:
        if key not in self._results and (text := self._ledger.get(robot, "run", key)):
            self._results[key] = Result.model_validate_json(text)
        return key in self._results

    def _runs(self, stack: Stack, cases: Sequence[Case], engine: str) -> list[tuple[str, Run]]:
        runs, known = [], {}
        for case in cases:
            if (kind := (case.scenario, case.stream == "practice")) not in known:
                scenario = self._scenarios[case.scenario]
                scenario = scenario.unhurried() if case.stream == "practice" else scenario
                seen = stack.seen_by(scenario)
                basis = f"{self.code} {engine} {seen.digest()} {scenario.digest()}"
                known[kind] = seen, scenario, basis
            seen, scenario, basis = known[kind]
            key = hashlib.sha256(f"{basis} {case.digest()}".encode()).hexdigest()[:20]
            runs.append((key, Run(seen, scenario, case, engine)))
        return runs
