"""One version of the stack, as data that any worker can run."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from tempfile import TemporaryDirectory
from typing import Any, Self

from clc_ros.core.card import Card
from clc_ros.core.policy import Policy
from clc_ros.core.profile import Profile
from clc_ros.core.setup import Setup
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.reflex.robots import AnyEnvelope, envelope_from_json, load_envelope
from clc_ros.routing.router import Router
from clc_ros.routing.settings import RouterSettings
from clc_ros.sim.scenario import Scenario
from clc_ros.store import Store

_DEADLINE = 600.0  # s for an interpreter, so that a busy machine changes no result

restored = lru_cache(maxsize=4)(envelope_from_json)  # A worker covers an arm's links only once.


@dataclass(frozen=True)
class Stack:
    envelope_json: str
    vehicle_json: str  # The simulated robot is built from this envelope.
    profile: Profile
    policy: Policy
    router: RouterSettings
    effort: int = 1
    cards: tuple[Card, ...] = ()

    @classmethod
    def of(cls, setup: Setup, vehicle: AnyEnvelope | None = None) -> Self:
        """Without any skill."""
        envelope, router = load_envelope(setup.config), RouterSettings.from_yaml(setup.config)
        needs_ros = router.interpreter.startswith("action:")
        interpreter = "built_in" if needs_ros else router.interpreter
        return cls(
            envelope.model_dump_json(),
            (vehicle or envelope).model_dump_json(),
            setup.load_profile(),
            Policy.from_yaml(setup.config),
            router.model_copy(update={"deadline": _DEADLINE, "interpreter": interpreter}),
        )

    @property
    def envelope(self) -> AnyEnvelope:
        return restored(self.envelope_json)

    @property
    def vehicle(self) -> AnyEnvelope:
        return restored(self.vehicle_json)

    @property
    def configuration(self) -> dict[str, str | int]:
        models = ("envelope", "vehicle", "profile", "policy", "router")
        return {name: getattr(self, name).digest() for name in models} | {"effort": self.effort}

    @property
    def skills(self) -> list[str]:
        return [f"{card.label} {card.content}" for card in self.cards]

    def digest(self) -> str:
        cards = [card.digest() for card in self.cards]
        return hashlib.sha256(f"{self.configuration} {cards}".encode()).hexdigest()[:16]

    def with_memory(self, store: Store) -> Self:
        """With the skills that are in force there, and the effort that was kept."""
        cards = tuple(card for card in store.cards() if card.in_force)
        return replace(self, cards=cards, effort=store.ledger.effort(self.envelope.robot))

    def without_skills(self) -> Self:
        return replace(self, cards=())

    def seen_by(self, scenario: Scenario) -> Self:
        """Only what can bear on it, so that its results outlast other changes."""
        site = scenario.world or scenario.script.world
        cards = [
            card
            for card in self.cards
            if site and card.task_type in scenario.task_types and card.world in (None, site.name)
        ]
        for card in cards:
            cards += [each for each in self.cards if each.label in card.calls and each not in cards]
        plans = any(order.latency < "L3" for order in scenario.script.orders)
        return replace(self, cards=tuple(cards), effort=self.effort if plans else 1)

    @contextmanager
    def routing(
        self, world: World, types: Mapping[str, TaskType], seed: int, clock: Callable[[], float]
    ) -> Iterator[Router]:
        """On a store of its own, so that nothing that it does counts as the robot's own work."""
        with TemporaryDirectory(prefix="clc-ratchet-") as folder, Store(folder) as store:
            store.database.execute("PRAGMA synchronous = OFF")
            for card in self.cards:
                store.shelf.put(card)
            store.ledger.set_effort(self.envelope.robot, self.effort)
            given: dict[str, Any] = {"settings": self.router, "policy": self.policy, "clock": clock}
            yield Router(
                store, self.envelope, world, types, seed, False, self.profile.actions, **given
            )
