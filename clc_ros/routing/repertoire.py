"""The skills in the store, ready to be weighed."""

from collections.abc import Mapping

from clc_ros.core.card import Card
from clc_ros.core.errors import InputError, choices
from clc_ros.core.plan import Plan
from clc_ros.core.routing import Weighed
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.routing.checks import Situation, Standing
from clc_ros.routing.index import Index
from clc_ros.skills.registry import Registry
from clc_ros.skills.skill import Skill
from clc_ros.store import Store

_MOST_LISTED = 5  # Candidates in one record, where the others cannot fit.
_MOST_WEIGHED = 12


class Repertoire:
    def __init__(self, store: Store, registry: Registry, types: Mapping[str, TaskType]) -> None:
        self._shelf, self._registry, self._types = store.shelf, registry, types
        self._skills: dict[str, Skill] = {}
        self._seen = 0
        self._standings: dict[str, Standing] = {}
        self._indexes: dict[str, Index] = {}
        self._unindexed: set[str] = set()  # Task types.
        self._basis: object = None

    def judge_under(self, envelope: str, world: World) -> None:
        """What the live map changes is for the check of each motion, and leaves standings alone."""
        fields = World.model_fields.keys() - {"shapes", "overlaid"}
        basis = envelope, world.surveyed, {name: getattr(world, name) for name in fields}
        self._envelope, self._world = envelope, world
        if basis != self._basis:
            self._basis = basis
            self._standings.clear()
            self._unindexed |= set(self._indexes)

    def refresh(self) -> None:
        """Loads the cards that have changed, and indexes what is not."""
        if (count := self._shelf.changes()) != self._seen:
            for name, card in self._shelf.since(self._seen).items():
                if former := self._skills.pop(name, None):
                    self._unindexed.add(former.card.task_type)
                self._standings.pop(name, None)
                if card:
                    self._skills[name] = Skill(self._shared(card))
                    self._unindexed.add(card.task_type)
                    if card.in_force:
                        self._skills[name].prepare()
            self._seen = count
        if self._unindexed:
            by_type: dict[str, list[Skill]] = {name: [] for name in self._unindexed}
            for skill in self._skills.values():
                if skill.card.state != "retired" and skill.card.task_type in by_type:
                    by_type[skill.card.task_type].append(skill)
            self._indexes |= {name: Index(each, self._usable) for name, each in by_type.items()}
            self._unindexed.clear()

    def card(self, name: str) -> Card:
        if name not in self._skills:
            raise InputError(f"there is no skill {name[:80]!r}; {choices(name, self._skills)}")
        return self._skills[name].card

    def callable(self) -> list[Card]:
        """Those that need nobody's approval."""
        standings = ((each.card, self._standing(each.card)) for each in self._skills.values())
        return [card for card, its in standings if not (its.blockers or its.needs_approval)]

    def choose(self, situation: Situation) -> tuple[list[Weighed], int, Card | None, Plan]:
        """The candidates that were weighed, how many were not, and the first that passed."""
        request = situation.request
        if request.skill:
            count, candidates = 1, iter([(self._skills[request.skill], True)])
        elif index := self._indexes.get(situation.task.name):
            count, candidates = len(index.skills), index.nearest(situation.values, request.latency)
        else:
            return [], 0, None, []
        weighed: list[Weighed] = []
        for skill, may_fit in candidates:
            if len(weighed) >= (_MOST_WEIGHED if may_fit else _MOST_LISTED):
                break
            card = skill.card
            verdict, plan = situation.weigh(skill, self._standing(card), self._registry.pace(card))
            weighed.append(verdict)
            if plan:
                return weighed, count - len(weighed), card, plan
        return weighed, count - len(weighed), None, []

    def _shared(self, card: Card) -> Card:
        """With the task type's own definition where they are equal, which is quick to compare."""
        definition = self._types.get(card.task_type)
        same = definition == card.definition
        return card.model_copy(update={"definition": definition}) if same else card

    def _standing(self, card: Card) -> Standing:
        if card.name not in self._standings:
            standing = Standing.of(card, self._registry, self._envelope, self._world)
            self._standings[card.name] = standing
        return self._standings[card.name]

    def _usable(self, card: Card) -> bool:
        current = card.definition is self._types.get(card.task_type, card.definition)
        here = card.world in (None, self._world.name)
        return current and here and not self._standing(card).blockers
