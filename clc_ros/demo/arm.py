"""The arm's story."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from clc_ros.core.schema import Array, Model
from clc_ros.core.world import Box
from clc_ros.demo.story import FIRST_DAY, LOADED, RESTART, Scene, Story
from clc_ros.sim.arm.hazards import Delivery, Visit
from clc_ros.sim.hazards import Load

_PART = (0.06, 0.05, 0.04)
# x, y and yaw on the table, and then in the bin.
_LOW = np.array([0.36, -0.50, -0.6, 0.39, 0.44, -0.4])
_HIGH = np.array([0.56, -0.30, 0.6, 0.45, 0.50, 0.4])
_LOAD = Load(type="payload", kg=2.0)


def _script(rng: np.random.Generator) -> list[list[Scene]]:
    return [list(_first_day(rng)), list(_second_day(rng))]


def _first_day(rng: np.random.Generator) -> Iterator[Scene]:
    ranges = rng.permuted(np.linspace(_LOW, _HIGH, FIRST_DAY), axis=0)
    for index, values in enumerate(ranges):
        yield _scene(
            values, "" if index else "An arm is asked to move parts into a bin, past a fixture."
        )
    for caption in ("The same work, with poses that it has not met before.", "", ""):
        yield _scene(rng.uniform(_LOW, _HIGH), caption)
    farther = rng.uniform(_LOW, _HIGH)
    farther[:2] = _LOW[:2] - 0.1
    yield _scene(farther, "A part lies where none has lain.")
    visit = Visit(type="person", seconds=3, bearing=rng.uniform(-0.2, 0.2))
    yield _scene(rng.uniform(_LOW, _HIGH), "A person walks up, stays a while and leaves.", visit)


def _second_day(rng: np.random.Generator) -> Iterator[Scene]:
    yield _scene(rng.uniform(_LOW, _HIGH), RESTART)
    caption = f"It gets a gripper that is {_LOAD.kg:g} kg heavier, and is not told."
    yield _scene(rng.uniform(_LOW, _HIGH), caption, _LOAD)
    yield from (_scene(rng.uniform(_LOW, _HIGH), "") for _ in range(LOADED - 1))


def _scene(values: Array, caption: str, *hazards: Model) -> Scene:
    x, y, yaw, to_x, to_y, to_yaw = values.round(3).tolist()
    part = Box(type="box", center=(x, y, _PART[2] / 2), size=_PART, yaw=yaw)
    arguments = {
        "pick": (x, y, _PART[2]),
        "pick_yaw": yaw,
        "place": (to_x, to_y, _PART[2]),
        "place_yaw": to_yaw,
    }
    return Scene(arguments, (Delivery(type="part", shape=part), *hazards), caption)


def _describe(given: Mapping[str, Any]) -> str:
    return "from ({:.2f}, {:.2f}) to ({:.2f}, {:.2f})".format(
        *given["pick"][:2], *given["place"][:2]
    )


STORY = Story("pick_place", _script, _describe)
