"""Commands that try a skill in a simulator. They exit with 1 if it fails."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clc_ros.cli.opening import open_workers
from clc_ros.cli.options import (
    ByOption,
    ConfigOption,
    JobsOption,
    JsonOption,
    ProfileOption,
    ReasonOption,
    SchedulerOption,
    SkillArgument,
    StoreOption,
    TasksOption,
    WorldOption,
    pairs,
    valued,
)
from clc_ros.cli.output import plain, print_json, showing_progress
from clc_ros.cli.skill_library import library, task_types, tell, who
from clc_ros.cli.skill_target import Target
from clc_ros.core.errors import InputError, choices

if TYPE_CHECKING:
    from clc_ros.core.card import Card
    from clc_ros.core.workers import Workers
    from clc_ros.core.world import World
    from clc_ros.skills.registry import Registry
    from clc_ros.skills.workshop import Workshop
    from clc_ros.store import Store

_ANSWERS = {"yes": True, "y": True, "no": False, "n": False}


@dataclass(frozen=True)
class _Bench:
    target: Target
    world: "World"
    workshop: "Workshop"
    workers: "Workers"


@contextmanager
def _bench(
    card: "Card",
    store: "Store",
    config: Path | None,
    world: Path | None,
    profile: str,
    jobs: int = 0,
    scheduler: str | None = None,
) -> Iterator[_Bench]:
    target = Target.for_card(card, config, profile)
    site_map = target.world_for(card, world, store)
    if not config:
        typer.echo(f"This is for the shipped {target.envelope.robot}; see --config.", err=True)
    with showing_progress() as progress, open_workers(jobs, scheduler, progress) as workers:
        yield _Bench(target, site_map, target.workshop(store, progress, workers), workers)


def verify(
    name: SkillArgument,
    by: ByOption = "",
    config: ConfigOption = None,
    world: WorldOption = None,
    profile: ProfileOption = "",
    jobs: JobsOption = 0,
    scheduler: SchedulerOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Grade a card in the sandbox: the one just imported, or else the current one again."""
    with library(store, config) as (opened, registry):
        card = serving = registry.find(name)
        newest = registry.latest(card.name)
        if "@" not in name and newest and not newest.verification and newest.state != "retired":
            card = newest
        Target.for_card(serving, config, profile)
        with _bench(card, opened, config, world, profile, jobs, scheduler) as bench:
            result = bench.workshop.verify(card, bench.world, who(by))
        _conclude(registry, [result], json)


def revise(
    name: SkillArgument,
    ranges: Annotated[
        list[str] | None,
        valued("KEY=LOW:HIGH", "Add a parameter, or tighten anything. Or KEY=PLACE,...", "--range"),
    ] = None,
    file: Annotated[Path | None, valued("FILE", "Replace it by an edited card.")] = None,
    split: Annotated[str, valued("KEY=VALUE", "Keep what lies up to there, or those places.")] = "",
    into: Annotated[str, valued("NAME", "With --split, the skill for the rest.")] = "",
    merge: Annotated[str, valued("OTHER", "Take over another's range.")] = "",
    grade: Annotated[str, valued("GRADE", "Lower its grade.")] = "",
    probation: Annotated[bool, typer.Option("--probation", help="Return it there.")] = False,
    by: ByOption = "",
    reason: ReasonOption = "",
    config: ConfigOption = None,
    world: WorldOption = None,
    tasks: TasksOption = None,
    profile: ProfileOption = "",
    jobs: JobsOption = 0,
    scheduler: SchedulerOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Change a skill in one way. A new version must pass the old one's cases."""
    from clc_ros.core.evidence import GRADES
    from clc_ros.skills import edits
    from clc_ros.skills.governance import free_name
    from clc_ros.skills.sheet import read_card

    if sum(map(bool, (ranges, file, split, merge, grade, probation))) != 1:
        raise InputError("give one of --range, --file, --split, --merge, --grade and --probation")
    if into and not split:
        raise InputError("--into goes with --split")
    by, reason = who(by), plain(reason)
    with library(store, config) as (opened, registry):
        earlier = [card := registry.find(name)]
        if probation:
            return tell(
                registry, [registry.put_on_probation(name, reason or "asked for", by)], json
            )
        if grade:
            if grade not in GRADES:
                raise InputError(f"there is no grade {grade!r}; {choices(grade, GRADES)}")
            return tell(registry, [registry.demote(name, reason or "asked for", grade, by)], json)
        if file:
            written = read_card(file, task_types(tasks), registry.current, card.name)
            revisions = [edits.replaced(card, written)]
        elif split:
            if registry.latest(into := free_name(into or f"{card.name[:60]}-2")):
                raise InputError(f"the name {into} is taken; give another with --into")
            revisions = list(edits.split(card, *pairs([split]).popitem(), into))
        elif merge:
            earlier.append(registry.find(merge))
            revisions = [edits.merged(*earlier)]
        else:
            revisions = [edits.with_ranges(card, pairs(ranges))]
        revisions = [edits.explained(each, reason) for each in revisions]
        with _bench(card, opened, config, world, profile, jobs, scheduler) as bench:
            results = bench.workshop.revise(revisions, earlier, bench.world, by)
        return _conclude(registry, results, json, revisions)


def answer(
    name: SkillArgument,
    words: Annotated[list[str] | None, typer.Argument(metavar="[KEY=yes|no|LOW:HIGH]...")] = None,
    by: ByOption = "",
    config: ConfigOption = None,
    world: WorldOption = None,
    profile: ProfileOption = "",
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """List a skill's open questions, or answer them. A range leads to a new version."""
    from clc_ros.skills import edits
    from clc_ros.skills.questions import open_questions

    given = pairs(words)
    said = {key: _ANSWERS[text.lower()] for key, text in given.items() if text.lower() in _ANSWERS}
    with library(store, config) as (opened, registry):
        card = registry.find(name)
        questions = open_questions(card)
        if not given and json:
            return print_json({"questions": questions})
        if not given:
            lines = [plain(f"{key}: {text}") for key, text in questions.items()]
            return print(*lines or [f"{card.label} has no open questions."], sep="\n")
        tried = {key: text for key, text in given.items() if key not in said}
        for key in tried.keys() - (questions.keys() & card.definition.arguments):
            known = "answer yes or no" if key in questions else choices(key, questions)
            raise InputError(
                f"{card.name} has no question that {key}={tried[key]} answers; {known}"
            )
        edits.with_ranges(card, tried)  # A mistake in one answer leaves all as it was.
        card = registry.answer(name, said, who(by)) if said else card
        if not tried:
            return tell(registry, [card], json)
        revisions = [edits.with_ranges(card, tried)]
        with _bench(card, opened, config, world, profile) as bench:
            results = bench.workshop.revise(revisions, [card], bench.world, who(by))
        return _conclude(registry, results, json, revisions)


def certify(
    name: SkillArgument,
    scenarios: Annotated[
        list[str], typer.Argument(metavar="SCENARIO...", help="As for `clc validate`.")
    ],
    campaign: Annotated[str, valued("TEXT", "Your name for it, for the card.")],
    runs: Annotated[int, typer.Option(min=1, max=10_000, help="Of the skill itself.")] = 5,
    seeds: Annotated[int, typer.Option(min=1, max=10_000, help="Runs of each scenario.")] = 1,
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="For the scenarios' runs, to resume from.")
    ] = Path("validation"),
    by: ByOption = "",
    config: ConfigOption = None,
    world: WorldOption = None,
    profile: ProfileOption = "",
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Run your scenarios, and the skill, in Gazebo. If all pass, its card says so."""
    from clc_ros.cli.validation import ros_nodes
    from clc_ros.core.standing import Certificate
    from clc_ros.sim import scenario
    from clc_ros.skills.verify import described
    from clc_ros.tuning.validation import campaign as validation
    from clc_ros.tuning.validation.certification import in_gazebo
    from clc_ros.tuning.validation.subjects import load_subject

    if not 0 < len(campaign := plain(campaign).strip()) <= 200:
        raise InputError("--campaign needs a name of up to 200 characters")
    with library(store, config) as (opened, registry):
        card = registry.awaiting(name)
        with _bench(card, opened, config, world, profile, jobs, scheduler) as bench:
            if why := bench.workshop.outdated(card, bench.world):
                raise InputError(f"{card.label} must first be verified again: {why}")
            subject = load_subject(bench.target.config, None, "gazebo", bypass=False)
            chosen, testbed = (
                scenario.find(subject.robot, scenarios),
                bench.workshop.learner.testbed,
            )
            where = output.absolute(), ros_nodes(), bench.workers
            outcomes = validation.run(subject, chosen, range(seeds), *where).outcomes
            # One that was skipped has shown nothing.
            missed = [each for each in outcomes if each.verdict != "passed"]
            failures = [f"{each.scenario}: {each.verdict}: {each.reason}" for each in missed]
            probes = [] if failures else in_gazebo(card, bench.world, testbed, runs, bench.workers)
        failures += [f"{card.label}: {described(p)}" for p in probes if p.outcome != "passed"]
        if not failures:
            names = [each.name for each in chosen]
            proof = Certificate(
                campaign=campaign, scenarios=names, runs=runs, at=time.time(), basis=card.basis
            )
            card = registry.certify(card, proof, who(by))
        for line in [] if json else failures:
            print(plain(line))
        tell(registry, [card], json, ok=not failures, failures=failures)
    raise typer.Exit(1 if failures else 0)


def _conclude(
    registry: "Registry", cards: list["Card"], json: bool, wanted: list["Card"] | None = None
) -> None:
    from clc_ros.core.evidence import reaches
    from clc_ros.skills.guards import NEEDED
    from clc_ros.skills.verify import verdict

    ok = all(reaches(card.grade, NEEDED) for card in cards)
    notes = list(map(verdict, cards))
    if wanted and len(cards) < len(wanted):
        cards, notes = [], [*notes, "Nothing has changed."]
    for card, asked in zip(cards if ok else [], wanted or [], strict=False):
        notes += [
            f"{name} holds for {found}, and not for {each}"
            for name, each in asked.variables.items()
            if each.role != "invariant"
            and str(found := card.variables.get(name, each)) != str(each)
        ]
    if not json:
        print(*map(plain, notes), sep="\n")
    tell(registry, cards, json, ok=ok, notes=notes)
    raise typer.Exit(0 if ok else 1)
