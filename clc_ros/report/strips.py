"""Each variable's verified range on a strip, with the probes that lie along it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from clc_ros.core.card import UNBOUNDED, Card, Variable
from clc_ros.core.evidence import Probe
from clc_ros.core.task_type import START

_INSET = 3.0  # % of the strip at each end


class Dot(NamedTuple):
    value: float
    kind: str  # The outcome, or `mixed` for a failure with other conditions changed too.
    note: str


@dataclass(frozen=True)
class Strip:
    name: str
    low: float
    high: float
    dots: list[Dot]

    @property
    def ends(self) -> tuple[float, float]:
        known = [each for each in (self.low, self.high) if each != UNBOUNDED]
        values = known + [dot.value for dot in self.dots] or [self.low, self.high]
        return min(values), max(values)

    @property
    def failing(self) -> list[tuple[float, float]]:
        """From the nearest failure beyond each end of the range, outward."""
        failed = [dot.value for dot in self.dots if dot.kind == "failed"]
        below = [(-float("inf"), each) for each in sorted(failed) if each < self.low]
        above = [(each, float("inf")) for each in sorted(failed) if each > self.high]
        return below[-1:] + above[:1]

    def at(self, value: float) -> float:
        """In % of its width."""
        first, last = self.ends
        if first == last:
            return 50.0
        place = _INSET + (100 - 2 * _INSET) * (value - first) / (last - first)
        return round(min(max(place, 0.0), 100.0), 2)


def strips(card: Card, name: str, variable: Variable) -> Iterator[Strip]:
    """One for each component that has a width, or was varied."""
    probes = card.verification.probes if card.verification else []
    for index, (low, high) in enumerate(zip(variable.low, variable.high, strict=True)):
        dots = [dot for probe in probes if (dot := _dot(probe, name, index, card.expects))]
        part = (
            "xyz"[index] if len(variable.low) == 3 and variable.unit != "rad" else f"q{index + 1}"
        )
        part = part if len(variable.low) > 1 else ""
        strip = Strip(part, low, high, sorted(dots, key=lambda dot: dot.kind != "passed"))
        if strip.ends[0] < strip.ends[1]:
            yield strip


def _dot(probe: Probe, name: str, index: int, usual: Mapping[str, float]) -> Dot | None:
    value = ({START: probe.start} | probe.conditions | probe.arguments).get(name)
    if value is None or isinstance(value, str):
        return None
    others = {key for key, each in probe.conditions.items() if each != usual.get(key)} - {name}
    is_input = name == START or name in probe.arguments
    if probe.outcome != "passed" and others and is_input:
        return None  # The conditions are what was being tried.
    kind = "mixed" if probe.outcome == "failed" and others else probe.outcome
    number = value[index] if isinstance(value, tuple) else value
    return Dot(number, kind, f"{number:.4g}: {probe.failure or probe.outcome}")
