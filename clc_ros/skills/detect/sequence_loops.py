"""Tasks that follow each other again and again. Their skill calls the skills of those tasks."""

import zlib
from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from clc_ros.core.card import Card, Provenance, Variable
from clc_ros.core.episode import Episode, TaskRecord
from clc_ros.core.outline import Call, Part
from clc_ros.core.task import Task, Value
from clc_ros.core.task_type import RISKS, START, Argument, Step, TaskType, Wait
from clc_ros.planning.robots import Rules
from clc_ros.skills import ranges
from clc_ros.skills.candidate import Candidate, Case, Found, split
from clc_ros.skills.composition import composed, filled
from clc_ros.skills.detect.sequences import patterns_in
from clc_ros.skills.skill import Skill

MIN_RUNS = 4
_LONGEST_PAUSE = 300.0  # s between two tasks of one sequence

Run = list[tuple[int, Task]]  # Each task with its episode.


def find(episodes: list[Episode], cards: list[Card], rules: Rules) -> Iterator[Found]:
    """One loop for each branch of each pattern."""
    by_world: dict[str, list[Episode | None]] = {}
    for episode in sorted(episodes, key=lambda each: (each.robot, each.id)):
        if record := episode.record:
            stream = by_world.setdefault(record.task.world.name, [])
            stream += [None] * (bool(stream) and not _follows(stream[-1], episode))
            stream.append(episode if record.smooth and record.mode != "external" else None)
    for world, stream in by_world.items():
        records = [each.record if each else None for each in stream]
        tasks = [(e.id, e.record.task) if e and e.record else None for e in stream]
        for pattern in patterns_in([each.task.name if each else None for each in records]):
            for steps, places in pattern.branches.items():
                runs = [cast("Run", tasks[place : place + len(steps)]) for place in places]
                whole = f"the sequence {pattern}"
                whole = whole if len(pattern.branches) == 1 else f"one branch of {whole}"
                yield _found(_name(steps, world), whole, runs, cards, rules)


def _follows(last: Episode | None, episode: Episode) -> bool:
    if last is None or (last.epoch, last.robot) != (episode.epoch, episode.robot):
        return False
    before, after = cast("TaskRecord", last.record), cast("TaskRecord", episode.record)
    return before.mission == after.mission and -1 < after.began - before.ended < _LONGEST_PAUSE


def _name(steps: tuple[str, ...], world: str) -> str:
    name = "-".join((*steps, world))
    return name if len(name) <= 64 else f"{name[:55]}-{zlib.crc32(name.encode()):08x}"


def _found(name: str, what: str, runs: list[Run], cards: list[Card], rules: Rules) -> Found:
    columns = [[task for _, task in column] for column in zip(*runs, strict=True)]
    callees = [_callee(tasks, cards) for tasks in columns]
    episodes = [id_ for run in runs for id_, _ in run]
    lacking = {tasks[0].name for tasks, card in zip(columns, callees, strict=True) if not card}
    if lacking:
        remark = (
            f"{name} is {what}, and waits for a skill in force for {', '.join(sorted(lacking))}"
        )
        return Found(name, episodes, [], 0, None, remark=remark)
    called = cast("list[Card]", callees)
    runs = [run for run in runs if all(map(_covers, called, (task for _, task in run)))]
    draft = partial(_synthesize, name, what, runs, called, rules)
    episodes = [id_ for run in runs for id_, _ in run] or episodes[:1]
    return Found(name, episodes, [], MIN_RUNS * len(called), draft, remark=f"it is {what}")


def _callee(tasks: list[Task], cards: list[Card]) -> Card | None:
    """The skill in force that covers the most of these."""
    own = (card for card in cards if card.in_force and card.task_type == tasks[0].name)
    counts = ((sum(_covers(card, each) for each in tasks), card) for card in own)
    count, card = max(counts, key=lambda each: each[0], default=(0, None))
    return card if count else None


def _covers(card: Card, task: Task) -> bool:
    return Skill(card).mismatch(task) is None


def _synthesize(
    name: str, what: str, runs: list[Run], called: list[Card], rules: Rules
) -> Candidate:
    """An argument that was always the same in two tasks becomes one."""
    arguments: dict[str, Argument] = {}
    variables: dict[str, Variable] = {}
    values: dict[str, list[Value]] = {}
    outline: list[Part] = []
    postconditions = []
    for index, card in enumerate(called):
        passed: dict[str, Value] = {}
        for key, argument in card.definition.arguments.items():
            seen = [run[index][1].arguments[key] for run in runs]
            own = key if values.get(key, seen) == seen else f"{key}{index + 1}"
            passed[key], values[own] = f"${own}", seen
            arguments[own] = argument.model_copy(
                update={"default": seen[0] if len(set(seen)) == 1 else None}
            )
            variables[own] = ranges.seen(seen, argument.unit)
        outline.append(Part(call=Call(skill=card.name, arguments=passed)))
        last = index == len(called) - 1  # Where the others ended, the robot no longer is.
        kept = (each for each in card.definition.postconditions if last or each.circled)
        known = {f"${key}": value for key, value in passed.items()}
        postconditions += [filled(each.model_dump(exclude_none=True), known) for each in kept]
    starts, tracking = [run[0][1].start for run in runs], rules.tracking
    variables[START] = ranges.of_start(starts, tracking.start_slack, tracking.unit)
    definition = TaskType(
        description=f"{what[0].upper()}{what[1:]}.",
        risk=max((each.risk for each in called), key=RISKS.index),
        arguments=arguments,
        steps=[Step(wait=Wait(seconds=1))],  # Until the calls are filled in.
        postconditions=postconditions,
    )
    fitted, held_out = split(list(range(len(runs))))
    world = runs[-1][0][1].world
    draft = Card(
        name=name,
        purpose=definition.description,
        family="sequence",
        task_type=name,
        definition=definition,
        world=world.name,
        variables=variables,
        routes=[],
        provenance=Provenance(
            fitted_on=[id_ for i in fitted for id_, _ in runs[i]],
            held_out=[id_ for i in held_out for id_, _ in runs[i]],
        ),
    )
    card = composed(draft, outline, {each.name: each for each in called}.__getitem__)

    def case(index: int) -> Case:
        first = runs[index][0][1]
        given = {key: seen[index] for key, seen in values.items()}
        start = np.array(first.start)
        return Case(Task.bind(name, card.definition, given, start, world, first.holding))

    return Candidate(card, list(map(case, held_out)), list(map(case, fitted)))
