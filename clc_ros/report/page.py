"""Puts the views together as one file that asks nothing of any network."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from clc_ros.core.progress import Progress, silent
from clc_ros.core.text import write_text
from clc_ros.report import incidents, overview, ratchet, skills, words
from clc_ros.report.facts import Facts
from clc_ros.report.metrics import measure
from clc_ros.report.plots import COLOURS
from clc_ros.report.templates import PAGES, template
from clc_ros.store import Store

MOST_ROWS = 10_000  # In one table of the page; the exports have all.
_LONGEST_CELL = 400


def write_report(
    store: Store, path: Path | None = None, facts: Facts | None = None, progress: Progress = silent
) -> Path:
    """By default, `report.html` in the store."""
    path = (path or store.root / "report.html").absolute()
    write_text(path, _page(store, facts or Facts.of(store), progress))
    return path


def _page(store: Store, facts: Facts, progress: Progress) -> str:
    script = (PAGES / "report.js").read_text(encoding="utf-8")
    detailed = incidents.incidents(store, facts, progress)
    linked = {each["incident"].id for each in detailed}
    return template("report.html.j2").render(
        root=store.root,
        facts=facts,
        metrics=measure(facts),
        overview=overview.overview(store, facts),
        episode_rows=_episode_rows(facts),
        skills=skills.skills(store, facts),
        incidents=detailed,
        incident_rows=_incident_rows(facts, linked),
        ratchets=[(each, ratchet.progress(each)) for each in facts.ratchets],
        colours=COLOURS,
        plotly=get_plotlyjs(),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _episode_rows(facts: Facts) -> list[list[Any]]:
    """A cell is text, or text with a style and perhaps a link."""
    rows: list[list[Any]] = []
    for each in facts.entries[: -MOST_ROWS - 1 : -1]:
        if (run := each.run) is None:
            rows.append([each.id, each.robot, each.source, ["imported"] * 2, "", "", "", ""])
            continue
        result = "; ".join(filter(None, ["ok" if run.ok else run.failure, run.skill_fault]))
        if run.rehearsal:
            result += "; a rehearsal"
        if run.interventions:
            result += f"; reflex: {', '.join(run.interventions)}"
        rows.append(
            [
                each.id,
                each.robot,
                _short(f"{run.task.name} {words.pairs(run.task.arguments)}"),
                [run.skill if run.mode == "skill" and run.skill else run.mode, run.mode],
                words.amount(run.decision_ms, "ms"),
                words.amount(run.seconds, "s"),
                _short(result) if run.ok else [_short(f"failed: {result}"), "failure"],
                _short(run.reason),
            ]
        )
    return rows


def _incident_rows(facts: Facts, linked: set[int]) -> list[list[Any]]:
    return [
        [
            [each.id, "", f"incidents/{each.id}"] if each.id in linked else each.id,
            facts.robot_of(each),
            [each.severity] * 2,
            _short(", ".join(each.causes)),
            words.date(facts.began(each.epoch)),
            f"{each.t:.2f} s",
            f"clips/{each.clip.name}" if each.clip else each.source or "evicted",
        ]
        for each in facts.incidents[: -MOST_ROWS - 1 : -1]
    ]


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"
