"""Cards as people write, call and revise them. Nothing here runs the sandbox."""

import random
from dataclasses import replace

import pytest
import yaml
from support.cards import hop, verified

from clc_ros.core import yaml_file
from clc_ros.core.card import Route, Spline, Variable
from clc_ros.core.errors import InputError
from clc_ros.core.plan import Segment
from clc_ros.core.policy import Policy
from clc_ros.core.world import World
from clc_ros.planning import planner
from clc_ros.planning.robots import space_of
from clc_ros.sim.trial import Testbed
from clc_ros.skills import attempt, cases, drafting, edits
from clc_ros.skills.questions import open_questions
from clc_ros.skills.registry import Registry
from clc_ros.skills.sheet import card_of
from clc_ros.skills.sheet_writing import written
from clc_ros.store import Store

VISIT = """\
skill: visit
world: site
task:
  risk: medium
  arguments:
    height: {type: number, unit: m, min: 1, max: 5}
    pad: {type: place}
    via: {type: point}
  steps:
    - takeoff: {height: $height}
    - goto: {to: $via}
    - goto: {to: $pad, height: 2}
    - land
ranges:
  height: [2, 3]
  pad: [home, pad_east]
  via: [[0, -5, 2], [1, -4, 2]]
"""
LINE = Spline(control=[[i / 3, 0, 0] for i in range(4)], progress=[0, 0.3, 0.7, 1], duration=2)


@pytest.fixture
def registry(tmp_path):
    return Registry(Store(tmp_path), Policy())


@pytest.fixture
def read(registry, task_types):
    return lambda text: card_of(yaml_file.parse(text, "my.yaml"), task_types, registry.current)


def test_an_export_reads_back_as_the_same_skill_without_its_standing(read, envelope):
    route = Route(
        spline=LINE.model_copy(update={"control": [[i, 0.5, 0] for i in range(4)]}),
        span=1,
        demonstrations=3,
    )
    card = read(VISIT + "  wind: [0, 4]\nassumptions: {light: 'no: \"é\"'}\npace: 0.5\n")
    card = verified(card.model_copy(update={"routes": [[], [route], [], []]}), envelope)
    again = read(written(card.model_copy(update={"state": "active"}), str))
    assert (again.content, again.variables) == (card.content, card.variables)
    assert (again.state, again.grade, again.verification) == ("candidate", "unverified", None)


def test_a_card_may_lean_on_a_task_type(read, task_types):
    card = read("{skill: s, task_type: inspect, world: site, ranges: {structure: mast, pad: home}}")
    assert card.definition == task_types["inspect"] and len(card.routes) == 5
    assert (str(card.variables["standoff"]), card.variables["pad"].role) == (
        "1 to 6 m",
        "precondition",
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("skill: visit", "skill: ../../x", "my.yaml:1: skill: a name has"),
        ("skill: visit", "skill: inspect\napproval: {by: ada}", "my.yaml:2: approval: unknown key"),
        ("world: site\n", "", "world: is missing, though it uses the place 'home'"),
        ("height: [2, 3]", "hieght: [2, 3]", "my.yaml:15: ranges.hieght: is unknown; did you mean"),
        ("[2, 3]", "[3, 2]", "ranges.height: its lower end lies above"),
        ("[2, 3]", "[2, 6]", "6 is above the task type's maximum of 5"),
        ("[2, 3]", "[2, .nan]", "ranges.height: must be"),
        ("[2, 3]", "[2, 3, 4]", "ranges.height: must be"),
        ("[[0, -5, 2], [1, -4, 2]]", "[0, 1]", "ranges.via: needs a point for each end"),
        ("  pad: [home, pad_east]\n", "", "ranges.pad: is missing"),
        ("ranges:", "latency: L4\nranges:", "latency: input should be"),
        ("ranges:", "permissions: [move]\nranges:", "its steps also need land, takeoff"),
        ("ranges:", "routes: [[]]\nranges:", "are for 1 moves, and its steps make 4"),
        ("risk: medium", "risk: low", None),
        (
            "world: site\ntask:\n  risk: medium",
            "task_type: goto\ntask:\n  risk: low",
            "goto is medium",
        ),
        ("- land", "- call: {skill: gone}", "my.yaml:13: task.steps.3: there is no skill 'gone'"),
    ],
)
def test_a_mistake_is_named_with_its_place(read, old, new, message):
    text = VISIT.replace(old, new)
    assert text != VISIT
    if message is None:
        assert read(text).risk == "low"
        return
    with pytest.raises(InputError) as error:
        read(text)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("size", "sources", "message"),
    [
        (1, [], "3 values"),
        (7, [], "3 values"),
        (3, [[[0, 0, 0], [1]]], "3 values"),
        (3, [[]], "empty"),
    ],
)
def test_a_route_that_could_not_be_drawn_is_refused(read, size, sources, message):
    spline = LINE.model_copy(update={"control": [[i] * size for i in range(4)]})
    route = Route(spline=spline, span=1, demonstrations=1, sources=sources).model_dump()
    with pytest.raises(InputError, match=rf"routes\.1\.0: .*{message}"):
        read(VISIT + yaml.safe_dump({"routes": [[], [route], [], []]}))


def test_no_value_anywhere_in_a_card_ends_in_anything_but_a_message(read):
    route = Route(spline=LINE, span=1, demonstrations=1).model_dump()
    odd = [None, True, -1, 1e30, float("nan"), "", "$x", "é/..", [], [[]], [1, "a"], {}, {"min": 1}]
    rng, refused = random.Random(0), 0
    whole = yaml.safe_dump(yaml.safe_load(VISIT) | {"routes": [[], [route], [], []]})
    for _ in range(60):
        part = content = yaml.load(whole, yaml.CSafeLoader)
        while True:
            key = rng.choice(list(part) if isinstance(part, dict) else range(len(part)))
            if not (part[key] and isinstance(part[key], dict | list)) or rng.random() < 0.2:
                break
            part = part[key]
        part[key] = rng.choice(odd)
        try:
            read(yaml.dump(content, Dumper=yaml.CSafeDumper))
        except InputError:
            refused += 1
    assert refused > 40


CALLER = """
skill: twice
task:
  risk: medium
  arguments: {h: {type: number}}
  steps:
    - call: {skill: hop, arguments: {height: $h}}
    - call: {skill: hop, arguments: {height: 1.5}}
ranges: {h: [1.2, 1.8], wind: [0, 6]}
"""


def test_a_call_brings_the_steps_and_the_conditions_of_its_skill(read, registry, envelope):
    wind = Variable(role="precondition", low=[0], high=[4])
    registry.enter(verified(hop(variables=hop().variables | {"wind": wind}), envelope))
    card = read(CALLER)
    assert [step.takeoff.height for step in card.definition.steps[::2]] == ["$h", 1.5]
    assert (card.calls, card.variables["wind"].high) == (["hop@1"], [4])
    assert read(written(card, str)).content == card.content
    for old, new, message in [
        ("[1.2, 1.8]", "[1.2, 2.8]", "height is not within the range of hop@1"),
        ("height: 1.5", "height: 5", "height is not within"),
        ("{height: 1.5}", "{}", "'height' of hop is missing"),
        ("skill: twice", "skill: hop", "cannot call itself"),
        ("[0, 6]", "[5, 6]", "no wind suits both"),
    ]:
        with pytest.raises(InputError, match=message):
            read(CALLER.replace(old, new))


def test_splitting_and_merging_give_back_the_whole_range(read):
    card = read(VISIT)
    for key, at, parts in (
        ("height", "2.5", ["2 to 2.5 m", "2.5 to 3 m"]),
        ("pad", "home", ["home", "pad_east"]),
    ):
        halves = edits.split(card, key, at, "rest")
        assert [str(each.variables[key]) for each in halves] == parts
        assert edits.merged(*halves).content == card.content
    for key, at in (("height", "3"), ("pad", "home,pad_east"), ("via", "0,-5,2"), ("wind", "2")):
        with pytest.raises(InputError):
            edits.split(card, key, at, "rest")
    with pytest.raises(InputError, match="differ in their task type"):
        edits.merged(card, hop())


def test_a_split_and_a_merge_are_rolled_back_whole_after_a_rename(registry, envelope):
    def enter(*cards):
        return [registry.enter(verified(each, envelope), by="ada") for each in cards]

    enter(*edits.split(*enter(hop()), "height", "1.5", "high"))
    registry.rename("hop", "jump", "ada")
    registry.rollback("jump", "ada")
    assert not registry.find("high").in_force

    enter(edits.merged(registry.find("jump"), *enter(hop("other", highest=3.0))))
    assert not registry.rename("other", "leap", "ada").in_force
    registry.rollback("jump@1", "ada")
    assert registry.find("leap").in_force


def test_an_edit_does_not_lower_the_risk_tier_unasked(registry, envelope):
    def edited(risk, highest):
        card = hop(risk=risk, highest=highest, provenance={"made_by": "user"})
        return registry.enter(verified(card, envelope), by="ada")

    assert [edited(*each).state for each in [("high", 2), ("low", 2), ("low", 3)]] == ["tested"] * 3
    assert registry.approve("hop@3", "ada").in_force and edited("low", 4).in_force


def test_the_agent_does_not_bring_back_what_a_person_retired(registry, envelope):
    registry.enter(verified(hop(), envelope))
    registry.retire("hop", "it frightens the cows", "ada")
    assert [registry.enter(verified(hop(highest=h), envelope)).state for h in (3, 4)] == [
        "tested"
    ] * 2
    assert registry.approve("hop@3", "ada").in_force
    assert registry.enter(verified(hop(highest=5), envelope)).in_force


def test_an_answer_outlasts_the_version_and_a_no_takes_it_out_of_force(registry, envelope):
    def learned(height):
        variables = {
            "height": Variable(low=[height], high=[height]),
            "light": Variable(role="unknown"),
        }
        card = hop(variables=variables, monitoring={"watched": ["light"]})
        return registry.enter(verified(card, envelope))

    assert list(open_questions(learned(2))) == ["height", "light"]
    assert not registry.answer("hop", {"light": False}, "ada").in_force
    assert registry.obstacles(learned(3)) == ["it assumes light, which ada says does not hold"]
    assert not registry.enter(
        registry.find("hop").model_copy(update={"name": "part"}), by="ada"
    ).in_force
    assert registry.answer("hop", {"light": True}, "ada").in_force
    card = learned(4)
    assert card.in_force and list(open_questions(card)) == ["height"]
    assert (card.variables["light"].role, card.monitoring.watched) == ("precondition", [])
    with pytest.raises(InputError, match="no question on 'lihgt'"):
        registry.answer("hop", {"lihgt": True}, "ada")


def test_steps_that_miss_their_end_at_one_edge_of_the_range_are_found(read, envelope):
    text = """
        skill: nudge
        task:
          arguments: {size: {type: number}}
          steps: [{follow: {path: [[1, 0, 0]], scale: $size}}]
          postconditions: [{near: {to: $start, within: 1}}]
        ranges: {size: [0.1, %s]}
    """
    testbed, sound, broken = Testbed(envelope), read(text % 0.99), read(text % 1.01)
    example = drafting.example_of(sound, World(), testbed)
    drafting.check_ends(sound, example, testbed)
    with pytest.raises(InputError, match=r"size=1\.01, it ended 1\.01 m from"):
        drafting.check_ends(broken, example, testbed)


def test_a_route_must_take_its_path_in_order_and_may_round_its_corners(read, envelope):
    steps = "[{follow: {path: [[2, 0, 0], [2, 2, 0], [0, 2, 0], [0, 0, 0]]}}]"
    card = read(f"{{skill: square, task: {{steps: {steps}}}, ranges: {{start: [0, 0, 3]}}}}")
    testbed = Testbed(envelope)
    task = next(cases.drawn(card, drafting.example_of(card, World(), testbed), testbed))
    (segment,) = planner.plan(space_of(testbed.rules).expand(task), World(), testbed.rules)
    assert not attempt._skipped_work([segment], testbed.rules)
    backward = replace(segment.trajectory, positions=segment.trajectory.positions[::-1])
    assert "order" in attempt._skipped_work([Segment(segment.move, backward)], testbed.rules)
