import statistics
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from clc_ros.core.errors import InputError
from clc_ros.report import scene
from clc_ros.store import Store

_MOST_TASKS = 500


def write_report(store: Store, path: Path | None = None) -> Path:
    """By default, `report.html` in the store."""
    episodes, incidents = store.episodes(), store.incidents()
    tasks = [(each.id, each.record) for each in episodes if each.record]
    decisions = {
        mode: [r.decision_ms for _, r in tasks if r.mode == mode]
        for mode in ("interpreter", "skill")
    }
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    text = templates.get_template("report.html.j2").render(
        tasks=tasks[-_MOST_TASKS:],
        task_count=len(tasks),
        succeeded=sum(record.ok for _, record in tasks),
        imported=len(episodes) - len(tasks),
        medians={mode: statistics.median(each) for mode, each in decisions.items() if each},
        slowest=max((record.decision_ms for _, record in tasks), default=1.0),
        cards=store.cards(),
        incidents=[(each, scene.episode_of(each, episodes)) for each in incidents],
        root=store.root,
        figure=scene.figure(episodes, incidents),
        colours=scene.COLOURS,
        plotly=get_plotlyjs(),
    )
    path = (path or store.root / "report.html").absolute()
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    return path
