"""What only a person can say about a skill."""

from clc_ros.core.card import Card


def open_questions(card: Card) -> dict[str, str]:
    """By the name of the variable."""
    found = {}
    for name, variable in card.variables.items():
        fixed = variable.bounded and len(variable.places) < 2 and variable.low == variable.high
        if name in card.answers:
            continue
        if variable.role == "unknown":
            doubt = f": {variable.evidence}" if variable.evidence else ""
            found[name] = f"Nothing has tested this{doubt}. Does it hold on your robot? (yes, no)"
        elif fixed and name in card.definition.arguments and card.provenance.made_by == "agent":
            found[name] = f"It was always {variable}. Must it be? (yes, or the values to try)"
    return found


def with_answers(card: Card) -> Card:
    """An assumption that a person vouches for is a precondition, and the robot's to keep."""
    variables, watched = dict(card.variables), dict.fromkeys(card.monitoring.watched)
    for name, answer in card.answers.items():
        if name in variables and not variables[name].bounded:
            role = "precondition" if answer.holds else "unknown"
            variables[name] = variables[name].model_copy(update={"role": role})
            if answer.holds:
                watched.pop(name, None)
    monitoring = card.monitoring.model_copy(update={"watched": list(watched)})
    return card.model_copy(update={"variables": variables, "monitoring": monitoring})
