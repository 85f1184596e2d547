"""How long the report takes to write and to open, with the demo's store grown to 10,000 episodes.

python bench/report.py [STORE]    # after `clc demo --store STORE`; by default it runs the demo

Pictures of every view are left in bench/results/report.
"""

import shutil
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from common import HERE, table
from rich.console import Console
from rich.progress import track
from support.browser import VIEWS, Reader, browser
from support.command import clc_json

from clc_ros.core.episode import Track
from clc_ros.core.incident import SEVERITIES, Event
from clc_ros.report import write_report
from clc_ros.store import Store

EPISODES = 10_000
FOLDER = HERE / "results" / "report"


def grow(store):
    """Copies of its episodes, ever more by skills, from three robots. One in 20 has an incident."""
    rng, known, clips = np.random.default_rng(0), store.episodes(), store.incidents()
    pools = [[e for e in known if e.record.mode == mode] for mode in ("interpreter", "skill")]
    numbers = track(range(len(known), EPISODES), "Growing", console=Console(stderr=True))
    with store.transaction():
        for number in numbers:
            pool = pools[int(rng.random() < 0.95 * (1 - np.exp(-number / 2500)))]
            like, robot = pool[rng.integers(len(pool))], f"drone-{number % 3 + 1}"
            ok, ms = rng.random() > 0.03, like.record.decision_ms * rng.lognormal(0, 0.3)
            changes = {
                "id": str(number),
                "decision_ms": ms,
                "ok": ok,
                "failure": "" if ok else "stuck",
            }
            epoch = store.timeline.new_epoch(robot=robot)
            thinned = Track(like.track.times[::5], like.track.positions[::5])
            store.add_episode(
                thinned, like.record.model_copy(update=changes), None, epoch=epoch, robot=robot
            )
            if number % 20 == 0:
                model = clips[rng.integers(len(clips))]
                event = Event(
                    model.t, model.causes[0], SEVERITIES[rng.choice(4, p=[0.5, 0.3, 0.19, 0.01])]
                )
                id_ = store.incident_log.add(epoch, [event])
                shutil.copytree(model.clip, store.incident_log.folder(id_))
                store.incident_log.close(id_, sum(f.stat().st_size for f in model.clip.iterdir()))


def main():
    root = FOLDER / "store"
    if not root.exists():
        shutil.rmtree(draft := FOLDER / "draft", ignore_errors=True)
        if sys.argv[1:]:
            shutil.copytree(Path(sys.argv[1]), draft)
        else:
            clc_json("demo", "--store", draft)
        with Store(draft) as store:
            grow(store)
        draft.rename(root)
    with Store(root) as store:
        began = time.perf_counter()
        path = write_report(store)
        rows = [("Writing it", f"{time.perf_counter() - began:.1f} s")]
    rows.append(("Its size", f"{path.stat().st_size / 1e6:.1f} MB"))

    charts, scenes, faults = [], [], []
    for _ in range(3):
        with browser() as launched:  # A new one each time, so that nothing is cached.
            reader = Reader(launched, path)
            began = time.perf_counter()
            reader.open()
            charts.append(time.perf_counter() - began)
            reader.follow("overview")
            scenes.append(time.perf_counter() - began)
            for view in VIEWS if len(charts) == 3 else ():
                began = time.perf_counter()
                reader.follow(view)
                rows += [(f"Turning to {view}", f"{time.perf_counter() - began:.2f} s")] * (
                    view != VIEWS[0]
                )
                reader.page.evaluate("scrollTo(0, 0)")
                reader.page.screenshot(path=FOLDER / f"{view}.png", full_page=True)
            faults += reader.faults
    for title, times in (("Opening, with its charts", charts), ("With the 3-D paths too", scenes)):
        rows.append((title, f"{statistics.median(times):.2f} s, at worst {max(times):.2f} s"))
    table(("With 10,000 episodes", ""), [*rows, ("Errors and requests", len(faults))])
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
