"""Failures that keep being corrected in the same way. They are reported, and never learned."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from clc_ros.core.episode import Episode, TaskRecord
from clc_ros.core.incident import Event, Incident
from clc_ros.skills.candidate import Found
from clc_ros.skills.detect.loops import MIN_REPEATS

_RETRIED_WITHIN = 300.0  # s
_TAKEN_OVER_WITHIN = 10.0  # s
_TAKEOVERS = {"human_override": "a person took over", "failsafe": "the autopilot took over"}

Pattern = tuple[str, str, str, str]  # The work, the cause, where in the work, and the correction.


def find(episodes: list[Episode], incidents: Sequence[Incident] = ()) -> Iterator[Found]:
    seen: dict[Pattern, dict[int, Episode]] = defaultdict(dict)
    for pattern, episode in (*_in_tasks(episodes), *_in_logs(episodes, incidents)):
        seen[pattern][episode.id] = episode
    for (work, cause, place, remedy), own in sorted(seen.items(), key=lambda each: -len(each[1])):
        if len(own) >= MIN_REPEATS:
            sources = sorted({each.source for each in own.values() if each.source})
            where = f" in its {place}" if place else ""
            remark = f"{work} met {cause}{where} {len(own)} times, and {remedy}"
            yield Found(f"{work}-{cause}", sorted(own), sources, 0, None, remark=remark)


def _in_tasks(episodes: list[Episode]) -> Iterator[tuple[Pattern, Episode]]:
    failed: dict[str, tuple[TaskRecord, Episode]] = {}  # Each robot's last task, if it failed.
    for episode in episodes:
        if (record := episode.record) is None:
            continue
        name = record.task.name
        if record.ok and record.corrections:
            last = {(c.fault.cause, c.fault.step): c.remedy for c in record.corrections}
            for (cause, step), remedy in last.items():
                yield (name, cause, step, f"each time it {remedy}"), episode
        elif record.ok:
            for cause in record.interventions:
                yield (name, cause, "", "each time the reflex stepped in"), episode
        if before := failed.pop(episode.robot, None):
            earlier, its_episode = before
            soon = (
                its_episode.epoch == episode.epoch
                and record.began < earlier.ended + _RETRIED_WITHIN
            )
            if record.ok and soon and (fault := earlier.fault):
                remedy = f"each time {_next_move(earlier, record)}"
                yield (earlier.task.name, fault.cause, fault.step, remedy), its_episode
        if not record.ok:
            failed[episode.robot] = record, episode


def _next_move(failed: TaskRecord, then: TaskRecord) -> str:
    if then.resumes:
        return "it was resumed"
    if then.mode == "external":
        return "a person or another program moved the robot"
    if then.task.name != failed.task.name:
        return f"{then.task.name} followed"
    changed = [
        k for k, value in then.task.arguments.items() if failed.task.arguments.get(k) != value
    ]
    return "it was sent again" + (f" with another {', '.join(changed)}" if changed else "")


def _in_logs(
    episodes: list[Episode], incidents: Sequence[Incident]
) -> Iterator[tuple[Pattern, Episode]]:
    """Of imported logs, whose events are all that is known of a failure."""
    logs: dict[int | None, list[Episode]] = defaultdict(list)
    for episode in episodes:
        logs[episode.epoch] += [episode] * (episode.record is None)
    events: dict[int, list[Event]] = defaultdict(list)
    for incident in incidents:
        events[incident.epoch] += incident.triggers
    for epoch, own in events.items():
        own.sort(key=lambda each: each.t)
        for cause, then in itertools.pairwise(own if logs[epoch] else ()):
            taken = then.cause in _TAKEOVERS and then.t - cause.t < _TAKEN_OVER_WITHIN
            if taken and cause.cause != then.cause:
                begun = [each for each in logs[epoch] if each.track.times[0] <= cause.t]
                remedy = f"each time {_TAKEOVERS[then.cause]}"
                yield ("flight", cause.cause, "", remedy), (begun or logs[epoch])[-1]
