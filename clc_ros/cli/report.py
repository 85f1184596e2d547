"""Commands that sum up a store."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from clc_ros.cli.opening import open_store
from clc_ros.cli.options import JsonOption, StoreOption
from clc_ros.cli.output import print_json, print_table, showing_progress

commands = typer.Typer()


@commands.command()
def report(
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default in the store.")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write its tables there too.")
    ] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Write one HTML page, which works offline, on the tasks, skills, incidents and ratchet."""
    from clc_ros.report import write_report
    from clc_ros.report.exports import write_tables
    from clc_ros.report.facts import Facts

    with open_store(store) as opened, showing_progress() as progress:
        facts = Facts.of(opened)
        tables = write_tables(facts, csv) if csv else []
        path = write_report(opened, output, facts, progress)
    if json:
        print_json({"report": path, "tables": tables})
    else:
        print(path, *tables, sep="\n")


@commands.command()
def metrics(store: StoreOption = None, json: JsonOption = False) -> None:
    """The report's figures: how well each part works, and what is not measured."""
    from clc_ros.report.facts import Facts
    from clc_ros.report.metrics import measure
    from clc_ros.report.words import amount

    with open_store(store) as opened:
        groups = measure(Facts.of(opened))
    if json:
        print_json({g: {k: asdict(each) for k, each in own.items()} for g, own in groups.items()})
        return
    rows = [
        (f"{group}.{key}", amount(each.value, each.unit), each.samples or "", each.meaning)
        for group, own in groups.items()
        for key, each in own.items()
    ]
    print_table(("metric", "value", "samples", ""), rows, "")
