"""How the commands print: JSON, tables, text and progress."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer

from clc_ros.core.progress import Progress


def plain(text: object) -> str:
    """On one line, with nothing that a terminal would obey or a database refuse."""
    return "".join(each if each.isprintable() else " " for each in str(text))


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2, default=str, allow_nan=False))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]], empty: str) -> None:
    if not rows:
        print(empty)
        return
    cells = [list(headings), *(list(map(plain, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """On standard error: a bar on a terminal, and otherwise a line at every quarter."""
    from rich import console, progress

    terminal = console.Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
    )
    bars = progress.Progress(
        *columns,
        console=terminal,
        transient=True,
        redirect_stdout=False,
        disable=not terminal.is_terminal,
    )
    bar = bars.add_task("")
    last: tuple[str, int] | None = None

    def show(what: str, done: int, total: int) -> None:
        nonlocal last
        if terminal.is_terminal:
            bars.update(bar, description=what, completed=done, total=total)
            (bars.start if done < total else bars.stop)()
        elif last != (what, 4 * done // total):
            last = what, 4 * done // total
            typer.echo(f"{what}: {done}/{total}", err=True)

    try:
        yield show
    finally:
        if terminal.is_terminal:
            bars.stop()
