"""Commands that start a stack or talk to one."""

import signal
import time
from contextlib import closing, suppress
from enum import StrEnum
from json import dumps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clc_ros.cli.common import (
    ConfigOption,
    JsonOption,
    NamespaceOption,
    StoreOption,
    TasksOption,
    WorldOption,
    make_setup,
    print_json,
)
from clc_ros.core import paths
from clc_ros.core.errors import InputError

if TYPE_CHECKING:
    from clc_ros.core.setup import Setup

commands = typer.Typer()


class NodeName(StrEnum):
    reflex = "reflex"
    recorder = "recorder"
    skill_library = "skill_library"
    router = "router"
    simulator = "simulator"


@commands.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def node(context: typer.Context, name: NodeName, store: StoreOption = None) -> None:
    """Run one node. ROS arguments follow --ros-args."""
    from clc_ros.nodes.runtime import run

    arguments = list(context.args)
    if arguments and arguments[0] != "--ros-args":
        raise InputError(f"{arguments[0]} is no option of `clc node`; put --ros-args before it")
    if store:
        arguments += ["--ros-args", "-p", f"store:={dumps(str(store), ensure_ascii=False)}"]
    run(name.value, arguments)


@commands.command()
def up(
    config: ConfigOption = None,
    world: WorldOption = None,
    tasks: TasksOption = None,
    store: StoreOption = None,
    namespace: NamespaceOption = "",
    sim: Annotated[str, typer.Option(help="Also start a simulator: embedded or gazebo.")] = "none",
    speed: Annotated[
        float, typer.Option(min=0.01, help="The most simulated seconds in one.")
    ] = 1.0,
) -> None:
    """Start the stack, as `ros2 launch clc drone.launch.py` does, until Ctrl-C."""
    from clc_ros.nodes.stack import drone_stack
    from clc_ros.nodes.supervisor import Supervisor

    processes = drone_stack(make_setup(config, world, tasks, store), sim, namespace, speed)
    ended: dict[str, int] = {}
    with suppress(KeyboardInterrupt), Supervisor(processes) as supervisor:
        # While the reflex lives it holds the robot, so another node's end is no reason to stop it.
        while "reflex" not in ended:
            time.sleep(0.2)
            for name, status in supervisor.ended().items() - ended.items():
                typer.echo(f"clc: the {name} node ended with status {status}", err=True)
                ended[name] = status
    raise typer.Exit(1 if ended else 0)


@commands.command()
def task(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TYPE] [KEY=VALUE]...")] = None,
    skill: Annotated[
        str, typer.Option(help="Call this skill instead of a type.", show_default=False)
    ] = "",
    namespace: NamespaceOption = "",
    sandbox: Annotated[
        bool, typer.Option("--sandbox", help="Fly it in the embedded simulator.")
    ] = False,
    config: ConfigOption = None,
    world: WorldOption = None,
    tasks: TasksOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Send a task to the running stack and follow it. Ctrl-C cancels it.

    The files and the store apply only with --sandbox, which needs neither a stack nor ROS.
    """
    pairs = list(words or [])
    type_name = pairs.pop(0) if pairs and "=" not in pairs[0] else ""
    if bool(type_name) == bool(skill):
        raise InputError("give either a task type or --skill, as in `clc task takeoff height=2`")
    arguments = dict(map(_argument, pairs))
    if sandbox:
        # The demo's task types name the demo's places.
        world = world or (None if tasks or skill else paths.DEMO_WORLD)
        result = _in_sandbox(make_setup(config, world, tasks, store), type_name, arguments, skill)
    elif config or world or tasks:
        raise InputError("a running stack has its own files; these apply only with --sandbox")
    else:
        result = _on_stack(namespace, type_name, arguments, skill)
    if json:
        print_json(result)
    else:
        print(f"{result['mode']} in {result['decision_ms']:.1f} ms: {result['reason']}")
        print("done" if result["ok"] else f"failed: {result['failure']}")
    raise typer.Exit(0 if result["ok"] else 1)


def _argument(pair: str) -> tuple[str, Any]:
    """A value stays text, or a list of texts; its task type knows what to make of it."""
    key, equals, value = pair.partition("=")
    if not (key and equals):
        raise InputError(f"{pair!r} is not KEY=VALUE")
    return key, [
        each.strip() for each in value.strip("[]() ").split(",")
    ] if "," in value else value


def _in_sandbox(
    setup: "Setup", type_name: str, arguments: dict[str, Any], skill: str
) -> dict[str, Any]:
    from clc_ros.demo.embedded import EmbeddedStack
    from clc_ros.routing.router import Request

    with EmbeddedStack(setup) as stack:
        record = stack.run(Request(type_name, arguments, skill))
        fields = {"ok", "mode", "skill", "reason", "failure", "decision_ms", "interventions"}
        result = record.model_dump(include=fields) | {"contacts": stack.contacts}
    return result | (
        {"ok": False, "failure": "the drone touched something"} if stack.contacts else {}
    )


def _on_stack(
    namespace: str, type_name: str, arguments: dict[str, Any], skill: str
) -> dict[str, Any]:
    from clc_ros.nodes.client import Client
    from clc_ros.nodes.runtime import ros
    from clc_ros.nodes.stack import absolute_namespace

    interrupts: list[int] = []
    shown = ""

    def on_interrupt(number: int, _: object) -> None:
        interrupts.append(number)
        if len(interrupts) > 1:
            raise KeyboardInterrupt

    def on_feedback(feedback: Any) -> None:
        nonlocal shown
        line = f"{feedback.mode}: {feedback.step}"
        line += f" (the reflex holds back: {feedback.reflex})" if feedback.reflex else ""
        if line != shown:
            shown = line
            typer.echo(f"{feedback.progress:4.0%}  {line}", err=True)

    with ros([]) as executor, closing(Client(executor, absolute_namespace(namespace))) as client:
        client.wait_for_router(15)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, on_interrupt)
        return client.run_task(type_name, arguments, skill, on_feedback, lambda: bool(interrupts))
