import re
import runpy
import shlex
import textwrap
from pathlib import Path

import pytest
import typer
import yaml
from support.command import clc, clc_json
from support.point_mass import envelope

from clc_ros import cli
from clc_ros.core import paths, yaml_file
from clc_ros.core.parameters import read_parameters
from clc_ros.core.policy import Policy
from clc_ros.core.profile import Profile
from clc_ros.core.task_type import TaskTypes
from clc_ros.core.world import World
from clc_ros.events.rules import BUILT_IN
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.reflex.envelope import Envelope
from clc_ros.skills.sheet import card_of

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    assert found
    return found


@pytest.mark.parametrize("page", ["reflex.md", "motion.md", "recorder.md"])
def test_the_python_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    for block in blocks(page, "python"):
        exec(block, {})


def commands(text):
    """The arguments of each call of `clc` in a shell's lines."""
    calls = re.findall(r"(?:^|&& )clc (.*?)(?= &&|$)", text, re.M)
    return [shlex.split(each, comments=True) for each in calls]


def test_the_first_steps_work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in commands(blocks("getting_started.md", "sh")[1]):
        result = clc(*words)
        assert result.returncode == 0, result.stdout + result.stderr
    assert (tmp_path / "trial" / "report.html").is_file()


def test_every_command_in_the_manual_parses():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    found = [re.findall(r"```sh\n(.*?)```", each.read_text(), re.S) for each in pages]
    calls = commands("".join(textwrap.dedent(block) for each in found for block in each))
    assert len(calls) > 50
    for words in calls:
        command = typer.main.get_command(cli.app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("clc", words)


def test_the_example_on_access_switches_both_off(tmp_path):
    (path := tmp_path / "my.yaml").write_text(textwrap.dedent(*blocks("access.md", "yaml")))
    values = yaml.safe_load(path.read_text())["/**/reflex"]["ros__parameters"]
    assert Envelope.from_yaml(paths.DRONE_CONFIG, overrides=values).locked
    assert not Policy.from_yaml(path).approval_over_ros


def test_the_yaml_examples_are_valid():
    world, tasks, profile = (
        yaml_file.parse(each, "tasks.md") for each in blocks("tasks.md", "yaml")
    )
    assert list(profile.validate(Profile).actions) == ["photo", "grip"]
    assert world.validate(World).name == "yard"
    assert list(tasks.validate(TaskTypes).task_types) == ["look"]
    limits = envelope(**yaml.safe_load("".join(blocks("reflex.md", "yaml"))))
    assert (len(limits.obstacles.sensors), len(limits.geofence.keep_out)) == (2, 2)


@pytest.mark.parametrize("page", ["recorder.md", "events.md"])
def test_the_recorders_examples_are_valid(page, tmp_path):
    (tmp_path / "my.yaml").write_text(*blocks(page, "yaml"))
    settings = read_parameters(RecorderSettings, "recorder", tmp_path / "my.yaml")
    assert set(settings.model_dump(exclude_defaults=True)) in ({"topics", "exclude"}, {"rules"})


def test_the_librarys_examples_are_a_card_and_the_default_policy(tmp_path):
    card, policy = blocks("library.md", "yaml")
    assert card_of(yaml_file.parse(card, "library.md"), {}, None).name == "ring"
    (tmp_path / "my.yaml").write_text(policy)
    assert Policy.from_yaml(tmp_path / "my.yaml") == Policy()


def test_the_bounds_on_acting_unasked_are_valid(tmp_path):
    (tmp_path / "my.yaml").write_text(*blocks("autonomy.md", "yaml"))
    assert Policy.from_yaml(tmp_path / "my.yaml").revision.most.payload == 0.3


def test_each_built_in_rule_is_described_with_its_numbers():
    lines = (ROOT / "docs/events.md").read_text().splitlines()
    for name, rule in BUILT_IN.items():
        (row,) = (
            each
            for each in lines
            if each.startswith(f"| **`{name}`" if rule.trigger else f"| `{name}`")
        )
        numbers = [each for each in (rule.above, rule.below, rule.clear, rule.hold) if each]
        assert (
            row.endswith("| True |")
            or list(map(float, re.findall(r"[\d.]+", row.split("|")[3]))) == numbers
        )


def test_the_guide_to_ones_own_arm_leads_to_a_motion(tmp_path):
    for name, text in zip(("my.yaml", "profile.yaml"), blocks("own_arm.md", "yaml"), strict=True):
        (tmp_path / name).write_text(text)
    (tmp_path / "cell.yaml").write_text("{ground: -1, start: [0, -1.3, 1.4, -1.7, -1.57, 0]}")
    files = zip(
        ("--config", "--profile", "--world", "--store"),
        ("my.yaml", "profile.yaml", "cell.yaml", "store"),
        strict=True,
    )
    flags = [word for flag, name in files for word in (flag, tmp_path / name)]
    result = clc_json("task", "--sandbox", "goto", "to=0.4,0.2,0.4", *flags)
    assert (result["ok"], result["contacts"], result["interventions"]) == (True, 0, [])


def test_the_page_of_keys_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "reference.py"))
    assert tool["PAGE"].read_text() == tool["page"](), "run tools/reference.py"


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for name, place in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M) if place else [""]
            places = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles]
            assert place in places, f"{page.name}: {name}#{place}"


def test_one_command_runs_every_benchmark_that_the_docs_name(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    runs = runpy.run_path(str(ROOT / "bench" / "all.py"))["RUNS"]
    text = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert set(re.findall(r"bench/(\w+)\.(?:py|sh)", text)) - {"all"} <= set(runs)
    assert all(any((ROOT / "bench").glob(f"{name}.*")) for name in runs)
