"""Either simulated robot, behind its reflex and with its named actions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from clc_ros.core.conditions import Conditions
from clc_ros.core.plan import Plan
from clc_ros.core.profile import Profile
from clc_ros.core.schema import Array, Position, as_point
from clc_ros.core.setup import spawn_point
from clc_ros.core.world import Shape, World
from clc_ros.planning.arm.kinematics import Kinematics
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.sim.arm.cell import Cell
from clc_ros.sim.arm.model import Solid
from clc_ros.sim.arm.sandbox import ArmSandbox
from clc_ros.sim.arm.simulator import ArmSimulator
from clc_ros.sim.effects import Effects
from clc_ros.sim.flight import Flight
from clc_ros.sim.sandbox import Sandbox


@dataclass(frozen=True)
class Rig:
    loop: Flight | Cell
    effects: Effects

    @classmethod
    def around(cls, simulator: Any, envelope: AnyEnvelope, profile: Profile) -> Self:
        """A simulator of the envelope's kind of robot, in either engine."""
        if isinstance(envelope, ArmEnvelope):
            return cls(Cell(simulator, envelope), Effects(profile.actions, simulator))
        return cls(Flight(simulator, envelope), Effects(profile.actions))

    @classmethod
    def in_sandbox(
        cls,
        envelope: AnyEnvelope,
        world: World,
        profile: Profile,
        seed: int,
        start: Position | None = None,
        conditions: Conditions | None = None,
    ) -> Self:
        """By default it starts where the world says."""
        if isinstance(envelope, ArmEnvelope):
            arm = ArmSandbox(envelope, world, None if start is None else np.array(start), seed)
            arm.set_conditions(conditions or {})
            return cls.around(arm, envelope, profile)
        drone = Sandbox(envelope, world, as_point(start or spawn_point(world)), seed, conditions)
        return cls.around(drone, envelope, profile)

    @property
    def contacts(self) -> int:
        return self.loop.simulator.contacts.count

    @property
    def true_position(self) -> Array:
        loop = self.loop
        return (
            loop.simulator.true_joints if isinstance(loop, Cell) else loop.simulator.true_position
        )

    @property
    def holding(self) -> dict[str, Shape]:
        """What the reflex guards as part of an arm."""
        return self.loop.reflex.tool.attached if isinstance(self.loop, Cell) else {}


def lay_out_parts(arm: ArmSimulator, plan: Plan, kinematics: Kinematics) -> None:
    """Clears the world's loose parts, and puts each object where the plan first grips it."""
    for name in arm.world.parts:
        arm.put_part(name, None)
    for move in reversed([segment.move for segment in plan]):
        for name, shape in move.action.attach.items() if move.action else ():
            part = Solid.of(name, shape)
            arm.put_part(name, part.placed(kinematics.frame(move.start) @ part.pose))
