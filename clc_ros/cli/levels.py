"""`clc levels`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from clc_ros.cli.opening import open_store
from clc_ros.cli.options import JsonOption, StoreOption
from clc_ros.cli.output import plain, print_json
from clc_ros.core import trace

commands = typer.Typer()


@commands.command()
def levels(
    events: Annotated[bool, typer.Option("--events", help="List the whole trace too.")] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """The highest level of autonomy that the trace of decisions proves, with its evidence."""
    with open_store(store) as opened:
        found = opened.trace.events()
    proof = trace.levels(found)
    reached = proof.evidence[: 0 if proof.level is None else proof.level + 1]
    if json:
        document = {
            "level": proof.level or 0,
            "proved": proof.level is not None,
            "evidence": {f"L{n}": list(map(_fields, chain)) for n, chain in enumerate(reached)},
            "lacks": proof.lacks,
        }
        print_json(document | ({"events": list(map(_fields, found))} if events else {}))
        return
    print("The trace is empty." if proof.level is None else f"The trace proves L{proof.level}.")
    for number, chain in enumerate(reached):
        print(f"\nL{number}: {trace.NEEDS[number]}", *map(_line, chain), sep="\n")
    if proof.lacks:
        print(f"\n{proof.lacks}.")
    if events and found:
        print("\nEvery event:", *map(_line, found), sep="\n")


def _fields(event: trace.Event) -> dict[str, Any]:
    return {name: value for name, value in asdict(event).items() if value is not None}


def _line(event: trace.Event) -> str:
    details = ", ".join(filter(None, (event.trigger, event.made_by, event.governance)))
    kind = f"{event.kind} ({details})" if details else event.kind
    uses = f"  [uses {', '.join(map(str, event.uses))}]" if event.uses else ""
    return f"  {event.id:5d}  run {event.run}  {kind}: {plain(event.summary)}{uses}"
