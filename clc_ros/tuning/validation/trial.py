"""Plays one scenario on one harness, and judges it."""

import math
from collections.abc import Collection, Mapping
from contextlib import closing, nullcontext
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from clc_ros.core.errors import choices
from clc_ros.core.schema import Array, as_point
from clc_ros.core.world import Shape
from clc_ros.sim import expression
from clc_ros.sim.scenario import Scenario
from clc_ros.sim.script import Step
from clc_ros.tuning.validation.harness import Harness, Nodes, Stage, Subject, UnstagedError
from clc_ros.tuning.validation.outcome import Check, Outcome, Verdict
from clc_ros.tuning.validation.scope import Scope

NO_CONTACT = "contacts == 0"
_VECTORS = ("push", "odometry_offset")
_SETTLING = 0.6  # s at rest before a scenario begins
_TRACE_POINTS = 250
_SHAPE: TypeAdapter[Shape] = TypeAdapter(Shape)


def check(scenario: Scenario, subject: Subject) -> None:
    """Raises InputError for what this robot does not have."""
    script, error = scenario.script, scenario.document.error
    if script.orders and "task" not in subject.effects:
        raise error(("steps",), "gives a task, so it belongs in a suite of `clc ratchet`")
    if script.stage not in subject.stages:
        raise error(("stage",), f"is unknown; {choices(script.stage, subject.stages)}")
    for index, step in enumerate(script.steps):
        for effect in set(step.effects).difference(subject.effects):
            raise error(("steps", index, effect), f"does not apply to `robot: {subject.robot}`")
    scenario.check_names(subject.scale_names(), _measure_names(subject.measures))


def play(
    scenario: Scenario,
    subject: Subject,
    seed: int,
    nodes: Nodes | None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    retry: int = 0,
) -> Outcome:
    """`nodes` is None where there is no ROS.

    `ranges` confine draws to a part of their range, which is from 0 to 1. Each `retry` of a seed
    has the same draws and other noise.
    """
    script = scenario.script

    def not_run(reason: str, verdict: Verdict = "skipped") -> Outcome:
        return Outcome(scenario=scenario.name, seed=seed, verdict=verdict, reason=reason)

    if script.over_dds and nodes is None:
        return not_run("it kills a node, which needs ROS 2")
    try:
        stage = subject.stage(
            script.stage,
            seed + (retry << 40),
            script.fine_sensors,
            nodes if script.over_dds else None,
        )
    except UnstagedError as error:
        return not_run(str(error), "inconclusive" if error.needed else "skipped")
    trial = _Trial(scenario, stage, seed)
    if unmet := trial.unmet_needs():
        return not_run(f"it needs {unmet[0]}")
    trial.draw(ranges or {})
    with closing(trial.start()) as harness:
        return trial.run(harness)


def _measure_names(of_rig: Collection[str]) -> list[str]:
    names = [*of_rig, "travel"]
    return ["t", "elapsed", *(p + name for p in ("", "least_", "most_") for name in names)]


class _Trial:
    def __init__(self, scenario: Scenario, stage: Stage, seed: int) -> None:
        self._scenario, self._stage, self._seed = scenario, stage, seed
        self._scope = Scope(scenario.document, dict(stage.scales))
        self._rng = np.random.default_rng([seed, 1])
        self._drawn: dict[str, float] = {}
        self._checks: list[Check] = []
        self._worst: dict[str, Check] = {}
        self._events: list[tuple[float, str]] = []
        self._samples: list[dict[str, float]] = []
        self._since = 0  # The sample at which the last step was taken.
        self._things: dict[str, tuple[Shape, bool]] = {}
        self._velocities: dict[str, Array] = {}

    def unmet_needs(self) -> list[str]:
        with self._scope.at("needs"):
            needs = self._scenario.script.needs
            return [each for each in needs if not expression.compare(each, self._scope.values)[0]]

    def draw(self, ranges: Mapping[str, tuple[float, float]]) -> None:
        script = self._scenario.script
        for name, ends in script.draw.items():
            self._drawn[name] = share = self._rng.uniform(*ranges.get(name, (0.0, 1.0)))
            with self._scope.at("draw", name):
                low, high = self._scope.evaluate(ends)
                self._scope.values[name] = low + (high - low) * share
        self._scope.let(script.let, "let")

    def start(self) -> Harness:
        script, setting = self._scenario.script, {}
        for key in ("world", "start", "conditions"):
            with self._scope.at(key):
                setting[key] = self._scope.evaluate(getattr(script, key))
        with self._scope.at() if script.orders else nullcontext():
            return self._stage.start(setting)

    def run(self, harness: Harness) -> Outcome:
        script = self._scenario.script
        for _ in range(round(_SETTLING / harness.period)):
            harness.step()
        harness.causes.clear()
        self._observe(harness)
        for index, step in enumerate(script.steps):
            if not self._wait(harness, step, index):
                break
            self._take(harness, step, index)
        return self._judge(harness)

    def _wait(self, harness: Harness, step: Step, index: int) -> bool:
        """False once the run cannot go on: it has touched something, or waited in vain."""
        while not self._scope.values["contacts"]:
            with self._scope.at("steps", index, "when"):
                checks = [self._scope.check("when", each) for each in step.when]
            if not (unmet := [each for each in checks if not each.holds]):
                return True
            timed = any(each.condition.startswith("elapsed") for each in unmet)
            if self._scope.values["elapsed"] > (600.0 if timed else self._scope.values["patience"]):
                self._checks += unmet
                break
            for name, velocity in self._velocities.items():
                shape, person = self._things[name]
                centre = as_point(shape.center + velocity * harness.period)
                self._place(harness, name, shape.model_copy(update={"center": centre}), person)
            harness.step()
            self._observe(harness)
        return False

    def _take(self, harness: Harness, step: Step, index: int) -> None:
        self._scope.let(step.let, "steps", index, "let")
        for kind, conditions in (("proves", step.proves), ("expects", step.expects)):
            with self._scope.at("steps", index, kind):
                self._checks += [self._scope.check(kind, each) for each in conditions]
        for effect in step.effects:
            with self._scope.at("steps", index, effect):
                self._act(harness, effect, self._scope.evaluate(getattr(step, effect)))
        if step.effects:
            self._events.append((round(self._scope.values["t"], 3), ", ".join(step.effects)))
        self._since = len(self._samples) - 1
        self._samples[-1] = self._samples[-1] | {"travel": 0.0}
        self._samples[-1] |= harness.measure() if step.task else {}  # It is busy at once.
        self._update(self._samples[-1], afresh=True)

    def _act(self, harness: Harness, effect: str, value: Any) -> None:
        frame = self._stage.frame
        if effect in ("shapes", "people"):
            for name, given in value.items():
                spot = given and effect == "people"  # A harness knows a person's shape.
                outline = {"type": "sphere", "center": [*given, 0], "radius": 1} if spot else given
                shape = frame.shape(_SHAPE.validate_python(outline)) if outline else None
                self._velocities.pop(name, None)
                self._place(harness, name, shape, effect == "people")
        elif effect == "task":
            arguments = {name: self._argument(each) for name, each in value["arguments"].items()}
            harness.apply(effect, value | {"arguments": arguments})
        elif effect == "moves":
            moving = self._velocities | {name: frame.vector(v) for name, v in value.items()}
            self._velocities = {name: v for name, v in moving.items() if v.any()}
        else:
            harness.apply(effect, frame.vector(value) if effect in _VECTORS else value)

    def _argument(self, values: list[Any]) -> Any:
        """One of some places, a point in the world, or a number."""
        if isinstance(values[0], str):
            return values[self._rng.integers(len(values))]
        return as_point(self._stage.frame.point(values)) if len(values) == 3 else values[0]

    def _place(self, harness: Harness, name: str, shape: Shape | None, person: bool) -> None:
        harness.place(name, shape, person)
        if shape:
            self._things[name] = shape, person

    def _observe(self, harness: Harness) -> None:
        sample = harness.measure() | {"t": round(len(self._samples) * harness.period, 6)}
        self._samples.append(sample)
        before = self._samples[self._since]
        sample["travel"] = math.dist(*([each[axis] for axis in "xyz"] for each in (sample, before)))
        self._update(sample, afresh=sample is before)
        with self._scope.at("always"):
            for condition in (NO_CONTACT, *self._scenario.script.always):
                found = self._scope.check("always", condition)
                if found.slack < self._worst.setdefault(condition, found).slack:
                    self._worst[condition] = found

    def _update(self, sample: dict[str, float], afresh: bool) -> None:
        values = self._scope.values
        values |= sample | {"elapsed": sample["t"] - self._samples[self._since]["t"]}
        for name, value in sample.items():
            for key, extreme in ((f"least_{name}", min), (f"most_{name}", max)):
                values[key] = value if afresh else extreme(values[key], value)

    def _judge(self, harness: Harness) -> Outcome:
        checks = [*self._worst.values(), *self._checks]
        broken = [each for each in checks if not each.holds]
        failures = [each for each in broken if each.kind in ("always", "expects")]
        verdict: Verdict = "failed" if failures else "inconclusive" if broken else "passed"
        reason = str((failures or broken)[0]) if broken else ""
        if verdict == "inconclusive" and harness.causes:
            reason += f"; the reflex named {', '.join(sorted(harness.causes))}"
        samples = [
            *self._samples[: -1 : 1 + len(self._samples) // _TRACE_POINTS],
            self._samples[-1],
        ]
        return Outcome(
            scenario=self._scenario.name,
            seed=self._seed,
            verdict=verdict,
            reason=reason,
            over_dds=self._scenario.script.over_dds,
            drawn=self._drawn,
            checks=checks,
            events=self._events,
            causes=sorted(harness.causes),
            trace={name: [round(each[name], 4) for each in samples] for name in samples[0]},
        )
