"""From a repeated motion to a drone's skill, which takes off, flies the shape and lands."""

import numpy as np

from clc_ros.core.card import Card, Provenance, Route, Variable
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.core.task_type import Argument, TaskType
from clc_ros.core.world import World
from clc_ros.motion import paths
from clc_ros.motion.fitting import fit_curve
from clc_ros.motion.spline import AT_REST, PERIODIC, on_norms
from clc_ros.reflex.envelope import Envelope
from clc_ros.skills import ranges
from clc_ros.skills.candidate import Candidate, Case
from clc_ros.skills.detect.motions import Motion, MotionLoop, mean_of, timed_path
from clc_ros.skills.detect.shapes import aligned
from clc_ros.skills.routes import outlines

_WAYPOINT_STRIDE = 4
_MOST_LAPS = 3  # Each lengthens the verification, and a third has nothing that a second lacks.


def synthesize(loop: MotionLoop, name: str, envelope: Envelope) -> Candidate:
    (fitted, held_out), ground = loop.split(), envelope.column.ground
    mean, rules = mean_of(fitted), envelope.flight_rules()
    points = mean.shape.points
    points = np.vstack([points, points[0] if mean.shape.closed else 2 * points[-1] - points[-2]])
    unit = (points - points[0]) / paths.extent(points)

    size = ranges.around([each.size for each in loop.motions], np.inf, "m")
    speed = ranges.around([each.speed for each in loop.motions], rules.speed, "m/s")
    floor = max(rules.fence.min[2], ground + rules.body) + float(rules.room(speed.high[0]))
    lowest = round(float(floor + 0.35 - unit[:, 2].min() * size.high[0]), 1)
    variables = {"size": size, "speed": speed}
    variables["height"] = Variable(low=[lowest], high=[lowest + 1.5], unit="m")
    typical = {
        "size": ranges.rounded(mean.size),
        "speed": min(ranges.rounded(mean.speed), speed.high[0]),
    }
    typical["height"] = lowest
    if mean.shape.closed:
        variables["laps"], typical["laps"] = Variable(low=[1], high=[_MOST_LAPS]), 1
    definition = _definition(unit, ranges.arguments(typical, variables), len(loop.episodes))

    scale = mean.size / paths.extent(points)
    flown = aligned([mean.shape, *(each.shape for each in fitted[-6:])], 0)[0][1:]
    route = _route(unit, mean, typical["speed"], rules)
    shown = {
        "sources": outlines([(each - points[0]) * scale for each in flown]),
        "demonstrations": len(fitted),
    }
    card = Card(
        name=name,
        purpose=definition.description,
        family="lap" if mean.shape.closed else "path",
        task_type=name,
        definition=definition,
        world=None,
        variables=variables,
        routes=[[], [route.model_copy(update=shown)], []],
        provenance=Provenance(
            fitted_on=sorted({each.episode for each in fitted}),
            held_out=sorted({each.episode for each in held_out}),
        ),
    )
    # The cases start where the largest motion lies in the middle of the fence.
    corners = size.high[0] * (unit.min(axis=0) + unit.max(axis=0))
    middle = (np.add(rules.fence.min, rules.fence.max) - corners) / 2
    start, world = np.array([*middle[:2], ground]), World(ground=ground)

    def case(motion: Motion) -> Case:
        given = {"size": motion.size, "speed": min(motion.speed, speed.high[0])}
        return Case(Task.bind(name, definition, given, start, world), motion.shape)

    return Candidate(card, list(map(case, held_out)), [case(fitted[-1])])


def _definition(unit: Array, arguments: dict[str, Argument], episodes: int) -> TaskType:
    path = unit[_WAYPOINT_STRIDE::_WAYPOINT_STRIDE].round(4).tolist()
    follow = {"path": path, "scale": "$size", "speed": "$speed", "heading": "keep"}
    return TaskType.model_validate(
        {
            "description": f"Take off, fly a shape that {episodes} episodes show, and land.",
            "arguments": arguments,
            "steps": [
                {"takeoff": {"height": "$height"}},
                {"follow": follow | ({"laps": "$laps"} if "laps" in arguments else {})},
                "land",
            ],
            "postconditions": ["landed"],
        }
    )


def _route(unit: Array, mean: Motion, speed: float, rules: FlightRules) -> Route:
    closed = mean.shape.closed
    path = timed_path(unit * mean.size, mean.pace, from_rest=not closed)
    duration = np.quantile(paths.lengths(np.diff(path, axis=0)), 0.9) * (len(path) - 1) / speed
    limits = on_norms(speed, rules.acceleration)
    curve = fit_curve(path, float(duration), PERIODIC if closed else AT_REST, limits)
    return Route(spline=curve.to_spline(), span=mean.size, periodic=closed, demonstrations=1)
