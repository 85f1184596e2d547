"""What the launch files share: the stack's processes as launch actions."""

from functools import partial
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    OpaqueFunction,
    TimerAction,
)
from launch.events.process import ShutdownProcess
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from clc_ros.core.errors import InputError
from clc_ros.nodes import stack
from clc_ros.nodes.options import find_setup
from clc_ros.nodes.process import LINGER, RESTART_DELAY, Process

_ARGUMENTS = {
    "config": ("", "The parameter file with the envelope; by default the simulated robot's"),
    "world": ("", "The world file; by default none, or the demo's in a simulator"),
    "tasks": ("", "The file of task types; by default the demo's"),
    "store": ("", "The directory for episodes, skills and clips"),
    "profile": ("", "The robot's topics and frames: a shipped profile's name, or a file"),
    "namespace": ("", "The robot's namespace"),
    "sim": ("none", f"The simulator to start: {', '.join(stack.SIMULATORS)}"),
    "only": ("all", "reflex or recorder, to run that alone"),
    "use_sim_time": ("false", "Follow /clock, from a simulator of your own"),
    "gui": ("false", "Open RViz, and Gazebo's window"),
}
AUTOPILOT = {"autopilot": ("", "Replaces the address in a MAVLink profile")}
URDF = {"urdf": ("", "Replaces the envelope's: a file, or robot_description for that topic")}


def describe(robot: str, /, **own: tuple[str | None, str]) -> Any:
    """With the common launch arguments and its `own`, each a default, if any, and a text."""
    arguments = _ARGUMENTS | own
    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text)
        for name, (value, text) in arguments.items()
    ]
    start = OpaqueFunction(function=partial(_nodes, robot, list(arguments)))
    return LaunchDescription([*declared, start])


def _nodes(robot: str, names: list[str], context: Any) -> list[Any]:
    given: dict[str, Any] = {name: context.launch_configurations[name] for name in names}
    config, world, tasks, store = (
        Path(text).expanduser() if (text := given.pop(name)) else None
        for name in ("config", "world", "tasks", "store")
    )
    robot, profile = given.pop("robot", robot), given.pop("profile")
    setup = find_setup(robot, config, world, tasks, store, profile, given["namespace"])
    given |= {name: _truth(name, given[name]) for name in ("use_sim_time", "gui")}

    nodes: list[Any] = []

    def end_stack(_: Any, context: Any) -> list[Any]:
        """Only this robot's, as another may run in the same launch."""
        end = EmitEvent(event=ShutdownProcess(process_matcher=lambda action: action in nodes))
        return [] if context.is_shutdown else [TimerAction(period=LINGER, actions=[end])]

    nodes += [_node(each, end_stack) for each in stack.robot_stack(setup, **given)]
    return nodes


def _node(process: Process, end_stack: Any) -> Any:
    if not process.is_node:
        return ExecuteProcess(cmd=process.command(), additional_env=process.environment)
    executable, *arguments = process.program or ("clc", "node", process.node)
    parameters = {
        name: ParameterValue(value, value_type=type(value))
        for name, value in process.parameters.items()
    }
    return Node(
        package=None if process.program else "clc",
        executable=executable,
        exec_name=process.node,
        arguments=arguments,
        namespace=process.namespace,
        parameters=[parameters],
        remappings=process.remappings,
        additional_env=process.environment,
        output="screen",
        respawn=process.restarts,
        respawn_delay=RESTART_DELAY,
        on_exit=end_stack if process.vital else None,
    )


def _truth(name: str, text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0"):
        raise InputError(f"{name} is {text!r}; choose from true, false")
    return text.lower() in ("true", "1")
