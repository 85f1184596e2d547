from dataclasses import dataclass, field
from pathlib import Path

from clc_ros.core import paths
from clc_ros.core.profile import Profile
from clc_ros.core.schema import Point
from clc_ros.core.world import World


@dataclass(frozen=True)
class Setup:
    """The user's files, and the store that a stack works on."""

    config: Path = paths.DRONE_CONFIG
    world: Path | None = None  # None: open ground.
    tasks: Path = paths.DRONE_TASKS
    store: Path = field(default_factory=paths.default_store)
    profile: Path | None = None  # None: the stack's own topics, and no named actions.

    def load_profile(self) -> Profile:
        return Profile.from_yaml(self.profile) if self.profile else Profile()

    def load_world(self) -> World:
        return World.from_yaml(self.world) if self.world else World()


def spawn_point(world: World) -> Point:
    """Where a simulated robot starts: the place called `home`, or else the origin."""
    home = world.places.get("home")
    return home.position if home else (0.0, 0.0, world.ground)
