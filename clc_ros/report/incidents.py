"""The view of the incidents: where each happened, and what the reflex made of the commands."""

import base64
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from clc_ros.core.episode import Episode
from clc_ros.core.incident import SEVERITIES, Incident, Note
from clc_ros.core.progress import Progress
from clc_ros.core.robot import ReflexReport
from clc_ros.core.schema import Array
from clc_ros.recorder.review import QUESTIONS, review
from clc_ros.report import plots, scene, words
from clc_ros.report.clips import Footage, read_clip
from clc_ros.report.facts import Facts
from clc_ros.report.plots import COLOURS, SERIES, Figure, Trace
from clc_ros.store import Store

MOST_DETAILED = 30
_LATEST = 10  # Of those, whatever their severity.
_AROUND = 5.0  # s before the first trigger and after the last
_MOST_SAMPLES = 300
_MOST_KEYFRAMES = 8
_MOST_EVENTS = 30
_MOST_BANDS = 40


def incidents(store: Store, facts: Facts, progress: Progress) -> list[dict[str, Any]]:
    """The latest, and then the pinned and the most severe. Newest first."""
    latest, older = facts.incidents[-_LATEST:], facts.incidents[:-_LATEST]
    older.sort(key=lambda each: (each.pinned, SEVERITIES.index(each.severity), each.id))
    chosen = sorted(older[_LATEST - MOST_DETAILED :] + latest, key=lambda each: -each.id)
    details = []
    for done, incident in enumerate(chosen, 1):
        details.append(_detail(store, facts, incident))
        progress("Reading incidents", done, len(chosen))
    return details


def _detail(store: Store, facts: Facts, incident: Incident) -> dict[str, Any]:
    window = incident.t - _AROUND, max(each.t for each in incident.triggers) + _AROUND
    notes = store.timeline.notes(None, incident.epoch, window)
    clip = read_clip(incident.clip, incident.t) if incident.clip else Footage()
    episode = _episode(store, facts, incident)
    pictures = [each for each in notes if each.picture]
    return {
        "incident": incident,
        "episode": episode,
        "lacks": list(_lacks(incident, clip)),
        "review": [(QUESTIONS[key], answer) for key, answer in review(store, incident).items()],
        "scene": _scene(incident, clip, episode, window),
        "charts": list(_charts(clip, incident.t)),
        "events": _nearest([n for n in notes if n.level != "feature"], incident.t, _MOST_EVENTS),
        "keyframes": [
            (each, base64.b64encode(each.picture or b"").decode())
            for each in _nearest(pictures, incident.t, _MOST_KEYFRAMES)
        ],
    }


def _lacks(incident: Incident, clip: Footage) -> Iterator[str]:
    if clip.fault:
        yield clip.fault
    for key in ("partial", "shortfall", "lost"):
        if why := incident.details.get(key):
            yield f"{key}: {words.pairs(why) if isinstance(why, dict) else why}"


def _nearest(notes: list[Note], t: float, most: int) -> list[Note]:
    return sorted(sorted(notes, key=lambda each: abs(each.t - t))[:most], key=lambda each: each.t)


def _episode(store: Store, facts: Facts, incident: Incident) -> Episode | None:
    for entry in facts.entries:
        if entry.epoch == incident.epoch and (
            not entry.run or entry.run.began <= incident.t <= entry.run.ended + 1
        ):
            episode = store.episode(entry.id)
            if episode and scene.holds(episode, incident.t):
                return episode
    return None


def _scene(
    incident: Incident, clip: Footage, episode: Episode | None, window: tuple[float, float]
) -> Figure | None:
    """The clip's odometry is the finest. An arm's tool is known only from its episode."""
    track = clip.path or (episode.path if episode and scene.has_path(episode) else None)
    if track is None:
        return None
    record = episode.record if episode else None
    arm = clip.of_an_arm or bool(record and record.tool_path)
    first, last = np.clip(window, track.times[0], track.times[-1])
    before = track.at(np.linspace(first, incident.t, 100))
    after = track.at(np.linspace(incident.t, last, 100))
    cloud = np.vstack([np.empty((0, 3)), *clip.clouds.values()])
    return scene.around(before, after, cloud, record.task.world if record else None, arm)


def _charts(clip: Footage, trigger: float) -> Iterator[tuple[str, Figure | None]]:
    """None for what the clip has no value of."""
    if not (reports := [r for r in clip.reports if len(r.sent) == len(clip.reports[0].sent)]):
        return
    starts = np.arange(0, len(reports), len(reports) // _MOST_SAMPLES + 1)
    t = np.array([each.t - trigger for each in reports])[starts]
    unit, bands = "rad/s" if clip.of_an_arm else "m/s", _bands(reports, trigger)

    def series(of: Callable[[ReflexReport], float], keep: np.ufunc = np.fmax) -> Array:
        """Thinned so that the worst value of each stretch stays."""
        found = np.array([of(each) for each in reports], dtype=float)
        return keep.reduceat(np.where(np.isfinite(found), found, np.nan), starts)

    def chart(traces: list[Trace], title: str) -> Figure | None:
        known = [each for each in traces if np.isfinite(each["y"]).any()]
        x, y = (
            plots.axis("s from the trigger", range=[t[0], t[-1]]),
            plots.axis(title, rangemode="tozero"),
        )
        layout = {"shapes": bands, "hovermode": "x", "showlegend": True}
        return plots.figure(known, xaxis=x, yaxis=y, **layout) if known else None

    speeds = [
        plots.line(t, series(lambda r: r.speed), "measured", COLOURS["source"]),
        plots.line(
            t, series(lambda r: _size(r.requested)), "requested", COLOURS["interpreter"], dash="dot"
        ),
        plots.line(t, series(lambda r: _size(r.sent)), "sent", COLOURS["skill"]),
    ]
    yield "Requested against sent command", chart(speeds, unit)
    requested, sent = (
        np.array([getattr(r, key) for r in reports])[starts] for key in ("requested", "sent")
    )
    parts = []
    for index in range(sent.shape[1]):
        name = f"q{index + 1}" if clip.of_an_arm else ("east", "north", "up")[index]
        colour, group = SERIES[index % len(SERIES)], {"legendgroup": name}
        asked = plots.line(t, requested[:, index], f"{name}, requested", colour, dash="dot")
        parts += [
            asked | group | {"showlegend": False},
            plots.line(t, sent[:, index], name, colour) | group,
        ]
    yield "By axis: requested is dotted", chart(parts, unit)
    margins = [
        plots.line(t, series(lambda r: r.obstacle_clearance, np.fmin), "obstacle", COLOURS["bad"]),
        plots.line(t, series(lambda r: r.fence_clearance, np.fmin), "fence", COLOURS["good"]),
    ]
    yield "Room between its stop and the margin", chart(margins, "m")
    latency = plots.line(t, series(lambda r: 1e3 * r.latency), "wake-up to command", COLOURS["ink"])
    yield "The reflex's latency", chart([latency], "ms")


def _size(vector: Array) -> float:
    return float(np.linalg.norm(vector))


def _bands(reports: list[ReflexReport], trigger: float) -> list[dict[str, Any]]:
    """Shade where the reflex stepped in, and mark the trigger."""
    tall = {"yref": "paper", "y0": 0, "y1": 1}
    shade = {"type": "rect", "fillcolor": COLOURS["reflex"], "opacity": 0.1, "line": {"width": 0}}
    spans = []
    for held, group in itertools.groupby(reports, lambda each: bool(each.interventions)):
        times = [round(each.t - trigger, 3) for each in group]
        spans += [(times[0], times[-1])] * held
    longest = sorted(spans, key=lambda span: span[0] - span[1])[:_MOST_BANDS]
    mark = {"type": "line", "x0": 0, "x1": 0, "line": {"color": COLOURS["bad"], "width": 1}}
    return [tall | mark, *(tall | shade | {"x0": first, "x1": last} for first, last in longest)]
