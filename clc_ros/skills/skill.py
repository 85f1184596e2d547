import math

from clc_ros.core.card import Card
from clc_ros.core.plan import Move, Plan, PlanningError, Segment
from clc_ros.core.task import Task
from clc_ros.core.task_type import START
from clc_ros.core.world import World
from clc_ros.planning.robots import Rules, free_points, space_of
from clc_ros.planning.space import Space
from clc_ros.skills.routes import Routes


class Skill:
    """A card, ready to run."""

    def __init__(self, card: Card) -> None:
        self.card = card
        self._routes: list[Routes] = []

    def prepare(self) -> None:
        """Does now what would otherwise lengthen its first plan."""
        if not self._routes:
            in_joints = self.card.definition.for_an_arm
            self._routes = [Routes(each, in_joints) for each in self.card.routes]

    def mismatch(self, task: Task) -> str | None:
        """Why the card does not cover the task."""
        values = {**task.arguments, START: task.start}
        return self.card.mismatch(task) or self.card.outside(values) or None

    def plan(self, task: Task, moves: list[Move], rules: Rules, pace: float = 1.0) -> Plan:
        """Raises PlanningError if the task is outside the card's range, or no route is clear."""
        if mismatch := self.mismatch(task):
            raise PlanningError(mismatch)
        if len(moves) != len(self.card.routes):
            raise PlanningError(f"it has routes for {len(self.card.routes)} of {len(moves)} moves")
        self.prepare()
        space = space_of(rules)
        plan = [
            _segment(move, routes, task, space, pace * self.card.pace)
            for move, routes in zip(moves, self._routes, strict=True)
        ]
        needed = self.card.variables.get("clearance")
        if needed and needed.role == "precondition" and "clearance" not in task.arguments:
            untried = self._untried(task.world)
            points = free_points(plan if untried.shapes or untried.mapped else [], rules)
            room = untried.distance(points, False).min(initial=math.inf)
            if room < needed.low[0]:
                raise PlanningError(f"it would pass at {room:.2f} m, and needs {needed.low[0]:g} m")
        return plan

    def _untried(self, world: World) -> World:
        """The shapes that it was not verified among."""
        if self.card.world is None:
            return world
        return World(shapes={n: world.shapes[n] for n in world.overlaid if n in world.shapes})


def _segment(move: Move, routes: Routes, task: Task, space: Space, pace: float) -> Segment:
    """The shortest route with room to spare, or else the shortest that is clear."""
    first, tight = None, None
    for quickest in routes.trajectories(move, space, task.world):
        trajectory = quickest if pace == 1 or move.still else quickest.slowed(1 / pace)
        found = space.objection(move, trajectory, task.world)
        if found is None and space.has_room_to_spare(move, trajectory, task.world):
            return Segment(move, trajectory)
        first, tight = first or found, tight or (None if found else trajectory)
    if tight:
        return Segment(move, tight)
    raise PlanningError(f"none of its routes is clear: {first}")
