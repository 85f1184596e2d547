"""A stack of real nodes around a simulator, for a story to run on over DDS."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from clc.srv import ArmHazard
from std_msgs.msg import UInt32
from std_srvs.srv import Trigger

from clc_ros.core.episode import TaskRecord
from clc_ros.core.errors import UnavailableError
from clc_ros.core.schema import Model
from clc_ros.core.setup import Setup
from clc_ros.nodes import isolation, messages
from clc_ros.nodes.client import Client, connect
from clc_ros.nodes.stack import robot_stack
from clc_ros.nodes.supervisor import Supervisor
from clc_ros.routing.decision import Request
from clc_ros.store import Store

_START_UP = 120.0  # s
_SPEED = 8.0


class RemoteStack:
    def __init__(self, client: Client, store: Store) -> None:
        self._client, self._store = client, store
        self._contacts: int | None = None
        node = client.node
        node.create_subscription(UInt32, "sim/contacts", self._on_contacts, messages.LATCHED)
        self._hazards = node.create_client(ArmHazard, "sim/arm_hazard")
        self._library = node.create_client(Trigger, "skill_library/status")

        def ready() -> bool:
            recorder = node.count_subscribers("task_records") > 0
            services = self._hazards.service_is_ready() and self._library.service_is_ready()
            return self._contacts is not None and recorder and services

        client.wait(ready, _START_UP, "the stack did not start")
        client.wait_for_router(_START_UP)

    @property
    def contacts(self) -> int:
        assert self._contacts is not None
        return self._contacts

    def arm(self, hazard: Model) -> None:
        call = self._hazards.call_async(ArmHazard.Request(hazard=hazard.model_dump_json()))
        if not (response := self._client.result(call, 30, "the simulator does not answer")).success:
            raise UnavailableError(response.message)

    def run(self, request: Request) -> TaskRecord:
        """The record is the one that the recorder stored."""
        count = self._store.episode_count()
        fields = ("type", "arguments", "skill", "text", "latency", "approved_by")
        result = self._client.run_task({name: getattr(request, name) for name in fields})
        problem = (
            f"the recorder kept no episode of the task ({result['failure'] or 'it succeeded'})"
        )
        if not result["audit"]:
            raise UnavailableError(problem)

        def kept() -> list[TaskRecord]:
            records = (each.record for each in self._store.episodes(after=count))
            return [each for each in records if each and each.id == result["audit"][-1]["id"]]

        self._client.wait(kept, 30, problem)
        return kept()[0]

    def rest(self) -> None:
        """It only asks how far the library is, so what that does is its own doing."""
        problem = "the skill library does not answer"
        while not self._client.result(
            self._library.call_async(Trigger.Request()), 60, problem
        ).success:
            time.sleep(0.25)

    def _on_contacts(self, message: Any) -> None:
        self._contacts = message.data


@contextmanager
def remote_stack(setup: Setup, sim: str, seed: int) -> Iterator[RemoteStack]:
    processes = robot_stack(setup, sim, namespace := isolation.withdraw("demo"), _SPEED, seed)
    with Supervisor(processes) as supervisor, Store(setup.store) as store:

        def watch() -> None:
            for node, status in supervisor.ended().items():
                raise UnavailableError(f"the {node} node ended with status {status}")

        with connect(namespace, watch) as client:
            yield RemoteStack(client, store)
