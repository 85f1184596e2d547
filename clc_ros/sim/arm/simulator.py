"""A simulated arm in either engine: its drives, gripper and cameras, people, and contacts."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from clc_ros.core.conditions import Conditions
from clc_ros.core.errors import InputError
from clc_ros.core.robot import State
from clc_ros.core.schema import Array, as_point
from clc_ros.core.world import Cylinder, Shape, World
from clc_ros.planning.arm.scene import Scene
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.cameras import cameras_of
from clc_ros.sim.arm.model import ArmModel, Solid
from clc_ros.sim.conditions import USUAL
from clc_ros.sim.simulator import ContactCounter

PERIOD = 0.01  # s in one step
PHYSICS_STEP = 0.005
STEPS_PER_SCAN = 10  # At most.
PERSON_RADIUS, PERSON_HEIGHT = 0.25, 1.75  # m
HELD = "held"
WORLD_FRAME = "world"

_SUCTION_RANGE = 0.01  # m from the tool point to a part's surface
_JOINT_NOISE = 5e-5, 3e-3  # rad and rad/s
_PERSON_SPHERES = 6
_POSITION_GAIN = 5.0  # 1/s
_LAG_PER_KG = 0.01  # s


@dataclass(frozen=True, slots=True)
class ArmReading:
    """What the cell senses in one step. All points are in the world frame."""

    t: float
    position: Array
    velocity: Array
    scans: dict[str, Array]  # (N, 3) for each source that has just looked.
    people: Array  # (N, 4) spheres
    holding: bool

    @property
    def state(self) -> State:
        return State(self.t, self.position, self.velocity)


class ArmSimulator(ABC):
    """The drives are stiff velocity servos, a little inside the envelope's bounds.

    Torque is not modelled: a payload only makes the drives lag. The gripper is a suction cup at
    the tool point, and holds rigidly.
    """

    true_joints: Array
    true_velocity: Array

    def __init__(
        self, envelope: ArmEnvelope, world: World, start: Array | None, seed: int, rays: int
    ) -> None:
        self.sensor_on = True
        self._steps_per_scan = steps_per_scan(envelope)
        self.contacts = ContactCounter()
        self.model, self.world = ArmModel(envelope), world
        self.true_joints = start_pose(envelope, world) if start is None else np.array(start)
        self.true_velocity = self._setpoint = np.zeros(len(self.true_joints))
        self.cameras = cameras_of(envelope, self.model, rays)
        self._rng = np.random.default_rng(seed)
        self._delay, self._conditions = 0.5 * envelope.arm.command_delay, dict(USUAL)
        self._in_flight: deque[Array] = deque()
        self.set_conditions({})
        self._most_change = 1.5 * PERIOD * np.array(envelope.arm.max_acceleration)
        self._gentle = 1.5 * envelope.tool.contact_speed
        self._people: dict[str, Array] = {}
        self._parts: dict[str, Solid] = {}
        self._held: str | None = None
        self._suction = False
        self._goal = self.true_joints
        self._steps = 0

    def set_conditions(self, conditions: Conditions) -> None:
        self._conditions |= conditions
        steps = int((self._delay + self._conditions["delay"]) / PERIOD + 1e-9)
        self._in_flight = deque([self._setpoint] * steps)
        self._response = PERIOD / (PERIOD + _LAG_PER_KG * self._conditions["payload"])

    def step(self, velocity: Array) -> ArmReading:
        """Advance by `PERIOD` under a command of joint velocities."""
        self._in_flight.append(velocity)
        change = self._response * (self._in_flight.popleft() - self._setpoint)
        self._setpoint = self._setpoint + np.clip(change, -self._most_change, self._most_change)
        self._work_gripper()
        before = self.true_tool_point
        touching = list(self._advance(self._setpoint))
        self._steps += 1
        t = self._steps * PERIOD
        if touching:
            gentle = math.dist(before, self.true_tool_point) < self._gentle * PERIOD
            if not all(self._intended(set(pair), gentle) for pair in touching):
                self.contacts.touch(t)

        due = self._steps % self._steps_per_scan == 0
        scans = {name: self._scan(name) for name in self.cameras if due}
        noise = self._conditions["noise"] * self._rng.standard_normal((2, len(velocity)))
        return ArmReading(
            t,
            self.true_joints + _JOINT_NOISE[0] * noise[0],
            self.true_velocity + _JOINT_NOISE[1] * noise[1],
            scans if self.sensor_on else {},
            np.vstack([np.empty((0, 4)), *self._people.values()]),
            self.holding,
        )

    def step_to(self, position: Array) -> ArmReading:
        """The same under a position controller, which holds still when its commands cease."""
        goal, self._goal = self._goal, position
        lag = len(self._in_flight) * PERIOD * self._setpoint  # Of what is still in flight.
        return self.step(
            (position - goal) / PERIOD + _POSITION_GAIN * (goal - lag - self.true_joints)
        )

    @property
    def holding(self) -> bool:
        return self._held is not None

    @property
    def true_tool_point(self) -> Array:
        pose = self._tool_pose()
        return pose[:3, :3] @ self.model.tool_point + pose[:3, 3]

    def true_camera_pose(self, source: str) -> Array:
        """(4, 4) in the world, x forward."""
        camera = self.cameras[source]
        return self.model.world_from_body(camera.body, self.true_joints) @ camera.pose

    def true_part_position(self, name: str) -> Array:
        return self._part_pose(name)[:3, 3]

    def suck(self, on: bool) -> None:
        self._suction = on

    def put_part(self, name: str, part: Solid | None) -> None:
        """Lay a loose part down at its pose in the world, or take it away."""
        if name == self._held:
            raise InputError(f"the arm is holding {name}")
        self._parts.pop(name, None)
        self._parts |= {name: part} if part else {}
        self._place_part(name, part)

    def set_person(self, name: str, at: Array | None) -> None:
        """A person who stands on the ground at this x and y, or has left."""
        self._people.pop(name, None)
        if at is None:
            return self.set_obstacle(name, None)
        ground, height = self.world.ground, PERSON_HEIGHT / _PERSON_SPHERES
        radius = math.hypot(PERSON_RADIUS, height / 2)
        self._people[name] = np.array(
            [(at[0], at[1], ground + (i + 0.5) * height, radius) for i in range(_PERSON_SPHERES)]
        )
        return self.set_obstacle(name, person_at(at[0], at[1], ground))

    def _work_gripper(self) -> None:
        if self._held and not self._suction:
            self._let_go(self._held)
            self._held = None
        elif self._suction and not self._held:
            point = np.append(self.true_tool_point, 1.0)
            for name, part in self._parts.items():
                local = np.linalg.solve(self._part_pose(name), point)[:3]
                if _distance(part, local) < _SUCTION_RANGE:
                    self._take_hold(name)
                    self._held = name
                    return

    def _intended(self, pair: set[int | str], gentle: bool) -> bool:
        """Loose parts lie about, the base stands on something, and a gripper touches parts."""
        moving = pair - {0, "fixed", "part"}
        at_work = pair in ({self.model.tool_body, "part"}, {HELD, "fixed"}, {HELD, "part"})
        return not moving or pair == {self.model.tool_body, HELD} or (at_work and gentle)

    @abstractmethod
    def set_obstacle(self, name: str, shape: Shape | None) -> None:
        """Add a shape that is on no map, move it, or take it away."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _advance(self, velocity: Array) -> Iterable[tuple[int | str, int | str]]:
        """Updates the true joints, and gives what touched: a body's index, or a `kind_of`."""

    @abstractmethod
    def _scan(self, source: str) -> Array: ...

    @abstractmethod
    def _tool_pose(self) -> Array:
        """(4, 4) of the tool's body in the world."""

    @abstractmethod
    def _part_pose(self, name: str) -> Array: ...

    @abstractmethod
    def _place_part(self, name: str, part: Solid | None) -> None: ...

    @abstractmethod
    def _take_hold(self, name: str) -> None: ...

    @abstractmethod
    def _let_go(self, name: str) -> None: ...


def person_at(x: float, y: float, ground: float) -> Cylinder:
    centre = as_point((x, y, ground + PERSON_HEIGHT / 2))
    return Cylinder(type="cylinder", center=centre, radius=PERSON_RADIUS, height=PERSON_HEIGHT)


def kind_of(name: str) -> int | str:
    """From the name of a body or model in an engine."""
    kind, _, rest = name.partition("_")
    return int(rest) if kind == "body" else kind if kind in ("part", HELD, "unmapped") else "fixed"


def steps_per_scan(envelope: ArmEnvelope) -> int:
    """Each camera looks at least twice within its timeout."""
    usual = envelope.obstacles.timeout or math.inf
    timeout = min(each.timeout or usual for each in envelope.obstacles.sensors.values())
    return max(1, int(min(STEPS_PER_SCAN, timeout / 2 / PERIOD)))


def start_pose(envelope: ArmEnvelope, world: World) -> Array:
    """The world's `start` if it suits this arm, and otherwise some pose with room all round."""
    machine = envelope.machine
    scene = Scene(machine, world, {})
    poses = 0.8 * scene.poses + 0.2 * scene.poses.mean(axis=0)  # Away from the limits.
    if len(world.start) == len(machine.lower):
        given = np.array([world.start])
        inside = ((machine.lower <= given) & (given <= machine.upper)).all()
        if inside and scene.room(given, None).min() > 0:
            return given[0]
    room = (scene.room(poses, None) * (1, 4)).min(axis=1)
    if room.max() <= 0:
        near = scene.nearest_name(poses[room.argmax()], None)
        raise InputError(
            f"the arm finds no pose in the world {world.name} that is clear of {near}; "
            f"see arm.base and arm.mounted_links, or give the world a `start`"
        )
    best: Array = poses[room.argmax()]
    return best


def _distance(part: Solid, local: Array) -> float:
    if part.kind == "box":
        return math.hypot(*np.maximum(np.abs(local) - np.array(part.size) / 2, 0.0))
    if part.kind == "cylinder":
        beside, above = math.hypot(*local[:2]) - part.size[0], abs(local[2]) - part.size[1] / 2
        return math.hypot(max(beside, 0.0), max(above, 0.0))
    return math.hypot(*local) - part.size[0]
