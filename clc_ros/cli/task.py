"""Commands that give a robot work, and that deal with a stop."""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clc_ros.cli.common import (
    ConfigOption,
    JsonOption,
    NamespaceOption,
    StoreOption,
    TasksOption,
    WorldOption,
    open_store,
    print_json,
    print_table,
)
from clc_ros.cli.robot import ProfileOption, RobotOption, _argument, _text
from clc_ros.core.errors import InputError

if TYPE_CHECKING:
    from clc_ros.core.setup import Setup
    from clc_ros.routing.job import Job

commands = typer.Typer()

ApprovalOption = Annotated[str, _text("NAME", "Who approves this run of a critical skill.")]


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


@commands.command()
def task(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[TYPE|MISSION.yaml] [KEY=VALUE]...")
    ] = None,
    skill: Annotated[str, _text("NAME", "Call this skill instead of a type.")] = "",
    text: Annotated[str, _text("SENTENCE", "A sentence for the language model.")] = "",
    latency: Annotated[str, _text("L0..L4", "L3 and L4 never wait for an interpreter.")] = "L0",
    approved_by: ApprovalOption = "",
    queue: Annotated[bool, _flag("--queue", "Wait for the running task.")] = False,
    preempt: Annotated[bool, _flag("--preempt", "Suspend the running task.")] = False,
    cancel: Annotated[bool, _flag("--cancel", "Instead, cancel every task.")] = False,
    log: Annotated[bool, _flag("--log", "Instead, print the store's audit records.")] = False,
    namespace: NamespaceOption = "",
    sandbox: Annotated[bool, _flag("--sandbox", "Run it in the embedded simulator.")] = False,
    robot: RobotOption = "",
    profile: ProfileOption = "",
    config: ConfigOption = None,
    world: WorldOption = None,
    tasks: TasksOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Send a task or a mission to the running stack and follow it. Ctrl-C cancels it.

    The files and the store apply only with --sandbox, which needs neither a stack nor ROS.
    """
    if cancel or log:
        if words or skill or text or queue or preempt or sandbox or (cancel and log):
            raise InputError(f"{'--cancel' if cancel else '--log'} goes with no task")
        return _cancel(namespace, json) if cancel else _print_log(store, json)
    goal = _goal(list(words or []), skill, text) | {"latency": latency, "approved_by": approved_by}
    if (queue and preempt) or (sandbox and (queue or preempt)):
        raise InputError("give only one of --queue, --preempt and --sandbox")
    if sandbox:
        from clc_ros.nodes.stack import find_setup, for_simulation, robot_of

        setup = find_setup(robot, config, world, tasks, store, profile)
        # The demo's task types name the demo's places. A drone's others may have open ground.
        if (robot := robot_of(setup.config)) == "arm" or not (tasks or skill):
            setup = for_simulation(setup, robot)
        return _finish(_in_sandbox(setup, goal), json)
    if config or world or tasks or profile:
        raise InputError("a running stack has its own files; these apply only with --sandbox")
    from clc_ros.nodes.operating import follow

    return _finish(follow(namespace, goal | {"queue": queue, "preempt": preempt}, _say), json)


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


@commands.command()
def resume(
    approved_by: ApprovalOption = "", namespace: NamespaceOption = "", json: JsonOption = False
) -> None:
    """Check again, and go on with the suspended task from here; then with the queue."""
    from clc_ros.nodes.operating import follow

    _finish(follow(namespace, {"resume": True, "approved_by": approved_by}, _say), json)


def _goal(words: list[str], skill: str, text: str) -> dict[str, Any]:
    """The fields of a `run_task` goal. No task type's name has a dot or a slash."""
    first = words[0] if words else ""
    is_file = bool(set(first.partition("=")[0]) & set("./"))
    name = words.pop(0) if first and (is_file or "=" not in first) else ""
    if sum(map(bool, (name, skill, text))) != 1:
        raise InputError(
            "give one of a task type, a mission file, --skill and --text, "
            "as in `clc task takeoff height=2`"
        )
    if not is_file:
        return {
            "type": name,
            "skill": skill,
            "text": text,
            "arguments": dict(map(_argument, words)),
        }
    if words:
        raise InputError(f"{name}: a mission takes no arguments, so {words[0]!r} is too much")
    from clc_ros.core.mission import load_mission

    return {"mission": load_mission(Path(name)), "file": name}


def _job(goal: dict[str, Any]) -> "Job":
    from clc_ros.routing.job import Job
    from clc_ros.routing.router import Request

    if "mission" in goal:
        return Job.of_mission(goal["mission"], goal["latency"], goal["approved_by"])
    return Job.of(Request(**goal))


def _in_sandbox(setup: "Setup", goal: dict[str, Any]) -> dict[str, Any]:
    from clc_ros.demo.embedded import EmbeddedStack

    with EmbeddedStack(setup) as stack:
        stack.dispatcher.counts_runs = False  # Only the robot's own runs end a probation.
        try:
            job = stack.carry_out(_job(goal))
        except InputError as error:
            raise InputError(f"{goal['file']}: {error}" if "file" in goal else error) from None
        causes = dict.fromkeys(cause for each in job.records for cause in each.interventions)
        result = job.result() | {"interventions": list(causes), "contacts": stack.contacts}
    return result | (
        {"ok": False, "failure": "the robot touched something"} if stack.contacts else {}
    )


def _say(line: str) -> None:
    typer.echo(line, err=True)


def _finish(result: dict[str, Any], json: bool) -> None:
    if json:
        print_json(result)
    else:
        print(*_result_lines(result), sep="\n")
    raise typer.Exit(0 if result["ok"] else 1)


def _result_lines(result: dict[str, Any]) -> list[str]:
    if result["ok"] and not result["audit"]:
        return ["the queue goes on"]
    lines = []
    for record in result["audit"]:
        name = f"{record['task']}: " if len(result["audit"]) > 1 or record["mission"] else ""
        lines.append(
            f"{name}{record['mode']} in {record['decision_ms']:.1f} ms: {record['reason']}"
        )
        for each in record["corrections"]:
            lines.append(f"  {each['rung']}: {each['fault']['message']}; {each['remedy']}")
        for each in record["results"]:
            lines.append(f"{each['action']}: {dumps(each['result'], ensure_ascii=False)}")
    return [*lines, "done" if result["ok"] else f"failed: {result['failure']}"]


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


def _cancel(namespace: str, json: bool) -> None:
    from clc_ros.nodes.operating import cancel_all

    names = cancel_all(namespace)
    if json:
        print_json({"cancelled": names})
    else:
        print(f"cancelled {', '.join(names)}" if names else "no task runs or waits")


def _print_log(root: Path | None, json: bool) -> None:
    with open_store(root) as store:
        records = [each.record for each in store.episodes() if each.record]
    if json:
        return print_json({"audit": [each.audit() for each in records]})
    rows = [
        (
            each.id[:8],
            each.task.name,
            each.skill or each.mode,
            " ".join(step.rung for step in each.corrections) or "none",
            f"{each.residual:.3f}",
            "done" if each.ok else each.failure,
        )
        for each in records
    ]
    headings = ("Id", "Task", "By", "Corrections", "Residual", "Result")
    return print_table(headings, rows, "The store has no task.")
