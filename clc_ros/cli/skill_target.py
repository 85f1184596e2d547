"""The robot and the world that a command on a skill means."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from clc_ros.core import paths
from clc_ros.core.errors import InputError

if TYPE_CHECKING:
    from clc_ros.core.card import Card
    from clc_ros.core.policy import Policy
    from clc_ros.core.profile import Profile
    from clc_ros.core.progress import Progress
    from clc_ros.core.workers import Workers
    from clc_ros.core.world import World
    from clc_ros.reflex.robots import AnyEnvelope
    from clc_ros.skills.workshop import Workshop
    from clc_ros.store import Store


@dataclass(frozen=True)
class Target:
    config: Path
    envelope: "AnyEnvelope"
    profile: "Profile"
    policy: "Policy"

    @classmethod
    def of(cls, config: Path | None, profile: str, robot: str = "") -> "Target":
        from clc_ros.core.policy import Policy
        from clc_ros.nodes.options import find_setup, for_simulation
        from clc_ros.reflex.robots import load_envelope

        setup = find_setup(robot, config, profile=profile)
        envelope = load_envelope(setup.config)
        actions = for_simulation(setup, envelope.robot).load_profile()
        return cls(setup.config, envelope, actions, Policy.from_yaml(setup.config))

    @classmethod
    def for_card(cls, card: "Card", config: Path | None, profile: str) -> "Target":
        """A shipped robot stands in only for a card that has known no other."""
        is_arm = card.definition.for_an_arm
        target = cls.of(config, profile, "arm" if is_arm and not config else "")
        if not config and card.verification and not card.verified_under(target.envelope.digest()):
            raise InputError(f"{card.label} is for no shipped robot; give --config")
        return target

    def world_for(self, card: "Card", file: Path | None, store: "Store") -> "World":
        """Without a file, the map that it was verified with, if that is shipped or recorded."""
        from clc_ros.core.footing import map_digest
        from clc_ros.core.world import World

        if file:
            return World.from_yaml(file)
        if card.world is None:
            return World()
        shipped = [World(), *map(World.from_yaml, (paths.DEMO_WORLD, paths.ARM_WORLD))]
        recorded = [each.record.task.world for each in reversed(store.episodes()) if each.record]
        for world in (each for each in (*recorded, *shipped) if each.name == card.world):
            if card.verification is None or card.verification.world == map_digest(card, world):
                return world.with_shapes(world.surveyed)
        raise InputError(f"{card.label} is for the world {card.world}; give --world")

    def workshop(self, store: "Store", progress: "Progress", workers: "Workers") -> "Workshop":
        from clc_ros.skills.workshop import Workshop

        return Workshop(store, self.envelope, self.profile, self.policy, progress, workers)
