"""The first view: how the work has moved between the modes, and what needs a person."""

import itertools
import math
import shlex
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from clc_ros.core.schema import Array
from clc_ros.core.trace import NEEDS
from clc_ros.report import scene, words
from clc_ros.report.facts import Entry, Facts, Run
from clc_ros.report.plots import COLOURS
from clc_ros.report.sketch import Range, Sketch, ticks
from clc_ros.store import Store

_MOST_BARS = 50
_MOST_PATHS = 40
_QUICKEST = 0.01  # ms
_LEVELS = (
    "It keeps a trace",
    "It remembers across restarts",
    "It acts on what it remembers",
    "It acts without being asked",
    "It builds on the outcomes of its acts",
    "It revises its own skills, within bounds",
)


class Notice(NamedTuple):
    text: str
    link: str
    command: str = ""


class Stretch(NamedTuple):
    """Consecutive tasks, which make one bar."""

    middle: float
    label: str
    runs: list[Run]


def overview(store: Store, facts: Facts) -> dict[str, Any]:
    stretches = _stretches(facts)
    return {
        "notices": list(_notices(facts)),
        "modes": _modes(stretches) if stretches else None,
        "decisions": _decisions(stretches) if facts.attempts else None,
        "paths": _paths(store, facts),
        "robots": _robots(facts),
        "levels": list(zip(_LEVELS, NEEDS, strict=True)),
    }


def _notices(facts: Facts) -> Iterator[Notice]:
    if critical := [each for each in facts.incidents if each.severity == "critical"]:
        count, last = words.counted(len(critical), "critical incident"), critical[-1]
        yield Notice(f"{count}; the last: {', '.join(last.causes)}", f"incidents/{last.id}")
    for status in facts.ratchets:
        for suite in status["suites"]:
            if suite["status"] == "regression" and suite["vetoes"]:
                yield Notice(f"{suite['name']} has regressed: {suite['vetoes'][0]}", "ratchet")
    for skill in facts.skills:
        link = f"skills/{skill.card.name}"
        for card in skill.awaiting:
            yield Notice(f"{card.label} awaits approval", link, approval(card.label))
        if skill.card.state == "revised":
            yield Notice(f"{skill.card.label} is withdrawn, and has no successor", link)


def approval(label: str) -> str:
    return shlex.join(["clc", "skills", "approve", label])


def _stretches(facts: Facts) -> list[Stretch]:
    """By order and not by date: a robot's clock may be a simulator's, and its days uneven."""
    tasks = [each for each in facts.entries if each.run and not each.run.rehearsal]
    size, found = -(-len(tasks) // _MOST_BARS), []
    for first in range(0, len(tasks), size or 1):
        own = tasks[first : first + size]
        label = f"tasks {first + 1:,} to {first + len(own):,}" if size > 1 else f"task {first + 1}"
        if began := words.date(facts.began(own[0].epoch)):
            label += f", in a recording from {began}"
        found.append(Stretch(first + (len(own) + 1) / 2, label, [e.run for e in own if e.run]))
    return found


def _modes(stretches: list[Stretch]) -> Sketch:
    shares = {each / 100: f"{each}%" for each in range(0, 101, 25)}
    sketch = _over_tasks(stretches, 730, (0.0, 1.0), "", shares)
    for each in stretches:
        counts, below = Counter(run.mode for run in each.runs), 0.0
        across = each.middle - 0.44 * len(each.runs), each.middle + 0.44 * len(each.runs)
        for mode in sorted(counts, key=list(COLOURS).index):
            share, sketch.legend[mode] = counts[mode] / len(each.runs), COLOURS[mode]
            tip = f"{mode}: {words.percent(share)} of {each.label}"
            sketch.bar(across, (below, below := below + share), COLOURS[mode], tip)
    points = []
    for each in stretches:
        outcomes = [run.ok for run in each.runs if run.attempted]
        share = statistics.fmean(outcomes) if outcomes else math.nan
        points.append((each.middle, share, f"success: {words.percent(share)} of {each.label}"))
    sketch.series("success", COLOURS["ink"], points)
    return sketch


def _decisions(stretches: list[Stretch]) -> Sketch:
    """On a scale of powers of ten."""
    series = defaultdict(list)
    for mode, each in itertools.product(("skill", "interpreter"), stretches):
        times = [run.decision_ms for run in each.runs if run.mode == mode]
        median = statistics.median(times) if times else math.nan
        tip = f"{words.amount(median, 'ms')} in {each.label}"
        series[mode].append((each.middle, math.log10(max(median, _QUICKEST)), tip))
    known = [y for points in series.values() for _, y, _ in points if math.isfinite(y)]
    low, high = math.floor(min(known)), math.floor(max(known)) + 1
    decades = {float(power): words.number(10.0**power) for power in range(low, high + 1)}
    sketch = _over_tasks(stretches, 475, (low, high), "ms", decades)
    for mode, points in series.items():
        sketch.series(mode, COLOURS[mode], points)
    return sketch


def _over_tasks(
    stretches: list[Stretch], width: int, up: Range, unit: str, marked: dict[float, str]
) -> Sketch:
    across = 0.5, sum(len(each.runs) for each in stretches) + 0.5
    titles = "Task, oldest first", unit
    return Sketch((width, 250), across, up, titles, ticks(across, finest=1), marked)


def _paths(store: Store, facts: Facts) -> Sketch | None:
    """Of the latest tasks in the latest one's world, or else of the latest imports."""
    tasks = [each for each in facts.entries if each.run and each.run.attempted]
    moved = tasks or [each for each in facts.entries if not each.run]
    episodes = filter(None, (store.episode(each.id) for each in moved[-_MOST_PATHS:]))
    shown = [each for each in episodes if scene.has_path(each)]
    if not shown:
        return None
    worlds = [each.record.task.world if each.record else None for each in shown]
    names = [world.name if world else None for world in worlds]
    shown = [each for each, name in zip(shown, names, strict=True) if name == names[-1]]
    by_mode: dict[str, list[Array]] = defaultdict(list)
    for each in shown:
        by_mode[each.record.mode if each.record else "imported"].append(each.path.positions)
    marks = [
        (episode.path.at(np.array([each.t]))[0], ", ".join(each.causes))
        for episode in shown
        for each in facts.incidents
        if each.epoch == episode.epoch and scene.holds(episode, each.t)
    ]
    arm = bool(shown[-1].record and shown[-1].record.tool_path)
    return scene.from_above(by_mode, marks, worlds[-1], arm)


def _robots(facts: Facts) -> list[dict[str, Any]]:
    """Empty unless a robot has a name."""
    by_name: dict[str, list[Entry]] = defaultdict(list)
    for entry in facts.entries:
        by_name[entry.robot].append(entry)
    incidents, rows = Counter(map(facts.robot_of, facts.incidents)), []
    for name, entries in sorted(by_name.items()) if any(by_name) else ():
        ran = [each.run for each in entries if each.run and each.run.attempted]
        rows.append(
            {
                "name": name,
                "tasks": sum(not each.run.rehearsal for each in entries if each.run),
                "imported": sum(each.run is None for each in entries),
                "by_skill": statistics.fmean(r.mode == "skill" for r in ran) if ran else None,
                "success": statistics.fmean(r.ok for r in ran) if ran else None,
                "incidents": incidents[name],
            }
        )
    return rows
