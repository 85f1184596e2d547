"""A demo's robot with the skill that it learned, and tasks inside that skill's ranges."""

import sys
import tempfile

import numpy as np
from common import HERE
from support.command import clc_json

from clc_ros.core.footing import map_digest
from clc_ros.core.task_type import START, load_task_types
from clc_ros.nodes.options import find_setup, for_simulation
from clc_ros.reflex.robots import load_envelope
from clc_ros.routing.decision import Request
from clc_ros.routing.router import Router
from clc_ros.store import Store


class Learned:
    def __init__(self, robot):
        """The demo runs once, and its store is kept in bench/results."""
        folder = HERE / "results" / f"learned_{robot}"
        if not folder.exists():
            print(f"Running the {robot}'s demo, to learn its skill.", file=sys.stderr)
            folder.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                clc_json("demo", "--robot", robot, "--store", f"{scratch}/store", timeout=3600)
                (folder.parent / scratch / "store").rename(folder)
        setup = for_simulation(find_setup(robot), robot)
        self.robot, self.envelope = robot, load_envelope(setup.config)
        self.world, self.profile = setup.load_world(), setup.load_profile()
        self.types = load_task_types(setup.tasks)
        with Store(folder) as store:
            (card,) = (each for each in store.cards() if each.in_force)
        self.card = card.model_copy(update={"state": "active"})

    def router(self, store, **options):
        given = store, self.envelope, self.world, self.types
        return Router(*given, actions=self.profile.actions, **options)

    def part(self, name, argument, low, high):
        """The skill for a part of one range, which the evidence for the whole range covers."""
        whole = self.card.variables[argument]
        begin, width = np.array(whole.low), np.subtract(whole.high, whole.low)
        ends = {"low": (begin + low * width).tolist(), "high": (begin + high * width).tolist()}
        variables = self.card.variables | {argument: whole.model_copy(update=ends)}
        return self.changed(self.card, name=name, variables=variables)

    def changed(self, card, **fields):
        card = card.model_copy(update=fields)
        evidence = {"content": card.content, "world": map_digest(card, self.world)}
        return card.model_copy(
            update={"verification": card.verification.model_copy(update=evidence)}
        )

    def draw(self, card, rng):
        """A request, and a start. A drone starts on the ground."""

        def value(variable):
            if variable.places:
                return str(rng.choice(variable.places))
            drawn = rng.uniform(variable.low, variable.high).tolist()
            return drawn if len(drawn) > 1 else drawn[0]

        arguments = {name: value(card.variables[name]) for name in card.definition.arguments}
        start = np.array(value(card.variables[START]))
        if self.robot == "drone":
            start[2] = np.mean([card.variables[START].low[2], card.variables[START].high[2]])
        return Request(card.task_type, arguments), start

    @property
    def numbers(self):
        """The arguments that are single numbers, and varied."""
        variables = self.card.of_role("parameter")
        return [name for name, each in variables.items() if len(each.low) == 1]
