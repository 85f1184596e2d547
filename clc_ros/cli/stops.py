"""Commands that explain a stop, and clear it."""

from typing import Any

import typer

from clc_ros.cli.options import JsonOption, NamespaceOption
from clc_ros.cli.output import print_json

commands = typer.Typer()


@commands.command()
def status(namespace: NamespaceOption = "", json: JsonOption = False) -> None:
    """Show what stops the robot and how to clear it, and which tasks run or wait."""
    from clc_ros.nodes.operating import read_status

    found = read_status(namespace)
    if json:
        print_json(found)
    else:
        print(*_status_lines(found), sep="\n")


@commands.command()
def reset(namespace: NamespaceOption = "", json: JsonOption = False) -> None:
    """Clear the reflex's latches. No task goes on until `clc resume`."""
    from clc_ros.nodes.operating import clear_latches

    found = clear_latches(namespace)
    if json:
        print_json(found)
    else:
        print(found["message"], *map(_cause_line, found["causes"]), sep="\n")
    raise typer.Exit(0 if found["ok"] else 1)


def _cause_line(cause: dict[str, Any]) -> str:
    return f"  {cause['cause']}{' (latched)' if cause['latched'] else ''}: {cause['clear']}"


def _status_lines(found: dict[str, Any]) -> list[str]:
    lines = [f"The reflex: {found['mode']}", *map(_cause_line, found["causes"])]
    if found["failed_sources"]:
        lines.append(f"  The sensors at fault: {', '.join(found['failed_sources'])}")
    if (router := found["router"]) is None:
        return [*lines, "No router answers."]
    if router["unready"]:
        lines.append(f"No task can begin: {router['unready']}")
    if job := router.get("task"):
        lines.append(f"Running: {job['name']}, at {job['step']} ({job['progress']:.0%})")
    if job := router.get("suspended"):
        lines.append(f"Suspended: {job['name']}, at {job['step']}: {job['fault']['message']}")
    if queue := router.get("queue"):
        lines.append(
            f"{'Held in the queue' if router['queue_held'] else 'Queued'}: {', '.join(queue)}"
        )
    if router.get("suspended") or router.get("queue_held"):
        lines.append("Go on with `clc resume`, or give up with `clc task --cancel`.")
    elif not (router.get("task") or queue):
        lines.append("No task runs or waits.")
    return lines
