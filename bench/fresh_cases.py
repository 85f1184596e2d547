"""The demo's skills on cases that no verification has seen, beside the interpreter.

Usage: fresh_cases.py STORE [STORE ...], each as `clc demo` left it.
Arguments, start and every condition are drawn evenly from the card's ranges.
"""

import sys
from functools import partial

import numpy as np
from common import campaign, table

from clc_ros.core import paths
from clc_ros.core.evidence import success_bound
from clc_ros.core.plan import PlanningError
from clc_ros.core.profile import Profile
from clc_ros.planning.planner import plan
from clc_ros.planning.robots import space_of
from clc_ros.reflex.robots import load_envelope
from clc_ros.sim.conditions import spans_of
from clc_ros.sim.trial import Testbed
from clc_ros.skills import cases
from clc_ros.skills.attempt import planned
from clc_ros.skills.skill import Skill
from clc_ros.store import Store

CASES = 300
PEER_EVERY = 3  # The interpreter flies every third case too.


def drawn(card, example, testbed, seed):
    rng = np.random.default_rng(10_000 + seed)

    def value(variable):
        if variable.places:
            return str(rng.choice(variable.places))
        values = rng.uniform(variable.low, variable.high).tolist()
        return values[0] if len(values) == 1 else tuple(values)

    task = cases.changed(example, {n: value(v) for n, v in cases.inputs_of(card).items()})
    conditions = {name: value(card.variables[name]) for name in spans_of(testbed.envelope)}
    return cases.above_ground(task, testbed), conditions


def run(card, example, testbed, seed):
    task, conditions = drawn(card, example, testbed, seed)
    try:
        flown = testbed.run(task, planned(Skill(card), task, testbed.rules), conditions, seed)
    except PlanningError as refusal:
        return {"declined": str(refusal)}
    result = {"failure": flown.failure, "seconds": flown.truth.duration}
    if seed % PEER_EVERY == 0:
        motion = plan(space_of(testbed.rules).expand(task), task.world, testbed.rules, seed)
        peer = testbed.run(task, motion, conditions, seed)
        result |= {"peer_failure": peer.failure, "peer_seconds": peer.truth.duration}
    return result


def row(path):
    store = Store(path)
    card = store.shelf.get(store.cards()[0].name, 1)  # A revision is for a changed robot.
    example = next(each.record.task for each in store.episodes() if each.record)
    if len(example.start) == 3:
        testbed = Testbed(load_envelope(paths.DRONE_CONFIG))
    else:
        profile = Profile.from_yaml(paths.SHARE / "config/profiles/sim_arm.yaml")
        testbed = Testbed(load_envelope(paths.ARM_CONFIG), profile)
    results = campaign(f"fresh-{card.content}", range(CASES), partial(run, card, example, testbed))
    ran = [each for each in results if "declined" not in each]
    good = [each for each in ran if not each["failure"]]
    for failure in {each["failure"] for each in ran} - {""}:
        print(f"{card.label}: {failure}", file=sys.stderr)
    peers = [each["peer_failure"] for each in ran if "peer_failure" in each]
    pairs = [(r["seconds"], r["peer_seconds"]) for r in good if r.get("peer_failure") == ""]
    return (
        card.label,
        len(results) - len(ran),
        f"{len(good)} of {len(ran)}",
        f"{success_bound(len(good), len(ran)):.1%}",
        f"{peers.count('')} of {len(peers)}",
        "{:.2f} s, {:.2f} s".format(*np.mean(pairs, axis=0)),
    )


if __name__ == "__main__":
    headings = [
        "Skill",
        "Declined",
        "Succeeded",
        "At least",
        "Interpreter",
        "Motion: skill, interpreter",
    ]
    table(headings, [row(each) for each in sys.argv[1:]])
