"""Repetition among the robot's own tasks: what stays the same, and what varies."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from clc_ros.core.card import Card, Parameter
from clc_ros.core.episode import Episode, TaskRecord, Track
from clc_ros.core.task import Value
from clc_ros.core.task_type import START
from clc_ros.planning.robots import Rules, space_of
from clc_ros.skills.candidate import Candidate, Case, split
from clc_ros.skills.routes import fit_routes, shows_a_route

MIN_EPISODES = 8


@dataclass(frozen=True)
class TaskLoop:
    """Clean runs that the interpreter planned for one task type in one world."""

    runs: dict[int, tuple[TaskRecord, Track]]

    @property
    def latest(self) -> TaskRecord:
        return self.runs[max(self.runs)][0]

    @property
    def name(self) -> str:
        return f"{self.latest.task.name[:32]}-{self.latest.task.world.name[:31]}"


def find_task_loops(episodes: list[Episode]) -> list[TaskLoop]:
    """Runs of a definition that has since been changed are left out."""
    groups: dict[tuple[str, str], list[tuple[int, TaskRecord, Track]]] = defaultdict(list)
    for episode in episodes:
        record = episode.record
        if record and record.mode == "interpreter" and _is_clean(record, episode.track):
            groups[record.task.name, record.task.world.name].append(
                (episode.id, record, episode.track)
            )
    return [
        TaskLoop(
            {
                id_: (record, track)
                for id_, record, track in runs
                if record.task.definition == runs[-1][1].task.definition
            }
        )
        for runs in groups.values()
    ]


def _is_clean(record: TaskRecord, track: Track) -> bool:
    """It succeeded by itself, and the recorder saw all of it."""
    gaps = np.diff([record.began, *track.times, record.ended])
    return record.ok and not record.interventions and len(track.times) > 1 and gaps.max() < 1.0


def synthesize(loop: TaskLoop, rules: Rules) -> Candidate:
    """Raises InputError or PlanningError if these are not tasks that this robot can do."""
    fitted, held_out = split(sorted(loop.runs))
    task = loop.latest.task
    tasks = [record.task for record, _ in loop.runs.values()]
    parameters = {
        name: _parameter([each.arguments[name] for each in tasks], argument.unit)
        for name, argument in task.definition.arguments.items()
    }
    space = space_of(rules)
    speeds = np.max([[move.speed for move in space.expand(each)] for each in tasks], axis=0)
    starts, slack = np.array([each.start for each in tasks]), np.array(rules.tracking.start_slack)
    parameters[START] = Parameter(
        low=(starts.min(axis=0) - slack).round(2).tolist(),
        high=(starts.max(axis=0) + slack).round(2).tolist(),
        unit=rules.tracking.unit,
        varies=bool((np.ptp(starts, axis=0) > slack).any()),
    )
    routes = []
    for index, speed in enumerate(speeds):
        demos = [(loop.runs[id_][0].moves[index], loop.runs[id_][1]) for id_ in fitted]
        routes.append(fit_routes([each for each in demos if shows_a_route(each[0])], speed, rules))
    card = Card(
        name=loop.name,
        task_type=task.name,
        definition=task.definition,
        world=task.world.name,
        parameters=parameters,
        routes=routes,
        fitted_on=fitted,
        held_out=held_out,
    )
    cases = [loop.runs[id_][0].task.model_copy(update={"world": task.world}) for id_ in held_out]
    return Candidate(card, [Case(each) for each in cases])


def _parameter(values: list[Value], unit: str) -> Parameter:
    varies = len(set(values)) > 1
    if isinstance(values[0], str):
        return Parameter(places=sorted(map(str, set(values))), varies=varies)
    rows = np.array(values, dtype=float).reshape(len(values), -1)
    return Parameter(
        low=rows.min(axis=0).tolist(), high=rows.max(axis=0).tolist(), unit=unit, varies=varies
    )
