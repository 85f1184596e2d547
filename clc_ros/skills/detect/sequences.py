"""Finds the sequences of steps that repeat, and which of their steps are optional."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from scipy.special import bdtrc

from clc_ros.skills.detect.loops import MIN_REPEATS

_LONGEST = 12
_SEEDS = 40  # The commonest sequences, which are tried as the core of a pattern.
_CHANCE = 0.05

Steps = tuple[str, ...]


@dataclass(frozen=True)
class Pattern:
    branches: dict[Steps, list[int]]  # Where each begins in the stream. The commonest is first.

    @property
    def covered(self) -> int:
        return sum(len(steps) * len(places) for steps, places in self.branches.items())

    def __str__(self) -> str:
        """Such as `takeoff, goto, [photo], land`: a step in brackets is optional."""
        merged = [(step, True) for step in next(iter(self.branches))]
        for steps in list(self.branches)[1:]:
            matcher = SequenceMatcher(None, [step for step, _ in merged], steps, autojunk=False)
            merged = [
                each
                for change, a, b, c, d in matcher.get_opcodes()
                for each in (
                    merged[a:b]
                    if change == "equal"
                    else [(step, False) for step in (*(s for s, _ in merged[a:b]), *steps[c:d])]
                )
            ]
        return ", ".join(step if fixed else f"[{step}]" for step, fixed in merged)


def patterns_in(stream: list[str | None]) -> Iterator[Pattern]:
    """Those that cover the most come first. None is a break, which no sequence crosses."""
    counts = Counter(step for step in stream if step is not None)
    stream = list(stream)
    while pattern := _best(stream, counts):
        yield pattern
        for steps, places in pattern.branches.items():
            for place in places:
                stream[place : place + len(steps)] = [None] * len(steps)


def _best(stream: list[str | None], counts: Counter[str]) -> Pattern | None:
    found = _occurrences(stream)
    seeds = [s for s, places in found.items() if _beyond_chance(s, len(places), counts)]
    seeds.sort(key=lambda steps: (-len(steps) * len(found[steps]), len(steps), found[steps][0]))
    patterns = [_with_branches(seed, found) for seed in seeds[:_SEEDS]]
    # Going round and round, any step could be the first: take the one that comes after a break.
    return max(patterns, key=lambda each: each.covered + _after_breaks(each, stream), default=None)


def _occurrences(stream: list[str | None]) -> dict[Steps, list[int]]:
    """Of each sequence that has two kinds of step and is no repetition of a shorter one."""
    level: dict[Steps, list[int]] = {(): list(range(len(stream)))}
    found: dict[Steps, list[int]] = {}
    for length in range(1, _LONGEST + 1):
        longer: dict[Steps, list[int]] = defaultdict(list)
        for steps, places in level.items():
            for place in places:
                if place + length <= len(stream) and (step := stream[place + length - 1]):
                    longer[(*steps, step)].append(place)
        level = {steps: places for steps, places in longer.items() if len(places) > 1}
        for steps, places in level.items():
            if not any(steps[:n] == steps[n : 2 * n] == steps[-n:] for n in range(1, length)):
                found[steps] = _apart(places, length, set())
    return {steps: places for steps, places in found.items() if len(set(steps)) > 1}


def _apart(places: list[int], length: int, used: set[int]) -> list[int]:
    """Those that overlap neither each other nor what is `used`, which they are added to."""
    kept = []
    for place in places:
        if used.isdisjoint(span := range(place, place + length)):
            used.update(span)
            kept.append(place)
    return kept


def _beyond_chance(steps: Steps, count: int, counts: Counter[str]) -> bool:
    """Whether steps in a random order would hardly give any sequence of its length so often."""
    if count < MIN_REPEATS:
        return False
    likelihood = math.prod(counts[step] / counts.total() for step in steps[1:])
    return bool(
        bdtrc(count - 1, counts[steps[0]], likelihood) * len(counts) ** len(steps) < _CHANCE
    )


def _with_branches(seed: Steps, found: dict[Steps, list[int]]) -> Pattern:
    """A branch begins and ends like the seed, and differs from it in few steps."""
    used: set[int] = set()
    branches = {seed: _apart(found[seed], len(seed), used)}
    for steps in sorted(found, key=lambda each: (-len(found[each]), len(each))):
        ends = (steps[0], steps[-1]) == (seed[0], seed[-1])
        if steps != seed and ends and SequenceMatcher(None, seed, steps).ratio() >= 0.7:
            places = _apart(found[steps], len(steps), trial := set(used))
            if len(places) >= max(2, len(found[seed]) // 10):
                branches[steps], used = places, trial
    return Pattern(dict(sorted(branches.items(), key=lambda each: -len(each[1]))))


def _after_breaks(pattern: Pattern, stream: list[str | None]) -> int:
    places = (place for each in pattern.branches.values() for place in each)
    return sum(place == 0 or stream[place - 1] is None for place in places)
