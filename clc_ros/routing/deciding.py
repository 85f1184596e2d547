"""A decision that an interpreter may still be working on."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from clc_ros.core.errors import InputError
from clc_ros.core.plan import PlanningError
from clc_ros.routing.decision import Decision
from clc_ros.routing.interpreters import Answer, Interpreter, Problem

# With the answer, or why there is none, and when it came on `time.perf_counter`.
Conclude = Callable[[Answer | PlanningError, float], Decision]
_GRACE = 0.2  # s in which an interpreter may still say why its time did not suffice


class Deciding:
    """As it stands, one that is made already."""

    def __init__(self, decision: Decision | None) -> None:
        self._decision = decision

    def poll(self) -> Decision | None:
        """None while an interpreter thinks. It never waits."""
        return self._decision

    def wait(self) -> Decision:
        assert self._decision
        return self._decision

    def cancel(self) -> None:
        """The interpreter is told to give up, and whatever it answers is dropped."""


class Thinking(Deciding):
    """The interpreter has a thread of its own. `conclude` runs on the thread that polls."""

    def __init__(self, interpreter: Interpreter, problem: Problem, conclude: Conclude) -> None:
        super().__init__(None)
        self._interpreter, self._problem, self._conclude = interpreter, problem, conclude
        self._answer: Future[tuple[Answer | PlanningError | InputError, float]] = Future()
        threading.Thread(target=self._think, name="interpreter", daemon=True).start()

    def poll(self) -> Decision | None:
        if self._decision is None and (found := self._found()):
            answer, at = found
            if isinstance(answer, InputError):
                raise answer
            self._decision = self._conclude(answer, at)
        return self._decision

    def wait(self) -> Decision:
        try:
            while (decision := self.poll()) is None:
                wait([self._answer], self._problem.seconds_left + _GRACE)
        except KeyboardInterrupt:
            self.cancel()
            raise
        return decision

    def cancel(self) -> None:
        self._problem.dropped.set()

    def _found(self) -> tuple[Answer | PlanningError | InputError, float] | None:
        if self._problem.dropped.is_set():
            return PlanningError("it was cancelled"), time.perf_counter()
        if self._answer.done():
            return self._answer.result()
        if time.monotonic() < self._problem.deadline + _GRACE:
            return None
        self.cancel()
        return self._late(), time.perf_counter()

    def _late(self) -> PlanningError:
        return PlanningError(f"{self._interpreter.name} gave no answer before its deadline")

    def _think(self) -> None:
        answer: Answer | PlanningError | InputError
        try:
            answer = self._interpreter.interpret(self._problem)
            if time.monotonic() > self._problem.deadline + _GRACE:
                answer = self._late()
        except TimeoutError:
            answer = self._late()
        except (PlanningError, InputError) as error:
            answer = error
        except BaseException as error:  # A user's code may do anything, even exit.
            logging.getLogger(__name__).exception("%s has failed", self._interpreter.name)
            cause = f"{type(error).__name__}: {str(error)[:200]}"
            answer = PlanningError(f"{self._interpreter.name} has failed with {cause}")
        self._answer.set_result((answer, time.perf_counter()))
