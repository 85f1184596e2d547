"""Commands that start a stack or talk to one."""

from contextlib import suppress
from dataclasses import asdict
from enum import StrEnum
from json import dumps
from typing import Annotated, Any

import typer

from clc_ros.cli.options import (
    ConfigOption,
    JsonOption,
    NamespaceOption,
    ProfileOption,
    RobotOption,
    StoreOption,
    TasksOption,
    WorldOption,
    valued,
)
from clc_ros.cli.output import print_json
from clc_ros.core.errors import InputError

commands = typer.Typer()


class NodeName(StrEnum):
    reflex = "reflex"
    recorder = "recorder"
    skill_library = "skill_library"
    router = "router"
    simulator = "simulator"
    arm_simulator = "arm_simulator"
    mavlink_simulator = "mavlink_simulator"
    autopilot = "autopilot"
    watchdog = "watchdog"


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
    robot: RobotOption = "",
    config: ConfigOption = None,
    world: WorldOption = None,
    tasks: TasksOption = None,
    store: StoreOption = None,
    profile: ProfileOption = "",
    namespace: NamespaceOption = "",
    sim: Annotated[str, typer.Option(help="Also start a simulator: embedded or gazebo.")] = "none",
    speed: Annotated[
        float, typer.Option(min=0.01, help="The most simulated seconds in one.")
    ] = 1.0,
    only: Annotated[str, typer.Option(help="Run the reflex or the recorder alone.")] = "all",
    use_sim_time: Annotated[
        bool, typer.Option("--use-sim-time", help="Follow /clock, from a simulator of your own.")
    ] = False,
    gui: Annotated[bool, typer.Option("--gui", help="Open RViz, and Gazebo's window.")] = False,
    urdf: Annotated[str, valued("FILE", "Replaces the arm's; or robot_description.")] = "",
    autopilot: Annotated[str, valued("ADDRESS", "Replaces that in a MAVLink profile.")] = "",
    side: Annotated[
        str, valued("robot|simulator", "With hardware in the loop, this computer's part.")
    ] = "both",
    peer: Annotated[str, valued("HOST", "The computer with the other part.")] = "",
) -> None:
    """Start the stack, as the launch files do, until Ctrl-C."""
    from clc_ros.nodes.options import find_setup
    from clc_ros.nodes.stack import robot_stack
    from clc_ros.nodes.supervisor import Supervisor

    setup = find_setup(robot, config, world, tasks, store, profile, namespace)
    options: dict[str, Any] = {"only": only, "use_sim_time": use_sim_time, "gui": gui, "urdf": urdf}
    options |= {"autopilot": autopilot, "side": side, "peer": peer}
    processes = robot_stack(setup, sim, namespace, speed, **options)
    with suppress(KeyboardInterrupt), Supervisor(processes) as supervisor:
        raise typer.Exit(supervisor.keep_up(lambda news: typer.echo(f"clc: {news}", err=True)))


@commands.command()
def engage(
    arm: Annotated[bool, typer.Option("--arm", help="Arm the drone, if it is disarmed.")] = False,
    release: Annotated[
        bool, typer.Option("--release", help="Instead, leave it in the autopilot's own hover.")
    ] = False,
    namespace: NamespaceOption = "",
    json: JsonOption = False,
) -> None:
    """Check the anchor, the fence and the reflex, and take control of a drone that is at rest."""
    if arm and release:
        raise InputError("give either --arm or --release")
    from clc_ros.nodes.operating import change_control

    ok, message = change_control(namespace, arm, release)
    if json:
        print_json({"ok": ok, "message": message})
    else:
        print(message if ok else f"refused: {message}")
    raise typer.Exit(0 if ok else 1)


@commands.command()
def doctor(
    namespace: NamespaceOption = "",
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long it listens.")] = 4.0,
    json: JsonOption = False,
) -> None:
    """Check a running stack and its robot, and say what to fix. It only listens."""
    from clc_ros.adapters.diagnosis import diagnose
    from clc_ros.nodes.doctor import observe
    from clc_ros.nodes.options import absolute_namespace

    typer.echo(f"Listening for {seconds:g} s.", err=True)
    findings = diagnose(observe(absolute_namespace(namespace), seconds))
    ok = all(each.level != "error" for each in findings)
    if json:
        print_json({"ok": ok, "findings": [asdict(each) for each in findings]})
    else:
        for each in findings:
            print(f"{each.level:7}  {each.check:7}  {each.text}")
            if each.fix:
                print(f"{'':16}  Fix: {each.fix}")
    raise typer.Exit(0 if ok else 1)
