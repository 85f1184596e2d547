"""A MuJoCo quadrotor with rotors, attitude dynamics, delay, wind, noise and a range sensor."""

import math
from collections import deque

import mujoco
import numpy as np

from clc_ros.core.conditions import Conditions
from clc_ros.core.rotations import rotation
from clc_ros.core.schema import Array, Point
from clc_ros.core.world import Shape, World
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.airframe import GRAVITY, Airframe
from clc_ros.sim.autopilot import Autopilot
from clc_ros.sim.conditions import USUAL
from clc_ros.sim.scanner import Scanner
from clc_ros.sim.simulator import (
    COLUMNS,
    PERIOD,
    ContactCounter,
    Reading,
    attitude_of,
    is_gentle_touchdown,
    only_moved,
    render,
    steps_per_scan,
    turned,
)

_PHYSICS_STEP = 0.005
_CONTROL_STEP = 0.01
_DRAG = 0.2  # 1/s
_GUST_TIME = 2.0  # s
_GUSTINESS = 0.35  # Their standard deviation, as a share of the wind.
_POSITION_NOISE, _VELOCITY_NOISE, _RANGE_NOISE = 0.005, 0.02, 0.01  # m, m/s and m
_SAG = 0.25  # The share of its thrust that a rotor loses as the battery empties.


class Sandbox:
    def __init__(
        self,
        envelope: Envelope,
        world: World,
        start: Point,
        seed: int = 0,
        conditions: Conditions | None = None,
        yaw: float = 0.0,
        columns: int = COLUMNS,
    ) -> None:
        """A start at or below the ground stands on it."""
        self.sensor_on = True
        self.push = np.zeros(3)
        self.contacts = ContactCounter()
        self._world = world
        self._conditions = USUAL | dict(conditions or {})
        self._rng = np.random.default_rng(seed)
        self._airframe = Airframe.within(envelope)
        self._autopilot = Autopilot(self._airframe)
        delay = self._airframe.delay + self._conditions["delay"]
        self._in_flight = deque([[0.0] * 4] * round(delay / _CONTROL_STEP))
        heading = self._rng.uniform(0, math.tau)
        self._downwind = np.array([math.cos(heading), math.sin(heading), 0.0])
        self._gust = np.zeros(3)
        self._scanners = {
            name: Scanner(each, columns) for name, each in envelope.obstacles.sensors.items()
        }
        self._unmapped: dict[str, Shape] = {}
        self._steps, self._steps_per_scan = 0, steps_per_scan(envelope)
        self._grounded = False
        self._build()
        self._data.qpos[:3] = (*start[:2], max(start[2], world.ground + self._airframe.half_height))
        self._data.qpos[3:] = turned(yaw)
        self._data.act[:] = self._mass * GRAVITY / 4
        mujoco.mj_forward(self._model, self._data)

    @property
    def true_position(self) -> Array:
        return np.array(self._data.qpos[:3])

    @property
    def true_velocity(self) -> Array:
        return np.array(self._data.qvel[:3])

    @property
    def _mass(self) -> float:
        """The autopilot knows only the airframe's."""
        return self._airframe.mass + self._conditions["payload"]

    def set_conditions(self, conditions: Conditions) -> None:
        """From now on. The delay stays as it was."""
        self._conditions |= conditions
        self._rebuild()

    def set_payload(self, kg: float) -> None:
        self.set_conditions({"payload": kg})

    def set_obstacle(self, name: str, shape: Shape | None) -> None:
        before = self._unmapped.get(name)
        if shape:
            self._unmapped[name] = shape
        else:
            self._unmapped.pop(name, None)
        if not (shape and before and only_moved(before, shape)):
            return self._rebuild()
        return self._place_unmapped()

    def _rebuild(self) -> None:
        old = self._data
        self._build()
        self._data.qpos[:], self._data.qvel[:], self._data.act[:] = old.qpos, old.qvel, old.act
        self._place_unmapped()

    def _place_unmapped(self) -> None:
        for index, each in enumerate(self._unmapped.values()):
            self._data.mocap_pos[index] = each.center
            self._data.mocap_quat[index] = attitude_of(each)
        mujoco.mj_forward(self._model, self._data)

    def close(self) -> None:
        self._in_flight.clear()

    def step(self, velocity: Array, yaw_rate: float) -> Reading:
        data, wind, noisy = self._data, self._conditions["wind"], self._conditions["noise"]
        noise = self._rng.standard_normal(9)
        self._gust *= 1 - PERIOD / _GUST_TIME
        self._gust[:2] += noise[6:8] * (_GUSTINESS * wind * math.sqrt(2 * PERIOD / _GUST_TIME))
        airspeed = wind * self._downwind + self._gust - data.qvel[:3]
        data.qfrc_applied[:3] = (airspeed * _DRAG + self.push) * self._airframe.mass

        command = [*velocity.tolist(), yaw_rate]
        for _ in range(round(PERIOD / _CONTROL_STEP)):
            self._in_flight.append(command)
            self._control(self._in_flight.popleft())
        self._steps += 1

        quaternion = data.qpos[3:].copy()
        world_from_body = rotation(quaternion)
        scanning = self.sensor_on and (self._steps - 1) % self._steps_per_scan == 0
        return Reading(
            self._steps * PERIOD,
            data.qpos[:3] + noisy * _POSITION_NOISE * noise[:3],
            world_from_body,
            quaternion,
            data.qvel[:3] + noisy * _VELOCITY_NOISE * noise[3:6],
            self._scans(world_from_body) if scanning else {},
        )

    def _build(self) -> None:
        shapes, movable = self._world.shapes.values(), self._unmapped.values()
        values = {"frame": self._airframe, "ground": self._world.ground, "step": _PHYSICS_STEP}
        self._model = mujoco.MjModel.from_xml_string(
            render("sandbox.xml.j2", shapes=shapes, movable=movable, mass=self._mass, **values)
        )
        self._model.actuator_gainprm[:, 0] = 1 - _SAG * (1 - self._conditions["battery"]) ** 2
        self._data = mujoco.MjData(self._model)
        self._ground = self._model.geom("ground").id

    def _control(self, command: list[float]) -> None:
        data = self._data
        attitude, motion = rotation(data.qpos[3:]).ravel().tolist(), data.qvel.tolist()
        data.ctrl[:] = self._autopilot.thrusts(
            command, attitude, motion, self._grounded, _CONTROL_STEP
        )
        self._grounded = False
        for _ in range(round(_CONTROL_STEP / _PHYSICS_STEP)):
            mujoco.mj_step(self._model, data)
            for pair in data.contact.geom.tolist() if data.ncon else ():
                ground = self._ground in pair
                self._grounded |= ground
                if not (ground and is_gentle_touchdown(motion[:3], attitude[8])):
                    self.contacts.touch(self._steps * PERIOD)

    def _scans(self, world_from_body: Array) -> dict[str, Array]:
        return {
            name: scanner.scan(self._model, self._data, world_from_body, self._rng, _RANGE_NOISE)
            for name, scanner in self._scanners.items()
        }
