from dataclasses import replace

import numpy as np
import pytest
from support import cards

from clc_ros.core.correction import Correction, Fault
from clc_ros.core.episode import Episode, Track
from clc_ros.core.incident import Event, Incident
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.planning.robots import rules_of
from clc_ros.skills.attempt import planned
from clc_ros.skills.detect import corrections, sequence_loops, task_loops
from clc_ros.skills.detect.sequences import patterns_in
from clc_ros.skills.skill import Skill

STILL = Track(np.array([0.0, 1.0]), np.zeros((2, 3)))


def found_in(text):
    stream = [None if each == " " else each for each in text]
    return [str(each).replace(", ", "") for each in patterns_in(stream)]


@pytest.mark.parametrize(
    ("text", "patterns"),
    [
        ("abc" * 5, ["abc"]),
        ("abcabc abc bc abc", ["abc"]),
        ("abcd" * 4 + "abxcd" * 3 + "abcd", ["ab[x]cd"]),
        ("abxcd abycd " * 4, ["ab[x][y]cd"]),
        ("agpgpl " * 4 + "uvw " * 5, ["agpgpl", "uvw"]),
        ("a" * 40, []),
        ("abc abc", []),
        ("", []),
    ],
)
def test_fixed_steps_and_optional_branches(text, patterns):
    assert found_in(text) == patterns


@pytest.mark.parametrize("seed", range(6))
def test_a_sequence_is_found_among_steps_in_a_random_order_which_are_none(seed):
    rng = np.random.default_rng(seed)
    noise = ["".join(rng.choice(list("abcdef"), rng.integers(3, 9))) for _ in range(15)]
    assert found_in("".join(noise)) == []
    (pattern,) = found_in("fadec".join(noise))
    assert pattern.replace("[", "").replace("]", "").count("fadec") == 1


@pytest.fixture
def skills(envelope):
    """One that climbs and one that lands."""
    hop = cards.hop(state="active")
    found = []
    for name, step, ends in (("up", 0, []), ("down", 1, ["landed"])):
        steps = [{"takeoff": {"height": "$height"}}, "land"][: step + 1]
        fields = dict(hop.definition) | {"steps": steps, "postconditions": ends}
        update = {"name": name, "task_type": name, "routes": [[]] * len(steps)}
        found.append(
            hop.model_copy(update=update | {"definition": TaskType.model_validate(fields)})
        )
    return [cards.verified(each, envelope) for each in found]


def history(runs, pause=5.0):
    """From (card, height, the record's other fields)."""
    episodes = []
    for index, (card, height, fields) in enumerate(runs):
        task = Task.bind(card.task_type, card.definition, {"height": height}, np.zeros(3), World())
        times = {"began": index * (1 + pause), "ended": index * (1 + pause) + 1}
        record = cards.run_of(card, **times).model_copy(update={"task": task, **fields})
        episodes.append(
            Episode(index + 1, Track(STILL.times + times["began"], STILL.positions), record)
        )
    return episodes


def test_a_sequence_becomes_a_skill_that_calls_those_of_its_tasks(skills, envelope):
    rules, (up, down) = rules_of(envelope), skills
    heights = np.linspace(1.3, 1.9, 10)
    episodes = history([run for each in heights for run in ((up, each, {}), (down, 1.25, {}))])
    (waiting,) = sequence_loops.find(episodes, [up], rules)
    assert (waiting.draft, waiting.remark[-8:]) == (None, "for down")

    (found,) = sequence_loops.find(episodes, skills, rules)
    candidate = found.draft()
    card = candidate.card
    assert (card.calls, card.risk, found.episodes) == (
        ["up@1", "down@1"],
        "medium",
        [*range(1, 21)],
    )
    assert {
        name: (v.role, v.low, v.high) for name, v in card.variables.items() if name != "start"
    } == {
        "height": ("parameter", [1.3], [1.9]),
        "height2": ("precondition", [1.25], [1.25]),
    }
    assert not set(card.provenance.fitted_on) & set(card.provenance.held_out)
    plan = planned(Skill(card), candidate.held_out[0].task, rules)
    assert [each.trajectory.positions[-1, 2] for each in plan] == [heights[3], 1.25, 0.0]
    assert [each.kind for each in card.definition.postconditions] == ["landed"]


def test_tasks_that_are_far_apart_in_time_or_fail_are_no_sequence(skills, envelope):
    rules, (up, down) = rules_of(envelope), skills
    assert not list(
        sequence_loops.find(history([(up, 1.5, {}), (down, 1.5, {})] * 10, 900), [], rules)
    )
    failing = history([(up, 1.5, {"ok": False}), (down, 1.5, {})] * 10)
    assert not list(sequence_loops.find(failing, [], rules))


def test_a_failure_that_is_corrected_alike_three_times_is_reported(skills):
    up, down = skills
    fault = Fault(check="progress", cause="obstacle", message="", step="takeoff")
    replanned = Correction(t=0, level="step", rung="replan", fault=fault, remedy="planned anew")
    failed = {"ok": False, "fault": fault.model_copy(update={"cause": "ceiling"})}
    runs = [(up, 2.0, failed), (up, 1.5, {}), (down, 1.5, {"corrections": [replanned]})] * 3
    found = list(corrections.find(history([*runs, *[(up, 1.5, {"interventions": ["wall"]})] * 2])))
    assert [(each.remark, each.episodes, each.draft) for each in found] == [
        (
            "up met ceiling in its takeoff 3 times, "
            "and each time it was sent again with another height",
            [1, 4, 7],
            None,
        ),
        (
            "down met obstacle in its takeoff 3 times, and each time it planned anew",
            [3, 6, 9],
            None,
        ),
    ]


def test_a_takeover_after_the_same_event_in_three_logs_is_reported():
    episodes = [Episode(i, STILL, source=f"{i}.ulg", epoch=i) for i in range(4)]
    incidents = [
        Incident(i, i, [Event(0.5, "saturation", "high"), Event(t, "human_override", "high")], None)
        for i, t in enumerate((1.0, 2.0, 3.0, 60.0))
    ]
    (found,) = corrections.find(episodes, incidents)
    assert (found.name, found.sources) == ("flight-saturation", ["0.ulg", "1.ulg", "2.ulg"])


def test_marked_runs_of_a_task_are_a_loop_of_their_own_that_needs_three(skills, envelope):
    episodes = history([(skills[0], 1.5, {"mode": "interpreter"})] * 5)
    episodes = [replace(each, mark="mine" if each.id < 4 else None) for each in episodes]
    episodes = [
        replace(e, track=Track(np.linspace(*e.track.times, 5), np.zeros((5, 3)))) for e in episodes
    ]
    found = list(task_loops.find(episodes, [], rules_of(envelope)))
    assert [(each.episodes, each.needed) for each in found] == [([1, 2, 3], 3), ([4, 5], 8)]
    assert found[0].name == "mine"
