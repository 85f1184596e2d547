"""The report's tables as CSV files."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from clc_ros.core.errors import InputError
from clc_ros.report.facts import Facts
from clc_ros.report.metrics import measure

_FORMULA = tuple("=+-@＝＋－＠")

Row = Sequence[object]


def write_tables(facts: Facts, folder: Path) -> list[Path]:
    """Each has its headings, even without a row."""
    paths = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, rows in _TABLES.items():
            paths.append(folder.absolute() / f"{name}.csv")
            with paths[-1].open("w", encoding="utf-8", errors="replace", newline="") as file:
                csv.writer(file).writerows(map(_cell, row) for row in rows(facts))
    except OSError as error:
        raise InputError(
            f"{error.filename or folder}: cannot be written: {error.strerror}"
        ) from None
    return paths


def _cell(value: object) -> object:
    """A spreadsheet would run text that begins like a formula. A quote keeps it text."""
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if not isinstance(value, str):
        return value
    text = value.replace("\0", "\N{REPLACEMENT CHARACTER}")
    return (
        f"'{text}" if text.lstrip().startswith(_FORMULA) or text.startswith(("\t", "\r")) else text
    )


def _fields(source: object, names: Iterable[str]) -> list[object]:
    return [source[n] if isinstance(source, dict) else getattr(source, n, None) for n in names]


def _episodes(facts: Facts) -> Iterator[Row]:
    own = ("id", "robot", "epoch", "source")
    of_run = ["mode", "skill", "ok", "decision_ms", "began", "ended"]
    of_run += ["rehearsal", "interventions", "reason", "failure"]
    yield *own, "task", "arguments", *of_run
    for each in facts.entries:
        task = each.run.task if each.run else None
        asked = (task.name, json.dumps(task.arguments, ensure_ascii=False)) if task else ("", "")
        yield *_fields(each, own), *asked, *_fields(each.run, of_run)


def _skills(facts: Facts) -> Iterator[Row]:
    own = ("name", "version", "state", "grade", "risk", "task_type", "purpose")
    yield *own, "made_by", "success_bound", "runs", "successes"
    for each in facts.versions:
        card, usage = each.card, each.usage
        bound = card.verification.success_bound if card.verification else None
        yield *_fields(card, own), card.provenance.made_by, bound, usage.runs, usage.successes


def _incidents(facts: Facts) -> Iterator[Row]:
    own = ("id", "epoch", "t", "severity", "causes", "pinned", "partial", "source", "clip")
    yield *own, "robot"
    for each in facts.incidents:
        yield *_fields(each, own), facts.robot_of(each)


def _suites(facts: Facts) -> Iterator[Row]:
    own = ("name", "capability", "status", "score", "threshold", "critical_failures", "vetoes")
    yield "robot", *own
    for status in facts.ratchets:
        yield from ((status["robot"], *_fields(each, own)) for each in status["suites"])


def _escrow(facts: Facts) -> Iterator[Row]:
    own = ("id", "cluster", "source", "severity", "status", "recurrences", "due", "detail")
    yield "robot", *own
    for status in facts.ratchets:
        yield from ((status["robot"], *_fields(each, own)) for each in status["escrow"])


def _metrics(facts: Facts) -> Iterator[Row]:
    own = ("value", "unit", "samples", "meaning")
    yield "group", "name", *own
    for group, metrics in measure(facts).items():
        yield from ((group, name, *_fields(each, own)) for name, each in metrics.items())


_TABLES = {
    "episodes": _episodes,
    "skills": _skills,
    "incidents": _incidents,
    "suites": _suites,
    "escrow": _escrow,
    "metrics": _metrics,
}
