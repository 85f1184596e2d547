"""The view of the ratchet: scores against thresholds, cycle by cycle."""

import itertools
from typing import Any

import numpy as np

from clc_ros.report import plots
from clc_ros.report.plots import COLOURS, SERIES, Figure


def progress(status: dict[str, Any]) -> Figure | None:
    """A suite's threshold is drawn for as long as it is the frontier."""
    if not (history := status["history"]):
        return None
    cycles, traces = [each["cycle"] for each in history], []
    names = dict.fromkeys(name for cycle in history for name in cycle["suites"])
    for name, colour in zip(names, itertools.cycle(SERIES)):
        marks = [cycle["suites"].get(name) for cycle in history]
        scores = [mark["score"] if mark else np.nan for mark in marks]
        bars = [m["threshold"] if m and m["status"] == "frontier" else np.nan for m in marks]
        group = {"legendgroup": plots.text(name), "mode": "lines+markers"}
        dashes = {"marker": {"symbol": "line-ew-open", "size": 12}, "showlegend": False}
        traces += [
            plots.line(cycles, scores, name, colour, width=1.5) | group,
            plots.line(cycles, bars, f"{name}, threshold", colour, dash="dot") | group | dashes,
        ]
    overall = [history[0]["held_out_before"], *(each["held_out"] for each in history)]
    mean = plots.line([cycles[0] - 1, *cycles], overall, "held-out mean", COLOURS["ink"], width=3.5)
    return plots.figure(
        [mean, *traces],
        xaxis=plots.axis("Cycle", showgrid=False, zeroline=False, dtick=len(cycles) // 12 + 1),
        yaxis=plots.axis(tickformat=".0%", range=[-0.03, 1.04]),
    )
