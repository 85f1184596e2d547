"""The command that turns what the store remembers into skills."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clc_ros.cli.opening import open_store, open_workers
from clc_ros.cli.options import (
    ConfigOption,
    JobsOption,
    JsonOption,
    ProfileOption,
    SchedulerOption,
    StoreOption,
    WorldOption,
    valued,
)
from clc_ros.cli.output import plain, print_json, showing_progress
from clc_ros.cli.skill_target import Target
from clc_ros.core.errors import InputError

if TYPE_CHECKING:
    from clc_ros.core.episode import Episode
    from clc_ros.skills.learner import Loop

commands = typer.Typer()


@commands.command()
def learn(
    episodes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[EPISODE]...",
            help="To mark: ids, such as 7 or 7-12, or imported files or their folder.",
            show_default=False,
        ),
    ] = None,
    mark: Annotated[str, valued("NAME", "The episodes are one loop.")] = "",
    unmark: Annotated[bool, typer.Option("--unmark", help="Take their mark away.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only list the loops and their sums.")
    ] = False,
    config: ConfigOption = None,
    world: WorldOption = None,
    profile: ProfileOption = "",
    jobs: JobsOption = 0,
    scheduler: SchedulerOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Find repeated work in the store, and turn it into skills that are verified in the sandbox.

    With --config or --world, it also verifies imported cards, and what a change has blocked.
    """
    from clc_ros.core.world import World
    from clc_ros.skills.governance import free_name

    if bool(episodes) != (bool(mark) != unmark) or (mark and unmark):
        raise InputError("episodes go with either --mark NAME or --unmark")
    if episodes and dry_run:
        raise InputError("a mark is stored, so it does not go with --dry-run")
    target, site_map = Target.of(config, profile), World.from_yaml(world) if world else World()
    news = []
    with (
        open_store(store) as opened,
        showing_progress() as progress,
        open_workers(jobs, scheduler, progress) as workers,
    ):
        if episodes:
            opened.mark(_chosen(episodes, opened.episodes()), free_name(mark) if mark else None)
        workshop = target.workshop(opened, progress, workers)
        if config and not dry_run:
            news += workshop.registry.review()
        if (config or world) and not dry_run:
            news += workshop.catch_up(site_map, other_robots=config is not None)
        loops = workshop.learner.survey() if dry_run else workshop.learner.learn()
    if json:
        print_json({"loops": list(map(_document, loops)), **({"news": news} if news else {})})
    else:
        lines = [*news, *(line for loop in loops for line in _lines(loop))]
        print(*map(plain, lines or ["Nothing in the store repeats."]), sep="\n")


def _chosen(words: list[str], episodes: list["Episode"]) -> list[int]:
    chosen = []
    for word in words:
        if ids := re.fullmatch(r"([0-9]{1,12})(?:-([0-9]{1,12}))?", word):
            found = [e.id for e in episodes if int(ids[1]) <= e.id <= int(ids[2] or ids[1])]
        else:
            path = Path(word).expanduser().resolve()
            sources = ((each.id, Path(each.source).resolve()) for each in episodes if each.source)
            found = [id_ for id_, source in sources if source.is_relative_to(path)]
        if not found:
            raise InputError(f"{word}: is no episode's id, and no file that was imported")
        chosen += found
    return chosen


def _document(loop: "Loop") -> dict[str, Any]:
    worth = loop.worth
    totals = {"benefit": worth.benefit, "cost": sum(worth.costs.values())}
    return asdict(loop) | {"worth": asdict(worth) | totals}


def _lines(loop: "Loop") -> list[str]:
    ids = " ".join(map(str, loop.episodes[:12])) + (" ..." if len(loop.episodes) > 12 else "")
    lines = [loop.reason, f"  episodes: {ids}"]
    lines += [f"  {loop.remark}"] * (loop.remark not in loop.reason)
    return lines if str(loop.worth) in loop.reason else [*lines, f"  sum: {loop.worth}"]
