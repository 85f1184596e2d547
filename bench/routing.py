"""Generated tasks, half of them near misses, and whether a skill takes them: routing.py [TASKS]

The library of each robot is the skill that its demo learned, cut into bands of one argument's
range with gaps between them. Each of the first bands is sound, and each of the others has one flaw.
The generator knows what it has changed, and so whether a skill may be used. A task inside a sound
band is valid if the built-in planner finds a plan for it, and else no skill may take it either.
"""

import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
from common import campaign, table
from learned import Learned

from clc_ros.core.task_type import START
from clc_ros.core.world import Sphere
from clc_ros.planning.robots import point_of, reach_of
from clc_ros.routing.decision import Request
from clc_ros.routing.history import MEMORY
from clc_ros.sim.trial import Testbed
from clc_ros.store import Store

FLOWN = 20  # One valid task in so many is also run in the sandbox.


def with_evidence(card, **fields):
    return card.model_copy(update={"verification": card.verification.model_copy(update=fields)})


FLAWS = {
    "retired": lambda card: card.model_copy(update={"state": "retired"}),
    "not yet in force": lambda card: card.model_copy(update={"state": "tested"}),
    "grade too low": lambda card: card.model_copy(update={"grade": "synthetic-passed"}),
    "lacks a permission": lambda card: card.model_copy(update={"permissions": ["takeoff"]}),
    "edited since verified": lambda card: card.model_copy(update={"pace": 0.99 * card.pace}),
    "other envelope": lambda card: with_evidence(card, envelope="another"),
    "other map": lambda card: with_evidence(card, world="another"),
}
SOUND = 5


@dataclass
class Case:
    request: Request
    start: np.ndarray
    holding: dict = field(default_factory=dict)
    maps: list = field(default_factory=list)  # Live changes, in order.
    failures: int = 0


class Generator:
    def __init__(self, robot, folder):
        self.learned, self.store = Learned(robot), Store(folder)
        self.testbed = Testbed(self.learned.envelope, self.learned.profile)
        count, argument = SOUND + len(FLAWS), self.learned.numbers[0]
        order = np.random.default_rng(0).permutation(count)
        bands = [
            self.learned.part(f"band-{i}", argument, i / count, (i + 0.9) / count) for i in order
        ]
        self.sound, self.flawed = bands[:SOUND], dict(zip(FLAWS, bands[SOUND:], strict=True))
        for card in (*self.sound, *(FLAWS[flaw](card) for flaw, card in self.flawed.items())):
            self.store.shelf.add(card)
        self.now = 0.0
        self.router = self.learned.router(self.store, clock=lambda: self.now)
        self.misses = {
            "argument just outside": self.argument,
            "start just outside": self.start,
            "condition just outside": self.condition,
            "argument missing": self.missing,
            "latency class": lambda case, *_: self.ask(case, latency="L4"),
            "holding something": lambda case, *_: case.holding.update(tool=ball((0, 0, 0), 0.01)),
            "goal blocked": self.blocked,
            "map unstable": self.unstable,
            "recent failures": lambda case, *_: setattr(case, "failures", 2),
        }

    def run(self, seed):
        rng = np.random.default_rng([seed, self.learned.robot == "arm"])
        kind = "valid" if seed % 2 else self.kind_of_miss(rng)
        card = self.flawed.get(kind) or self.sound[rng.integers(SOUND)]
        case = Case(*self.learned.draw(card, rng))
        self.vary(case, card, rng)
        self.forget()
        plain = Case(case.request, case.start)
        self.planned = self.decide(case, without_skills=True).plan
        if not self.planned:
            kind = "no plan exists"
        elif kind in self.misses:
            self.misses[kind](case, card, rng)
        if rng.random() < 0.2:
            self.ask(case, type="", skill=card.name)
        for _ in range(case.failures):
            self.router.note(self.decide(plain), case.start, 0, "it strayed")
        for shapes in case.maps:
            self.router.set_world(self.router.world.updated(shapes))
        decision = self.decide(case)
        result = {"kind": kind, "mode": decision.mode, "reason": decision.reason}
        if decision.skill and (seed % (2 * FLOWN) == 1 or kind != "valid"):
            result["flown"] = self.fly(decision, decision.task, seed)
        elif kind == "goal blocked" and seed % 4 == 0:
            self.forget()
            if (blind := self.decide(plain)).skill:  # What it would do without the check.
                result["flown"] = self.fly(blind, decision.task, seed)
        return result

    def forget(self):
        self.router.set_world(self.learned.world)
        self.now += 2 * MEMORY

    def kind_of_miss(self, rng):
        ranges = list(self.misses)[:3]
        return str(rng.choice(ranges if rng.random() < 0.55 else [*list(self.misses)[3:], *FLAWS]))

    def decide(self, case, **changes):
        return self.router.decide(replace(case.request, **changes), case.start, case.holding)

    def fly(self, decision, task, seed):
        conditions = decision.card.expects | dict(decision.conditions)
        flown = self.testbed.run(task, decision.plan, conditions, seed)
        return {"failure": flown.failure, "contacts": flown.contacts}

    def vary(self, case, card, rng):
        """What must not matter: a value on its range's very edge, urgency, known conditions."""
        if rng.random() < 0.25:
            name = str(rng.choice(self.learned.numbers))
            edge = card.variables[name].low if rng.random() < 0.5 else card.variables[name].high
            self.ask(case, arguments=case.request.arguments | {name: edge[0]})
        known = {
            name: rng.uniform(each.low[0], each.high[0])
            for name, each in conditions_of(card).items()
            if rng.random() < 0.3
        }
        self.ask(case, conditions=known, latency=f"L{rng.integers(3)}")

    def ask(self, case, **changes):
        case.request = replace(case.request, **changes)

    def argument(self, case, card, rng):
        name = str(rng.choice(list(card.definition.arguments)))
        variable, value = card.variables[name], case.request.arguments[name]
        if variable.places:
            value = str(rng.choice(sorted(set(self.learned.world.places) - set(variable.places))))
        else:
            value = outside(variable, np.atleast_1d(value), rng).squeeze().tolist()
        self.ask(case, arguments=case.request.arguments | {name: value})

    def start(self, case, card, rng):
        case.start = outside(card.variables[START], case.start, rng)

    def condition(self, case, card, rng):
        name, variable = list(conditions_of(card).items())[rng.integers(len(conditions_of(card)))]
        value = outside(variable, np.zeros(1), rng, upward=name != "battery")[0]
        self.ask(case, conditions={**case.request.conditions, name: float(value)})

    def missing(self, case, card, rng):
        needed = [name for name, each in card.definition.arguments.items() if each.default is None]
        self.ask(case, arguments=case.request.arguments | {str(rng.choice(needed)): None})

    def blocked(self, case, card, rng):
        case.maps = [{"new": ball(self.goal(rng), reach_of(self.router.rules) / 2)}]

    def unstable(self, case, card, rng):
        """A thing comes and goes above its way, and is gone."""
        reach = reach_of(self.router.rules)
        above = self.goal(rng) + np.array([0, 0, 2 * reach])
        case.maps = [{"new": ball(above, reach / 4)}, {"new": None}]

    def goal(self, rng):
        free = [each.move for each in self.planned if each.move.kind in ("transit", "joints")]
        return point_of(free[rng.integers(2)].goal, self.router.rules)


def conditions_of(card):
    names = "payload", "wind", "noise", "delay", "battery"
    return {name: each for name, each in card.variables.items() if name in names and each.low}


def outside(variable, values, rng, upward=None):
    """One component beyond an end, by a millionth to a twentieth of the range."""
    values, axis = np.array(values, float), rng.integers(len(values))
    low, high = variable.low[axis], variable.high[axis]
    beyond = (high - low or 0.1) * 10 ** rng.uniform(-6, -1.3)
    upward = rng.random() < 0.5 if upward is None else upward
    values[axis] = high + beyond if upward else low - beyond
    return values


def ball(centre, radius):
    return Sphere(type="sphere", center=tuple(map(float, centre)), radius=radius)


total, results = int(sys.argv[1]) if sys.argv[1:] else 2000, {}
for robot, count in (("drone", total * 7 // 10), ("arm", total - total * 7 // 10)):
    with tempfile.TemporaryDirectory() as folder:
        results[robot] = campaign(f"routing_{robot}", range(count), Generator(robot, folder).run)


def row(name, chosen, counted):
    groups = ([each for each in runs if chosen(each)] for runs in results.values())
    return [name, *(f"{sum(map(counted, group))} of {len(group)}" for group in groups)]


def used(result):
    return result["mode"] == "skill"


everything = [each for runs in results.values() for each in runs]
kinds = [kind for kind, _ in Counter(each["kind"] for each in everything).most_common()]
table(
    ["A skill was used", *results],
    [row(kind, lambda each, kind=kind: each["kind"] == kind, used) for kind in kinds],
)
print()
table(
    ["Succeeded in the sandbox", *results],
    [
        row(
            kind,
            lambda each, kind=kind: each["kind"] == kind and "flown" in each,
            lambda each: not each["flown"]["failure"],
        )
        for kind in ("valid", "goal blocked")
    ],
)
valid = [each for each in everything if each["kind"] == "valid"]
wrong = sum(used(each) for each in everything if each["kind"] != "valid")
missed = [each["reason"] for each in valid if not used(each)]
print(f"\nUsed wrongly: {wrong} of {len(everything) - len(valid)}.", end=" ")
print(f"Missed: {len(missed)} of {len(valid)} ({len(missed) / len(valid):.1%}).", *missed, sep="\n")
sys.exit(int(wrong > 0 or len(missed) > 0.05 * len(valid)))
