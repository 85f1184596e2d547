"""The processes of a stack, as data. The launch files and `clc up` both start these."""

import json
import re
import shutil
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

from clc_ros.core import paths
from clc_ros.core.errors import InputError, UnavailableError, choices
from clc_ros.core.parameters import read_parameters
from clc_ros.core.profile import Profile, find_profile
from clc_ros.core.setup import Setup
from clc_ros.core.task_type import load_task_types
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.reflex.envelope import Envelope, Robot

ROBOTS = ("drone", "arm")
SIMULATORS = ("none", "embedded", "gazebo")
PARTS = ("all", "reflex", "recorder")

RESTART_DELAY = 1.0  # s before a node that ended is started again
LINGER = 5.0  # s for which the others outlive a vital node, to stop the robot and record that

Parameters = dict[str, str | bool | int | float]


@dataclass(frozen=True)
class Process:
    """`clc node NODE`, or another `program`."""

    node: str
    namespace: str
    parameters: Parameters
    remappings: list[tuple[str, str]] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    program: tuple[str, ...] = ()

    @property
    def vital(self) -> bool:
        """Its end is the stack's. A new reflex would resume a motion that nobody is watching."""
        return self.node == "reflex" or self.node.endswith("simulator")

    @property
    def restarts(self) -> bool:
        return not (self.vital or self.program)

    def command(self) -> list[str]:
        words = list(self.program or (sys.executable, "-P", "-m", "clc_ros", "node", self.node))
        words += ["--ros-args", "-r", f"__ns:={self.namespace}"]
        for name, value in self.parameters.items():
            words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        for old, new in self.remappings:
            words += ["-r", f"{old}:={new}"]
        return words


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
    _check_choice("robot", robot or "drone", ROBOTS)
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
    return read_parameters(Robot, "reflex", config, where).robot


def for_simulation(setup: Setup, robot: str) -> Setup:
    """With the demo's world, and the simulated gripper, unless the user has their own."""
    if robot == "drone":
        return replace(setup, world=setup.world or paths.DEMO_WORLD)
    profile = setup.profile or find_profile("sim_arm")
    return replace(setup, world=setup.world or paths.ARM_WORLD, profile=profile)


def robot_stack(
    setup: Setup,
    sim: str = "none",
    namespace: str = "",
    speed: float = 1.0,
    seed: int = 0,
    *,
    only: str = "all",
    use_sim_time: bool = False,
    gui: bool = False,
    urdf: str = "",
) -> list[Process]:
    """Checks every file first, so that a mistake is reported once and nothing starts.

    `speed` is the most simulated seconds in a real one. A simulated stack keeps to its own topics.
    """
    _check_choice("sim", sim, SIMULATORS)
    _check_choice("only", only, PARTS)
    namespace, simulated = absolute_namespace(namespace), sim != "none"
    if simulated and only == "recorder":
        raise InputError("a simulated robot needs its reflex, so the recorder cannot run alone")
    robot = robot_of(setup.config, namespace)
    setup = for_simulation(setup, robot) if simulated else setup
    model = _model(robot, urdf)
    profile = _check_files(setup, robot, namespace, model, only)

    config = _files(config=setup.config) | model
    store, world = _files(store=setup.store), _files(world=setup.world)
    actions = _files(profile=setup.profile)
    clock: Parameters = {"use_sim_time": simulated or use_sim_time}
    nodes: dict[str, Parameters] = {}
    if only != "recorder":
        nodes["reflex"] = config | clock | ({"output": profile.output} if profile.output else {})
    if only != "reflex":
        nodes["recorder"] = config | store | clock
    if only == "all":
        nodes["skill_library"] = config | store | actions
        nodes["router"] = config | store | world | actions | _files(tasks=setup.tasks)
        nodes["router"] |= {"seed": 1000 * seed, "simulated": simulated}

    remappings, environment = list(profile.topics.items()), {}
    if simulated:
        # The simulator waits for the stack, so its clock may stand still while the world does too.
        nodes["reflex"]["pausing_clock"] = True
        engine: Parameters = {"engine": sim, "speed": float(speed), "seed": seed}
        name = "arm_simulator" if robot == "arm" else "simulator"
        nodes[name] = config | world | actions | engine
        remappings = [("/clock", "clock")]
        environment = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
    processes = [
        Process(node, namespace, values, remappings, environment) for node, values in nodes.items()
    ]
    if gui:
        processes.append(Process("rviz", namespace, clock, remappings, environment, _rviz(robot)))
    return processes


def absolute_namespace(namespace: str) -> str:
    name = "/" + namespace.strip("/")
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", name, re.ASCII):
        raise InputError(f"the namespace {namespace!r} is not a ROS name, such as /drone_1")
    return name


def _model(robot: str, urdf: str) -> Parameters:
    if not urdf:
        return {}
    if robot != "arm":
        raise InputError("only an arm has a urdf")
    as_given = urdf == "robot_description" or "://" in urdf
    return {"arm.urdf": urdf} if as_given else _files(**{"arm.urdf": Path(urdf)})


def _check_files(setup: Setup, robot: str, namespace: str, model: Parameters, only: str) -> Profile:
    if robot == "drone":
        Envelope.from_yaml(setup.config, namespace)
    else:
        from clc_ros.reflex.arm import ArmEnvelope

        settings = read_parameters(ArmEnvelope, "reflex", setup.config, namespace, model)
        if settings.arm.urdf != "robot_description":
            ArmEnvelope.from_yaml(setup.config, namespace, model)
    read_parameters(RecorderSettings, "recorder", setup.config, namespace)
    if only == "all":
        load_task_types(setup.tasks)
    setup.load_world()
    profile = setup.load_profile()
    if profile.robot not in (None, robot):
        raise InputError(
            f"{setup.profile}: robot: is {profile.robot}, but the envelope's is {robot}"
        )
    return profile


def _rviz(robot: str) -> tuple[str, ...]:
    if not (program := shutil.which("rviz2")):
        raise UnavailableError("the GUI is RViz, which is missing: apt install ros-jazzy-rviz2")
    return program, "-d", str(paths.SHARE / "config" / f"{robot}.rviz")


def _check_choice(name: str, value: str, valid: tuple[str, ...]) -> None:
    if value not in valid:
        raise InputError(f"{name} is {value!r}; {choices(value, valid)}")


def _files(**files: Path | None) -> Parameters:
    return {name: str(path.expanduser().absolute()) for name, path in files.items() if path}
