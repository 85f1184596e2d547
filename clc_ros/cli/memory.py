"""Commands on what the store remembers."""

from pathlib import Path
from typing import Annotated

import typer

from clc_ros.cli.common import (
    JsonOption,
    StoreOption,
    open_store,
    print_json,
)

commands = typer.Typer()


@commands.command()
def report(
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default in the store.")
    ] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Write one HTML page with the flights, tasks, skills and incidents."""
    from clc_ros.report import write_report

    with open_store(store) as opened:
        path = write_report(opened, output)
    if json:
        print_json({"report": path})
    else:
        print(path)
