"""Makes the interpreters that the settings name."""

import pkgutil
import threading
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any

from clc_ros.core.errors import InputError, choices
from clc_ros.core.plan import PlanningError
from clc_ros.routing.interpreters import Interpreter, Problem, language_model
from clc_ros.routing.interpreters.built_in import BuiltIn
from clc_ros.routing.interpreters.outside import Ask, Outside
from clc_ros.routing.settings import RouterSettings

GROUP = "clc.interpreters"

Connect = Callable[[str], Ask]  # From the name of a ROS action.


def interpreters_of(
    settings: RouterSettings, connect: Connect | None
) -> tuple[Interpreter, Interpreter | None]:
    """The one that plans tasks, and the one that reads sentences, if any does."""
    kind, _, name = settings.interpreter.partition(":")
    own = None
    if kind == "python":
        own = Outside(settings.interpreter, _OneAtATime(_load(name)))
    elif kind == "action":
        own = Outside(settings.interpreter, connect(name) if connect else _without_ros)
    model = settings.language_model
    reader = Outside(language_model.NAME, language_model.Chat(model)) if model.url else own
    return own or BuiltIn(), reader


class _OneAtATime:
    """A call that is past its deadline cannot be stopped, and a user's code need not expect two."""

    def __init__(self, function: Callable[[dict[str, Any]], Any]) -> None:
        self._function, self._lock = function, threading.Lock()

    def __call__(self, request: dict[str, Any], problem: Problem) -> Any:
        if not self._lock.acquire(timeout=problem.seconds_left):
            raise PlanningError("the interpreter is still busy with an earlier request")
        try:
            if not problem.seconds_left:
                raise TimeoutError
            return self._function(request)
        finally:
            self._lock.release()


def _load(name: str) -> Callable[[dict[str, Any]], Any]:
    if ":" not in name:
        found = entry_points(group=GROUP)
        if name not in found.names:
            cause = f"{GROUP} has no entry point {name!r}; {choices(name, found.names)}"
            raise InputError(f"the router's interpreter: {cause}")
        name = f"{found[name].module}:{found[name].attr or ''}"
    try:
        function = pkgutil.resolve_name(name)
    except Exception as error:
        cause = f"{name} cannot be loaded: {type(error).__name__}: {error}"
        raise InputError(f"the router's interpreter: {cause}") from None
    if not callable(function):
        raise InputError(f"the router's interpreter: {name} is not a function")
    return function


def _without_ros(request: dict[str, Any], problem: Problem) -> Any:
    raise PlanningError("an action server can be asked only by a running stack")
