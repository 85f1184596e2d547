"""The names that a scenario's formulas may use in one run, with their present values."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from clc_ros.core.schema import Model
from clc_ros.core.yaml_file import Document
from clc_ros.sim import expression
from clc_ros.sim.script import FormulaText
from clc_ros.tuning.validation.outcome import Check


@dataclass(frozen=True)
class Scope:
    document: Document  # The scenario's, in which errors are placed.
    values: dict[str, Any]

    def check(self, kind: Any, condition: str) -> Check:
        holds, left, right = expression.compare(condition, self.values)
        t = self.values["t"]
        return Check(kind=kind, condition=condition, holds=holds, left=left, right=right, t=t)

    def let(self, variables: dict[str, str], *key: str | int) -> None:
        for name, formula in variables.items():
            with self.at(*key, name):
                self.values[name] = self.evaluate(formula)

    def evaluate(self, value: Any) -> Any:
        if isinstance(value, FormulaText):
            return expression.number(value, self.values)
        if isinstance(value, tuple):
            return [self.evaluate(each) for each in value]
        if isinstance(value, Model | dict):
            return {name: self.evaluate(each) for name, each in dict(value).items()}
        return value

    @contextmanager
    def at(self, *key: str | int) -> Iterator[None]:
        """What a formula comes to for this robot can be as wrong as any input."""
        try:
            yield
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{_last_name(first['loc'])} comes to {first['input']}: {first['msg'].lower()}"
            raise self.document.error(key, cause) from None
        except ValueError as error:
            raise self.document.error(key, str(error)) from None


def _last_name(location: tuple[str | int, ...]) -> str:
    return next(part for part in reversed(location) if isinstance(part, str))
