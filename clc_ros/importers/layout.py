"""Finds a table in a text: its separator, its header and where its rows begin."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from clc_ros.core.errors import InputError
from clc_ros.importers import cells
from clc_ros.importers.columns import METRES_PER, SECONDS_PER, Column, find_columns, unit_named

_SEPARATORS = "\t;|, "
_SEARCHED_LINES = 100
_LONGEST_LINE = 100_000


@dataclass(frozen=True)
class Layout:
    separator: str
    columns: list[Column]  # t, x, y, z
    first_row: int  # An index into the lines.
    header: list[str]

    def rows(self, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        """Line numbers and cells, without empty rows, comments and repeats of the header."""
        for index in range(self.first_row, len(lines)):
            row = split(lines[index], self.separator)
            if (
                "".join(row).strip()
                and not row[0].lstrip().startswith(("#", "```"))
                and row != self.header
            ):
                yield index + 1, row


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return re.split(r"\s++(?![(\[])", line.strip())  # `t (ms)` is one cell.
    if '"' not in line:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def find_layout(path: Path, lines: list[str]) -> Layout:
    for index, line in enumerate(lines):
        if len(line) > _LONGEST_LINE:
            raise InputError(f"{path}:{index + 1}: is longer than {_LONGEST_LINE} characters")
    nearest: tuple[int, list[list[Column]]] | None = None
    for index, line in enumerate(lines[:_SEARCHED_LINES]):
        for separator in _SEPARATORS:
            header = split(line.lstrip("#"), separator)
            found = find_columns(header)
            if all(found):
                return _with_header(path, lines, Layout(separator, [], index + 1, header), found)
            if sum(map(bool, found)) >= 2 and nearest is None:
                nearest = index, found
        if nearest is None and (separator := _separator_of_numbers(line) or ""):
            if index and any(
                re.search(r"[^\W\d]", each) and each[0] != "#" for each in lines[:index]
            ):
                break
            return Layout(separator, [Column(i) for i in range(4)], index, [])
    if not any(line.strip() for line in lines):
        raise InputError(f"{path}: is empty")
    if nearest:
        missing = [name for name, columns in zip("txyz", nearest[1], strict=True) if not columns]
        raise InputError(
            f"{path}:{nearest[0] + 1}: has no column {' or '.join(missing)}; it needs t, x, y, z"
        )
    raise InputError(f"{path}:1: has no header that names the columns t, x, y, z")


def _with_header(path: Path, lines: list[str], layout: Layout, found: list[list[Column]]) -> Layout:
    place = f"{path}:{layout.first_row}"
    for name, columns in zip("txyz", found, strict=True):
        if len(columns) > 1:
            both = " and ".join(repr(layout.header[each.index].strip()) for each in columns)
            raise InputError(f"{place}: both {both} could be {name}; rename one")
    columns = [each[0] for each in found]
    below = (
        split(lines[layout.first_row], layout.separator) if layout.first_row < len(lines) else []
    )
    units = [unit_named(below[each.index]) for each in columns if each.index < len(below)]
    if len(units) == 4 and all(unit in SECONDS_PER | METRES_PER for unit in units):
        columns = [Column(each.index, unit) for each, unit in zip(columns, units, strict=True)]
        layout = replace(layout, first_row=layout.first_row + 1)
    for name, column in zip("txyz", columns, strict=True):
        known = SECONDS_PER if name == "t" else METRES_PER
        if column.unit and column.unit not in known:
            raise InputError(
                f"{place}: {name} is in {column.unit!r}; use one of {', '.join(known)}"
            )
    return replace(layout, columns=columns)


def _separator_of_numbers(line: str) -> str | None:
    """Of a row of t, x, y, z, alone or before a quaternion, in a table without a header."""
    for separator in _SEPARATORS:
        try:
            row = [
                cells.number(cell, separator != "," and "," in line)
                for cell in split(line, separator)
            ]
        except ValueError:
            continue
        if len(row) in (4, 8) and all(value == value for value in row):
            return separator
    return None
