"""Runs scenarios on seeds, each in a process of its own, and keeps the results to resume from."""

import hashlib
import os
import signal
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.text import write_text
from clc_ros.core.workers import Lost, Workers, result_of
from clc_ros.core.workers.fingerprint import software_digest
from clc_ros.sim.scenario import Scenario
from clc_ros.tuning.validation import trial
from clc_ros.tuning.validation.harness import Nodes, Subject
from clc_ros.tuning.validation.outcome import Outcome

_LONGEST = 3600  # s of wall time, after which a run is taken to hang


@dataclass(frozen=True)
class Campaign:
    scenarios: Sequence[Scenario]
    outcomes: list[Outcome]
    resumed: int  # How many were already there.

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(each.verdict for each in self.outcomes))

    @property
    def ok(self) -> bool:
        """A campaign in which everything was skipped has shown nothing."""
        return "passed" in self.counts and all(each.ok for each in self.outcomes)


@dataclass(frozen=True)
class _Run:
    scenario: Scenario
    seed: int
    path: Path

    def kept(self) -> Outcome | None:
        try:
            return Outcome.model_validate_json(self.path.read_bytes())
        except (OSError, ValueError):
            return None

    def error(self, cause: str) -> Outcome:
        reason = f"{cause}; see {self.path.with_suffix('.log')}"
        return Outcome(scenario=self.scenario.name, seed=self.seed, verdict="error", reason=reason)


def run(
    subject: Subject,
    scenarios: Sequence[Scenario],
    seeds: Sequence[int],
    folder: Path,
    nodes: Nodes | None,
    workers: Workers,
    stale: Sequence[Path] = (),
) -> Campaign:
    """A result in `folder` counts only for the same robot, scenario, seed and software.

    The `stale` files are removed once the scenarios are known to be valid.
    """
    for scenario in scenarios:
        trial.check(scenario, subject)
    try:
        (folder / "runs").mkdir(parents=True, exist_ok=True)
        for path in stale:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    common = f"{software_digest()} {subject.identity()}"
    runs = [
        _Run(each, seed, folder / "runs" / f"{each.name}-{seed}-{_digest(common, each)}.json")
        for each in scenarios
        for seed in seeds
    ]
    outcomes = {each.path: kept for each in runs if (kept := each.kept())}
    resumed, left = len(outcomes), [each for each in runs if each.path not in outcomes]
    # Gazebo and ROS start only in these processes.
    answers = workers.finished(partial(_play, subject, nodes), left, "Validating", fresh=True)
    with closing(answers):
        for index, answer in answers:
            each = left[index]
            outcome = each.error(answer.cause) if isinstance(answer, Lost) else result_of(answer)
            if outcome.verdict not in ("error", "skipped"):
                write_text(each.path, outcome.model_dump_json())
            outcomes[each.path] = outcome
    return Campaign(scenarios, [outcomes[each.path] for each in runs], resumed)


def _play(subject: Subject, nodes: Nodes | None, run: _Run) -> Outcome:
    run.path.parent.mkdir(parents=True, exist_ok=True)  # This may be another machine.
    with run.path.with_suffix(".log").open("w") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_LONGEST)
    os.environ.pop("GZ_PARTITION", None)  # Runs side by side must not hear each other.
    began = time.monotonic()
    try:
        outcome = trial.play(run.scenario, subject, run.seed, nodes)
    except InputError:
        raise
    except Exception as error:
        traceback.print_exc()
        return run.error(str(error) if isinstance(error, UnavailableError) else repr(error))
    return outcome.model_copy(update={"seconds": round(time.monotonic() - began, 2)})


def _digest(common: str, scenario: Scenario) -> str:
    return hashlib.sha256(f"{common} {scenario.script.digest()}".encode()).hexdigest()[:16]
