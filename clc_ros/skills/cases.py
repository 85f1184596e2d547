"""The tasks that a card is tried on."""

import itertools
from collections.abc import Iterator

import numpy as np

from clc_ros.core.card import Card, Variable
from clc_ros.core.episode import Episode
from clc_ros.core.errors import InputError
from clc_ros.core.evidence import Probe
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array, Position
from clc_ros.core.setup import spawn_point
from clc_ros.core.task import Task, Value
from clc_ros.core.task_type import START
from clc_ros.core.world import World
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.simulator import start_pose
from clc_ros.sim.trial import Testbed
from clc_ros.skills.candidate import Candidate, Case

_CORNERS = 4


def inputs_of(card: Card) -> dict[str, Variable]:
    """Its arguments and its start, without the conditions."""
    names = (*card.definition.arguments, START)
    return {name: card.variables[name] for name in names if name in card.variables}


def value_of(task: Task, name: str) -> Value | Position:
    return task.start if name == START else task.arguments[name]


def changed(task: Task, values: dict[str, Value | Position]) -> Task:
    arguments = {name: value for name, value in values.items() if name != START}
    start = tuple(np.atleast_1d(values.get(START, task.start)).tolist())
    return task.model_copy(update={"arguments": task.arguments | arguments, "start": start})


def drawn(card: Card, example: Task, testbed: Testbed, seed: int = 0) -> Iterator[Task]:
    """Without end: first corners of the range, then its inside. Places take turns."""
    rng = np.random.default_rng(seed)
    for draw in itertools.count():
        values = {
            name: _drawn(variable, draw, position, rng)
            for position, (name, variable) in enumerate(inputs_of(card).items())
        }
        yield above_ground(changed(example, values), testbed)


def above_ground(task: Task, testbed: Testbed) -> Task:
    """The range of a drone's start reaches below the ground that it stood on."""
    if not isinstance(testbed.rules, FlightRules):
        return task
    x, y, z = task.start
    return changed(task, {START: (x, y, max(z, task.world.ground))})


def _drawn(
    variable: Variable, draw: int, position: int, rng: np.random.Generator
) -> Value | Position:
    if variable.places:
        count = len(variable.places)
        return variable.places[(draw + position * (draw // count)) % count]
    if draw < _CORNERS:  # All low, all high, and the two ways of alternating.
        values = variable.high if (draw + position * (draw // 2)) % 2 else variable.low
    else:  # Half of all components lie at an end, where failures are.
        shares = np.clip(rng.uniform(-0.5, 1.5, len(variable.low)), 0, 1)
        between = variable.low + shares * np.subtract(variable.high, variable.low)
        values = np.clip(between, variable.low, variable.high).tolist()
    return values[0] if len(values) == 1 else tuple(values)


def coordinates(card: Card, task: Task) -> Array:
    """Where the task lies in the card's range, which is the unit cube."""
    parts: list[float] = []
    for name, variable in inputs_of(card).items():
        value = value_of(task, name)
        if variable.places:
            parts += [0.7 * (value == each) for each in variable.places]
        else:
            width = np.maximum(np.subtract(variable.high, variable.low), 1e-9)
            parts += ((np.atleast_1d(value) - variable.low) / width).tolist()
    return np.array(parts)


def case_of(probe: Probe, example: Task) -> Case:
    task = changed(example, {**probe.arguments, START: probe.start})
    return Case(task, conditions=probe.conditions)


def recalled(card: Card, world: World, episodes: list[Episode], testbed: Testbed) -> Candidate:
    """A stored card, to verify in this world with the cases that it came from, if any.

    Raises InputError if it does not bound each of its arguments.
    """
    example = _example(card, world, testbed)
    tasks = {each.id: each.record.task for each in episodes if each.record}

    def cases(ids: list[int], stage: str) -> list[Case]:
        own = [tasks[i] for i in ids if i in tasks and tasks[i].definition == card.definition]
        probes = card.verification.probes if card.verification else []
        return [Case(each.model_copy(update={"world": example.world})) for each in own] or [
            Case(case_of(each, example).task)
            for each in probes
            if each.stage == stage and set(each.arguments) == set(example.arguments)
        ]

    origin = card.provenance
    held_out, replayed = cases(origin.held_out, "held_out"), cases(origin.fitted_on, "replay")
    return Candidate(card, held_out, replayed, example)


def _example(card: Card, world: World, testbed: Testbed) -> Task:
    for name in card.definition.arguments:
        if not ((variable := card.variables.get(name)) and variable.bounded):
            raise InputError(f"{card.name} gives no range for its argument {name!r}")
    envelope = testbed.envelope
    if card.world is None and not isinstance(envelope, ArmEnvelope):
        world = World(ground=envelope.column.ground)
    if card.verification and card.verification.probes:
        start = np.array(card.verification.probes[0].start)
    elif isinstance(envelope, ArmEnvelope):
        start = start_pose(envelope, world)
    elif card.world is None:
        start = np.array(
            [*np.add(envelope.geofence.min, envelope.geofence.max)[:2] / 2, world.ground]
        )
    else:
        start = np.array(spawn_point(world))
    rng = np.random.default_rng(0)
    given = {name: _drawn(card.variables[name], 0, 0, rng) for name in card.definition.arguments}
    return Task.bind(card.task_type, card.definition, given, start, world)
