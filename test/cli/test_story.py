import re

import numpy as np
import pytest
from support.command import clc, clc_json
from support.story import check_clips, check_revision, check_tasks

from clc_ros.core.trace import levels
from clc_ros.store import Store


def test_the_drone_plans_learns_and_meets_its_hazards(story):
    check_tasks(story)


def test_each_hazard_leaves_a_clip_of_the_braking(story):
    check_clips(story)


def test_under_a_heavier_payload_the_skill_is_revised_and_used(story):
    check_revision(story, 0.25)


def test_only_requests_move_the_robot(story):
    acts = [each for each in Store(story["store"]).trace.events() if each.kind == "act"]
    own = [each.summary.split()[0] for each in acts if each.trigger == "self"]
    assert (own, len(acts) - len(own)) == (["learn", "demote", "revise"], len(story["tasks"]))


@pytest.mark.parametrize(
    ("change", "level"),
    [
        ("DELETE FROM trace WHERE kind = 'revise'", 4),
        ("UPDATE trace SET made_by = 'user' WHERE kind = 'revise'", 4),
        ("UPDATE trace SET governance = 'none' WHERE kind = 'revise'", 4),
        ("DELETE FROM trace WHERE id > (SELECT id FROM trace WHERE kind = 'revise')", 4),
        ("DELETE FROM trace WHERE kind = 'outcome'", 3),
        ("DELETE FROM trace WHERE trigger = 'self'", 2),
        ("DELETE FROM trace WHERE run = 2 AND kind != 'recall'", 1),
        ("DELETE FROM trace WHERE run = 2", 0),
        ("DELETE FROM trace WHERE kind = 'remember'", 0),
        ("DELETE FROM trace", None),
    ],
)
def test_each_lower_level_is_reported_when_evidence_is_taken_away(story, tmp_path, change, level):
    with Store(tmp_path) as copy, Store(story["store"]) as store:
        store.database.backup(copy.database)
        copy.database.execute(change)
        proof = levels(copy.trace.events())
    assert proof.level == level
    assert proof.lacks.startswith(f"L{0 if level is None else level + 1} needs")


def test_the_skill_is_listed_with_its_card(story):
    skills = clc_json("skills", "list", "--store", story["store"])["skills"]
    (skill,) = (each for each in skills if each["name"] == "inspect-site")
    assert (skill["version"], skill["state"], skill["grade"]) == (2, "active", "runtime-monitored")
    assert re.search(
        r"standoff +number +1.6 to 2.8 m",
        clc("skills", "show", "inspect-site", "--store", story["store"]).stdout,
    )


def test_skill_flights_keep_the_stand_off_that_was_asked(story, site):
    flights = [each for each in Store(story["store"]).episodes() if each.record.mode == "skill"]
    assert flights
    for episode in flights:
        arguments, orbit = episode.record.task.arguments, episode.record.moves[2]
        place, path = (
            site.places[arguments["structure"]],
            episode.track.at(np.arange(orbit.began, orbit.ended, 0.1)),
        )
        standoff = np.linalg.norm(path[:, :2] - place.position[:2], axis=1) - place.radius
        assert np.abs(standoff - arguments["standoff"]).max() < 0.25
        assert np.abs(path[:, 2] - arguments["height"]).max() < 0.15
