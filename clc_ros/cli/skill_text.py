"""A card for a terminal."""

import time
from typing import Any

from clc_ros.cli.output import plain, print_table
from clc_ros.core.card import Card

_LATEST = 8  # Entries of the audit.


def print_card(card: Card, document: dict[str, Any]) -> None:
    """`document` is what `described` gives."""
    tiers = f"{card.latency} {document['runtime_tier']} {document['assurance']}"
    print(f"{card.label}: {card.state}, {card.grade}, {card.risk} risk, {tiers}")
    if document["purpose"]:
        print(plain(document["purpose"]))
    _section("Blocked", document["blockers"])
    arguments = [
        (name, each["type"], each["range"], each.get("default", ""), each["frame"])
        for name, each in document["inputs"].items()
    ]
    _table(("argument", "type", "range", "default", "frame"), arguments)
    variables = [(name, v, v.role, v.evidence) for name, v in card.variables.items()]
    _table(("variable", "range", "role", "evidence"), variables)
    print()
    facts = (f"{key}: {', '.join(value)}" for key, value in _facts(card, document) if value)
    print(*map(plain, facts), sep="\n")
    _section("Edge cases", card.edge_cases)
    _section("Failure modes", card.failure_modes)
    _section("It retires when", document["retirement"])
    questions = [f"{name}: {text}" for name, text in document["questions"].items()]
    _section("Questions, for `clc skills answer`", questions)
    _section("Audit", [_entry(each) for each in document["audit"][-_LATEST:]])


def _facts(card: Card, document: dict[str, Any]) -> list[tuple[str, list[str]]]:
    metrics, origin, watch = document["metrics"], card.provenance, document["monitoring"]
    sandbox, approval, certificate = [], [], []
    if card.verification:
        sandbox = [
            f"{metrics['sandbox_successes']} of {metrics['sandbox_runs']} runs passed",
            f"so it succeeds at least {int(100 * metrics['success_bound'])}% (95% confidence)",
        ]
    if card.approval and card.approved:
        approval = [card.approval.by, _date(card.approval.at)]
    if (proof := card.certificate) and card.certified:
        parts = f"in Gazebo: {' '.join(proof.scenarios)}, and the skill × {proof.runs}"
        certificate = [proof.campaign, parts, _date(proof.at)]
    episodes = len({*origin.fitted_on, *origin.held_out})
    source = [origin.made_by, episodes and f"{episodes} episodes", origin.reason]
    limit = watch["worst_error"] and f"it aborts {watch['worst_error']:.2g} from its plan"
    return [
        ("Family", [document["family"]]),
        ("World", [card.world or "any"]),
        ("Steps", [step.kind for step in card.definition.steps]),
        ("Calls", card.calls),
        ("Postconditions", [each.kind for each in card.definition.postconditions]),
        ("Outputs", document["outputs"]),
        ("Permissions", document["permissions"]),
        ("Side effects", document["side_effects"]),
        ("Monitoring", list(filter(None, [limit, *(f"it assumes {n}" for n in watch["watched"])]))),
        ("Fallback", [document["fallback"]]),
        ("Made by", [each for each in source if isinstance(each, str) and each]),
        ("In the sandbox", sandbox),
        ("On the robot", metrics["runs"] and [f"{metrics['successes']} of {metrics['runs']} runs"]),
        ("Approved by", approval),
        ("Certified by", certificate),
        ("Versions", [f"{version} {state}" for version, state in document["versions"].items()]),
    ]


def _entry(entry: dict[str, Any]) -> str:
    change = f"@{entry['version']} {entry['after']}"
    return f"{_date(entry['at'])}  {change}, by {entry['by']}: {entry['reason']}"


def _date(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def _table(headings: tuple[str, ...], rows: list[Any]) -> None:
    if rows:
        print()
        print_table(headings, rows, "")


def _section(title: str, lines: list[str]) -> None:
    if lines:
        print(f"\n{title}:", *map(plain, lines), sep="\n  ")
