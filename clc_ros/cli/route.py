"""`clc route`: how a task would be carried out, and why."""

import time
from importlib.util import find_spec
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
    pairs,
    task_arguments,
    valued,
)
from clc_ros.cli.output import print_json, print_table
from clc_ros.core.errors import InputError

if TYPE_CHECKING:
    from clc_ros.core.setup import Setup
    from clc_ros.routing.decision import Request

commands = typer.Typer()


@commands.command()
def route(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TYPE] [KEY=VALUE]...")] = None,
    skill: Annotated[str, valued("NAME", "This skill instead of a type.")] = "",
    text: Annotated[str, valued("SENTENCE", "A sentence instead of a type.")] = "",
    latency: Annotated[str, valued("L0..L4", "L3 and L4 are urgent.")] = "L0",
    at: Annotated[str, valued("X,Y,Z|JOINTS", "The start. By default the world's.")] = "",
    condition: Annotated[list[str] | None, valued("NAME=VALUE", "Such as wind=6.")] = None,
    log: Annotated[bool, typer.Option("--log", help="Instead, print the gate's log.")] = False,
    namespace: NamespaceOption = "",
    robot: RobotOption = "",
    profile: ProfileOption = "",
    config: ConfigOption = None,
    world: WorldOption = None,
    tasks: TasksOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Explain the router's decision for a task, candidate by candidate. Nothing moves.

    It asks the running stack. Without one, or given any file, a store, a start, a condition or a
    sentence, it decides from the files and the store.
    """
    if log:
        if words or skill or text:
            raise InputError("--log takes no task")
        return _print_log(store, json)
    from clc_ros.nodes.options import find_setup
    from clc_ros.routing.decision import Request

    words = list(words or [])
    type_name = words.pop(0) if words and "=" not in words[0] else ""
    conditions = {key: _number(key, value) for key, value in pairs(condition).items()}
    arguments = task_arguments(words)
    request = Request(type_name, arguments, skill, text, latency, conditions=conditions)
    request.check()
    offline = any((text, at, conditions, robot, profile, config, world, tasks, store))
    if offline and namespace:
        raise InputError(
            "a running stack is asked only for a type or a skill, and has its own files"
        )
    found = None
    if not offline and (namespace or (find_spec("rclpy") and find_spec("clc"))):
        from clc_ros.nodes.operating import ask_route

        found = ask_route(namespace, request, required=bool(namespace))
        if found is None:
            typer.echo("No stack is running, so this is from the files and the store.", err=True)
    if found is None:
        setup = find_setup(robot, config, world, tasks, store, profile)
        found = _from_files(setup, request, at, own_types=bool(tasks))
    return print_json(found) if json else print(*_lines(found), sep="\n")


def _number(name: str, text: Any) -> float:
    try:
        return float(text)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number, not {str(text)[:60]!r}") from None


def _from_files(setup: "Setup", request: "Request", at: str, own_types: bool) -> dict[str, Any]:
    import numpy as np

    from clc_ros.core.policy import Policy
    from clc_ros.core.setup import spawn_point
    from clc_ros.core.task_type import load_task_types
    from clc_ros.nodes.options import for_simulation
    from clc_ros.reflex.arm import ArmEnvelope
    from clc_ros.reflex.robots import load_envelope
    from clc_ros.routing.router import Router
    from clc_ros.routing.settings import RouterSettings

    envelope = load_envelope(setup.config)
    joints = len(envelope.arm.joints) if isinstance(envelope, ArmEnvelope) else 0
    if joints or not own_types:  # The demo's task types name the demo's places.
        setup = for_simulation(setup, envelope.robot)
    world = setup.load_world()
    start = world.start if joints else spawn_point(world)
    if at:
        start = tuple(_number("--at", each) for each in at.strip("[]() ").split(","))
    if len(start) != (joints or 3) or not (np.abs(start) < 1e7).all():
        raise InputError(f"--at must give the start as {joints or 3} finite numbers")
    with open_store(setup.store) as store:
        router = Router(
            store,
            envelope,
            world,
            load_task_types(setup.tasks),
            actions=setup.load_profile().actions,
            settings=RouterSettings.from_yaml(setup.config),
            policy=Policy.from_yaml(setup.config),
        )
        router.refresh()
        return router.begin(request, np.array(start), dry=True).wait().explained()


def _lines(decision: dict[str, Any]) -> list[str]:
    lines = [f"{decision['mode']} in {decision['decision_ms']:.1f} ms: {decision['reason']}"]
    for candidate in decision["candidates"]:
        lines.append(f"\n{candidate['skill']}")
        for check in candidate["checks"]:
            verdict = "ok" if check["passed"] else "no"
            lines.append(f"  {verdict}  {check['name']:<15}  {check['detail']}".rstrip())
    lines += [f"\n{decision['unlisted']} more were not weighed."] if decision["unlisted"] else []
    moves = ", ".join(f"{each['label']} {each['seconds']:.1f} s" for each in decision["moves"])
    facts = [
        ("Interpreter", decision["interpreter"]),
        ("Hint", (decision["hint"] or {}).get("text")),
        ("Moves", moves),
        *(("Then", each) for each in decision["calls"]),
        ("Permissions", moves and ", ".join(decision["permissions"])),
        ("Fallback", decision["skill"] and decision["fallback"]),
    ]
    shown = [f"{name}: {value}" for name, value in facts if value]
    return [*lines, "", *shown] if shown else lines


def _print_log(root: Path | None, json: bool) -> None:
    from clc_ros.store.attempts import AttemptLog

    with open_store(root) as store:
        entries = [each for each in AttemptLog(store.database).all() if each.attempt.interpreter]
    if json:
        calls = [
            {"at": at, "sandbox": sandbox}
            | attempt.model_dump(mode="json", exclude={"skill", "way"})
            for at, sandbox, attempt in entries
        ]
        return print_json({"calls": calls})
    rows = [
        (
            time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at)),
            attempt.task,
            attempt.hint.sign if attempt.hint else "none",
            f"{attempt.outcome}: {attempt.failure}" if attempt.failure else attempt.outcome,
        )
        for at, _, attempt in entries
    ]
    return print_table(
        ("Time", "Task", "Hint", "What followed"), rows, "No interpreter was called."
    )
