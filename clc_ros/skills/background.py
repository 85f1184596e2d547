"""A thread for the caretaker, so that its owner can answer meanwhile."""

import threading
import traceback
from collections.abc import Callable

from clc_ros.core.policy import Policy
from clc_ros.core.setup import Setup
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.skills.caretaker import Caretaker
from clc_ros.skills.workshop import Workshop
from clc_ros.store import Store

_POLL = 1.0  # s between looks at the store


class _StoppedError(Exception):
    pass


class Background(threading.Thread):
    """Its owner sets `envelope` and `idle`, and reads `news`, `doing` and `trouble`."""

    def __init__(self, setup: Setup, policy: Policy, say: Callable[[str], object]) -> None:
        super().__init__(name="learning", daemon=True)
        self.envelope: AnyEnvelope | None = None
        self.idle = True  # No task runs.
        self.news: list[str] = []  # What the learner last said of each loop.
        self.doing = ""
        self.trouble = ""
        self._root, self._policy, self._say = setup.store, policy, say
        self._world, self._profile = setup.load_world(), setup.load_profile()
        self._wake, self._stopping = threading.Event(), False
        self._asked = self._answered = 0
        # The store's counts of episodes and changes when all was seen to, and when a pass failed.
        self._settled: tuple[int, int] | None = None
        self._failed: tuple[int, int] | None = None

    def ask(self) -> Callable[[], bool]:
        """For a pass now. The result tells whether that has ended."""
        self._asked = number = self._asked + 1
        self._wake.set()
        return lambda: self._answered >= number

    def stop(self) -> None:
        """After the run in the sandbox that is under way. A verification that is cut is lost."""
        self._stopping = True
        self._wake.set()
        self.join(1.0)

    def has_seen_to(self, store: Store) -> bool:
        """Whether nothing is left to do for the store as it is now."""
        return self._settled == (store.episode_count(), store.shelf.changes())

    def run(self) -> None:
        caretaker, made_for = None, None
        with Store(self._root) as store:
            while not self._stopping:
                self._wake.clear()
                asked, envelope = self._asked, self.envelope
                if envelope is not made_for and envelope:
                    workshop = Workshop(store, envelope, self._profile, self._policy, self._show)
                    caretaker, made_for = Caretaker(store, workshop, self._world), envelope
                    self._settled = self._failed = None
                state = store.episode_count(), store.shelf.changes()
                if caretaker and (asked > self._answered or state != self._failed):
                    self._try_pass(caretaker, asked > self._answered)
                    self._failed = state if self.trouble else None
                    self._settled = state if caretaker.waiting or self.trouble else None
                self._answered = asked
                self._wake.wait(_POLL)

    def _try_pass(self, caretaker: Caretaker, asked: bool) -> None:
        """No fault of one pass may end the next ones."""
        try:
            news = [*caretaker.watch(), *(caretaker.learn("request") if asked else ())]
            news += caretaker.tend(lambda: self.idle and not self._stopping)
            self.trouble = ""
        except _StoppedError:
            return
        except Exception as error:
            self.trouble = f"learning failed: {error!r}"
            self._say(f"{self.trouble}\n{traceback.format_exc()}")
            return
        finally:
            self.doing = ""
        remarks = [each for each in caretaker.loops if each not in self.news]
        for line in dict.fromkeys([*news, *remarks]):
            self._say(line)
        self.news = caretaker.loops

    def _show(self, what: str, done: int, total: int) -> None:
        if self._stopping:
            raise _StoppedError
        self.doing = f"{what}: {done}/{total}"
