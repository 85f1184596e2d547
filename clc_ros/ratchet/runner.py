"""Runs cases on the workers, and keeps each result until something that it rests on changes."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

from clc_ros.core.progress import Progress
from clc_ros.core.workers import Workers
from clc_ros.core.workers.fingerprint import software_digest
from clc_ros.ratchet.records import Case, Cost
from clc_ros.ratchet.results import Result
from clc_ros.ratchet.runs import Run, play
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

    def run(
        self,
        title: str,
        stack: Stack,
        cases: Sequence[Case],
        engine: str = "embedded",
        afresh: bool = False,
    ) -> list[Result]:
        robot, runs = stack.envelope.robot, self._runs(stack, cases, engine)
        kept = {key: None if afresh else self._ledger.get(robot, "run", key) for key, _ in runs}
        results = {key: Result.model_validate_json(text) for key, text in kept.items() if text}
        missing = {key: run for key, run in runs if key not in results}
        played = self.workers.map(play, list(missing.values()))
        for done, (key, result) in enumerate(zip(missing, played, strict=True), 1):
            results[key] = result
            self.costs[result.case.scenario].add(1, result.cpu_s)
            if not result.lessons:
                self._ledger.put(robot, "run", key, result.model_dump_json(), _KEPT)
            self.progress(title, done, len(missing))
        return [results[key] for key, _ in runs]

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
