"""Episodes of practice, and the skills that are made from them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial

from clc_ros.core.card import Card
from clc_ros.core.episode import Episode
from clc_ros.core.errors import InputError
from clc_ros.core.plan import PlanningError
from clc_ros.ratchet.context import Context
from clc_ros.ratchet.results import Lesson, Result, Sighting, loop_closed_by, loop_of
from clc_ros.sim.trial import Testbed
from clc_ros.skills import cases
from clc_ros.skills.candidate import Candidate
from clc_ros.skills.detect import task_loops
from clc_ros.skills.governance import AGENT
from clc_ros.skills.learner import succeeding
from clc_ros.skills.verify import verify

_KEPT = 400  # episodes


class Practice:
    def __init__(self, context: Context) -> None:
        self._context = context
        bases = set(map(self._basis, context.scenarios))
        lessons = map(Lesson.model_validate_json, context.store.ledger.all(context.robot, "lesson"))
        self._lessons = [each for each in lessons if each.basis in bases]

    def add(self, results: Sequence[Result]) -> int:
        """Returns how many episodes they gave."""
        state, before = self._context.state, len(self._lessons)
        for result in results:
            for lesson in result.lessons:
                state.lessons += 1
                known = {"id": -state.lessons, "basis": self._basis(result.case.scenario)}
                self._lessons.append(kept := lesson.model_copy(update=known))
                self._context.record("lesson", kept.id, kept.model_dump_json(), _KEPT)
        return len(self._lessons) - before

    def episodes(self, loop: str) -> list[Episode]:
        """Of practice, and the clean ones that the robot has of the same work."""
        practised = [each.episode for each in self._lessons if loop_of(each.record.task) == loop]
        return practised + self._real.get(loop, [])

    def trained_on(self, results: Sequence[Result]) -> list[Sighting]:
        loops = {each.loop for each in results if each.loop}
        episodes = (each for loop in loops for each in self.episodes(loop))
        return [Sighting.of(each.record.task) for each in episodes if each.record]

    def skill(self, loop: str) -> Card | None:
        cards = self._context.stack.cards
        return next((each for each in cards if loop_closed_by(each) == loop), None)

    def barred(self, loop: str) -> str:
        """Why no skill may be made for it: that would undo what the user, or real work, decided."""
        shelf = self._context.store.shelf
        for card in shelf.current():
            if loop_closed_by(card) != loop:
                continue
            retirers = [each.by for each in shelf.audit(card.name) if each.after == "retired"]
            if card.state == "retired" and retirers[-1:] != [AGENT]:
                return f"the user has retired {card.label}"
            if card.provenance.made_by != "agent":
                return f"{card.label} is the user's own"
            if (served := shelf.last_served(card.name)) and (why := shelf.usage(served).demoted):
                return f"{served.label} is demoted: {why}"
        return ""

    def learn(self, loop: str) -> Card:
        """With its evidence, good or bad. Raises InputError or PlanningError without a draft."""
        cards, earlier = list(self._context.stack.cards), self.skill(loop)
        for found in task_loops.find(self.episodes(loop), cards, self._testbed.rules):
            if found.draft:
                card = self._verified(succeeding(found.draft(), found.name, earlier), earlier)
                scripts = (each.script for each in self._context.scenarios.values())
                drawn = any(each.world and each.world.name == card.world for each in scripts)
                origin = card.provenance.model_copy(update={"practice": drawn})
                return card.model_copy(update={"provenance": origin})
        raise InputError("its episodes show no loop")

    def renew_skills(self) -> None:
        """A new envelope voids each verification. Those of practice's own skills are made again."""
        context, envelope = self._context, self._context.stack.envelope.digest()
        if context.state.version and context.state.version.configuration["envelope"] == envelope:
            return
        worlds = {loop_of(each.record.task): each.record.task.world for each in self._lessons}
        for card in context.stack.cards:
            world = worlds.get(loop_closed_by(card))
            if world and card.provenance.practice and not card.verified_under(envelope):
                with suppress(InputError, PlanningError):  # Then its suite shows the loss.
                    renewed = self._verified(cases.recalled(card, world, [], self._testbed))
                    context.keep(partial(context.registry.enter, renewed, card))

    def _verified(self, candidate: Candidate, earlier: Card | None = None) -> Card:
        runner = self._context.runner
        return verify(candidate, self._testbed, runner.progress, runner.workers, earlier)

    @cached_property
    def _testbed(self) -> Testbed:
        return Testbed(self._context.stack.envelope, self._context.stack.profile)

    def _basis(self, scenario: str) -> str:
        return (
            f"{self._context.scenarios[scenario].digest()} {self._context.stack.vehicle.digest()}"
        )

    @cached_property
    def _real(self) -> dict[str, list[Episode]]:
        if not any(each.world for each in self._context.scenarios.values()):
            return {}
        episodes = {each.id: each for each in self._context.store.episodes()}
        return {
            loop_of(loop.latest.task): [episodes[id_] for id_ in loop.runs]
            for loop in task_loops.find_task_loops(list(episodes.values()))
        }
