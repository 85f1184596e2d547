"""The drone's story."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from clc_ros.demo.story import FIRST_DAY, LOADED, RESTART, Scene, Story
from clc_ros.sim.hazards import Hazard, Load

_STRUCTURES = ["mast", "tank", "pylon"]
_PADS = ["pad_west", "home", "pad_east"]
_STANDOFF = (1.6, 2.8)
_HEIGHT = (2.0, 4.5)
_LOAD = Load(type="payload", kg=0.25)

_Task = Callable[..., dict[str, object]]


def _script(rng: np.random.Generator) -> list[list[Scene]]:
    """Each task starts on the pad where the last one ended."""

    def in_turn(names: list[str]) -> Iterator[str]:
        while True:
            yield from rng.permutation(names).tolist()

    structures, pads = in_turn(_STRUCTURES), in_turn(_PADS)

    def task(standoff: float | None = None, height: float | None = None) -> dict[str, object]:
        return {
            "structure": next(structures),
            "standoff": round(float(standoff or rng.uniform(*_STANDOFF)), 2),
            "height": round(float(height or rng.uniform(*_HEIGHT)), 2),
            "pad": next(pads),
        }

    return [list(_first_day(task, rng)), list(_second_day(task))]


def _first_day(task: _Task, rng: np.random.Generator) -> Iterator[Scene]:
    standoffs, heights = (
        rng.permutation(np.linspace(*ends, FIRST_DAY)) for ends in (_STANDOFF, _HEIGHT)
    )
    for index, pair in enumerate(zip(standoffs, heights, strict=True)):
        caption = "" if index else "A drone is asked to inspect structures, again and again."
        yield Scene(task(*pair), caption=caption)
    for caption in ("The same work, with values that it has not flown before.", "", ""):
        yield Scene(task(), caption=caption)
    yield Scene(task(height=_HEIGHT[1] + 1.0), caption="Higher than it has ever flown.")
    wall, silence = Hazard(type="obstacle", seconds=5), Hazard(type="sensor_silent", seconds=4)
    yield Scene(task(), (wall,), "A wall that is on no map appears in its way.")
    yield Scene(task(), (silence,), "Its range sensor falls silent.")


def _second_day(task: _Task) -> Iterator[Scene]:
    yield Scene(task(), caption=RESTART)
    yield Scene(
        task(), (_LOAD,), f"It gets a camera that is {_LOAD.kg:g} kg heavier, and is not told."
    )
    yield from (Scene(task()) for _ in range(LOADED - 1))


def _describe(given: Mapping[str, Any]) -> str:
    return f"{given['structure']:<5}  {given['standoff']:.2f} m off  {given['height']:.2f} m up"


STORY = Story("inspect", _script, _describe)
