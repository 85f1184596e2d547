import os
from pathlib import Path
from typing import Any

from std_srvs.srv import Trigger

from clc_ros.nodes.runtime import StackNode, signals
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.skills.learner import Learner
from clc_ros.store import Store


class SkillLibraryNode(StackNode):
    """Learns whenever the store has new episodes. It never moves the robot."""

    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        os.nice(10)  # Flight comes first.
        self._store = Store(self.setup().store)
        self._profile = self.setup().load_profile()
        self._learner: Learner | None = None
        self.follow_envelope(self._use, at_once=True)
        self._verdicts: list[str] = []
        self.create_timer(2.0, self._learn)
        self.create_service(Trigger, "skill_library/learn", self._learn_now)

    def close(self) -> None:
        self._store.close()

    def _use(self, envelope: AnyEnvelope) -> None:
        self._learner = Learner(self._store, envelope, _leave_on_signal, self._profile)
        self._episode_count = 0

    def _learn(self) -> None:
        count = self._store.episode_count()
        if self._learner and count != self._episode_count:
            self._episode_count = count
            verdicts = [loop.reason for loop in self._learner.learn()]
            for verdict in verdicts:
                if verdict not in self._verdicts:
                    self.get_logger().info(verdict)
            self._verdicts = verdicts

    def _learn_now(self, _: Any, response: Any) -> Any:
        self._learn()
        response.success, response.message = True, "\n".join(self._verdicts)
        return response


def _leave_on_signal(*_: object) -> None:
    """Verification takes seconds, and registers nothing until it has ended."""
    if signals:
        raise SystemExit(0)


NODE = SkillLibraryNode
