"""What the charts beyond the overview share. A figure is plain data for Plotly."""

import html
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

COLOURS = {
    "skill": "#1c6fc4",
    "interpreter": "#d9822b",
    "reflex": "#8a4fbf",
    "ask": "#2a9d9a",
    "refused": "#a3acb7",
    "external": "#8c7a5b",
    "imported": "#8793a1",
    "source": "#a9b2bd",
    "ink": "#1f2933",
    "bad": "#c92a3a",
    "good": "#25834b",
}
SERIES = ("#1c6fc4", "#d9822b", "#25834b", "#8a4fbf", "#2a9d9a", "#c2477f", "#8c7a5b", "#4a5563")

Trace = dict[str, Any]
Figure = dict[str, Any]


def text(words: str) -> str:
    """Plotly reads tags and links in every label, so all that users wrote goes through this."""
    return html.escape(words, quote=False)


def values(numbers: ArrayLike, digits: int = 3) -> list[float]:
    return list(np.asarray(numbers, dtype=float).round(digits).tolist())


def line(x: ArrayLike, y: ArrayLike, name: str, colour: str, **style: Any) -> Trace:
    """What is not a number leaves a gap."""
    stroke = {"color": colour, "width": 2} | style
    return {"x": values(x), "y": values(y), "name": text(name), "mode": "lines", "line": stroke}


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    return {
        "title": {"text": text(title), "standoff": 8},
        "gridcolor": "#e9edf1",
        "zerolinecolor": "#c5ccd4",
        "automargin": True,
    } | settings


def figure(traces: list[Trace], **layout: Any) -> Figure:
    usual = {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#4a5563"},
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"namelength": -1},
    }
    return {"data": traces, "layout": usual | layout}
