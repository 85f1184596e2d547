import math

import numpy as np
import pytest

from clc_ros.core.errors import InputError
from clc_ros.sim import expression, scenario
from clc_ros.sim.scenario import Scenario

VALUES = {"a": 1.5, "vehicle.radius": -0.25, "action": "land"}
TEXT = """robot: drone
description: Forward.
let: {gap: 2 * stop}
steps:
  - command: [1, 0, 0]
  - when: x >= gap
    proves: [speed > 0.5]
"""


def formula(rng, depth):
    """Its text, and its value as worked out beside it."""
    if depth == 0:
        number = round(rng.uniform(0.1, 9), 2)
        return [(str(number), number), ("a", 1.5), ("vehicle.radius", -0.25)][rng.integers(3)]
    (x, u), (y, v) = formula(rng, depth - 1), formula(rng, rng.integers(depth))
    return [
        (f"({x} + {y})", u + v),
        (f"({x} - {y})", u - v),
        (f"{x} * -{y}", u * -v),
        (f"({x} / (1 + abs({y})))", u / (1 + abs(v))),
        (f"max({x}, {y})", max(u, v)),
        (f"sqrt(({x}) ** 2 + ({y}) ** 2)", math.hypot(u, v)),
    ][rng.integers(6)]


def test_formulas_come_to_what_they_say():
    rng = np.random.default_rng(0)
    for text, value in (formula(rng, 3) for _ in range(300)):
        assert expression.number(text, VALUES) == pytest.approx(value), text
        assert expression.compare(f"{text} < 1.00001", VALUES)[0] == (value < 1.00001)


def test_any_text_is_a_number_or_a_clear_error():
    rng, words = np.random.default_rng(1), [*"()+-*/,.<='\"[]a0 ", "**", "9e99", "min", "action"]
    outcomes = set()
    for _ in range(5000):
        text = "".join(rng.choice(words, rng.integers(1, 7)))
        try:
            outcomes.add(math.isfinite(expression.number(text, VALUES)))
        except expression.ExpressionError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize(
    "text", ["open('f')", "a.__class__", "[a]", "9 ** 9 ** 9", "1 / 0", "True"]
)
def test_a_formula_is_only_arithmetic(text):
    with pytest.raises(expression.ExpressionError):
        expression.names(text, condition=False)
        expression.number(text, VALUES)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2 * stop", "2 * stopp", r":3: let.gap: stopp is unknown; did you mean 'stop'"),
        ("2 * stop", "2 * speed", r":3: let.gap: speed is unknown"),
        ("2 * stop", "2 stop", r":3: let.gap: is no formula"),
        ("gap: 2", "speed: 2", r":3: let.speed: is the name of a scale or a measure"),
        ("x >= gap", "x = gap", r":6: steps.1.when.*is no formula"),
        ("x >= gap", "0 < x < gap", r":6: steps.1.when.*must be one comparison"),
        ("command:", "comand:", r":5: steps.0.comand: unknown key; did you mean 'command'"),
        ("proves", "expects", r":4: steps: none has `proves`"),
        ("command: [1, 0, 0]", "moves: {cart: [1, 0, 0]}", r":5: steps.0.moves.cart: nothing"),
        ("[speed > 0.5]", "[min(speed, 1) > 0.5]", r":7: .*in quotes"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, message):
    path = tmp_path / "mine.yaml"
    path.write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=f"mine.yaml{message}"):
        Scenario.from_yaml(path).check_names(["stop"], ["x", "speed"])


def test_scenarios_are_chosen_by_name_tag_file_or_folder(tmp_path):
    def names(*words):
        return [each.name for each in scenario.find("drone", map(str, words))]

    (tmp_path / "mine.yml").write_text(TEXT)
    (tmp_path / "other.yaml").write_text(TEXT.replace("drone", "arm"))
    assert names("gust", "boundary", "fence", tmp_path) == ["gust", "ceiling", "fence", "mine"]
    assert names("all", tmp_path / "mine.yml") == [*names(), "mine"]
    with pytest.raises(InputError, match="did you mean 'wall'"):
        names("wal")
    with pytest.raises(InputError, match="no scenario with `robot: drone`"):
        names(tmp_path / "other.yaml")
    (tmp_path / "wall.yaml").write_text(TEXT)
    with pytest.raises(InputError, match="has the name of"):
        names("all", tmp_path)
