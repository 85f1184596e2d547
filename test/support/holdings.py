"""All that a store holds, as plain data, read through the code under test."""

import hashlib
from pathlib import Path

from rosbags.highlevel import AnyReader

from clc_ros.core.trace import levels
from clc_ros.ratchet.status import status
from clc_ros.store import Store


def holdings(root):
    with Store(root) as store:
        versions = [card for name in store.shelf.names() for card in store.shelf.versions(name)]
        ratchet = status(store, "drone")
        return {
            "episodes": list(map(_episode, store.episodes())),
            "skills": [_skill(card, store) for card in versions],
            "incidents": list(map(_incident, store.incidents())),
            "notes": [len(store.timeline.notes(each)) for each in ("event", "feature", "outcome")],
            "trace": [len(store.trace.events()), levels(store.trace.events()).level],
            "suites": [[each["name"], each["status"], each["score"]] for each in ratchet["suites"]],
            "escrow": len(ratchet["escrow"]),
        }


def _episode(episode):
    track, record = episode.track, episode.record
    digest = hashlib.sha256(track.times.tobytes() + track.positions.tobytes()).hexdigest()[:8]
    task = record and [record.task.name, record.mode, record.skill, record.ok, len(record.moves)]
    return [episode.id, digest, episode.mark, task]


def _skill(card, store):
    """A card whose digest had changed would have lost its evidence and its approval."""
    standing = [card.verification.content == card.content, card.approved]
    counts = [len(card.verification.probes), len(store.shelf.audit(card.name))]
    return [card.label, card.state, card.grade, *standing, *counts, store.shelf.usage(card).runs]


def _incident(incident):
    if not incident.clip:
        return [incident.id, list(incident.causes), None]
    with AnyReader([Path(incident.clip)]) as bag:
        return [incident.id, list(incident.causes), sum(1 for _ in bag.messages())]
