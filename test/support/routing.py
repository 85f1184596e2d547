"""A drone that ferries across a small yard, with a router and hand-written skills."""

import numpy as np

from clc_ros.core.card import Card
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import Sphere, World
from clc_ros.routing.decision import Request
from clc_ros.routing.router import Router
from clc_ros.routing.settings import RouterSettings
from clc_ros.store import Store
from support.cards import verified

HERE = np.array([0.0, 0.0, 2.0])
YARD = World.model_validate(
    {
        "name": "yard",
        "places": {"gate": {"position": [8, 0, 0]}, "well": {"position": [0, 8, 0]}},
        "shapes": {"post": {"type": "sphere", "center": [-3, -3, 1], "radius": 0.5}},
    }
)
FERRY = Request("ferry", {"to": "gate", "height": 2.0})


def ferry_type(risk="medium"):
    arguments = {"to": {"type": "place"}, "height": {"type": "number", "unit": "m", "min": 1}}
    steps = [{"goto": {"to": "$to", "height": "$height"}}]
    return TaskType.model_validate({"risk": risk, "arguments": arguments, "steps": steps})


def ferry(name="ferry", risk="medium", heights=(1.5, 3.0), **fields):
    variables = {
        "to": {"places": ["gate"]},
        "height": {"low": heights[:1], "high": heights[1:], "unit": "m"},
        "start": {"role": "precondition", "low": [-1, -1, 1], "high": [1, 1, 3]},
        "wind": {"role": "precondition", "low": [0], "high": [5], "unit": "m/s"},
    }
    card = {"name": name, "task_type": "ferry", "definition": ferry_type(risk), "world": "yard"}
    return Card.model_validate(card | {"variables": variables, "routes": [[]]} | fields)


def ball(x, y, z=2.0):
    return Sphere(type="sphere", center=(x, y, z), radius=0.5)


class Yard:
    """Its clock stands still until `now` is set."""

    def __init__(self, folder, envelope, risk="medium", policy=None, connect=None, **settings):
        self.store, self.envelope, self.now = Store(folder), envelope, 0.0
        alarm = TaskType(risk="critical", steps=[{"action": {"name": "siren"}}])
        self.router = Router(
            self.store,
            envelope,
            YARD,
            {"ferry": ferry_type(risk), "alarm": alarm},
            actions=["photo", "siren"],
            settings=RouterSettings(**{"deadline": 120} | settings),
            policy=policy,
            connect=connect,
            clock=lambda: self.now,
        )

    def add(self, card, **evidence):
        return self.router.registry.enter(verified(card, self.envelope, YARD, **evidence))

    def change_map(self, **shapes):
        self.router.set_world(self.router.world.updated(shapes))

    def decide(self, request=FERRY, at=HERE, holding=None):
        return self.router.decide(request, np.array(at, float), holding)
