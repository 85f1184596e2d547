"""Options and output that the commands share."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clc_ros.core import paths
from clc_ros.core.progress import Progress

if TYPE_CHECKING:
    from clc_ros.core.setup import Setup
    from clc_ros.core.workers import Workers
    from clc_ros.store import Store


def _path(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


StoreOption = Annotated[
    Path | None, _path("--store", "DIR", "By default $CLC_STORE, or ~/.local/share/clc/store.")
]
ConfigOption = Annotated[
    Path | None, _path("--config", "FILE", "The envelope. By default the simulated drone's.")
]
WorldOption = Annotated[Path | None, _path("--world", "FILE", "Shapes and named places.")]
TasksOption = Annotated[Path | None, _path("--tasks", "FILE", "Task types.")]
NamespaceOption = Annotated[
    str, typer.Option(help="The robot's ROS namespace.", show_default=False)
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
JobsOption = Annotated[
    int, typer.Option("--jobs", min=0, max=256, help="Local processes; 0 is one for each core.")
]
SchedulerOption = Annotated[
    str | None, _path("--scheduler", "ADDRESS", "Run on the Dask cluster with this scheduler.")
]


def open_store(root: Path | None) -> "Store":
    from clc_ros.store import Store

    return Store(root or paths.default_store())


def open_workers(jobs: int, scheduler: str | None, progress: Progress) -> "Workers":
    """For a `with` block. The same command goes on from where it was interrupted."""
    from clc_ros.core.workers import Workers

    return Workers(jobs, scheduler, paths.data_home() / "campaigns", progress)


def make_setup(
    config: Path | None, world: Path | None, tasks: Path | None, store: Path | None
) -> "Setup":
    from clc_ros.core.setup import Setup

    return Setup(
        config or paths.DRONE_CONFIG,
        world,
        tasks or paths.DRONE_TASKS,
        store or paths.default_store(),
    )


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2, default=str, allow_nan=False))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]], empty: str) -> None:
    if not rows:
        print(empty)
        return
    cells = [list(headings), *([str(cell) for cell in row] for row in rows)]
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
