"""The drone's stack: reflex, recorder, skill library and router, and a simulator if asked for."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from clc_ros.core.setup import Setup
from clc_ros.nodes.stack import SIMULATORS, drone_stack
from launch import Action, LaunchContext, LaunchDescription


def _nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    world = Path(given["world"]) if given["world"] else None
    setup = Setup(Path(given["config"]), world, Path(given["tasks"]), Path(given["store"]))
    return [
        Node(
            package="clc",
            executable="clc",
            exec_name=process.node,
            arguments=["node", process.node],
            namespace=process.namespace,
            parameters=[
                {
                    name: ParameterValue(value, value_type=type(value))
                    for name, value in process.parameters.items()
                }
            ],
            remappings=process.remappings,
            additional_env=process.environment,
            output="screen",
        )
        for process in drone_stack(setup, given["sim"], given["namespace"])
    ]


def generate_launch_description() -> LaunchDescription:
    default = Setup()
    arguments = {
        "config": (default.config, "The parameter file with the envelope"),
        "world": ("", "The world file; by default open ground, or the demo's site in a simulator"),
        "tasks": (default.tasks, "The file of task types"),
        "store": (default.store, "The directory for episodes, skills and clips"),
        "namespace": ("", "The robot's namespace"),
        "sim": ("none", f"The simulator to start: {', '.join(SIMULATORS)}"),
    }
    declared = [
        DeclareLaunchArgument(name, default_value=str(value), description=text)
        for name, (value, text) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes)])
