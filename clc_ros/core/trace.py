"""Decisions, and the level of autonomy that they prove."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["observe", "remember", "recall", "act", "outcome", "revise"]
Trigger = Literal["request", "self"]
Author = Literal["agent", "user"]
Governance = Literal["approved", "bounded", "none"]

# What the trace must show, by level.
NEEDS = (
    "an event",
    "an event that depends on something remembered in another run",
    "an act, observation or outcome that depends on something remembered in another run",
    "an act with the trigger `self`",
    "an outcome about an act, on which a later act or revision depends; and an observation, "
    "outcome or memory that directly uses an act",
    "an act that depends on the agent's own revision, approved or bounded",
)


@dataclass(frozen=True)
class Event:
    id: int
    time: float  # Unix time.
    run: int  # One start of the stack.
    kind: Kind
    summary: str
    uses: tuple[int, ...] = ()  # Earlier events.
    trigger: Trigger | None = None  # Of an act.
    about: int | None = None  # Of an outcome: the act.
    made_by: Author | None = None  # Of a revision, as is its governance.
    governance: Governance | None = None


Chain = tuple[Event, ...]  # Each uses the one before it.


@dataclass(frozen=True)
class Levels:
    evidence: tuple[Chain, ...]  # By level. Empty where the trace has none.

    @property
    def level(self) -> int | None:
        """Levels are cumulative. An empty trace proves not even L0."""
        first_gap = next((n for n, events in enumerate(self.evidence) if not events), len(NEEDS))
        return first_gap - 1 if first_gap else None

    @property
    def lacks(self) -> str | None:
        following = 0 if self.level is None else self.level + 1
        return f"L{following} needs {NEEDS[following]}" if following < len(NEEDS) else None


def levels(events: Sequence[Event]) -> Levels:
    """The events are in the order of their ids. One that is missing proves nothing."""
    acts = {each.id: each for each in events if each.kind == "act"}
    remembered = [
        chain
        for chain in _chains(events, lambda each: each.kind == "remember")
        if chain[0].run != chain[-1].run
    ]
    judged = _first(
        _chains(events, lambda e: e.kind == "outcome" and e.about in acts), "act revise"
    )
    sensed = (
        (acts[used], each)
        for each in events
        for used in each.uses
        if used in acts and each.kind in ("observe", "outcome", "remember")
    )
    feedback = next(sensed, ())
    loop = (acts[judged[0].about or 0], *judged, *feedback) if judged and feedback else ()
    return Levels(
        (
            tuple(events[:1]),
            next(iter(remembered), ()),
            _first(iter(remembered), "act observe outcome"),
            next(((each,) for each in acts.values() if each.trigger == "self"), ()),
            tuple(sorted(set(loop), key=lambda each: each.id)),
            _first(_chains(events, _is_own_revision), "act"),
        )
    )


def _is_own_revision(event: Event) -> bool:
    governed = event.governance in ("approved", "bounded")
    return event.kind == "revise" and event.made_by == "agent" and governed


def _first(chains: Iterator[Chain], kinds: str) -> Chain:
    return next((chain for chain in chains if chain[-1].kind in kinds.split()), ())


def _chains(events: Sequence[Event], is_source: Callable[[Event], bool]) -> Iterator[Chain]:
    """Short ways from a source to each event that depends on one.

    Sources of two runs are enough: one of those differs from the run of any later event.
    """
    reaching: dict[int, list[Chain]] = {}
    for event in events:
        by_run: dict[int, Chain] = {}
        for chain in sorted((c for used in event.uses for c in reaching.get(used, ())), key=len):
            by_run.setdefault(chain[0].run, chain)
        chains = [(*chain, event) for chain in list(by_run.values())[:2]]
        yield from chains
        reaching[event.id] = [(event,), *chains] if is_source(event) else chains
