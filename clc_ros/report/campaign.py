"""One self-contained HTML page about a validation campaign."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from clc_ros.report.templates import template
from clc_ros.sim import expression
from clc_ros.tuning.validation.campaign import Campaign
from clc_ros.tuning.validation.harness import FAR
from clc_ros.tuning.validation.outcome import Outcome

_WIDTH, _HEIGHT = 300, 90
_PLOTS = 3
_WORST_FIRST = ("failed", "error", "inconclusive", "passed", "skipped")


@dataclass(frozen=True)
class _Plot:
    """In SVG's coordinates, but for the labels."""

    name: str
    line: str
    limits: list[float]
    events: list[tuple[float, str]]
    low: float
    high: float
    seconds: float


def campaign_page(campaign: Campaign, implied: Sequence[str], setting: Mapping[str, object]) -> str:
    rows = []
    for scenario in campaign.scenarios:
        runs = [each for each in campaign.outcomes if each.scenario == scenario.name]
        worst = min(runs, key=lambda each: _WORST_FIRST.index(each.verdict))
        rows.append((scenario, worst, [(each, _plots(each)) for each in runs]))
    return template("campaign.html.j2").render(
        campaign=campaign, rows=rows, implied=implied, width=_WIDTH, height=_HEIGHT, **setting
    )


def _plots(outcome: Outcome) -> list[_Plot]:
    """Speed, and then the measures that the verdict rests on."""
    judged = [each for each in outcome.checks if each.kind in ("always", "expects")]
    used = (
        name.removeprefix("least_").removeprefix("most_")
        for each in judged
        for name in expression.names(each.condition, True)
    )
    names = [n for n in dict.fromkeys(["speed", *used]) if n in outcome.trace and n != "contacts"]
    return [plot for name in names[:_PLOTS] if (plot := _plot(outcome, name))]


def _plot(outcome: Outcome, name: str) -> _Plot | None:
    pairs = zip(outcome.trace["t"], outcome.trace[name], strict=True)
    points = [(t, value) for t, value in pairs if value < FAR]
    if len(points) < 2:
        return None
    limits = [
        each.right
        for each in outcome.checks
        if each.kind == "always" and each.condition.split()[0] == name
        if isinstance(each.right, float)
    ]
    values = [0.0, *limits, *(value for _, value in points)]
    low, high, seconds = min(values), max(values), outcome.trace["t"][-1]

    def x(t: float) -> float:
        return round(_WIDTH * t / seconds, 1)

    def y(value: float) -> float:
        return round(_HEIGHT * (high - value) / (high - low or 1.0), 1)

    line = " ".join(f"{x(t)},{y(value)}" for t, value in points)
    events = [(x(t), what) for t, what in outcome.events if t > 0]
    return _Plot(name, line, [y(each) for each in limits], events, low, high, seconds)
