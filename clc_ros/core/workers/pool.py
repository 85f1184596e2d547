"""What local processes and a cluster have in common."""

import pickle
import traceback
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

Function = Callable[[Any], Any]


@dataclass(frozen=True)
class Lost:
    """In place of the result of a job that took its process down."""

    cause: str


@dataclass(frozen=True)
class Raised:
    """In place of the result of a job that raised."""

    error: Exception
    where: str  # Its traceback, which does not travel with it.

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return Raised, (pickle.loads(pickle.dumps(self.error)), self.where)
        except Exception:  # Such as one whose class takes several arguments.
            return Raised, (RuntimeError(repr(self.error)), self.where)


class Pool(Protocol):
    def run(
        self, function: Function, items: Mapping[int, Any], fresh: bool
    ) -> Generator[tuple[int, Any], None, None]:
        """Each key with its answer, as they finish. Closing it abandons the rest."""

    def close(self) -> None: ...


def answer(function: Function, item: Any) -> Any:
    try:
        return function(item)
    except Exception as error:
        return Raised(error, traceback.format_exc())
