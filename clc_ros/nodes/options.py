"""What the commands and the launch files are given, with the defaults for the rest."""

import re
from dataclasses import replace
from pathlib import Path

from clc_ros.core import paths
from clc_ros.core.errors import InputError, choices
from clc_ros.core.parameters import read_parameters
from clc_ros.core.profile import Profile, find_profile
from clc_ros.core.setup import Setup
from clc_ros.reflex.envelope import RobotKind

ROBOTS = ("drone", "arm")
_LONGEST_NAMESPACE = 128  # The middleware takes 255 for a topic's whole name.


def find_setup(
    robot: str = "",
    config: Path | None = None,
    world: Path | None = None,
    tasks: Path | None = None,
    store: Path | None = None,
    profile: str = "",
    namespace: str | None = None,
) -> Setup:
    """The user's files, and for those not given the robot's own. The envelope says which robot."""
    check_choice("robot", robot or "drone", ROBOTS)
    profile_file = find_profile(profile) if profile else None
    robot = robot or (Profile.from_yaml(profile_file).robot if profile_file else None) or ""
    config = config or (paths.ARM_CONFIG if robot == "arm" else paths.DRONE_CONFIG)
    found = robot_of(config, namespace)
    if robot and found != robot:
        raise InputError(f"{config}: is the envelope of a robot `{found}`, not of a `{robot}`")
    tasks = tasks or (paths.ARM_TASKS if found == "arm" else paths.DRONE_TASKS)
    return Setup(config, world, tasks, store or paths.default_store(), profile_file)


def robot_of(config: Path, namespace: str | None = None) -> str:
    """Without a namespace, the envelope may be in any one."""
    where = None if namespace is None else absolute_namespace(namespace)
    return read_parameters(RobotKind, "reflex", config, where).robot


def for_simulation(setup: Setup, robot: str) -> Setup:
    """With the demo's world, and the simulated gripper, unless the user has their own."""
    if robot == "drone":
        return replace(setup, world=setup.world or paths.DEMO_WORLD)
    profile = setup.profile or find_profile("sim_arm")
    return replace(setup, world=setup.world or paths.ARM_WORLD, profile=profile)


def absolute_namespace(namespace: str) -> str:
    name = "/" + namespace.strip("/")
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", name, re.ASCII):
        raise InputError(f"the namespace {namespace[:200]!r} is not a ROS name, such as /drone_1")
    if len(name) > _LONGEST_NAMESPACE:
        raise InputError(f"the namespace has {len(name)} characters, over {_LONGEST_NAMESPACE}")
    return name


def check_choice(name: str, value: str, valid: tuple[str, ...]) -> None:
    if value not in valid:
        raise InputError(f"{name} is {value!r}; {choices(value, valid)}")
