"""One whole step of the Panda from Python, beside a velocity barrier with Pinocchio and DAQP.

Both guard the same spheres against the same five points, which makes about 400 pairs. The reflex
also guards the arm from itself and checks its stop; the peer does neither.
"""

import time

import _clc_arm
import daqp
import numpy as np
import pinocchio as pin
from common import table
from support.arm_cell import MARGIN, PERIOD, Cell
from support.arm_truth import sphere, truth

from clc_ros.reflex import ArmReflex

ARM, POINTS, ROUNDS, SECONDS, GAIN = truth("panda"), 5, 20, 2.0, 5.0
clock = time.perf_counter_ns


class Peer:
    """Every row comes from one Jacobian call and whole-array NumPy, with no loop over pairs."""

    def __init__(self, machine):
        self.model = pin.buildReducedModel(ARM.model, [8, 9], pin.neutral(ARM.model))
        self.data = self.model.createData()
        pin.forwardKinematics(self.model, self.data, ARM.home)
        local, self.bodies, radii = [], [], []
        for part, ball in machine.cover([])["balls"]:
            body = machine.parts[part].body
            world = _clc_arm.locate(machine.native, ARM.home, ARM.home, body, ball[:3])[0]
            local.append([*self.data.oMi[body].actInv(world), 1])
            self.bodies.append(body - 1)
            radii.append(ball[3] + MARGIN)
        self.local, self.radii = np.array(local)[:, :, None], np.array(radii)[:, None]
        self.bodies = np.array(self.bodies)
        self.moved_by = np.repeat(self.bodies[:, None] >= np.arange(7), POINTS, axis=0)
        self.hessian, self.free = np.eye(7), np.full(len(self.moved_by), -1e30)

    def step(self, points, q, request):
        jacobian = pin.computeJointJacobians(self.model, self.data, q)
        frames = np.array([self.data.oMi[body].homogeneous for body in range(1, 8)])
        centres = (frames[self.bodies] @ self.local)[:, None, :3, 0]
        offsets = points - centres
        distances = np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets))
        normals = offsets / distances[:, :, None]
        wrenches = np.concatenate([normals, np.cross(centres, normals)], axis=2).reshape(-1, 6)
        rows = (wrenches @ jacobian) * self.moved_by
        fastest = np.minimum(ARM.max_velocity, GAIN * (ARM.upper - q))
        slowest = np.maximum(-ARM.max_velocity, GAIN * (ARM.lower - q))
        upper = np.concatenate([fastest, GAIN * (distances - self.radii).ravel()])
        return daqp.solve(self.hessian, -request, rows, upper, np.concatenate([slowest, self.free]))


def recorded_push(rng):
    """Points near the arm, and each step of a push at the first of them."""
    points = []
    while len(points) < POINTS:
        point = ARM.tool_position(ARM.home) + rng.uniform(-0.35, 0.35, 3)
        if ARM.distance(ARM.home, [sphere(point)], 0.2) > 0.12:
            points.append(point)
    cell, steps = Cell("panda", points=np.array(points)), []
    push = cell.toward(points[0])
    while cell.t < SECONDS:
        steps.append((cell.t, cell.q, cell.dq, push(cell.q)))
        cell.run(PERIOD, steps[-1][-1])
    return cell, steps


def measure():
    """Microseconds for each step. The two take turns, so that load falls on both alike."""
    rng, ours, theirs, filtered = np.random.default_rng(0), [], [], []
    for _ in range(ROUNDS):
        cell, steps = recorded_push(rng)
        reflex, peer = ArmReflex(cell.envelope), Peer(cell.envelope.machine)
        for tick, (t, q, dq, request) in enumerate(steps):
            if tick % 4 == 0:
                reflex.set_obstacles(cell.points, t)
            start = clock()
            decision = reflex.step(t, q, dq, request)
            command = decision.command
            ours.append(clock() - start)
            assert (command == cell.decisions[tick].command).all(), "the replay differs"
            filtered.append("obstacle" in decision.causes)
        for _, q, _, request in steps:
            start = clock()
            status = peer.step(cell.points, q, request)[2]
            theirs.append(clock() - start)
            assert status == 1, "the peer found no solution"
    return np.array(ours) / 1e3, np.array(theirs) / 1e3, np.array(filtered), len(peer.free)


def row(name, ours, theirs):
    figures = [np.percentile(each, rank) for each in (ours, theirs) for rank in (50, 99)]
    return [name, len(ours), *(f"{us:.1f} µs" for us in figures), f"{figures[2] / figures[0]:.1f}"]


ours, theirs, filtered, pairs = measure()
print(f"{pairs} pairs of a sphere and a point")
table(
    ["Steps", "Count", "`step`", "p99", "Pinocchio and DAQP", "p99", "Ratio of medians"],
    [row("All", ours, theirs), row("Limited by an obstacle", ours[filtered], theirs[filtered])],
)
