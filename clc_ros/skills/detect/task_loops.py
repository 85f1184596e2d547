"""Repetition among the robot's own tasks: what stays the same, and what varies."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from clc_ros.core.card import Card, Provenance
from clc_ros.core.episode import Episode, TaskRecord, Track
from clc_ros.core.task_type import START
from clc_ros.planning.robots import Rules, space_of
from clc_ros.skills import ranges
from clc_ros.skills.candidate import Candidate, Case, Found, split
from clc_ros.skills.detect.loops import MIN_REPEATS
from clc_ros.skills.routes import fit_routes, shows_a_route

MIN_EPISODES = 8
_MOST_FITTED = 200  # The latest.


@dataclass(frozen=True)
class TaskLoop:
    """Clean runs that the interpreter planned for one task type in one world."""

    runs: dict[int, tuple[TaskRecord, Track]]
    mark: str | None = None  # A user has put them together, whatever planned them.

    @property
    def latest(self) -> TaskRecord:
        return self.runs[max(self.runs)][0]

    @property
    def name(self) -> str:
        return self.mark or _name(self.latest.task.name, self.latest.task.world.name)


def find(episodes: list[Episode], cards: list[Card], rules: Rules) -> Iterator[Found]:
    """A loop that one of the `cards` closes keeps that card's name."""
    marked = marks(episodes)
    cards = [card for card in cards if card.name not in marked]
    names = {(c.task_type, c.world): c.name for c in cards if c.provenance.fitted_on}
    names |= {
        (c.task_type, c.world): c.name for c in cards if c.name == _name(c.task_type, c.world)
    }
    for loop in find_task_loops(episodes):
        name = loop.mark or names.get(
            (loop.latest.task.name, loop.latest.task.world.name), loop.name
        )
        needed = MIN_REPEATS if loop.mark else MIN_EPISODES
        yield Found(name, sorted(loop.runs), [], needed, partial(synthesize, loop, rules))


def marks(episodes: list[Episode]) -> set[str]:
    """The marks whose episodes are all runs of one task type in one world."""
    work: dict[str, set[tuple[str, str] | None]] = defaultdict(set)
    for episode in episodes:
        if episode.mark:
            record = episode.record
            task = record.task if record and record.mode != "external" else None
            work[episode.mark].add((task.name, task.world.name) if task else None)
    return {mark for mark, kinds in work.items() if len(kinds) == 1 and None not in kinds}


def _name(task_type: str, world: str | None) -> str:
    return f"{task_type[:32]}-{(world or '')[:31]}"


def find_task_loops(episodes: list[Episode]) -> list[TaskLoop]:
    """Runs of a definition that has since been changed are left out."""
    groups: dict[tuple[str | None, str, str], list[tuple[int, TaskRecord, Track]]]
    groups, marked = defaultdict(list), marks(episodes)
    for episode in episodes:
        record = episode.record
        if record is None or not _is_clean(record, episode.track):
            continue
        if episode.mark in marked if episode.mark else record.mode == "interpreter":
            groups[episode.mark, record.task.name, record.task.world.name].append(
                (episode.id, record, episode.track)
            )
    return [
        TaskLoop(
            {
                id_: (record, track)
                for id_, record, track in runs
                if record.task.definition == runs[-1][1].task.definition
            },
            mark,
        )
        for (mark, _, _), runs in groups.items()
    ]


def _is_clean(record: TaskRecord, track: Track) -> bool:
    """It succeeded by itself, and the recorder saw all of it."""
    gaps = np.diff([record.began, *track.times, record.ended])
    return record.smooth and not record.interventions and len(track.times) > 1 and gaps.max() < 1.0


def synthesize(loop: TaskLoop, rules: Rules) -> Candidate:
    """Raises InputError or PlanningError if these are not tasks that this robot can do."""
    fitted, held_out = split(sorted(loop.runs))
    task = loop.latest.task
    tasks = [record.task for record, _ in loop.runs.values()]
    variables = {
        name: ranges.seen([each.arguments[name] for each in tasks], argument.unit)
        for name, argument in task.definition.arguments.items()
    }
    space = space_of(rules)
    moves = {id_: space.expand(loop.runs[id_][0].task) for id_ in fitted[-_MOST_FITTED:]}
    speeds = np.max([[move.speed for move in each] for each in moves.values()], axis=0)
    starts, tracking = [each.start for each in tasks], rules.tracking
    variables[START] = ranges.of_start(starts, tracking.start_slack, tracking.unit)
    routes = []
    for index, speed in enumerate(speeds):
        demos = [
            (loop.runs[id_][0].moves[index], loop.runs[id_][1])
            for id_, own in moves.items()
            if own[index].laps == 1
        ]
        routes.append(fit_routes([each for each in demos if shows_a_route(each[0])], speed, rules))
    card = Card(
        name=loop.name,
        purpose=task.definition.description,
        family=task.name,
        task_type=task.name,
        definition=task.definition,
        world=task.world.name,
        variables=variables,
        routes=routes,
        provenance=Provenance(fitted_on=fitted, held_out=held_out),
    )

    def cases(ids: list[int]) -> list[Case]:
        return [Case(loop.runs[i][0].task.model_copy(update={"world": task.world})) for i in ids]

    return Candidate(card, cases(held_out), cases(fitted[-_MOST_FITTED:]))
