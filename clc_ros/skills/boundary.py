"""Finds where each condition, changed alone, begins to make a skill fail.

A share of 0 is a condition's usual value, and 1 its harshest. Failure is taken to be monotone in
it, so the middle of what is still open is where the outcome is least certain.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

RESOLUTION = 1 / 8

# Runs one probe for each (condition, share), and says of each whether it failed.
Oracle = Callable[[list[tuple[str, float]]], list[bool]]


@dataclass
class Bracket:
    passes: float = 0.0
    fails: float | None = None

    @property
    def next(self) -> float | None:
        if self.fails is None:
            return 1.0 if self.passes < 1 else None
        return (self.passes + self.fails) / 2 if self.fails - self.passes > RESOLUTION else None


def find_boundaries(names: Iterable[str], oracle: Oracle) -> dict[str, Bracket]:
    brackets = {name: Bracket() for name in names}
    while probes := [(name, b.next) for name, b in brackets.items() if b.next is not None]:
        for (name, share), failed in zip(probes, oracle(probes), strict=True):
            if failed:
                brackets[name].fails = share
            else:
                brackets[name].passes = share
    return brackets
