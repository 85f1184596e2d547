"""A simulator, the reflex and an executor in one process, stepped together."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Generic, TypeVar

from clc_ros.core.robot import Command, ReflexReport, State
from clc_ros.execution.executor import Executor

Sensed = TypeVar("Sensed")


class ClosedLoop(ABC, Generic[Sensed]):
    """Every command passes through the reflex. Observers see each step."""

    period: ClassVar[float]  # s in one step
    reading: Sensed
    state: State
    report: ReflexReport

    def __init__(self) -> None:
        self.observers: list[Callable[[Sensed, Command | None, ReflexReport], None]] = []

    def step(self, command: Command | None) -> None:
        self.report = self._decide(command)
        for observe in self.observers:
            observe(self.reading, command, self.report)
        self._advance()

    def execute(self, executor: Executor) -> None:
        while not executor.finished:
            self.step(executor.step(self.state, self.report))
        self.step(executor.stop)

    def idle(self, seconds: float) -> None:
        for _ in range(round(seconds / self.period)):
            self.step(None)

    @abstractmethod
    def _decide(self, command: Command | None) -> ReflexReport:
        """Gives the reflex the reading and the command."""

    @abstractmethod
    def _advance(self) -> None:
        """Sends the simulator what the report says, and takes the next reading and state."""
