"""Whether a loop is worth closing. All terms are in seconds of the robot's time."""

import statistics
from dataclasses import dataclass

from clc_ros.core.episode import Episode
from clc_ros.core.policy import Learning
from clc_ros.core.task_type import Risk
from clc_ros.skills.candidate import Found
from clc_ros.skills.examiner import USUAL_RUNS

_IDLE = 0.02  # What a second of computing costs while the robot has nothing to do.
_SANDBOX_SPEED = 50.0  # Times real time.
_PILOTED = 1.0  # s saved on a motion that no interpreter planned, so that nothing was measured
_VERIFIED_AGAIN = 2  # Times in a skill's life.
_RISK: dict[Risk, float] = {"low": 0.5, "medium": 1.0, "high": 4.0, "critical": 16.0}


@dataclass(frozen=True)
class Worth:
    frequency: float  # Uses to be expected.
    saving: float  # In each.
    quality_gain: float
    suitability: float
    costs: dict[str, float]
    measured: list[str]  # The other terms are defaults.

    @property
    def benefit(self) -> float:
        return self.frequency * self.saving * self.quality_gain * self.suitability

    @property
    def pays(self) -> bool:
        return self.benefit > sum(self.costs.values())

    def __str__(self) -> str:
        costs = " + ".join(f"{name} {value:.2g}" for name, value in self.costs.items())
        return (
            f"{self.frequency:g} uses × {self.saving:.2g} s × quality {self.quality_gain:.2f}"
            f" × suitability {self.suitability:.2f} = {self.benefit:.3g} s,"
            f" against {costs} = {sum(self.costs.values()):.3g} s"
        )


def worth_of(loop: Found, episodes: dict[int, Episode], bounds: Learning) -> Worth:
    own = [episodes[each] for each in loop.episodes]
    planned = [each.record for each in own if each.record and each.record.mode == "interpreter"]
    repeats = max(loop.repeats, len(own))
    saving, gain, troubled, measured = _PILOTED, 1.0, 0.0, ["frequency", "suitability"]
    risk: Risk = "high"
    if planned:
        task = planned[-1].task
        alike = [
            record
            for each in episodes.values()
            if (record := each.record)
            and (record.mode, record.task.name) == ("interpreter", task.name)
        ]
        saving = statistics.median(each.decision_ms for each in planned) / 1e3 + bounds.worth
        gain = len(alike) / max(sum(each.ok for each in alike), 1)
        troubled = sum(bool(each.interventions) for each in alike) / max(len(alike), 1)
        risk, measured = task.definition.risk, [*measured, "saving", "quality_gain", "drift"]
    seconds = sum(each.track.duration for each in own) / repeats
    verifying = _IDLE * USUAL_RUNS * seconds / _SANDBOX_SPEED
    costs = {
        "creating": _IDLE,
        "verifying": verifying,
        "maintaining": _VERIFIED_AGAIN * verifying,
        "risk": _RISK[risk],
        "drift": (1 + 10 * troubled) * verifying,  # A restless site wears a skill out.
    }
    suitability = (1 - loop.spread / 2) * (1 - troubled)
    return Worth(bounds.horizon * repeats, saving, gain, suitability, costs, measured)
