import numpy as np

from clc_ros.core.card import Card, Parameter
from clc_ros.core.plan import Move, Plan, PlanningError, Segment
from clc_ros.core.schema import Position
from clc_ros.core.task import Task, Value
from clc_ros.core.task_type import START
from clc_ros.planning.robots import Rules, space_of
from clc_ros.planning.space import Space
from clc_ros.skills.routes import Routes


class Skill:
    """A card, ready to run."""

    def __init__(self, card: Card) -> None:
        self.card = card
        self._routes: list[Routes] = []  # Made for the first task, whose moves tell their kinds.

    def plan(self, task: Task, moves: list[Move], rules: Rules) -> Plan:
        """Raises PlanningError if the task is outside the card's range, or no route is clear."""
        if task.definition != self.card.definition:
            raise PlanningError("its task type has changed since it was learned")
        if self.card.world not in (None, task.world.name):
            raise PlanningError(f"it was verified in the world {self.card.world}")
        values: dict[str, Value | Position] = {**task.arguments, START: task.start}
        for name, parameter in self.card.parameters.items():
            if not _covers(parameter, values[name]):
                raise PlanningError(
                    f"{name} {_shown(values[name])} is outside its verified range ({parameter})"
                )
        self._routes = self._routes or [
            Routes(routes, move.kind) for move, routes in zip(moves, self.card.routes, strict=True)
        ]
        return [
            _segment(move, routes, task, space_of(rules))
            for move, routes in zip(moves, self._routes, strict=True)
        ]


def _segment(move: Move, routes: Routes, task: Task, space: Space) -> Segment:
    first = None
    for trajectory in routes.trajectories(move, space, task.world):
        found = space.objection(move, trajectory, task.world)
        if found is None:
            return Segment(move, trajectory)
        first = first or found
    raise PlanningError(f"none of its routes is clear: {first}")


def _covers(parameter: Parameter, value: Value | Position) -> bool:
    if isinstance(value, str):
        return value in parameter.places
    components = value if isinstance(value, tuple) else (value,)
    return all(
        low <= x <= high
        for low, x, high in zip(parameter.low, components, parameter.high, strict=True)
    )


def _shown(value: Value | Position) -> str:
    return value if isinstance(value, str) else str(np.round(value, 3).tolist())
