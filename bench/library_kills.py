"""Kills a process that changes the registry without pause, and checks what it leaves."""

import contextlib
import os
import random
import signal
import tempfile
import time

import common  # noqa: F401
from rich.console import Console
from rich.progress import track
from support.cards import hop, run_of, verified

from clc_ros.core import paths
from clc_ros.core.errors import InputError
from clc_ros.core.policy import Policy
from clc_ros.reflex.envelope import Envelope
from clc_ros.skills import guards
from clc_ros.skills.registry import Registry
from clc_ros.store import Store

KILLS = 200
ENVELOPE = Envelope.from_yaml(paths.DRONE_CONFIG)


def churn(folder, seed, started):
    rng, store = random.Random(seed), Store(folder)
    registry = Registry(store, Policy())
    os.write(started, b".")
    while True:
        name = store.shelf.renamed("hop")
        card = verified(hop(name, rng.choice(["low", "high"]), rng.uniform(2, 3)), ENVELOPE)
        change, *arguments = rng.choice(
            [
                (registry.enter, card),
                (registry.approve, name, "bench"),
                (registry.rollback, name, "bench"),
                (registry.retire, name, "enough"),
                (registry.rename, name, "jump" if name == "hop" else "hop", "bench"),
                (registry.note_run, run_of(store.shelf.get(name) or card, rng.choice(["", "x"]))),
            ]
        )
        with contextlib.suppress(InputError):
            change(*arguments)


def is_sound(store):
    """One name, at most one version in force, that one fit, and each state as the audit has it."""
    shelf = store.shelf
    if store.database.execute("PRAGMA integrity_check").fetchone() != ("ok",):
        return False
    cards = [card for name in shelf.names() for card in shelf.versions(name)]
    audited = {each.version: each.after for name in shelf.names() for each in shelf.audit(name)}
    in_force = [card for card in cards if card.in_force]
    return (
        len(shelf.names()) <= 1
        and len(in_force) <= 1
        and not any(guards.unfit(card, Policy()) for card in in_force)
        and all(audited.get(card.version, card.state) == card.state for card in cards)
    )


with tempfile.TemporaryDirectory() as folder:
    sound = 0
    for seed in track(range(KILLS), "Killing", auto_refresh=False, console=Console(stderr=True)):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            try:
                churn(folder, seed, writer)
            finally:
                os._exit(1)
        os.close(writer)
        os.read(reader, 1)
        os.close(reader)
        time.sleep(random.Random(seed).uniform(0.01, 0.1))
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        with Store(folder) as store:
            sound += is_sound(store)
            changes = store.shelf.changes()
print(f"Sound after {sound} of {KILLS} kills, among {changes} changes of cards.")
raise SystemExit(sound < KILLS)
