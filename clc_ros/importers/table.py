"""Reads motions from a table of times and positions, poses or joints."""

import hashlib
import itertools
import math
import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from clc_ros.core.episode import XYZ, Track
from clc_ros.core.errors import InputError
from clc_ros.core.schema import Array
from clc_ros.events.monitor import Monitor
from clc_ros.importers import cells
from clc_ros.importers.columns import SECONDS_PER, units_of
from clc_ros.importers.layout import Layout, Row, find_layout
from clc_ros.importers.lines import read_lines
from clc_ros.importers.log import Log, Options
from clc_ros.importers.trail import FARTHEST, MOST_PIECES, Piece, Trail
from clc_ros.motion import paths

_PREVIEW = 600  # Lines from which the layout and the spelling of numbers are told.
_SLOWEST_SAMPLING = 2.0  # s; a longer step is more likely another unit
_WATCHED_STEPS = (0.04, 0.2)  # s; the event rules need no shorter step, and cannot use a longer
_UNIT_FLAG = "say which with --time-unit s, ms, us or ns"


def read_table(path: Path, options: Options) -> Log:
    """Raises InputError with the file, the line and the cause."""
    lines = read_lines(path, options.progress)
    head = list(itertools.islice(lines, _PREVIEW))
    table = _Table(path, find_layout(path, head, options.columns), head)
    table.read(itertools.chain(head, lines))
    log = table.finish(options.time_unit)
    if log.names[:3] == XYZ and len(log.tracks) == 1:
        _watch(log, Monitor(options.rules))
    digest = hashlib.sha256(repr(log.names).encode())
    for track in log.tracks:
        digest.update(track.times.tobytes() + track.positions.tobytes())
    log.key = digest.hexdigest()
    return log


class _Table:
    def __init__(self, path: Path, layout: Layout, head: list[str]) -> None:
        self._path, self._layout, self._log = path, layout, Log()
        self._names = tuple(layout.columns)
        self._indices = [each.index for each in layout.columns.values()]
        self._needed = max(*self._indices, layout.demo or 0)
        self._scales = [
            1.0 if name == "t" else units_of(name).get(column.unit or "", 1.0)
            for name, column in layout.columns.items()
        ]
        self._trail = Trail(self._names[1:])
        self._backward: dict[str, int] = {}  # Where each demonstration's time first runs back.
        self._lacking, self._first_lacking = 0, 0
        self._empty = set(range(1 + self._trail.moving))  # Columns without a value so far.
        self._last_line = ""

        rows = [row for _, row in layout.rows(head) if len(row) > self._needed]
        self._dated = any(":" in row[self._indices[0]] for row in rows[:20])
        samples = [[row[index] for row in rows] for index in self._indices]
        self._decimal_commas = cells.decimal_commas([[]] * self._dated + samples[self._dated :])

    def read(self, lines: Iterable[str]) -> None:
        recent: deque[Row] = deque(maxlen=20)  # The last row waits: it may be cut.
        demo = ""
        for row in self._layout.rows(self._noting_the_last(lines)):
            if recent:
                demo = self._add(*recent[-1], demo)
            recent.append(row)
        if recent and self._is_cut(list(recent)):
            self._log.lacks(f"the file is cut off in line {recent[-1][0]}; the rest was read")
        elif recent:
            self._add(*recent[-1], demo)

    def finish(self, time_unit: str | None) -> Log:
        log, trail = self._log, self._trail
        if self._lacking and self._empty:
            name = self._names[min(self._empty)]
            raise self._error(self._first_lacking, f"the column {name} holds no values")
        if self._lacking:
            log.warnings.append(
                f"{self._lacking} rows lack a value, the first in line {self._first_lacking}"
            )
        pieces = {demo: trail.rows(piece) for demo, piece in trail.pieces.items()}
        steps = [np.diff(np.unique(rows[:, 0])) for rows in pieces.values()]
        if not sum(map(len, steps)):
            raise InputError(
                f"{self._path}: has fewer than two rows with a position and a time of their own"
            )
        first, step = next(iter(pieces.values()))[0, 0], np.median(np.concatenate(steps))
        unit = "s" if self._dated else self._layout.columns["t"].unit or time_unit
        seconds = SECONDS_PER[unit or self._time_unit(first, float(step) / trail.stride)]
        tracks = [
            self._track(str(demo), rows[:, 0] * seconds, rows[:, 1:], trail.pieces[demo])
            for demo, rows in pieces.items()
        ]
        if repeats := sum(map(len, pieces.values())) - sum(len(each.times) for each in tracks):
            log.warnings.append(f"{repeats} rows repeat an earlier time and were left out")
        if self._backward:
            line = min(self._backward.values())
            log.warnings.append(
                f"the rows were sorted by time, which first runs backward in line {line}"
            )
        log.duration = sum(each.duration for each in tracks)
        trail.finish(log, tracks)
        self._doubt_the_columns()
        return log

    def _noting_the_last(self, lines: Iterable[str]) -> Iterator[str]:
        for self._last_line in lines:
            yield self._last_line

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self._path}:{line}: {cause}")

    def _is_cut(self, rows: list[Row]) -> bool:
        last = rows[-1][1]
        if len(last) <= self._needed:
            return True
        if self._last_line.endswith("\n") or not self._last_line.strip():
            return False
        if len(last) > self._needed + 1:
            return len(rows) > 1 and len(last) < len(rows[-2][1])
        # A last number with fewer decimals than all before it has lost its end.
        decimals = [len(re.sub(r"^[^.,]*", "", row[-1].strip())) for _, row in rows]
        fixed = len(set(decimals[:-1])) == 1 and len(decimals) > 3
        return not last[-1].strip(" -") or (fixed and decimals[-1] < decimals[0])

    def _add(self, line: int, row: list[str], demo: str) -> str:
        """Returns the row's demonstration. An empty cell means the one above."""
        layout, trail = self._layout, self._trail
        if len(row) <= self._needed or "".join(row[layout.width :]).strip():
            raise self._error(line, f"has {len(row)} cells where the table has {layout.width}")
        values = [self._value(line, row, column) for column in range(len(self._indices))]
        if layout.demo is not None:
            demo = row[layout.demo].strip().casefold() or demo
        if self._empty:
            self._empty = {each for each in self._empty if not math.isfinite(values[each])}
        if not all(map(math.isfinite, values[: 1 + trail.moving])):
            self._lacking, self._first_lacking = self._lacking + 1, self._first_lacking or line
            return demo
        if abs(values[0]) > 1e20 or max(map(abs, values[1 : 1 + trail.moving])) > FARTHEST:
            raise self._error(line, "holds a value too large for a motion")
        if (piece := trail.pieces.get(demo)) and values[0] < piece.last[0]:
            self._backward.setdefault(demo, line)
        trail.add(demo, values)
        if trail.left_out:
            raise self._error(line, f"has more than {MOST_PIECES} demonstrations")
        return demo

    def _value(self, line: int, row: list[str], column: int) -> float:
        cell, is_date = row[self._indices[column]], self._dated and column == 0
        try:
            value = (
                cells.clock_time(cell)
                if is_date
                else cells.number(cell, self._decimal_commas[column])
            )
        except ValueError:
            wanted = "an ISO date" if is_date else "a number"
            cause = f"{self._names[column]} is {cell[:40]!r}, which is not {wanted}"
            raise self._error(line, cause) from None
        return value * self._scales[column]

    def _time_unit(self, first: float, step: float) -> str:
        for unit in ("s", "ms", "us", "ns"):
            if 1e9 < first * SECONDS_PER[unit] < 4e9 and 1e-5 < step * SECONDS_PER[unit] < 60:
                return unit  # Only in this unit is it a date of our era.
        if 2e4 < first < 8e4 and step < 2e-4:
            raise InputError(
                f"{self._path}: t begins at {first:g} and advances by {step:g}, like a "
                "spreadsheet's date; say which with --time-unit day or s"
            )
        if step > _SLOWEST_SAMPLING:
            doubt = f"t advances by {step:g} a row, so it may not be in seconds; {_UNIT_FLAG}"
            if self._trail.names != XYZ[:2]:  # No robot's speed is taken from a drawing.
                raise InputError(f"{self._path}: {doubt}")
            self._log.warnings.append(doubt)
        return "s"

    def _track(self, demo: str, times: Array, values: Array, piece: Piece) -> Track:
        moving = values[:, : self._trail.moving]
        order = np.argsort(times, kind="stable")
        # Sorting puts shuffled rows right. It would mix or drop flights that share their times.
        if Track(times, moving[order]).length > 1.2 * Track(times, moving).length:
            raise self._error(
                self._backward[demo],
                "time starts again; give each flight its own file, or a number in a column `demo`",
            )
        track = paths.clean(times, np.nan_to_num(values))
        thinned = self._trail.stride > 1 and demo not in self._backward
        kept = Track(track.times, track.positions[:, : self._trail.moving])
        self._log.length += piece.length if thinned else kept.length
        return track

    def _doubt_the_columns(self) -> None:
        log, layout = self._log, self._layout
        used = {*self._indices, layout.demo}
        unused = [c.strip() for i, c in enumerate(layout.header) if i not in used and c.strip()]
        if log.names == XYZ[:2] and unused:
            log.warnings.append(
                f"was read as 2-D; if {unused[0]!r} or another is the height, use --columns z=NAME"
            )
        unitless = not any(each.unit for each in list(layout.columns.values())[1:])
        widest = max((np.abs(each.positions).max() for each in log.tracks), default=0)
        if log.names[0] != "x" and unitless and widest > 2 * math.tau:
            log.warnings.append(
                f"a joint reaches {widest:g}, which was read as radians; "
                "for degrees, add (deg) to the names in the header"
            )


def _watch(log: Log, monitor: Monitor) -> None:
    track, last = log.tracks[0], -math.inf
    if np.median(np.diff(track.times)) <= _WATCHED_STEPS[1]:
        for t, position in zip(track.times.tolist(), track.positions[:, :3], strict=True):
            if t - last >= _WATCHED_STEPS[0] - 1e-3:
                monitor.motion(last := t, position)
    log.events, log.recoveries = monitor.events, monitor.recoveries
