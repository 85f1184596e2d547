"""What a skill's life adds to the trace."""

from clc_ros.core.card import Card
from clc_ros.core.trace import Author, Governance
from clc_ros.store.shelf import Shelf
from clc_ros.store.trace import Trace


def stored(trace: Trace, card: Card, reason: str) -> None:
    origin = card.provenance
    sources = [*card.calls, *([f"{card.name}@{origin.revises}"] if origin.revises else [])]
    uses = [*trace.find("episode", origin.fitted_on), *trace.find("skill", sources)]
    trace.note("remember", f"{card.label}, {reason}", uses, f"skill:{card.label}")


def in_force(trace: Trace, shelf: Shelf, card: Card, by: str) -> None:
    """Only a version that takes the place of a different one is a revision."""
    earlier, origin = shelf.last_served(card.name), card.provenance
    if earlier is None or _motion(earlier) == _motion(card):
        return
    # Bringing back an old version is the doing of whoever asks for it.
    returns = shelf.usage(card).in_force_since is not None
    agents = by == "agent" if returns else origin.made_by == "agent" or origin.needs_approval
    author: Author = "agent" if agents else "user"
    governance: Governance = "approved" if card.approved else "bounded" if agents else "none"
    why = "rolled back" if returns else origin.reason or "changed"
    summary = f"{card.label} takes the place of {earlier.label}: {why}"
    trace.revise(card.label, summary, trace.find("skill", [card.label]), author, governance)


def _motion(card: Card) -> tuple[object, ...]:
    return card.definition, card.routes, card.pace, card.expects
