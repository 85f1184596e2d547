"""The metrics and the exports, against a store whose figures are known."""

import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.cards import hop, run_of
from support.command import clc, clc_json
from support.past import UNRULY, write_past

from clc_ros.core.correction import Fault
from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.report import words, write_report
from clc_ros.report.clips import read_clip
from clc_ros.report.exports import write_tables
from clc_ros.report.facts import Facts
from clc_ros.report.metrics import measure
from clc_ros.report.strips import strips
from clc_ros.store import Store


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    return write_past(tmp_path_factory.mktemp("past"))


def test_the_metrics_are_those_worked_out_by_hand(past):
    found = clc_json("metrics", "--store", past)
    expected = {
        "overview.tasks": (8, None),
        "overview.imported": (2, None),
        "overview.budget": (50_000_000, None),
        "detection.loops_reused": (1, 1),
        "detection.precision": (None, None),
        "abstraction.synthetic_passed": (29 / 30, 30),
        "abstraction.held_out_passed": (None, 0),
        "verification.weakest_bound": (0.9, 1),
        "verification.promises_broken": (1, 1),
        "routing.by_skill": (1 / 2, 6),
        "routing.skill_at_fault": (1 / 3, 3),
        "routing.turned_away": (1 / 8, 8),
        "efficiency.skill_decision": (20, 3),
        "efficiency.time_saved": (0.19 + 0.18, 2),
        "reliability.success": (4 / 6, 6),
        "reliability.contacts": (None, None),
        "registry.awaiting_approval": (1, None),
        "registry.retired": (1, None),
    }
    for name, pair in expected.items():
        group, key = name.split(".")
        assert (found[group][key]["value"], found[group][key]["samples"]) == pytest.approx(pair), (
            name
        )


def test_a_task_that_another_pre_empted_is_no_failure(tmp_path):
    fault = Fault(check="stop", cause="preempted", message="pre-empted by land")
    stopped = run_of(hop(), ok=False, failure=fault.message).model_copy(update={"fault": fault})
    with Store(tmp_path) as store:
        for record in (stopped, run_of(hop())):
            store.add_episode(Track(np.arange(2.0), np.zeros((2, 3))), record)
        success = measure(Facts.of(store))["reliability"]["success"]
    assert (success.value, success.samples) == (1, 1)


def test_an_empty_store_claims_no_rate_and_no_level(tmp_path):
    with Store(tmp_path) as store:
        groups = measure(Facts.of(store))
    known = {(m.unit, m.value) for each in groups.values() for m in each.values()}
    assert {value for unit, value in known if unit not in ("", "bytes")} == {None}
    assert groups["overview"]["level"].value is None


def test_no_cell_of_an_export_is_a_formula_and_its_text_reads_back(past, tmp_path):
    with Store(past) as store:
        paths = write_tables(Facts.of(store), tmp_path / "new")
    tables = {
        each.stem: list(csv.DictReader(each.read_text("utf-8").splitlines())) for each in paths
    }
    sizes = {"episodes": 11, "skills": 3, "incidents": 2, "suites": 1, "escrow": 1}
    for name, size in sizes.items():
        cells = [cell for row in tables[name] for cell in row.values()]
        assert (len(tables[name]), f"'{UNRULY}" in cells) == (size, True), name
        assert not [cell for cell in cells if cell.startswith("=")]
    assert [row["decision_ms"] for row in tables["episodes"][:2]] == ["100.0", "300.0"]


def test_a_place_that_cannot_be_written_is_named(past, tmp_path):
    (tmp_path / "file").touch()
    refused = clc("report", "--store", past, "--csv", tmp_path / "file")
    assert (refused.returncode, f"{tmp_path}/file: cannot be written" in refused.stderr) == (
        2,
        True,
    )
    with Store(past) as store, pytest.raises(InputError, match="cannot be written"):
        write_report(store, tmp_path)


def test_the_failure_boundary_is_where_a_condition_failed_alone(past):
    with Store(past) as store:
        card = store.shelf.get("hop")
    (wind,), (height,) = (strips(card, n, card.variables[n]) for n in ("wind", "height"))
    assert (wind.failing, wind.ends) == ([(7.5, float("inf"))], (0, 10))
    assert [dot.value for dot in wind.dots if dot.kind == "mixed"] == [6]
    assert {dot.kind for dot in height.dots} == {"passed", "declined"}


def test_rounding_never_hides_a_failure_or_a_success():
    shown = list(map(words.percent, (0, 0.0004, 0.05, 0.5, 0.996, 0.9999, 1)))
    assert shown == ["0%", "<0.1%", "5.0%", "50%", "99.6%", ">99.9%", "100%"]


def test_a_damaged_clip_gives_what_is_left_and_says_so(story, tmp_path):
    with Store(story["store"]) as store:
        incident = store.incidents()[0]
    whole = read_clip(incident.clip, incident.t)
    assert (whole.fault, len(whole.clouds)) == ("", 1)
    (data,) = shutil.copytree(incident.clip, tmp_path / "clip").glob("*.mcap")
    data.write_bytes(data.read_bytes()[: data.stat().st_size // 2])
    cut = read_clip(data.parent, incident.t)
    assert "cut off" in cut.fault
    assert 0 < len(cut.reports) < len(whole.reports)
    assert read_clip(tmp_path / "evicted", incident.t).fault


def test_the_manual_names_every_metric(tmp_path):
    lines = (Path(__file__).parents[2] / "docs" / "report.md").read_text().splitlines()
    with Store(tmp_path) as store:
        for group, metrics in measure(Facts.of(store)).items():
            (row,) = (each for each in lines if each.startswith(f"| `{group}`"))
            assert sorted(re.findall(r"`(\w+)`", row)[1:]) == sorted(metrics)
