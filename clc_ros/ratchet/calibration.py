"""The calibration track: how well a primitive predicts a demonstration that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

import numpy as np

from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.importers.importer import printable, read_log
from clc_ros.importers.log import Options
from clc_ros.motion.learning import fit_primitive
from clc_ros.ratchet.records import Standing

LIMIT = 0.15  # Of a motion's extent: the most root mean square error that passes.
_FEWEST = 3  # Demonstrations in a table.
_MOST = 1000  # tables


@dataclass(frozen=True)
class LeftOut:
    name: str
    demos: list[Track]
    index: int


def tables(places: Sequence[Path]) -> list[Path]:
    found: list[Path] = []
    for place in places:
        inside = sorted(place.rglob("[!.]*.[ctCT][sS][vV]")) if place.is_dir() else [place]
        if not (inside and inside[0].is_file()):
            raise InputError(f"{place}: is no table, and no folder that holds a .csv or .tsv file")
        if len(found := found + inside) > _MOST:
            raise InputError(f"{place}: calibration takes up to {_MOST} tables")
    return found


def left_out(files: Sequence[Path], turn: int) -> LeftOut:
    """The tables take turns, and then the demonstrations in each. Raises InputError."""
    path = files[turn % len(files)]
    log = read_log(path, Options())
    if len(log.tracks) < _FEWEST:
        count = len(log.tracks)
        raise InputError(f"{path}: has {count} demonstrations, and calibration needs {_FEWEST}")
    columns = [i for i, name in enumerate(log.names) if name in ("x", "y", "z")] or slice(None)
    demos = [Track(each.times, each.positions[:, columns]) for each in log.tracks]
    index = turn // len(files) % len(demos)
    return LeftOut(f"{printable(Path(*path.parts[-2:]))}#{index}", demos, index)


def error(case: LeftOut) -> float:
    """Given its start, goal and duration, as a share of its extent."""
    others = [(d.times, d.positions) for i, d in enumerate(case.demos) if i != case.index]
    wanted = case.demos[case.index]
    start, goal = wanted.positions[[0, -1]]
    motion = fit_primitive(others).generate(start, goal, wanted.duration)
    apart = motion.positions - wanted.at(wanted.times[0] + motion.times)
    extent = max(float(np.linalg.norm(np.ptp(wanted.positions, axis=0))), 1e-9)
    return round(float(np.sqrt((apart**2).sum(axis=1).mean())) / extent, 4)


def standing(errors: dict[str, float], threshold: float) -> Standing:
    groups: dict[str, list[bool]] = {}
    for name, value in errors.items():
        groups.setdefault(name.rpartition("#")[0], []).append(value <= LIMIT)
    return Standing(
        name="calibration",
        capability=f"Predicting {len(errors)} demonstrations, each from the others in its table.",
        status="calibration",
        score=round(fmean(value <= LIMIT for value in errors.values()), 6),
        threshold=threshold,
        subgroups={name: round(fmean(marks), 6) for name, marks in groups.items()},
        metrics={"median_error": median(errors.values())},
    )
