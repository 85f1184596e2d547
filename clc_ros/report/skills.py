"""The view of the library: each skill's card, motions, ranges and past."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from clc_ros.core.card import Card, Route
from clc_ros.core.schema import Array
from clc_ros.motion import paths
from clc_ros.motion.spline import basis
from clc_ros.report import plots
from clc_ros.report.facts import Facts
from clc_ros.report.overview import approval
from clc_ros.report.plots import COLOURS, SERIES, Figure, Trace
from clc_ros.report.strips import strips
from clc_ros.report.words import counted
from clc_ros.store import Store

MOST_DETAILED = 50
_MOST_MOVES = 12
_MOST_AUDITED = 20
_POINTS = 64
_AXES = ("along (m)", "aside (m)", "up (m)")


def skills(store: Store, facts: Facts) -> list[dict[str, Any]]:
    """First those that wait for a person, then those in force, the most used first."""
    ranked = sorted(
        facts.skills,
        key=lambda s: (not s.awaiting, s.card.state != "revised", not s.card.in_force, -s.runs),
    )
    return [
        {
            "skill": skill,
            "shown": [_version(card) for card in _shown(skill.card, skill.awaiting)],
            "audit": store.shelf.audit(skill.card.name)[::-1][:_MOST_AUDITED],
        }
        for skill in ranked[:MOST_DETAILED]
    ]


def _shown(current: Card, awaiting: list[Card]) -> list[Card]:
    """Nobody can approve a version that they cannot see."""
    return [*awaiting[-1:], *([] if current in awaiting[-1:] else [current])]


def _version(card: Card) -> dict[str, Any]:
    return {
        "card": card,
        "approval": approval(card.label) if card.state == "tested" else "",
        "motions": list(_motions(card))[:_MOST_MOVES],
        "variables": [
            (name, variable, list(strips(card, name, variable)))
            for name, variable in card.variables.items()
        ],
    }


def _motions(card: Card) -> Iterator[tuple[str, Figure]]:
    steps = [step.kind for step in card.definition.steps]
    names = [name for kind in steps for name in (["approach"] * (kind == "orbit") + [kind])]
    for index, routes in enumerate(card.routes):
        if not routes:
            continue
        name = names[index] if len(names) == len(card.routes) else f"move {index + 1}"
        sources = sum(each.demonstrations for each in routes)
        title = f"{name}: {counted(len(routes), 'route')} from {counted(sources, 'source')}"
        if card.definition.for_an_arm:
            yield title, _of_joints(routes)
        elif np.ptp(np.vstack([_curve(each) for each in routes]), axis=0)[:2].max() > 0.01:
            yield title, _in_plane(routes)  # Straight up or down, there is nothing to see.


def _curve(route: Route) -> Array:
    control = np.array(route.spline.control)
    return paths.even_points(basis(len(control))[0] @ control, _POINTS)


def _in_plane(routes: list[Route]) -> Figure:
    """Along the two axes in which it moves most."""
    curves = [_curve(each) for each in routes]
    sources = [np.array(source) for each in routes for source in each.sources]
    x, y = sorted(np.argsort(-np.ptp(np.vstack(curves), axis=0), kind="stable")[:2].tolist())
    traces = [_source(each[:, x], each[:, y]) for each in sources]
    traces += [plots.line(c[:, x], c[:, y], "primitive", COLOURS["skill"]) for c in curves]
    return plots.figure(
        traces,
        showlegend=False,
        xaxis=plots.axis(_AXES[x]),
        yaxis=plots.axis(_AXES[y], scaleanchor="x"),
    )


def _of_joints(routes: list[Route]) -> Figure:
    """The ends are the task's, so what was learned is how each joint leaves the straight way."""
    sources = [_off_line(np.array(source)) for each in routes for source in each.sources]
    traces = [_source(np.linspace(0, 1, len(q)), q) for each in sources for q in each.T]
    for route in routes:
        for joint, angles in enumerate(_off_line(_curve(route)).T):
            colour = SERIES[joint % len(SERIES)]
            traces.append(plots.line(np.linspace(0, 1, _POINTS), angles, f"q{joint + 1}", colour))
    return plots.figure(
        traces,
        showlegend=False,
        xaxis=plots.axis("share of the way", tickformat=".0%"),
        yaxis=plots.axis("joints' detour (rad)", autorangeoptions={"include": [-0.1, 0.1]}),
    )


def _off_line(points: Array) -> Array:
    return np.asarray(points - np.linspace(points[0], points[-1], len(points)))


def _source(x: Array, y: Array) -> Trace:
    quiet = {"showlegend": False, "hoverinfo": "skip", "opacity": 0.4}
    return plots.line(x, y, "source", COLOURS["source"], width=6) | quiet
