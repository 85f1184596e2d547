"""The drone's first day with one depth camera of 87° by 58° as its only sensor."""

from dataclasses import replace
from functools import partial

import pytest
from support.story import check_tasks

from clc_ros.core import paths
from clc_ros.core.setup import Setup
from clc_ros.demo.drone import STORY
from clc_ros.demo.embedded import EmbeddedStack
from clc_ros.demo.story import play
from clc_ros.store import Store


@pytest.mark.long
def test_the_story_passes(tmp_path):
    keys = ["timeout: 0.5", "fov: [1.518, 1.012]", "min_range: 0.2", "mount: {xyz: [0.1, 0, 0]}"]
    camera = "\n      ".join(keys)
    config = tmp_path / "camera.yaml"
    config.write_text(paths.DRONE_CONFIG.read_text().replace("timeout: 0.5", camera))
    start = partial(EmbeddedStack, Setup(config, paths.DEMO_WORLD, store=tmp_path))
    first_day = replace(STORY, script=lambda rng: STORY.script(rng)[:1])
    played = play(first_day, start, Store(tmp_path).trace, 2, print)
    tasks = [each.model_dump() for each in played.records]
    check_tasks({"tasks": tasks, "contacts": played.contacts})
