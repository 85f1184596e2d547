"""A thread that learns and verifies, so that its owner can answer meanwhile."""

import threading
import time
import traceback
from collections.abc import Callable

from clc_ros.core.policy import Policy
from clc_ros.core.setup import Setup
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.skills.workshop import Workshop
from clc_ros.store import Store

_POLL = 2.0  # s between looks at the store
_REVIEW = 3600.0  # s after which it makes a pass even if nothing has changed


class _StoppedError(Exception):
    pass


class Background(threading.Thread):
    """Its owner sets `envelope` and `idle`, and reads `news` and `trouble`."""

    def __init__(self, setup: Setup, policy: Policy, say: Callable[[str], object]) -> None:
        super().__init__(name="learning", daemon=True)
        self.envelope: AnyEnvelope | None = None
        self.idle = True  # No task runs.
        self.news: list[str] = []  # Of the last pass.
        self.trouble = ""
        self._root, self._policy, self._say = setup.store, policy, say
        self._world, self._profile = setup.load_world(), setup.load_profile()
        self._wake, self._stopping = threading.Event(), False
        self._asked = self._answered = 0
        self._learned: object = None
        self._verdicts: list[str] = []

    def ask(self) -> Callable[[], bool]:
        """For a pass now. The result tells whether that has ended."""
        self._asked = number = self._asked + 1
        self._wake.set()
        return lambda: self._answered >= number

    def stop(self) -> None:
        """After the run in the sandbox that is under way. A verification that is cut is lost."""
        self._stopping = True
        self._wake.set()
        self.join(3.0)

    def run(self) -> None:
        seen: object = None
        with Store(self._root) as store:
            while not self._stopping:
                self._wake.clear()
                asked, envelope = self._asked, self.envelope
                hour = time.monotonic() // _REVIEW
                now = store.episode_count(), store.shelf.changes(), id(envelope), self.idle, hour
                if envelope and (now != seen or asked > self._answered):
                    seen = now
                    self._try_pass(store, envelope)
                self._answered = asked
                self._wake.wait(_POLL)

    def _try_pass(self, store: Store, envelope: AnyEnvelope) -> None:
        """No fault of one pass may end the next ones."""
        try:
            news, self.trouble = self._pass(store, envelope), ""
        except _StoppedError:
            return
        except Exception as error:
            self.trouble = f"learning failed: {error!r}"
            self._say(f"{self.trouble}\n{traceback.format_exc()}")
            return
        for line in (each for each in news if each not in self.news):
            self._say(line)
        self.news = news

    def _pass(self, store: Store, envelope: AnyEnvelope) -> list[str]:
        workshop = Workshop(store, envelope, self._profile, self._policy, self._leave_if_stopped)
        news = [*workshop.registry.review(), *workshop.catch_up(self._world)]
        if self._learned != (source := (store.episode_count(), envelope.digest())):
            self._learned, self._verdicts = source, []
            self._verdicts = [loop.reason for loop in workshop.learner.learn()]
        return news + self._verdicts

    def _leave_if_stopped(self, *_: object) -> None:
        if self._stopping:
            raise _StoppedError
