"""Whole cycles in the sandbox, on scenarios that last a moment."""

import shutil

import pytest
from support.ratchet import Bench

from clc_ros.core.errors import UnavailableError
from clc_ros.core.incident import Event
from clc_ros.ratchet import field, residuals
from clc_ros.ratchet.lock import only_ratchet
from clc_ros.ratchet.status import status
from clc_ros.store import Store

STEADY = {"start": 0.5, "floor": 0.5}


@pytest.fixture
def bench(tmp_path):
    with Store(tmp_path / "store") as store:
        yield Bench(tmp_path, store)


def test_a_stalled_suite_graduates_as_its_threshold_falls_and_opens_the_next(bench):
    rule = {"start": 1.0, "floor": 0.5, "rate": 0.25, "patience": 1}
    names = [bench.scenario("easy"), bench.scenario("never", "luck < 0")]
    bench.suites(
        first={"scenarios": names, "threshold": rule, "floors": {"never": 0}, "held_out": 1},
        second={"scenarios": "easy.yaml", "held_out": 1},
    )
    found = bench.run(5)
    marks = [each["suites"]["first"] for each in found["history"]]
    assert [each["threshold"] for each in marks] == [1.0, 1.0, 0.75, 0.5, 0.5]
    assert [each["graduated"] for each in found["history"]] == [[], [], [], ["first"], ["second"]]
    assert {(each["source"], each["cluster"]) for each in found["escrow"]} <= {
        ("graduation", "unmet in never"),
        ("regression", "unmet in never"),
    }
    assert found["escrow"][0]["source"] == "graduation"


def test_a_subgroup_below_its_floor_holds_a_suite_back_until_only_a_redesign_is_left(bench):
    names = [bench.scenario("easy"), bench.scenario("never", "luck < 0")]
    bench.suites(first={"scenarios": names, "threshold": STEADY, "held_out": 2})
    found = bench.run(2)
    assert found["suites"]["first"]["status"] == "frontier"
    assert found["suites"]["first"]["vetoes"] == ["never, at 0.00, is below its floor of 0.60"]
    assert [each["step"] for each in found["history"][0]["changes"]] == ["audit", "bridge"]
    assert found["suites"]["first_bridge"]["status"] == "diagnostic"
    (advice,) = found["next_steps"]
    assert advice["step"] == "redesign"
    assert advice["hypothesis"] in found["versions"][-1]["next_wall"]


def test_no_bridge_is_built_from_draws_that_came_to_no_world(bench):
    ball = {"type": "sphere", "center": ["x + 9", "y", "z"], "radius": "luck - 0.4"}
    names = [bench.scenario("odd", shapes={"ball": ball}), bench.scenario("never", "luck < 0")]
    bench.suites(first={"scenarios": names, "held_out": 4})
    advice = {each["name"]: each for each in bench.run(2)["next_steps"]}["invalid in odd"]
    assert (advice["step"], "bridge" in advice["ruled_out"]) == ("redesign", True)


def test_a_contact_vetoes_whatever_the_score(bench):
    ball = {"type": "sphere", "center": ["x + radius", "y", "z"], "radius": "radius"}
    names = [bench.scenario("easy"), bench.scenario("struck", shapes={"ball": ball})]
    rule = {"start": 0, "floor": 0}
    bench.suites(first={"scenarios": names, "threshold": rule, "floor": 0, "held_out": 1})
    suite = bench.run()["suites"]["first"]
    assert (suite["status"], suite["score"]) == ("frontier", 0.5)
    assert suite["vetoes"] == [f"critical failures: {suite['critical_failures']}"]


def test_a_case_leaves_escrow_as_solved_as_a_target_or_as_flawed(bench):
    flawed = bench.write("unreal", steps=[{}, {"proves": "speed > 4"}])
    names = [bench.scenario("fixable", "obstacles.timeout < 0.45"), flawed]
    names += [bench.scenario("never", "luck < 0"), bench.scenario("easy")]
    rule = {"start": 0, "floor": 0}
    bench.suites(first={"scenarios": names, "threshold": rule, "floor": 0, "held_out": 1})
    shares = {"frontier": 0.1, "regression": 0.1, "escrow": 0.8, "calibration": 0}
    bench.configure({"runs": 10, "shares": shares})
    assert {each["status"] for each in bench.run()["escrow"]} == {"open"}

    bench.configure({"runs": 10, "shares": shares}, obstacles={"timeout": 0.4})
    found = bench.run(4)
    first = {each["case"]["scenario"]: each for each in reversed(found["escrow"])}
    assert {name: each["status"] for name, each in first.items()} == {
        "fixable": "regression",
        "never": "diagnostic",
        "unreal": "retired",
    }
    assert "speed > 4" in first["unreal"]["reason"]

    bench.configure({"runs": 10, "shares": shares})
    found = bench.run()
    change = found["history"][-1]["changes"][0]
    assert (change["by"], change["verdict"]) == ("user", "rejected")
    assert "escrow falls" in change["reason"]
    assert [each["by"] for each in found["versions"]] == ["user"] * 3


def test_an_incident_from_the_field_is_replayed_and_counted_when_it_recurs(bench):
    def happens(cause):
        epoch = bench.store.timeline.new_epoch()
        bench.store.incident_log.add(epoch, [Event(1.0, cause, "critical")])

    bench.suites(first={"scenarios": bench.scenario("easy"), "held_out": 1})
    happens("emergency_stop")
    happens("estimator_failure")
    stop, other = bench.run()["escrow"]
    assert (stop["source"], stop["severity"], stop["streak"]) == ("field", "critical", 1)
    assert (other["status"], "cannot stage" in other["reason"]) == ("retired", True)
    happens("emergency_stop")
    assert [each["recurrences"] for each in bench.run()["escrow"]] == [1, 0]


def test_an_interrupted_cycle_changes_nothing_and_keeps_its_runs(bench):
    def interrupt(title, *_):
        if title.startswith("Locking"):
            raise KeyboardInterrupt

    bench.suites(first={"scenarios": bench.scenario("easy"), "held_out": 2})
    with pytest.raises(KeyboardInterrupt):
        bench.run(progress=interrupt)
    assert status(bench.store)["cycle"] == 0
    (cycle,) = bench.run()["history"]
    assert (cycle["graduated"], cycle["cost"]["runs"]) == (["first"], 1)


def test_calibration_scores_each_table_by_a_demonstration_that_is_left_out(bench):
    def table(name, bends):
        rows = [
            f"{demo},{i / 20},{i / 40},{bend * i * (40 - i) / 400}"
            for demo, bend in enumerate(bends)
            for i in range(41)
        ]
        (bench.folder / name).write_text("\n".join(["demo,t,x,y", *rows]))

    table("alike.csv", (0.3, 0.31, 0.29))
    table("unlike.csv", (-0.6, 0.6, 0.7))
    bench.suites(first={"scenarios": bench.scenario("easy"), "held_out": 1})
    bench.configure({"runs": 20})
    bench.inputs["calibration"] = [bench.folder]
    assert list(bench.run(2)["suites"]["calibration"]["subgroups"].values()) == [1.0, 0.0]


def test_a_second_ratchet_on_one_store_is_refused(tmp_path):
    with only_ratchet(tmp_path), pytest.raises(UnavailableError), only_ratchet(tmp_path):
        pass


def test_the_demos_obstacle_is_staged_again_in_its_task(story, tmp_path):
    with Store(shutil.copytree(story["store"], tmp_path / "store")) as store:
        context = Bench(tmp_path, store).context()
        residuals.take_incidents(context)
        (case,) = (each.case for each in context.state.escrow if each.type == "obstacle")
        (result,) = context.run("", [case])
        assert (result.verdict, result.loop) == ("passed", "inspect site")
        assert result.metrics["interventions"] >= 1
        assert field.live(store, 0.9).subgroups == {"inspect": 1}
