"""One pass over a store: find the loops, and close those that verify."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from clc_ros.core.card import Card
from clc_ros.core.errors import InputError
from clc_ros.core.incident import Note, Severity
from clc_ros.core.plan import PlanningError
from clc_ros.core.profile import Profile
from clc_ros.core.progress import Progress, silent
from clc_ros.planning.robots import rules_of
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.skills import motion_loops, shapes, task_loops
from clc_ros.skills.candidate import Candidate
from clc_ros.skills.loops import MIN_REPEATS, WIDEST
from clc_ros.skills.verify import VerificationError, verify
from clc_ros.store import Store

_NEW_EPISODES = 4  # That a task's skill needs before it is learned again.


@dataclass(frozen=True)
class Loop:
    episodes: list[int]
    sources: list[str]  # The imported files that it came from.
    skill: str | None
    reason: str


class Learner:
    def __init__(
        self,
        store: Store,
        envelope: AnyEnvelope,
        progress: Progress = silent,
        profile: Profile | None = None,
    ) -> None:
        """The `profile` says what each named action does in the sandbox."""
        self._store, self._envelope, self._progress = store, envelope, progress
        self._rules, self._profile = rules_of(envelope), profile or Profile()

    def learn(self) -> list[Loop]:
        """Learning twice from the same episodes changes nothing."""
        episodes = self._store.episodes()
        loops = list(map(self._close_task_loop, task_loops.find_task_loops(episodes)))
        if isinstance(self._envelope, Envelope):  # Imported flights are a drone's.
            motions = motion_loops.find_motion_loops(episodes, self._progress)
            loops += self._close_motion_loops(motions, self._envelope)
        return loops

    def _close_task_loop(self, loop: task_loops.TaskLoop) -> Loop:
        episodes = sorted(loop.runs)
        known = next((card for card in self._store.cards() if card.name == loop.name), None)
        same_task = known and known.definition == loop.latest.task.definition
        if known and same_task and self._is_current(known, episodes, _NEW_EPISODES):
            return Loop(episodes, [], known.name, f"already learned as {known.label}")
        if len(episodes) < task_loops.MIN_EPISODES:
            needed = task_loops.MIN_EPISODES
            reason = f"{loop.name} has {len(episodes)} of the {needed} clean runs that it needs"
            return Loop(episodes, [], None, reason)
        try:
            candidate = task_loops.synthesize(loop, self._rules)
        except (InputError, PlanningError) as error:
            return Loop(episodes, [], None, f"{loop.name} does not suit this envelope: {error}")
        return Loop(episodes, [], *self._register(candidate))

    def _close_motion_loops(
        self, loops: list[motion_loops.MotionLoop], envelope: Envelope
    ) -> Iterator[Loop]:
        unclaimed = self._store.cards()
        for loop in loops:
            sources = sorted({each.source for each in loop.motions})
            if len(loop.episodes) < MIN_REPEATS:
                reason = f"it has {len(loop.episodes)} of the {MIN_REPEATS} flights that it needs"
                yield Loop(loop.episodes, sources, None, reason)
                continue
            known = _drawing(loop, unclaimed)
            unclaimed = [card for card in unclaimed if card is not known]
            if known and self._is_current(known, loop.episodes, 1):
                yield Loop(loop.episodes, sources, known.name, f"already learned as {known.label}")
                continue
            name = known.name if known else self._new_name("lap" if loop.shape.closed else "path")
            candidate = motion_loops.synthesize(
                loop, name, envelope.flight_rules(), envelope.column.ground
            )
            yield Loop(loop.episodes, sources, *self._register(candidate))

    def _is_current(self, card: Card, episodes: list[int], enough_news: int) -> bool:
        news = set(episodes) - {*card.fitted_on, *card.held_out}
        return card.verified_under(self._envelope.digest()) and len(news) < enough_news

    def _new_name(self, stem: str) -> str:
        taken = {card.name for card in self._store.cards()}
        return next(name for i in itertools.count(1) if (name := f"{stem}-{i}") not in taken)

    def _note(self, skill: str, outcome: dict[str, Any]) -> None:
        """After the last that was recorded, since the sandbox has a clock of its own."""
        epoch, t = self._store.timeline.latest()
        severity: Severity = "low" if outcome["ok"] else "medium"
        self._store.timeline.add(
            epoch, [Note(t, "outcome", "verification", {"skill": skill, **outcome}, severity)]
        )

    def _register(self, candidate: Candidate) -> tuple[str | None, str]:
        try:
            result = verify(candidate, self._envelope, self._progress, self._profile)
        except VerificationError as failure:
            self._note(candidate.card.name, {"ok": False, "why": str(failure)})
            return None, f"failed verification: {failure}"
        # A riskier skill needs more than the sandbox's word before it may move a robot.
        state = "active" if candidate.card.definition.risk in ("low", "medium") else "tested"
        update = {"verification": result, "grade": "synthetic-passed", "state": state}
        card = self._store.register(candidate.card.model_copy(update=update))
        self._note(card.label, {"ok": True, **result.model_dump()})
        cases = f"{result.held_out} held-out and {result.synthetic} synthetic cases"
        return card.name, f"{card.label} passed {cases}"


def _drawing(loop: motion_loops.MotionLoop, cards: list[Card]) -> Card | None:
    """The skill that was learned from some of these flights, and draws this shape."""
    wanted = loop.shape
    alike = [
        (shapes.distance(shape, wanted), card)
        for card in cards
        if set(card.fitted_on) & set(loop.episodes) and (shape := motion_loops.shape_of(card))
    ]
    distance, card = min(alike, key=lambda pair: pair[0], default=(WIDEST, None))
    return card if distance < WIDEST else None
