"""The sandbox's quadrotor steered at solids, judged by its true position and MuJoCo's contacts."""

import numpy as np

from clc_ros.core.robot import Command
from clc_ros.core.world import World
from clc_ros.sim.flight import Flight
from clc_ros.sim.sandbox import Sandbox
from support.point_mass import envelope


def adversarial_flight(seed, seconds=15):
    """Returns the least room left to any margin, the contacts, and every cause that came up."""
    rng = np.random.default_rng(seed)
    shapes = {}
    for index in range(rng.integers(3, 9)):
        kinds = [
            {"type": "sphere", "radius": rng.uniform(0.3, 1.5)},
            {"type": "cylinder", "radius": rng.uniform(0.2, 1), "height": rng.uniform(2, 10)},
            {"type": "box", "size": tuple(rng.uniform(0.3, 5, 3)), "yaw": rng.uniform(0, 3)},
        ]
        shapes[f"s{index}"] = kinds[rng.integers(3)] | {
            "center": tuple(rng.uniform([-9, -9, 1], [9, 9, 5]))
        }
    world, limits = (
        World(shapes=shapes),
        envelope(
            geofence__min=[-12, -12, 0.5], geofence__max=[12, 12, 8], obstacles__max_points=2000
        ),
    )
    while world.distance((start := rng.uniform([-10, -10, 2], [10, 10, 6]))[None])[0] < 1.5:
        pass
    sandbox = Sandbox(limits, world, tuple(start), seed)
    flight, path, causes = Flight(sandbox, limits), [], set()
    targets = [shape.center for shape in world.shapes.values()]
    for tick in range(50 * seconds):
        if tick % rng.choice([25, 150, 150]) == 0 and (tick == 0 or rng.random() < 0.6):
            target = (
                targets[rng.integers(len(targets))]
                if rng.random() < 0.75
                else rng.normal(size=3) * 40
            )
        direction = target - flight.state.position
        flight.step(Command(direction * 5 / np.linalg.norm(direction)))
        path.append(sandbox.true_position)
        causes.update(flight.report.causes)
    path = np.array(path)
    room = min(world.distance(path).min() - 0.5, limits.geofence.room(path).min())
    return room, sandbox.contacts.count, causes
