import random
import subprocess
import sys

import numpy as np
from support.command import clc, clc_json

from clc_ros.core.episode import Track
from clc_ros.core.trace import Event, levels
from clc_ros.recorder import Recorder
from clc_ros.store import Store, trace

KINDS = ["observe", "remember", "recall", "act", "act", "outcome", "revise"]


def random_trace(rng):
    events, run = [], 1
    for id_ in range(1, rng.randint(1, 30)):
        run += rng.random() < 0.1
        kind, earlier = rng.choice(KINDS), range(max(id_ - 6, 0), id_)  # 0 has been trimmed.
        fields = {
            "act": {"trigger": rng.choice(["request", "self"])},
            "outcome": {"about": rng.choice(earlier)},
            "revise": {
                "made_by": rng.choice(["agent", "user"]),
                "governance": rng.choice(["approved", "bounded", "none"]),
            },
        }
        uses = tuple(each for each in earlier if rng.random() < 0.3)
        events.append(Event(id_, 0.0, run, kind, "", uses, **fields.get(kind, {})))
    return events


def level_by_definition(events):
    by_id, ancestors = {e.id: e for e in events}, {}
    for e in events:
        ancestors[e] = {a for u in e.uses if u in by_id for a in (by_id[u], *ancestors[by_id[u]])}
    pairs = [(a, e) for e in events for a in ancestors[e]]
    acts = {e.id for e in events if e.kind == "act"}
    recalling = {e.kind for a, e in pairs if a.kind == "remember" and a.run != e.run}
    shown = [
        events,
        recalling,
        recalling & {"act", "observe", "outcome"},
        any(e.trigger == "self" for e in events),
        any(a.about in acts and e.kind in ("act", "revise") for a, e in pairs)
        and any(e.kind in ("observe", "outcome", "remember") and acts & {*e.uses} for e in events),
        any(a.made_by == "agent" and a.governance != "none" and e.id in acts for a, e in pairs),
        False,
    ]
    return [*map(bool, shown)].index(False) - 1 if events else None


def test_the_level_is_what_its_definition_says_on_random_traces():
    rng, seen = random.Random(0), set()
    for _ in range(1500):
        events = random_trace(rng)
        proof = levels(events)
        assert proof.level == level_by_definition(events)
        assert (
            proof.level is None or levels(sorted(evidence(proof), key=id_of)).level == proof.level
        )
        seen.add(proof.level)
    assert seen == {None, 0, 1, 2, 3, 4, 5}


def evidence(proof):
    return {each for chain in proof.evidence for each in chain}


def id_of(event):
    return event.id


def test_a_run_lasts_while_any_process_of_the_stack_lives(tmp_path):
    joining = (
        "import sys, clc_ros.store as s; s.Store(sys.argv[1]).trace.join_run(); print(); input()"
    )
    command = [sys.executable, "-u", "-c", joining, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        for _ in range(2):
            Recorder(tmp_path).close()
        assert Store(tmp_path).trace.run == 1
        other.kill()
    Store(tmp_path).add_episode(Track(np.arange(2.0), np.eye(2, 3)), source="a log")
    assert [each.run for each in Store(tmp_path).trace.events()] == [1]
    Recorder(tmp_path).close()
    assert Store(tmp_path).trace.run == 2


def prove_l3(root):
    with Store(root) as store:
        memory = store.trace.note("remember", "a\x1b[2J\nlog")
    with Store(root) as store:
        store.trace.join_run()
        with store.trace.acting("learn", "self", [memory]):
            pass


def test_old_events_go_and_the_evidence_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(trace, "MOST_EVENTS", 1000)
    prove_l3(tmp_path)
    with Store(tmp_path) as store:
        with store.transaction():
            for _ in range(2600):
                store.trace.note("observe", "nothing")
        events = store.trace.events()
    assert (500 < len(events) <= 1002, levels(events).level) == (True, 3)


def test_a_small_budget_trims_the_trace_and_keeps_its_evidence(tmp_path):
    prove_l3(tmp_path)
    with Store(tmp_path) as store, store.transaction():
        for _ in range(1500):
            store.trace.note("observe", "x" * 200)
    Recorder(tmp_path, budget_bytes=150_000).close()
    events = Store(tmp_path).trace.events()
    assert (len(events) < 300, levels(events).level) == (True, 3)


def test_the_command_gives_the_evidence_and_what_is_lacking(tmp_path):
    Store(tmp_path).close()
    empty = clc_json("levels", "--store", tmp_path)
    assert (empty["level"], empty["proved"], empty["evidence"]) == (0, False, {})
    prove_l3(tmp_path)
    text = clc("levels", "--store", tmp_path).stdout
    assert text.startswith("The trace proves L3.")
    assert "run 1  act (self): learn  [uses 1]" in text
    assert "L4 needs an outcome" in text
    assert "a [2J log" in text
