import re
import runpy
from pathlib import Path

import pytest
import yaml
from support.point_mass import envelope

from clc_ros.core import yaml_file
from clc_ros.core.task_type import TaskTypes
from clc_ros.core.world import World

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    assert found
    return found


@pytest.mark.parametrize("page", ["reflex.md", "skills.md", "recorder.md"])
def test_the_python_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    for block in blocks(page, "python"):
        exec(block, {})


def test_the_yaml_examples_are_valid():
    world, tasks = (yaml_file.parse(block, "tasks.md") for block in blocks("tasks.md", "yaml"))
    assert world.validate(World).name == "yard"
    assert list(tasks.validate(TaskTypes).task_types) == ["look"]
    limits = envelope(**yaml.safe_load("".join(blocks("reflex.md", "yaml"))))
    assert (len(limits.obstacles.sensors), len(limits.geofence.keep_out)) == (2, 2)


def test_the_page_of_keys_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "reference.py"))
    assert tool["PAGE"].read_text() == tool["page"](), "run tools/reference.py"


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
