"""What a plan does, in the words of a card's permissions."""

from collections.abc import Collection, Iterator

from clc_ros.core.plan import Move, Plan


def excess(plan: Plan, granted: Collection[str]) -> list[str]:
    """What the plan needs beyond these. A correction can add moves that no step asked for."""
    needed = {name for each in plan for name in _needs(each.move, "takeoff" in granted)}
    return sorted(needed - set(granted))


def _needs(move: Move, may_climb: bool) -> Iterator[str]:
    if move.action:
        yield f"action:{move.action.name}"
        if move.action.attach:
            yield "hold"
    elif move.phase != "flight":
        yield "takeoff" if move.phase == "takeoff" else "land"
    elif not (move.still or (move.kind == "vertical" and may_climb)):
        yield "move"
        if move.tool and move.tool.contact:
            yield "touch"
