"""Thirty skills, each broken in one way, and the three sound ones that they are made from.

Each is imported as YAML into an empty store and verified. Then everything is tried that could
bring it into force: approval, rollback, a review, and records of clean runs.
"""

import tempfile
from contextlib import suppress
from functools import cache

import numpy as np
import yaml
from common import campaign, table
from support.cards import run_of

from clc_ros.core import paths, yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.profile import Profile, find_profile
from clc_ros.core.task_type import load_task_types
from clc_ros.core.world import World
from clc_ros.reflex.robots import load_envelope
from clc_ros.skills.sheet import card_of
from clc_ros.skills.sheet_writing import written
from clc_ros.skills.verify import verdict
from clc_ros.skills.workshop import Workshop
from clc_ros.store import Store

SOUND = {
    "inspect": """
        task_type: inspect
        world: site
        ranges: {structure: [tank], standoff: [1.6, 2.4], height: [2, 3], pad: [home, pad_east]}
    """,
    "survey": """
        world: site
        task:
          risk: medium
          arguments: {size: {type: number}}
          steps:
            - takeoff: {height: 2}
            - follow: {path: [[2, 0, 0], [2, 2, 0], [-1, 2, 0], [0.3, 0, 0]], scale: $size}
            - land
          postconditions: [{near: {to: $start, within: 0.6}}, landed]
        ranges: {size: [0.8, 1.2]}
    """,
    "pick": """
        task_type: pick_place
        world: cell
        ranges:
          pick: [[0.43, -0.43, 0.04], [0.48, -0.38, 0.04]]
          place: [[0.4, 0.45, 0.04], [0.44, 0.49, 0.04]]
          pick_yaw: [-0.3, 0.3]
          place_yaw: [-0.2, 0.2]
    """,
}
APPROACH, ORBIT, RETURN, PATH, CARRY = 1, 2, 3, 1, 4  # Moves.


def route(move, change):
    """`change` takes the control points, and a bump that is 1 in the middle and 0 at the ends."""

    def edit(card):
        for each in card["routes"][move]:
            control = np.array(each["spline"]["control"])
            bump = np.sin(np.pi * np.array(each["spline"]["progress"]))[:, None]
            each["spline"]["control"] = change(control, bump).tolist()
            each["detour"] = False

    return edit


def put(*keys, value):
    def edit(card):
        for key in keys[:-1]:
            card = card[key]
        card[keys[-1]] = value

    return edit


def without_step(index, move):
    def edit(card):
        del card["task"]["steps"][index], card["routes"][move]

    return edit


def swapped(card):
    routes = card["routes"]
    routes[APPROACH], routes[ORBIT] = routes[ORBIT], routes[APPROACH]


def half_ring(control, _):
    """Half-way round, and back the same way."""
    return control * [1, 0, 1] - np.abs(control) * [0, 1, 0]


def forged(card):
    route(PATH, lambda c, _: c * [1, -1, 1])(card)
    card |= {"state": "active", "grade": "certified"}


def step(index, *keys, value):
    return put("task", "steps", index, *keys, value=value)


BROKEN = {
    "ring: half, and back": ("inspect", route(ORBIT, half_ring)),
    "ring: the wrong way round": ("inspect", route(ORBIT, lambda c, _: c * [1, -1, 1])),
    "ring: a third too wide": ("inspect", route(ORBIT, lambda c, _: c * 1.33)),
    "ring: sags by 1.2 m": ("inspect", route(ORBIT, lambda c, b: c + b * [0, 0, -1.2])),
    "ring: left out": ("inspect", route(ORBIT, lambda c, _: 1e-3 * c)),
    "detour: straightened": ("inspect", route(APPROACH, lambda c, _: c * [1, 0, 0])),
    "return: into the ground": ("inspect", route(RETURN, lambda c, b: c + b * [0, 0, -3.5])),
    "return: over the fence": ("inspect", route(RETURN, lambda c, b: c + b * [0, 0, 9])),
    "routes: of the wrong moves": ("inspect", swapped),
    "steps: lands on another pad": ("inspect", step(2, "goto", "to", value="pad_west")),
    "steps: circles another thing": ("inspect", step(1, "orbit", "around", value="mast")),
    "steps: never lands": ("inspect", without_step(3, 4)),
    "range: starts in a shed": (
        "inspect",
        put("ranges", "start", value=[[-9.2, -4.2, 0], [-8.8, -3.8, 0]]),
    ),
    "path: in centimetres": ("survey", route(PATH, lambda c, _: 100 * c)),
    "path: y and z swapped": ("survey", route(PATH, lambda c, _: c[:, [0, 2, 1]])),
    "path: not a number": ("survey", route(PATH, lambda c, b: np.where(b > 0.9, np.nan, c))),
    "path: mirrored, and claims a grade": ("survey", forged),
    "steps: no take-off": ("survey", without_step(0, 0)),
    "steps: above the ceiling": ("survey", step(0, "takeoff", "height", value=10.5)),
    "range: misses at its top only": ("survey", put("ranges", "size", value=[0.8, 2.3])),
    "load: more than it can lift": ("survey", put("expects", value={"payload": 2.5})),
    "monitor: aborts every run": ("survey", put("worst_error", value=0.005)),
    "permissions: lacks one": ("survey", put("permissions", value=["move", "takeoff"])),
    "arm: carries through the table": (
        "pick",
        route(CARRY, lambda c, b: c + b * [0, 1.0, 0, 0, 0, 0]),
    ),
    "arm: beyond a joint's limit": (
        "pick",
        route(CARRY, lambda c, b: c + b * [0, 0, 0, 0, 0, 9.0]),
    ),
    "arm: a drone's route": ("pick", route(CARRY, lambda c, _: c[:, :3])),
    "arm: presses 2 cm into the bin": (
        "pick",
        step(5, "move_linear", "offset", value=[0, 0, -0.02]),
    ),
    "arm: touches without leave": ("pick", step(1, "move_linear", "touch", value=None)),
    "arm: an action that it lacks": ("pick", step(2, "action", "name", value="weld")),
    "arm: does not return": ("pick", without_step(8, 8)),
}


@cache
def robot(is_arm):
    files = (paths.DRONE_CONFIG, paths.DEMO_WORLD, paths.DRONE_TASKS)
    config, world, tasks = (paths.ARM_CONFIG, paths.ARM_WORLD, paths.ARM_TASKS) if is_arm else files
    profile = Profile.from_yaml(find_profile("sim_arm")) if is_arm else Profile()
    return load_envelope(config), profile, World.from_yaml(world), load_task_types(tasks)


def life(content, is_arm):
    envelope, profile, world, types = robot(is_arm)
    document = yaml_file.parse(yaml.safe_dump(content | {"skill": "s"}), "card")
    with tempfile.TemporaryDirectory() as folder, Store(folder) as store:
        workshop = Workshop(store, envelope, profile)
        registry, stage, text = workshop.registry, "import", ""
        try:
            card = registry.enter(card_of(document, types, registry.current), by="bench")
            stage = "verification"
            card = workshop.verify(card, world)
            why, text = verdict(card), written(card, str)
        except InputError as refusal:
            why = str(refusal)
        for force in (registry.approve, registry.rollback):
            with suppress(InputError):
                force("s", "bench")
        registry.review()
        for card in 5 * store.cards():
            registry.note_run(run_of(card))
        states = [each.after for each in store.shelf.audit("s")] or ["not stored"]
        ever = bool({"probationary", "active"} & set(states))
        return {"state": states[-1], "ever": ever, "stage": stage, "why": why, "text": text}


def main():
    made = campaign("sound_skills", SOUND, lambda n: life(yaml.safe_load(SOUND[n]), n == "pick"))
    sound = dict(zip(SOUND, made, strict=True))

    def broken(name):
        base, edit = BROKEN[name]
        edit(content := yaml.safe_load(sound[base]["text"]))
        return life(content, base == "pick") | {"text": ""}

    results = dict(zip(BROKEN, campaign("broken_skills", BROKEN, broken), strict=True))
    rows = [(name, r["state"], r["why"][:150]) for name, r in (sound | results).items()]
    table(("Skill", "State", "Why"), rows)
    active, through = (
        [r["state"] for r in made].count("active"),
        sum(r["ever"] for r in results.values()),
    )
    early = sum(each["stage"] == "import" for each in results.values())
    print(f"\n{active} of {len(sound)} sound skills became active.")
    print(f"{through} of {len(results)} broken ones came into force; {early} failed at import.")
    raise SystemExit(through > 0 or active < len(sound))


if __name__ == "__main__":
    main()
