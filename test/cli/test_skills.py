"""A skill's life from the command line. These run in this process, and on short skills."""

import json
import shutil

import numpy as np
import pytest
from support.command import clc_json

from clc_ros.cli import app
from clc_ros.core import paths
from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.skills import examiner
from clc_ros.store import Store

REST = """\
skill: rest
world: yard
task:
  risk: medium
  arguments: {seconds: {type: number, unit: s}}
  steps: [{wait: {seconds: $seconds}}]
ranges: {seconds: [0.04, 0.1]}
"""
YARD = "{name: yard, shapes: {crate: {type: box, center: [%g, 0, 0.5], size: [1, 1, 1]}}}"
HERE = ("--world", "yard.yaml", "--jobs", "1")


@pytest.fixture(scope="module")
def verified_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "rest.yaml").write_text(REST)
    (folder / "yard.yaml").write_text(YARD % 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for words in (("import", "rest.yaml"), ("verify", "rest", *HERE)):
            assert not app(["skills", *words, "--store", "store"], standalone_mode=False)
    return folder


@pytest.fixture
def clc(verified_store, tmp_path, monkeypatch, capsys):
    shutil.copytree(verified_store, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLC_STORE", "store")

    def run(*words, status=0, text=False):
        capsys.readouterr()
        words = [*map(str, words), *([] if text else ["--json"])]
        assert (app(words, standalone_mode=False) or 0) == status
        out = capsys.readouterr().out
        return out if text else json.loads(out)

    return run


def states(clc):
    cards = clc("skills", "list", "--all")["skills"]
    return {f"{c['name']}@{c['version']}": c["state"] for c in cards if c["risk"] != "critical"}


def test_a_card_has_every_field_and_so_have_the_reflexs_own(clc):
    card = clc("skills", "show", "rest")
    assert [
        card[key] for key in ("state", "grade", "risk", "latency", "runtime_tier", "assurance")
    ] == [*("probationary", "adversarial-tested", "medium", "L3", "E1", "A2")]
    assert card["inputs"]["seconds"]["range"] == "0.04 to 0.1 s" and card["blockers"] == []
    assert 0.7 < card["metrics"]["success_bound"] < 1
    assert [each["after"] for each in card["audit"]][-3:] == ["probed", "tested", "probationary"]
    for name in ("emergency-hover", "emergency-land", "emergency-stop"):
        assert clc("skills", "show", name).keys() >= card.keys() - {"verification", "world"}
        assert "L4 E5 A5" in clc("skills", "show", name, text=True)
        with pytest.raises(InputError, match="part of the reflex"):
            clc("skills", "retire", name)


def test_a_new_card_is_planned_verified_and_approved_and_its_export_is_not(clc, tmp_path):
    clc("skills", "new", "hop")
    text = (tmp_path / "hop.yaml").read_text().replace("[1.2, 2.0]", "1.2")
    steps = "- follow: {path: [[0.2, 0.2, 0], [0.4, 0, 0]]}"
    text = text.replace("- land", steps).replace("[landed]", "[]")
    (tmp_path / "hop.yaml").write_text(text)
    with pytest.raises(InputError, match="is there already"):
        clc("skills", "new", "hop")
    clc("skills", "import", "hop.yaml")
    with pytest.raises(InputError, match="must pass its tests first"):
        clc("skills", "approve", "hop")
    assert "needs a person's approval" in clc("skills", "verify", "hop", "--jobs", "1", text=True)
    assert clc("skills", "approve", "hop", "--by", "ada")["skills"][0]["grade"] == "human-approved"
    clc("skills", "export", "hop", "-o", "out.yaml", text=True)
    assert "spline" in (tmp_path / "out.yaml").read_text()
    assert clc("skills", "import", "out.yaml")["skills"][0]["grade"] == "unverified"
    assert states(clc) == {"hop@1": "probationary", "hop@2": "proposed", "rest@1": "probationary"}


def test_a_revision_runs_the_old_cases_and_can_be_rolled_back(clc):
    clc("skills", "revise", "rest", "--range", "seconds=:0.2", "--range", "wind=0:3", *HERE)
    card = clc("skills", "show", "rest")
    assert (card["version"], card["preconditions"]["wind"]) == (2, "0 to 3 m/s")
    assert card["inputs"]["seconds"]["range"] == "0.04 to 0.2 s"
    assert card["variables"]["noise"]["role"] == "invariant"
    assert sum(each["stage"] == "inherited" for each in card["verification"]["probes"]) >= 5
    clc("skills", "rollback", "rest")
    assert states(clc) == {"rest@1": "probationary", "rest@2": "retired"}
    clc("skills", "revise", "rest", "--grade", "replay-passed")
    assert "it needs adversarial-tested" in clc("skills", "show", "rest")["blockers"][0]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("  postconditions: [{circled: {around: [9, 9, 0]}}]", "it went only"),
        ("worst_error: 1.0e-6", "its monitor would abort it"),
    ],
)
def test_a_revision_that_fails_leaves_the_old_version_in_force(clc, tmp_path, line, why):
    (tmp_path / "far.yaml").write_text(REST.replace("ranges:", f"{line}\nranges:"))
    result = clc("skills", "revise", "rest", "--file", "far.yaml", *HERE, status=1)
    assert why in result["notes"][0]
    assert states(clc) == {"rest@1": "probationary", "rest@2": "probed"}


def test_a_split_and_a_merge_are_each_undone_whole(clc):
    clc("skills", "revise", "rest", "--split", "seconds=0.07", "--into", "nap", *HERE)
    assert states(clc) == {"nap@1": "probationary", "rest@1": "retired", "rest@2": "probationary"}
    clc("skills", "revise", "rest", "--merge", "nap", *HERE)
    assert states(clc)["nap@1"] == "retired"
    assert clc("skills", "show", "rest")["inputs"]["seconds"]["range"] == "0.04 to 0.1 s"
    for in_force in (["nap@1", "rest@2"], ["rest@1"]):
        clc("skills", "rollback", "rest")
        assert [name for name, state in states(clc).items() if state == "probationary"] == in_force


def test_a_changed_map_or_robot_blocks_a_skill_until_it_is_verified_again(clc, tmp_path):
    (tmp_path / "yard.yaml").write_text(YARD % 4)
    assert "the map has changed" in clc("skills", "show", "rest", *HERE[:2])["blockers"][0]
    assert "rest@2 passed" in clc("learn", *HERE)["news"][0]
    assert "news" not in clc("learn", *HERE)

    config = paths.DRONE_CONFIG.read_text().replace("braking: 3.0", "braking: 2.5")
    (tmp_path / "my.yaml").write_text(config)
    (tmp_path / "yard.yaml").write_text(YARD % 0)  # It would start inside the crate.
    site = ("--config", "my.yaml", *HERE)
    assert "failed verification" in clc("learn", *site)["news"][0]
    assert "news" not in clc("learn", *site)
    assert "another envelope" in clc("skills", "show", "rest", *site[:4])["blockers"][0]


def test_a_caller_follows_the_skill_that_it_calls(clc, tmp_path):
    call = "{call: {skill: rest, arguments: {seconds: 0.05}}}"
    (tmp_path / "c.yaml").write_text(
        f"{{skill: c, world: yard, task: {{risk: medium, steps: [{call}]}}}}"
    )
    clc("skills", "import", "c.yaml")
    clc("skills", "rename", "rest", "nap")
    clc("skills", "revise", "nap", "--range", "seconds=0.05:", *HERE)
    assert clc("skills", "show", "c")["blockers"][0] == "it calls nap@1, which is not in force"
    clc("learn", *HERE)
    card = clc("skills", "show", "c")
    assert (card["state"], card["calls"]) == ("probationary", ["nap@2"])
    assert "skill: nap" in clc("skills", "export", "c", text=True)


@pytest.mark.parametrize("meanwhile", ["interrupt", "retire"])
def test_what_happens_during_a_verification_is_not_overwritten(clc, monkeypatch, meanwhile):
    def finish(_):
        if meanwhile == "interrupt":
            raise KeyboardInterrupt
        app(["skills", "retire", "rest"], standalone_mode=False)

    monkeypatch.setattr(examiner.Examiner, "finish", finish)
    words = ["skills", "revise", "rest", "--range", "seconds=0.05:", *HERE]
    if meanwhile == "interrupt":
        assert app(words, standalone_mode=False) == 130
    else:
        with pytest.raises(InputError, match="retired meanwhile"):
            app(words, standalone_mode=False)
    assert states(clc) == {"rest@1": "probationary" if meanwhile == "interrupt" else "retired"}


def test_questions_are_listed_and_answered(clc):
    assert "sensing" in clc("skills", "answer", "rest")["questions"]
    with pytest.raises(InputError, match="answer yes or no"):
        clc("skills", "answer", "rest", "sensing=maybe")
    assert clc("skills", "answer", "rest", "sensing=no")["skills"][0]["state"] == "tested"
    assert clc("skills", "answer", "rest", "sensing=Yes")["skills"][0]["state"] == "probationary"


@pytest.mark.parametrize(
    "name", ["../up", "/etc/x", "a b", "a\n", "\udc80", "x" * 65, "emergency-stop"]
)
def test_a_name_is_never_a_path(clc, tmp_path, name):
    before = set(tmp_path.parent.rglob("*.yaml")), states(clc)
    for words in (("new", name), ("rename", "rest", name), ("import", "rest.yaml", "--name", name)):
        with pytest.raises(InputError, match="name"):
            clc("skills", *words)
    with pytest.raises(InputError):
        clc("skills", "export", name, text=True)
    assert (set(tmp_path.parent.rglob("*.yaml")), states(clc)) == before


def test_marked_episodes_are_a_loop_that_says_what_it_lacks(clc, tmp_path):
    t = np.linspace(0, 5, 100)
    with Store("store") as store:
        for index in range(2):
            track = Track(t, np.column_stack([t, np.sin(t) * (1 + index / 9), 2 + 0 * t]))
            store.add_episode(track, source=str(tmp_path / "logs" / f"{index}.csv"))
    (loop,) = clc("learn", "--mark", "wave", "1", "logs/1.csv", "--jobs", "1")["loops"]
    assert (loop["name"], loop["episodes"], loop["skill"]) == ("wave", [1, 2], None)
    assert loop["worth"]["benefit"] > 0 and "sum: " in clc("learn", "--dry-run", text=True)
    assert "2 of the 3" in clc("skills", "show", "wave")["blockers"][0]
    with pytest.raises(InputError, match="7-9: is no episode"):
        clc("learn", "--unmark", "7-9")
    clc("learn", "--unmark", "logs", "--jobs", "1")
    with pytest.raises(InputError, match="no skill 'wave'"):
        clc("skills", "show", "wave")


@pytest.mark.gazebo
def test_only_a_campaign_that_passes_in_gazebo_certifies(clc, tmp_path):
    scenario = """
        robot: drone
        description: It hovers.
        needs: [top_speed >= %d]
        steps: [{command: [0, 0, 0]}, {when: elapsed >= 0.1, proves: [speed <= 1]}]
    """
    words = ("skills", "certify", "rest", "mine.yaml", "--campaign", "Acceptance 7", *HERE)
    words += ("--runs", 1)
    (tmp_path / "mine.yaml").write_text(scenario % 99)
    assert "skipped" in clc(*words, status=1)["failures"][0]
    (tmp_path / "mine.yaml").write_text(scenario % 1)
    assert clc_json(*words)["skills"][0]["grade"] == "certified"
    assert "Acceptance 7" in clc("skills", "show", "rest", text=True)
