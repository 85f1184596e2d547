import numpy as np

from clc_ros.core.card import Card, Parameter
from clc_ros.core.plan import Move, Plan, PlanningError, Segment
from clc_ros.core.rules import FlightRules
from clc_ros.core.task import Task, Value
from clc_ros.core.task_type import START
from clc_ros.planning.check import objection
from clc_ros.skills.routes import Routes


class Skill:
    """A card, ready to run."""

    def __init__(self, card: Card) -> None:
        self.card = card
        self._routes = [Routes(routes) for routes in card.routes]

    def plan(self, task: Task, moves: list[Move], rules: FlightRules) -> Plan:
        """Raises PlanningError if the task is outside the card's range, or no route is clear."""
        if task.definition != self.card.definition:
            raise PlanningError("its task type has changed since it was learned")
        if self.card.world not in (None, task.world.name):
            raise PlanningError(f"it was verified in the world {self.card.world}")
        values = task.arguments | {START: task.start}
        for name, parameter in self.card.parameters.items():
            if not _covers(parameter, values[name]):
                raise PlanningError(
                    f"{name} {_shown(values[name])} is outside its verified range ({parameter})"
                )
        return [
            _segment(move, routes, task, rules)
            for move, routes in zip(moves, self._routes, strict=True)
        ]


def _segment(move: Move, routes: Routes, task: Task, rules: FlightRules) -> Segment:
    first = None
    for trajectory in routes.trajectories(move, rules):
        found = objection(move, trajectory, task.world, rules)
        if found is None:
            return Segment(move, trajectory)
        first = first or found
    raise PlanningError(f"none of its routes is clear: {first}")


def _covers(parameter: Parameter, value: Value) -> bool:
    if isinstance(value, str):
        return value in parameter.places
    components = value if isinstance(value, tuple) else (value,)
    return all(
        low <= x <= high
        for low, x, high in zip(parameter.low, components, parameter.high, strict=True)
    )


def _shown(value: Value) -> str:
    return value if isinstance(value, str) else str(np.round(value, 3).tolist())
