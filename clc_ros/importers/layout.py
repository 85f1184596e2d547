"""Finds a table in the first lines of a text: its separator, its columns and its first row."""

import csv
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from clc_ros.core.errors import InputError
from clc_ros.importers import cells
from clc_ros.importers.columns import (
    UNITS,
    Column,
    Found,
    find_columns,
    given_columns,
    motion_names,
    unit_named,
    units_of,
)

_SEPARATORS = "\t;|, "
_SEARCHED_LINES = 100
_MOST_COLUMNS = 2000
_LINES_IN_A_CELL = 10
_EXAMPLE = "--columns, such as t,x,y,z or t=stamp,x=east,y=north,z=up"

Row = tuple[int, list[str]]  # With its line's number.


@dataclass(frozen=True)
class Layout:
    separator: str
    first_row: int  # An index into the lines.
    header: list[str]
    width: int
    columns: dict[str, Column]  # t, and then the motion's.
    demo: int | None = None

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        """Without empty rows, comments and repeats of the header."""
        numbered = itertools.islice(enumerate(lines, 1), self.first_row, None)
        for number, line in _with_quoted_breaks(numbered, self.separator):
            row = split(line, self.separator)
            if "".join(row).strip() and not cells.is_comment(row[0]) and row != self.header:
                yield number, row


def _with_quoted_breaks(
    lines: Iterable[tuple[int, str]], separator: str
) -> Iterator[tuple[int, str]]:
    """A quoted cell may span lines. One that is not soon closed was a stray quotation mark."""
    held: list[tuple[int, str]] = []
    for number, line in lines:
        odd = line.count('"') % 2
        if held and odd:
            yield held[0][0], "".join(text for _, text in held).replace("\n", " ") + line
            held = []
        elif held or (odd and line.rpartition('"')[0].rstrip(" ")[-1:] in ("", separator)):
            held.append((number, line))
        else:
            yield number, line
        if len(held) > _LINES_IN_A_CELL:
            yield from held
            held = []
    yield from held


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return re.split(r"\s++(?![(\[])", line.strip())  # `t (ms)` is one cell.
    if '"' not in line:
        return line.rstrip("\n").split(separator)
    return next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True))


def find_layout(path: Path, lines: list[str], flag: str | None) -> Layout:
    """`flag` is the value of `--columns`."""
    if not any(line.strip() for line in lines):
        raise InputError(f"{path}: is empty")
    for index, line in enumerate(() if flag else lines[:_SEARCHED_LINES]):
        for separator in _SEPARATORS:
            header = split(line.lstrip("#"), separator)
            found = find_columns(header[:_MOST_COLUMNS])
            if "t" in found and motion_names(found):
                return _settled(
                    path, lines, Layout(separator, index + 1, header, len(header), {}), found
                )
    words: int | None = None  # The last line so far that may be a header.
    for index, line in enumerate(lines[:_SEARCHED_LINES]):
        if numbers := _numbers(line):
            return _above_numbers(path, lines, words, index, *numbers, flag)
        if re.search(r"[^\W\d]", line) and not (words is not None and _is_units(line)):
            words = index
    raise InputError(f"{path}:1: has no table of times and positions, and is no log, bag or scan")


def _above_numbers(
    path: Path,
    lines: list[str],
    words: int | None,
    index: int,
    separator: str,
    row: list[float],
    flag: str | None,
) -> Layout:
    """For a table whose header, if it has one, does not settle the columns."""
    header = [] if words is None else split(lines[words].lstrip("#"), separator)
    is_title = sum(bool(cell.strip()) for cell in header) <= max(len(row) // 2, 1)
    if words is None or is_title or (lines[words].startswith("#") and len(header) != len(row)):
        layout = Layout(separator, index, [], len(row), {})
    else:
        layout = Layout(separator, words + 1, header, len(header), {})
    place = f"{path}:{layout.first_row + (not layout.header)}"
    if not flag and layout.header:
        found = find_columns(header)
        missing = " or ".join(name for name in "txy" if name not in found)
        raise InputError(f"{place}: has no column {missing}; say which is which with {_EXAMPLE}")
    if not flag and len(row) == 8 and abs(math.hypot(*row[4:]) - 1) < 0.01:
        flag = "t,x,y,z,qx,qy,qz,qw"
    elif not flag and len(row) != 4:
        raise InputError(
            f"{place}: has {len(row)} columns and no header; name them with {_EXAMPLE}"
        )
    try:
        found = given_columns(flag or "t,x,y,z", layout.header, layout.width)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    if "t" not in found or not motion_names(found):
        raise InputError(f"{place}: --columns must name t, and either x and y or joints")
    return _settled(path, lines, layout, found)


def _settled(path: Path, lines: list[str], layout: Layout, found: Found) -> Layout:
    place, names = f"{path}:{layout.first_row}", ("t", *motion_names(found))
    if layout.width > _MOST_COLUMNS:
        raise InputError(f"{place}: has more than {_MOST_COLUMNS} columns")
    for name in (*names, "demo"):
        if len(found.get(name, ())) > 1:
            titles = [
                layout.header[c.index].strip() if layout.header else c.index + 1
                for c in found[name]
            ]
            raise InputError(
                f"{place}: both {titles[0]!r} and {titles[1]!r} could be {name}; "
                f"choose with --columns {name}={found[name][0].index + 1}"
            )
    columns = {name: found[name][0] for name in names}
    if layout.header and _is_units(below := "".join(lines[layout.first_row :][:1])):
        units = dict(enumerate(map(unit_named, split(below, layout.separator))))
        columns = {n: Column(c.index, units.get(c.index) or c.unit) for n, c in columns.items()}
        layout = replace(layout, first_row=layout.first_row + 1)
    for name, column in columns.items():
        if column.unit and (known := units_of(name)) and column.unit not in known:
            raise InputError(
                f"{place}: {name} is in {column.unit!r}; use one of {', '.join(known)}"
            )
    return replace(
        layout, columns=columns, demo=found["demo"][0].index if "demo" in found else None
    )


def _is_units(line: str) -> bool:
    words = re.findall(r"[^\W\d_]+|°", line)
    return sum(unit_named(word) in UNITS for word in words) > 1 and not re.search(
        r"\d[.,]\d|\b0\b", line
    )


def _numbers(line: str) -> tuple[str, list[float]] | None:
    """The separator and the values, if the line is mostly numbers. NaN is any other cell."""
    for separator in _SEPARATORS:
        texts = split(line.rstrip().removesuffix(separator), separator) or [""]
        if cells.is_comment(texts[0]):
            continue
        row = [_value(cell, cell.rfind(",") > cell.rfind(".")) for cell in texts]
        numbers = sum(value == value for value in row)
        if numbers >= 2 and numbers > len(row) / 2:
            return separator, row
    return None


def _value(cell: str, decimal_comma: bool) -> float:
    try:
        return cells.clock_time(cell) if ":" in cell else cells.number(cell, decimal_comma)
    except ValueError:
        return math.nan
