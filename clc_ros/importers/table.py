"""Reads a flight from a table of t, x, y, z."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.core.schema import Array
from clc_ros.core.text import read_text
from clc_ros.importers import cells
from clc_ros.importers.columns import METRES_PER, SECONDS_PER
from clc_ros.importers.layout import Layout, find_layout
from clc_ros.motion import paths

MAX_BYTES = 100_000_000
_FARTHEST = 1e8  # m
_SLOWEST_SAMPLING = 2.0  # s; a longer step is more likely another unit

Row = tuple[int, list[str]]


@dataclass
class Table:
    track: Track
    partial: bool = False
    warnings: list[str] = field(default_factory=list)


def read_table(path: Path, time_unit: str | None = None) -> Table:
    """Raises InputError with the file, the line and the cause."""
    lines = read_text(path, MAX_BYTES).split("\n")
    layout = find_layout(path, lines)
    rows = list(layout.rows(lines))
    warnings = []
    partial = bool(rows) and _is_cut(rows, layout, ends_its_line=not lines[-1].strip())
    if partial:
        warnings.append(f"the file is cut off in line {rows.pop()[0]}; the rest was read")

    numbers, values, dated = _parse(path, rows, layout)
    usable = np.isfinite(values).all(axis=1)
    for name, column in zip("txyz", values.T, strict=True):
        if len(column) and not np.isfinite(column).any():
            raise InputError(f"{path}:{numbers[0]}: the column {name} holds no values")
    if not usable.all():
        first = numbers[~usable][0]
        warnings.append(f"{(~usable).sum()} rows lack a value, the first in line {first}")
    numbers, values = numbers[usable], values[usable]
    if len(np.unique(values[:, 0])) < 2:
        raise InputError(f"{path}: has fewer than two rows with a position and a time of their own")

    unit = "s" if dated else layout.columns[0].unit or time_unit or _time_unit(path, values[:, 0])
    times = values[:, 0] * SECONDS_PER[unit]
    positions = values[:, 1:] * [METRES_PER[each.unit or "m"] for each in layout.columns[1:]]
    if (far := (np.abs(positions).max(axis=1) > _FARTHEST) | (np.abs(times) > 1e11)).any():
        raise InputError(f"{path}:{numbers[far][0]}: holds a value too large for a flight")
    return Table(_in_order(path, numbers, times, positions, warnings), partial, warnings)


def _is_cut(rows: list[Row], layout: Layout, ends_its_line: bool) -> bool:
    last, needed = rows[-1][1], max(each.index for each in layout.columns)
    if len(last) <= needed:
        return True
    if ends_its_line or len(last) > needed + 1:
        return False
    # A last number with fewer decimals than all before it has lost its end.
    decimals = [len(re.sub(r"^[^.,]*", "", row[-1].strip())) for _, row in rows[-20:]]
    fixed = len(set(decimals[:-1])) == 1 and len(decimals) > 3
    return not last[-1].strip(" -") or (fixed and decimals[-1] < decimals[0])


def _parse(path: Path, rows: list[Row], layout: Layout) -> tuple[Array, Array, bool]:
    """Line numbers, (N, 4) values, and whether the times were dates."""
    indices = [each.index for each in layout.columns]
    width = len(layout.header) or (len(rows[0][1]) if rows else 0)
    for line, row in rows:
        if len(row) <= max(indices) or "".join(row[width:]).strip():
            raise InputError(f"{path}:{line}: has {len(row)} cells where the table has {width}")
    sample = [row[index] for _, row in rows[:500] for index in indices[1:]]
    decimal_comma = sum(cell.rfind(",") > cell.rfind(".") for cell in sample) > sum(
        cell.rfind(".") > cell.rfind(",") for cell in sample
    )
    dated = any(":" in row[indices[0]] for _, row in rows[:20])

    values = np.empty((len(rows), 4))
    for target, (line, row) in zip(values, rows, strict=True):
        for axis, index in enumerate(indices):
            cell, is_date = row[index], dated and axis == 0
            try:
                target[axis] = (
                    cells.clock_time(cell) if is_date else cells.number(cell, decimal_comma)
                )
            except ValueError:
                wanted = "an ISO date" if is_date else "a number"
                raise InputError(
                    f"{path}:{line}: {'txyz'[axis]} is {cell[:40]!r}, which is not {wanted}"
                ) from None
    return np.array([line for line, _ in rows]), values, dated


def _time_unit(path: Path, times: Array) -> str:
    step = float(np.median(np.diff(np.unique(times))))
    for unit in ("s", "ms", "us", "ns"):
        if 1e9 < times[0] * SECONDS_PER[unit] < 4e9 and 1e-5 < step * SECONDS_PER[unit] < 60:
            return unit  # Only in this unit is it a date of our era.
    if step > _SLOWEST_SAMPLING:
        raise InputError(
            f"{path}: t advances by {step:g} a row, so it may not be in seconds; "
            f"say which with --time-unit s, ms, us or ns"
        )
    return "s"


def _in_order(
    path: Path, numbers: Array, times: Array, positions: Array, warnings: list[str]
) -> Track:
    track = paths.clean(times, positions)
    backward = np.flatnonzero(np.diff(times) < 0)
    if len(backward):
        line = numbers[backward[0] + 1]
        # Sorting puts shuffled rows right. It would mix or drop flights that share their times.
        whole = Track(np.sort(times), positions[np.argsort(times, kind="stable")])
        if whole.length > 1.2 * Track(times, positions).length:
            raise InputError(f"{path}:{line}: time starts again; save each flight as its own file")
        warnings.append(f"the rows were sorted by time, which first runs backward in line {line}")
    if repeats := len(times) - len(track.times):
        warnings.append(f"{repeats} rows repeat an earlier time and were left out")
    return track
