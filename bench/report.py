"""How long the report takes to write and to open, with the demo's store grown to 10,000 episodes.

python bench/report.py [STORE]    # after `clc demo --store STORE`; by default it runs the demo

Pictures of every view are left in bench/results/report.
"""

import shutil
import statistics
import sys
import time
from functools import partial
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
from clc_ros.store.clip import data_file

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
                folder = shutil.copytree(model.clip, store.incident_log.folder(id_))
                (folder / data_file(model.clip).name).rename(data_file(folder))
                index = folder / "metadata.yaml"
                index.write_text(
                    index.read_text().replace(model.clip.name + "_", f"{folder.name}_")
                )
                store.incident_log.close(id_, sum(f.stat().st_size for f in model.clip.iterdir()))


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def main():
    root, path = FOLDER / "store", FOLDER / "report.html"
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
        rows = [("Writing it", f"{timed(partial(write_report, store, path)):.1f} s")]
    rows.append(("Its size", f"{path.stat().st_size / 1e6:.1f} MB"))

    opening, faults = [], []
    for last in (False, False, True):
        with browser() as launched:  # A new one each time, so that nothing is cached.
            reader = Reader(launched, path)
            opening.append(timed(reader.open))
            for view in VIEWS if last else ():
                seconds = timed(partial(reader.follow, view))
                rows += [(f"Turning to {view}", f"{seconds:.1f} s")] * (view != VIEWS[0])
                reader.page.screenshot(path=FOLDER / f"{view}.png", full_page=True)
            faults += reader.faults
    spread = f"{statistics.median(opening):.1f} s, at worst {max(opening):.1f} s"
    rows += [("Opening, until its charts are drawn", spread), ("Errors and requests", len(faults))]
    table(("With 10,000 episodes", ""), rows)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
