"""Runs scenarios on seeds, each in a process of its own, and keeps the results to resume from."""

import hashlib
import importlib.util
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import time
import traceback
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clc_ros.core import paths
from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.progress import Progress, silent
from clc_ros.sim.scenario import Scenario
from clc_ros.tuning.envelope_file import write
from clc_ros.tuning.validation import trial
from clc_ros.tuning.validation.outcome import Outcome
from clc_ros.tuning.validation.rig import Nodes, Subject

_NATIVE = ("_clc_reflex", "_clc_arm", "_clc_loop")
_LONGEST = 3600  # s of wall time, after which a run is taken to hang
_GRACE = 10.0  # s in which an interrupted run may end its nodes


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
    jobs: int = 1,
    progress: Progress = silent,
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
    common = f"{_software()} {subject.identity()}"
    runs = [
        _Run(each, seed, folder / "runs" / f"{each.name}-{seed}-{_digest(common, each)}.json")
        for each in scenarios
        for seed in seeds
    ]
    outcomes = {each.path: kept for each in runs if (kept := each.kept())}
    resumed, waiting = len(outcomes), deque(each for each in runs if each.path not in outcomes)
    # Forked, so that an arm's covers are made once. Gazebo and ROS start only in the children.
    context = multiprocessing.get_context("fork")
    running: dict[Any, tuple[Any, _Run]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                each, (answers, answer) = waiting.popleft(), context.Pipe(duplex=False)
                progress(f"{each.scenario.name}, seed {each.seed}", len(outcomes), len(runs))
                child = context.Process(target=_play, args=(each, subject, nodes, answer))
                child.start()
                answer.close()
                running[answers] = child, each
            for ready in multiprocessing.connection.wait(list(running)):
                child, each = running[ready]
                outcomes[each.path] = _collect(ready, child, each)
                del running[ready]
    finally:
        for child, _ in running.values():
            child.terminate()
            _end(child)
    progress("Validated", len(runs), len(runs))
    return Campaign(scenarios, [outcomes[each.path] for each in runs], resumed)


def _collect(answers: Any, child: Any, run: _Run) -> Outcome:
    try:
        answer = answers.recv()
    except EOFError:
        answer = None
    _end(child)
    if isinstance(answer, InputError):
        raise answer
    outcome: Outcome = answer or run.error(f"the run ended with status {child.exitcode}")
    if outcome.verdict not in ("error", "skipped"):
        write(run.path, outcome.model_dump_json())
    return outcome


def _end(child: Any) -> None:
    child.join(_GRACE)
    child.kill()
    child.join()


def _play(run: _Run, subject: Subject, nodes: Nodes | None, answer: Any) -> None:
    with run.path.with_suffix(".log").open("w") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_LONGEST)
    os.environ.pop("GZ_PARTITION", None)  # Runs side by side must not hear each other.
    began = time.monotonic()
    try:
        outcome = trial.play(run.scenario, subject, run.seed, nodes)
        answer.send(outcome.model_copy(update={"seconds": round(time.monotonic() - began, 2)}))
    except InputError as error:
        answer.send(error)
    except Exception as error:
        traceback.print_exc(file=sys.__stderr__)
        answer.send(run.error(str(error) if isinstance(error, UnavailableError) else repr(error)))


def _digest(common: str, scenario: Scenario) -> str:
    return hashlib.sha256(f"{common} {scenario.script.digest()}".encode()).hexdigest()[:16]


def _software() -> str:
    """Of the code, the compiled reflex and the models."""
    found = (importlib.util.find_spec(name) for name in _NATIVE)
    files = [
        *sorted(Path(__file__).parents[2].rglob("*.py")),
        *sorted(each for each in (paths.SHARE / "sim" / "models").rglob("*") if each.is_file()),
        *(Path(spec.origin) for spec in found if spec and spec.origin),
    ]
    return hashlib.sha256(b"".join(each.read_bytes() for each in files)).hexdigest()
