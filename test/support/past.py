"""A hand-written store whose figures can be worked out by hand. All its text is unruly."""

import numpy as np

from clc_ros.core.card import Card
from clc_ros.core.episode import Track
from clc_ros.core.evidence import Probe, Verification
from clc_ros.core.incident import Event, Note
from clc_ros.core.standing import AuditEntry
from clc_ros.ratchet import records
from clc_ros.store import Store
from support.cards import hop, run_of

UNRULY = '=1+1, "</script><img src=x onerror=alert(1)><a href=x>{{7*7}}</a> %{x} &lt; é'
# The mode, the milliseconds to decide, and the failure.
TASKS = [
    ("interpreter", 100, ""),
    ("interpreter", 300, ""),
    ("interpreter", 900, UNRULY),
    ("interpreter", 50, "cancelled"),
    ("refused", 1, "no"),
    ("skill", 10, ""),
    ("skill", 20, ""),
    ("skill", 30, UNRULY),
]


def write_past(root):
    with Store(root) as store:
        epoch = store.timeline.new_epoch(robot=UNRULY, budget=50_000_000)
        card = _skills(store)
        for number, (mode, ms, failure) in enumerate(TASKS):
            times = 10.0 * number + np.arange(9.0)
            record = run_of(card, failure, decision_ms=ms, began=times[0], ended=times[-1])
            skill = {} if mode == "skill" else {"skill": None, "skill_fault": ""}
            record = record.model_copy(update={"mode": mode, "reason": UNRULY} | skill)
            track = Track(times, np.column_stack([times % 10, np.sin(times), 2 + np.cos(times)]))
            store.add_episode(track, record, epoch=epoch, robot=UNRULY)
        store.add_episode(track, run_of(card, "rehearsed in vain", rehearsal=True))
        store.add_episode(Track(times, track.positions + 1), source=UNRULY, robot="kite")
        store.add_episode(Track(times, times[:, None]), source="joints.csv", names=("j1",))
        event = Event(72.0, UNRULY, "critical", data={UNRULY: float("nan")})
        store.incident_log.add(epoch, [Event(500.0, "evicted long ago", "low")])
        store.incident_log.add(epoch, [event])
        frame = Note(71.5, "feature", "keyframe", {"topic": UNRULY}, picture=_jpeg())
        store.timeline.add(epoch, [event.note, frame])
        _ratchet(store)
    return root


def _skills(store):
    def probe(stage, outcome, height=1.5, **conditions):
        known = {"stage": stage, "outcome": outcome, "conditions": conditions}
        failure = "" if outcome == "passed" else UNRULY
        return Probe(arguments={"height": height}, start=(0, 0, 0), failure=failure, **known)

    probes = [probe("synthetic", "passed", 1.2 + i / 40) for i in range(29)]
    probes += [probe("synthetic", "declined"), probe("boundary", "failed", wind=6.0, noise=3.0)]
    probes += [probe("boundary", "passed" if w < 7 else "failed", wind=w) for w in (5, 7.5, 10)]
    wind = {"role": "precondition", "low": [0], "high": [4], "unit": UNRULY, "evidence": UNRULY}
    fields = hop(purpose=UNRULY, failure_modes=[UNRULY], grade="adversarial-tested").model_dump()
    fields["variables"]["wind"] = wind
    evidence = Verification(content="", envelope="", world=None, probes=probes)
    card = Card.model_validate(fields | {"verification": evidence, "state": "active"})
    store.shelf.note_usage(card := store.shelf.add(card), runs=10, successes=5, in_force_since=1.0)
    store.shelf.add(card.model_copy(update={"state": "tested"}))
    store.shelf.add(hop("höhe", state="retired", provenance={"made_by": "user"}))
    said = {"name": "hop", "version": 1, "by": UNRULY, "reason": UNRULY}
    store.shelf.note(AuditEntry(at=1.0, before=None, after="candidate", **said))
    return card


def _ratchet(store):
    case = records.Case(scenario="gust", stream="fresh", seed=1)
    texts = dict.fromkeys(("origin", "type", "detail"), UNRULY)
    suite = records.Standing(
        name=UNRULY, status="regression", score=0.5, threshold=0.9, vetoes=[UNRULY]
    )
    state = records.State(
        robot="drone",
        cycle=1,
        suites={UNRULY: suite},
        escrow=[
            records.Residual(
                id=1, source="field", severity="high", case=case, opened=1, due=2, **texts
            )
        ],
        clusters={"a": records.Cluster(name=UNRULY, cause="", scenario="gust", failures=2)},
    )
    cycle = records.Cycle(
        **{"cycle": 1, "time": 1.0, "version": 1, "held_out_before": 0.25, "held_out": 0.5},
        suites={UNRULY: records.Mark(status="frontier", score=0.5, threshold=0.9)},
        changes=[records.Change(step="refit", summary=UNRULY, verdict="rolled_back")],
        **{"graduated": [], "regressed": [], "runs": {}, "residuals": 1, "cost": records.Cost()},
    )
    store.ledger.put("drone", "state", "", state.model_dump_json())
    store.ledger.put("drone", "cycle", "1", cycle.model_dump_json())


def _jpeg():
    import cv2

    ramp = np.add.outer(np.arange(48), 3 * np.arange(64)).astype(np.uint8)
    return cv2.imencode(".jpg", ramp)[1].tobytes()
