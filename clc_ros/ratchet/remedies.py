"""Clusters the failures, and carries out the next step for each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from clc_ros.core.errors import InputError
from clc_ros.core.plan import PlanningError
from clc_ros.ratchet import escrow, gate, residuals, standings, steps
from clc_ros.ratchet.context import Context
from clc_ros.ratchet.gate import Proposal
from clc_ros.ratchet.practice import Practice
from clc_ros.ratchet.records import Case, Change, Cluster, Standing
from clc_ros.ratchet.results import Result
from clc_ros.ratchet.suites import practice_cases
from clc_ros.skills import guards

_REPLAYED = 2  # Failures that an audit runs again.
_MOST_CLUSTERS = 100


class Remedies:
    """One cycle gathers once and takes one change to the gate, which bounds its time."""

    def __init__(self, context: Context, practice: Practice, targets: Sequence[Case]) -> None:
        """`targets` are the cases that a change must improve."""
        self._context, self._practice, self._targets = context, practice, targets
        self._failures: dict[str, list[Result]] = {}
        self._seen: list[Result] = []
        self._spent: set[str] = set()

    def work(self) -> Iterator[Change]:
        """An open case in escrow is audited, and gets more only once it is a target."""
        for cluster in self.survey():
            while self._failures.get(cluster.name) and (change := self._next(cluster)):
                yield change
                if change.verdict == "kept":
                    self.survey()

    def survey(self) -> list[Cluster]:
        """The clusters that have failures now, with their next steps. The frontier's come first."""
        context, clusters = self._context, self._context.state.clusters
        left_out = {name for its in context.state.suites.values() for name in its.flawed}
        waiting = {each.case: each for each in escrow.unsolved(context.state.escrow)}
        cases = [each for each in {*self._targets, *waiting} if each.scenario not in left_out]
        self._seen = context.run("Surveying", sorted(cases, key=lambda each: each.digest()))
        self._failures = defaultdict(list)
        for each in (each for each in self._seen if each.failed):
            cause = waiting[each.case].type if each.case in waiting else each.cause
            self._failures[name := each.case.cluster(cause)].append(each)
            clusters.setdefault(name, Cluster(name=name, cause=cause, scenario=each.case.scenario))
        for name, cluster in clusters.items():
            cluster.failures = len(failures := self._failures.get(name, []))
            if failures:
                cluster.example = failures[0].detail
                steps.advise(cluster, self._facts(cluster), context.settings)
        frontier = {s.name for suite, _ in context.standings("frontier") for s in suite.scenarios}
        ranked = sorted(
            clusters.values(),
            key=lambda c: (not c.failures, c.scenario not in frontier, -c.failures, c.name),
        )
        context.state.clusters = {each.name: each for each in ranked[:_MOST_CLUSTERS]}
        return [each for each in ranked if each.failures]

    def _next(self, cluster: Cluster) -> Change | None:
        steps.advise(cluster, self._facts(cluster), self._context.settings)
        if cluster.step == "audit":
            return self._audit(cluster)
        if "gate" in self._spent or not any(
            each.case in self._targets for each in self._failures[cluster.name]
        ):
            return None
        if proposal := self._withdrawal(cluster):
            return self._weigh(proposal)
        if cluster.step in ("refit", "close_loop"):
            return self._learn(cluster)
        if cluster.step in ("redesign", *self._spent):
            return None
        others = {"gather": self._gather, "effort": self._effort, "bridge": self._bridge}
        return others[cluster.step](cluster)

    def _facts(self, cluster: Cluster) -> steps.Facts:
        context, failures = self._context, self._failures[cluster.name]
        loop, scenario = failures[0].loop, context.scenarios[cluster.scenario]
        episodes, card = {e.id for e in self._practice.episodes(loop)}, self._practice.skill(loop)
        used = {*card.provenance.fitted_on, *card.provenance.held_out} if card else set()
        parent, drawn = self._parent(cluster.scenario), any(each.drawn for each in failures)
        return steps.Facts(
            learnable=bool(loop) and scenario.has_one_map,
            episodes=len(episodes),
            untried=len(episodes - used - set(context.state.learned.get(loop, ()))),
            skill=card.label if card else "",
            barred=self._practice.barred(loop),
            planned=any(each.planned for each in failures),
            effort=context.stack.effort,
            can_bridge=bool(parent and drawn and not self._bridge_for(cluster)),
        )

    def _audit(self, cluster: Cluster) -> Change:
        """Does it fail again in the same way, and was the test a fair one?"""
        context, failures = self._context, self._failures[cluster.name]
        sample = failures[:_REPLAYED]
        again = context.runner.run("Auditing", context.stack, [e.case for e in sample], afresh=True)
        flaws = {each.case: each.flaw for each in failures if each.flaw}
        for first, second in zip(sample, again, strict=True):
            if (first.verdict, first.cause) != (second.verdict, second.cause):
                flaws[first.case] = "its result does not repeat"
        for case in escrow.unsolved(context.state.escrow):
            if case.case in flaws:
                residuals.replace(context, escrow.retired(case, flaws[case.case]))
        example = next(iter(flaws.values()), "")
        runs = sum(each.case.scenario == cluster.scenario for each in self._seen)
        if 2 * len(flaws) > runs > 2 and (parent := self._parent(cluster.scenario)):
            parent.flawed[cluster.scenario] = example
        self._failures[cluster.name] = [each for each in failures if each.case not in flaws]
        found = f"{len(flaws)} of {len(failures)} failures are the scenario's: {example}"
        cluster.tried["audit"] = found if flaws else "the failures repeat, and the test is fair"
        return _done(cluster, cluster.tried["audit"])

    def _gather(self, cluster: Cluster) -> Change:
        """The interpreter does the tasks without any hurry, and without any skill."""
        context, bridge = self._context, self._bridge_for(cluster)
        scenario = context.scenarios[cluster.scenario]
        failed = next(e.case for e in self._failures[cluster.name] if e.case in self._targets)
        ranges = bridge.ranges[scenario.name] if bridge else failed.ranges
        count = min(steps.BATCH, context.settings.max_episodes - self._facts(cluster).episodes)
        cases = practice_cases(scenario, context.state.cycle, count, ranges)
        results = context.run("Practising", cases, context.stack.without_skills())
        if parent := self._parent(cluster.scenario):
            standings.note_criticals(parent, results)
        summary = f"{(clean := self._practice.add(results))} clean episodes from {count} runs"
        if 4 * clean < count:
            cluster.tried["gather"] = f"the interpreter gave only {summary}"
        self._spent.add("gather")
        return _done(cluster, summary)

    def _learn(self, cluster: Cluster) -> Change:
        context, loop = self._context, self._failures[cluster.name][0].loop
        episodes = context.state.learned[loop] = [each.id for each in self._practice.episodes(loop)]
        summary = f"a skill for {loop.replace(' ', ' in ')} from {len(episodes)} episodes"
        self._spent.add("gate")
        try:
            card = self._practice.learn(loop)
            obstacles = "; ".join(guards.unfit(card, context.stack.policy))
        except (InputError, PlanningError) as error:
            obstacles = str(error)
        proposal = Proposal(
            cluster.step, cluster.name, summary, lambda: context.registry.enter(card)
        )
        change = proposal.judged(False, obstacles) if obstacles else self._weigh(proposal)
        cluster.setbacks = 0 if change.verdict == "kept" else cluster.setbacks + 1
        return change

    def _effort(self, cluster: Cluster) -> Change:
        context = self._context
        effort = min(2 * max(context.stack.effort, cluster.effort), context.settings.max_effort)
        edit = partial(context.store.ledger.set_effort, context.robot, effort)
        change = self._weigh(Proposal("effort", cluster.name, f"an effort of {effort}", edit))
        if change.verdict == "kept":
            cluster.tried.pop("gather", None)
        elif cluster.effort > context.stack.effort or effort == context.settings.max_effort:
            cluster.tried["effort"] = f"up to {effort}, it did not help: {change.reason}"
        cluster.effort = effort
        return change

    def _bridge(self, cluster: Cluster) -> Change:
        """Practice moves to the bridge, so what failed at the full difficulty is open again."""
        context, parent = self._context, self._parent(cluster.scenario)
        assert parent is not None
        runs = [each for each in self._seen if each.case.scenario == cluster.scenario]
        ranges = steps.easier(
            [each.drawn for each in runs if each.passed],
            [each.drawn for each in runs if each.failed and each.drawn],
        )
        name = f"{parent.name}_bridge"
        bridge = context.state.suites.setdefault(name, Standing(name=name, bridges=parent.name))
        bridge.ranges[cluster.scenario] = ranges
        bridge.capability = f"An easier part of {parent.name}."
        standings.add_bridge(context, bridge)
        standings.take_turns(context)
        cluster.tried.pop("gather", None)
        cluster.setbacks = 0
        self._spent |= {"bridge", "gate"}
        return _done(cluster, f"{name} has the easier half of each draw of {cluster.scenario}")

    def _withdrawal(self, cluster: Cluster) -> Proposal | None:
        """Of a skill of the stack's own making that has led to a contact."""
        guilty = {
            s for each in self._failures[cluster.name] if each.critical() for s in each.skills
        }
        for card in self._context.stack.cards:
            if card.label in guilty - {cluster.withdrawn} and card.provenance.made_by == "agent":
                cluster.withdrawn, reason = card.label, f"a contact in {cluster.scenario}"
                edit = partial(self._context.registry.retire, card.label, reason)
                return Proposal("withdraw", cluster.name, f"{card.label} is retired", edit, True)
        return None

    def _weigh(self, proposal: Proposal) -> Change:
        self._spent.add("gate")
        scenario = self._context.state.clusters[proposal.cluster].scenario
        return gate.weigh(self._context, proposal, self._targets, scenario)

    def _parent(self, scenario: str) -> Standing | None:
        """The suite at work that has it. Nothing is left out of a safety suite, or made easier."""
        for suite, its in self._context.standings("frontier", "diagnostic"):
            if suite.only([scenario]).scenarios and not (its.waiting or its.bridges or its.safety):
                return its
        return None

    def _bridge_for(self, cluster: Cluster) -> Standing | None:
        bridges = (its for _, its in self._context.standings("diagnostic") if its.bridges)
        return next((its for its in bridges if cluster.scenario in its.ranges), None)


def _done(cluster: Cluster, summary: str) -> Change:
    return Change(step=cluster.step, cluster=cluster.name, summary=summary, verdict="done")
