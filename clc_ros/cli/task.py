"""Commands that give a robot work."""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clc_ros.cli.opening import open_store
from clc_ros.cli.options import (
    ConfigOption,
    JsonOption,
    NamespaceOption,
    ProfileOption,
    RobotOption,
    StoreOption,
    TasksOption,
    WorldOption,
    task_arguments,
    valued,
)
from clc_ros.cli.output import print_json, print_table
from clc_ros.core.errors import InputError

if TYPE_CHECKING:
    from clc_ros.core.setup import Setup
    from clc_ros.routing.job import Job

commands = typer.Typer()

ApprovalOption = Annotated[str, valued("NAME", "Who approves this run of a critical skill.")]


@commands.command()
def task(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[TYPE|MISSION.yaml] [KEY=VALUE]...")
    ] = None,
    skill: Annotated[str, valued("NAME", "Call this skill instead of a type.")] = "",
    text: Annotated[str, valued("SENTENCE", "A sentence for the language model.")] = "",
    latency: Annotated[str, valued("L0..L4", "L3 and L4 never wait for an interpreter.")] = "L0",
    approved_by: ApprovalOption = "",
    queue: Annotated[bool, typer.Option("--queue", help="Wait for the running task.")] = False,
    preempt: Annotated[bool, typer.Option("--preempt", help="Suspend the running task.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Instead, cancel every task.")] = False,
    log: Annotated[
        bool, typer.Option("--log", help="Instead, print the store's audit records.")
    ] = False,
    namespace: NamespaceOption = "",
    sandbox: Annotated[
        bool, typer.Option("--sandbox", help="Run it in the embedded simulator.")
    ] = False,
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
        from clc_ros.nodes.options import find_setup, for_simulation, robot_of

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
            "arguments": task_arguments(words),
        }
    if words:
        raise InputError(f"{name}: a mission takes no arguments, so {words[0]!r} is too much")
    from clc_ros.core.mission import load_mission

    return {"mission": load_mission(Path(name)), "file": name}


def _job(goal: dict[str, Any]) -> "Job":
    from clc_ros.routing.decision import Request
    from clc_ros.routing.job import Job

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
