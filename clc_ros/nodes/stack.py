"""The processes of a stack, as data. The launch files and `clc up` both start these."""

import re
import shutil
import socket
import uuid
from importlib.util import find_spec
from pathlib import Path

from clc_ros.core import paths
from clc_ros.core.address import Address
from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.parameters import read_parameters
from clc_ros.core.policy import Policy
from clc_ros.core.profile import Frames, Profile
from clc_ros.core.setup import Setup
from clc_ros.core.task_type import load_task_types
from clc_ros.nodes.isolation import localhost_only
from clc_ros.nodes.options import absolute_namespace, check_choice, for_simulation, robot_of
from clc_ros.nodes.process import Parameters, Process
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.arm.files import FROM_TOPIC
from clc_ros.reflex.robots import AnyEnvelope, load_envelope

SIMULATORS = ("none", "embedded", "gazebo")
PARTS = ("all", "reflex", "recorder")
SIDES = ("both", "robot", "simulator")

_SIMULATOR_NODES = {"drone": "simulator", "arm": "arm_simulator"}
_NEEDS = {
    "mavlink": ("pymavlink",),
    "mavros": ("mavros_msgs",),
    "ardupilot_dds": ("ardupilot_msgs", "geographic_msgs"),
}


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
    autopilot: str = "",
    side: str = "both",
    peer: str = "",
) -> list[Process]:
    """Checks every file first, so that a mistake is reported once and nothing starts.

    `speed` is the most simulated seconds in a real one. With a `side`, this is one of two
    computers, and the other is `peer`. `autopilot` replaces the profile's address.
    """
    sim = "gazebo" if (side, sim) == ("simulator", "none") else sim
    _check_options(sim, only, side, peer, use_sim_time)
    namespace = absolute_namespace(namespace)
    simulated = sim != "none" or side != "both"
    robot = robot_of(setup.config, namespace)
    setup = for_simulation(setup, robot) if simulated else setup
    model = _model(robot, urdf)
    envelope, profile = _check_files(setup, robot, namespace, model, only)
    if isinstance(envelope, ArmEnvelope):
        frames, kind = Frames(world=envelope.frame), profile.output or envelope.output
        profile = profile.model_copy(update={"frames": frames, "output": kind})
    if simulated and profile.link != "mavlink":
        # The simulator has the stack's own topics, and no real robot may hear.
        profile = profile.model_copy(update={"topics": {}}) if robot == "arm" else Profile()
    _check_installed(profile)
    ours, theirs = _addresses(profile, autopilot, simulated and side == "both", peer)
    lockstep = simulated and side == "both" and not profile.link
    if speed != 1.0 and not lockstep:
        raise InputError("speed applies only to a simulator that runs in lockstep with the stack")

    config = _files(config=setup.config) | model
    store, world = _files(store=setup.store), _files(world=setup.world)
    wiring = _files(profile=setup.profile)
    clock: Parameters = {"use_sim_time": lockstep or use_sim_time}
    output: Parameters = {"output": str(profile.output)} if robot == "arm" else {}
    nodes: dict[str, Parameters] = {}
    if side != "simulator" and only != "recorder":
        # The simulator waits for the stack, so its clock may stand still while the world does too.
        nodes["reflex"] = config | clock | ({"pausing_clock": True} if lockstep else {})
        nodes["reflex"] |= output
        if profile.link:
            nodes["autopilot"] = config | wiring | clock | ours
        if not (lockstep or envelope.shadow):
            nodes |= _watchdog(envelope, profile, clock)
    if side != "simulator" and only != "reflex":
        nodes["recorder"] = config | store | world | clock
    if side != "simulator" and only == "all":
        nodes["skill_library"] = config | store | world | wiring
        nodes["router"] = config | store | world | wiring | _files(tasks=setup.tasks)
        nodes["router"] |= {"seed": 1000 * seed, "simulated": simulated}
        nodes["router"]["needs_engage"] = bool(profile.link)
    if simulated and side != "robot":
        name = "mavlink_simulator" if profile.link else _SIMULATOR_NODES[robot]
        nodes[name] = config | world | wiring | theirs | output
        nodes[name] |= {"engine": sim, "speed": float(speed), "seed": seed, "lockstep": lockstep}

    remappings, environment = list(profile.topics.items()), {}
    if simulated:
        remappings = _into_namespace(envelope)
        environment = localhost_only(peer)
    processes = [
        Process(node, namespace, values, remappings, environment) for node, values in nodes.items()
    ]
    if gui:
        windows = _windows(robot, profile, gazebo=sim == "gazebo" and side != "robot")
        if "gazebo" in windows:
            environment |= {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"clc-{uuid.uuid4().hex}"}
        processes += [
            Process(name, namespace, clock, remappings, environment, program)
            for name, program in windows.items()
        ]
    return processes


def _into_namespace(envelope: AnyEnvelope) -> list[tuple[str, str]]:
    """No real robot may hear a simulated clock or sensor."""
    topics = ["/clock"]
    for source in envelope.obstacles.sensors.values():
        topics += [source.topic] + [source.calibration_topic] * (source.type == "depth")
    return [(each, each[1:]) for each in topics if each.startswith("/")]


def _model(robot: str, urdf: str) -> Parameters:
    if not urdf:
        return {}
    if robot != "arm":
        raise InputError("only an arm has a urdf")
    as_given = urdf == FROM_TOPIC or "://" in urdf
    return {"arm.urdf": urdf} if as_given else _files(**{"arm.urdf": Path(urdf)})


def _check_options(sim: str, only: str, side: str, peer: str, use_sim_time: bool) -> None:
    check_choice("sim", sim, SIMULATORS)
    check_choice("only", only, PARTS)
    check_choice("side", side, SIDES)
    if only == "recorder" and sim != "none":
        raise InputError("a simulated robot needs its reflex, so the recorder cannot run alone")
    if peer and side == "both":
        raise InputError("a peer is the other computer, so it needs a side: robot or simulator")
    if not re.fullmatch(r"[\w.-]*", peer, re.ASCII):
        raise InputError(f"the peer {peer!r} is not a host's name or IPv4 address")
    if use_sim_time and side != "both":
        raise InputError("with hardware in the loop both sides run on real time")


def _check_files(
    setup: Setup, robot: str, namespace: str, model: Parameters, only: str
) -> tuple[AnyEnvelope, Profile]:
    envelope: AnyEnvelope | None = None
    if robot == "arm":
        envelope = read_parameters(ArmEnvelope, "reflex", setup.config, namespace, model)
    if not (isinstance(envelope, ArmEnvelope) and envelope.arm.urdf == FROM_TOPIC):
        envelope = load_envelope(setup.config, namespace, model)
    read_parameters(RecorderSettings, "recorder", setup.config, namespace)
    if only == "all":
        load_task_types(setup.tasks)
        read_parameters(Policy, "skill_library", setup.config, namespace)
    setup.load_world()
    profile = setup.load_profile()
    if profile.robot not in (None, robot):
        raise InputError(f"{setup.profile}: robot: is {profile.robot}, the envelope's {robot}")
    assert envelope
    return envelope, profile


def _check_installed(profile: Profile) -> None:
    if missing := [name for name in _NEEDS.get(str(profile.link), ()) if not find_spec(name)]:
        cure = "pip install pymavlink pyserial" if profile.address else "install and source it"
        raise UnavailableError(f"`link: {profile.link}` needs the package {missing[0]}: {cure}")


def _addresses(
    profile: Profile, autopilot: str, private: bool, peer: str
) -> tuple[Parameters, Parameters]:
    """The two ends of a MAVLink link: the stack's, and the stand-in autopilot's."""
    if autopilot and (private or not profile.address):
        raise InputError(
            "an autopilot's address needs a MAVLink profile, and no simulator beside it"
        )
    if not profile.address:
        return {}, {}
    address = Address.parse(autopilot or profile.address)
    if private:  # A real autopilot may be sending to the profile's port.
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            address = Address("udpin", *probe.getsockname())
    return {"address": str(address)}, {"address": str(address.other_end(peer or "127.0.0.1"))}


def _watchdog(envelope: AnyEnvelope, profile: Profile, clock: Parameters) -> dict[str, Parameters]:
    """Positions and trajectories end by themselves, and the MAVLink node is its own watchdog."""
    output, rate = profile.output or "twist_stamped", envelope.rate
    if profile.watchdog < 2 / rate:
        raise InputError(
            f"the profile's watchdog must be {2 / rate:g} s or more, at a rate of {rate:g} Hz"
        )
    if output in ("position", "trajectory") or profile.link == "mavlink":
        return {}
    values = clock | {"output": output, "timeout": profile.watchdog}
    if isinstance(envelope, ArmEnvelope):
        return {"watchdog": values | {"topic": "commands", "joints": len(envelope.arm.joints)}}
    # An autopilot times out by itself, and is sent nothing until it is engaged.
    values["quiet_start"] = profile.firmware is not None
    return {"watchdog": values | {"topic": "robot/cmd_vel" if profile.link else "cmd_vel"}}


def _windows(robot: str, profile: Profile, gazebo: bool) -> dict[str, tuple[str, ...]]:
    windows: dict[str, tuple[str, ...]] = {}
    if gazebo and (program := shutil.which("gz")):
        windows["gazebo"] = (program, "sim", "-g")
    if program := shutil.which("rviz2"):
        frame = profile.world_frame
        windows["rviz"] = (
            program,
            "-d",
            str(paths.SHARE / "config" / f"{robot}.rviz"),
            "-f",
            frame,
        )
    if not windows:
        raise UnavailableError("the GUI is RViz, which is missing: apt install ros-jazzy-rviz2")
    return windows


def _files(**files: Path | None) -> Parameters:
    return {name: str(path.expanduser().absolute()) for name, path in files.items() if path}
