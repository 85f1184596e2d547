from collections.abc import Sequence

from clc_ros.core.plan import Plan
from clc_ros.core.schema import Array
from clc_ros.planning import planner
from clc_ros.routing.interpreters import Problem


class BuiltIn:
    name = "the built-in planner"

    def interpret(self, problem: Problem) -> Plan:
        return planned(problem)


def planned(problem: Problem, given: Sequence[Array | None] = ()) -> Plan:
    """Timed and checked against the map, whoever has `given` some moves their waypoints."""
    return planner.plan(
        problem.moves,
        problem.task.world,
        problem.rules,
        problem.seed,
        effort=problem.effort,
        seconds_left=lambda: problem.seconds_left,
        avoid=problem.hint.avoid if problem.hint else (),
        given=given,
    )
