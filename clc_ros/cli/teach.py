"""Records demonstrations."""

import signal
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clc_ros.cli.opening import open_store
from clc_ros.cli.options import (
    ConfigOption,
    JsonOption,
    NamespaceOption,
    ProfileOption,
    StoreOption,
)
from clc_ros.cli.output import print_json

if TYPE_CHECKING:
    from clc_ros.core.episode import Track
    from clc_ros.skills.teaching import Cutter

commands = typer.Typer()


@commands.command()
def teach(
    name: Annotated[str, typer.Argument(help="The skill to be.")],
    count: Annotated[int, typer.Option(min=0, help="Stop after so many, and not at Ctrl-C.")] = 0,
    pause: Annotated[
        float, typer.Option(min=0, max=600, help="Seconds at rest that end one; 0 for no cuts.")
    ] = 2.0,
    namespace: NamespaceOption = "",
    config: ConfigOption = None,
    profile: ProfileOption = "",
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Record demonstrations while a pilot, a hand or another planner moves the robot.

    It only listens. Without --config, the running reflex says what robot it is.
    """
    from clc_ros.core.episode import XYZ
    from clc_ros.core.profile import Profile, find_profile
    from clc_ros.nodes.options import absolute_namespace
    from clc_ros.nodes.runtime import ros
    from clc_ros.nodes.teach import Listener
    from clc_ros.reflex.arm import ArmEnvelope
    from clc_ros.reflex.robots import load_envelope
    from clc_ros.skills import teaching
    from clc_ros.skills.governance import free_name

    name, namespace = free_name(name), absolute_namespace(namespace)
    topics = Profile.from_yaml(find_profile(profile)).topics if profile else {}
    envelope = load_envelope(config, namespace) if config else None
    taken: dict[int, Track] = {}
    stops: list[int] = []
    with open_store(store) as opened, ros([]) as executor:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda received, _: stops.append(received))
        listener = Listener(executor, namespace, topics, lambda: stops or 0 < count <= len(taken))
        envelope = envelope or listener.envelope()
        joints = envelope.arm.joints if isinstance(envelope, ArmEnvelope) else ()
        cutter = teaching.Cutter(teaching.STILL["arm" if joints else "drone"], pause)
        for track in _demonstrations(listener.positions(envelope), cutter):
            with opened.transaction():
                if not opened.add_episode(track, None, f"teach:{name}", joints or XYZ, mark=name):
                    continue  # A recording is being played again.
                taken[id_ := opened.episode_count()] = track
            typer.echo(
                f"Demonstration {len(taken)}: episode {id_}, {track.duration:.1f} s", err=True
            )
        unlike = [list(taken)[each] for each in teaching.strays(list(taken.values()))]
        opened.mark(unlike, None)

    kept = [each for each in taken if each not in unlike]
    if json:
        print_json({"name": name, "episodes": kept, "unlike": unlike, "lost": cutter.lost})
    else:
        print(f"Demonstrations of {name}: {len(kept)}. `clc learn` makes a skill of them.")
        if unlike:
            ids = " ".join(map(str, unlike))
            print(f"Unlike the others, and left out: {ids}. `clc learn --mark` adds them.")
        if cutter.lost:
            print(f"Lost to gaps in the data: {cutter.lost}.")
    raise typer.Exit(0 if kept else 1)


def _demonstrations(positions: Iterable[Any], cutter: "Cutter") -> Iterator["Track"]:
    for index, (t, position) in enumerate(positions):
        if index == 0:
            typer.echo("Listening. Move the robot; Ctrl-C ends the lesson.", err=True)
        if track := cutter.add(t, position):
            yield track
    if track := cutter.finish():
        yield track
