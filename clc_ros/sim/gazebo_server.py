"""Gazebo's server in this process, stepped in lockstep so that load cannot change a result."""

import importlib
import math
import os
import queue
import re
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from clc_ros.core.errors import UnavailableError
from clc_ros.core.world import Shape
from clc_ros.sim.simulator import attitude_of, only_moved, render

try:
    from gz import sim, transport
    from gz.msgs.boolean_pb2 import Boolean
    from gz.msgs.entity_factory_pb2 import EntityFactory
    from gz.msgs.entity_pb2 import Entity
    from gz.msgs.pose_pb2 import Pose
except ImportError as error:
    raise UnavailableError(f"Gazebo's Python bindings are missing ({error}); use ./run") from None

Hook = Callable[[Any, Any], None]

_PATIENCE = 120.0  # s of wall time; the first scan compiles shaders


def message_type(name: str) -> Any:
    """A class of gz.msgs, such as "Twist". Gazebo names a few of their modules irregularly."""
    module = (
        name if name in ("LaserScan", "StringMsg") else re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    )
    return getattr(importlib.import_module(f"gz.msgs.{module.lower()}_pb2"), name)


class Inbox:
    """The messages of one topic, in order. They arrive on another thread."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def put(self, message: Any) -> None:
        self._messages.put(message)

    def next(self, after: float = -math.inf) -> Any:
        """Waits for the first message whose stamp is later than `after`."""
        while True:
            try:
                message = self._messages.get(timeout=_PATIENCE)
            except queue.Empty:
                raise UnavailableError(f"Gazebo sent no {self._what}") from None
            if message.header.stamp.sec + 1e-9 * message.header.stamp.nsec > after:
                return message

    def drain(self) -> Iterator[Any]:
        """What has arrived, without waiting."""
        while not self._messages.empty():
            yield self._messages.get()


class GazeboServer:
    """There can be one in a process. It keeps to loopback, in a partition of its own.

    `world` is the text of a world file. Nothing is published before the first `run`.
    `before` and `after` are called round each physics step, with Gazebo's `UpdateInfo` and
    `EntityComponentManager`.
    """

    def __init__(self, world: str, before: Hook | None = None, after: Hook | None = None) -> None:
        os.environ["GZ_IP"] = "127.0.0.1"
        os.environ.setdefault("GZ_PARTITION", f"clc-{uuid.uuid4().hex}")
        self._unmapped: dict[str, tuple[str, Shape]] = {}
        self._node = transport.Node()
        self._callbacks: list[Any] = []  # Weak references.
        self._released: queue.SimpleQueue[Any] = queue.SimpleQueue()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "world.sdf")
            path.write_text(world, encoding="utf-8")
            self._fixture = sim.TestFixture(str(path))
        if before:
            self._fixture.on_pre_update(before)
        if after:
            self._fixture.on_post_update(after)
        self._fixture.finalize()
        self._server = self._fixture.server()

    def inbox(self, type_name: str, topic: str, what: str) -> Inbox:
        """`what` ends the message "Gazebo sent no ..."."""
        inbox = Inbox(what)
        callback = inbox.put
        self._callbacks.append(weakref.ref(callback, self._released.put))
        self._node.subscribe(message_type(type_name), topic, callback)
        return inbox

    def advertise(self, type_name: str, topic: str) -> Any:
        return self._node.advertise(topic, message_type(type_name))

    def run(self, physics_steps: int) -> None:
        if not self._server.run(True, physics_steps, False):
            raise UnavailableError("Gazebo has stopped")

    def set_obstacle(self, name: str, shape: Shape | None) -> None:
        """Add a shape that is on no map, move it, or take it away, from the next step on.

        Contacts name it `unmapped_NAME_...`, and a shape of the map `mapped_NAME`.
        """
        model, old = self._unmapped.pop(name, ("", None))
        if shape and old and only_moved(old, shape):
            self._move(model, shape)
        else:
            if old:
                self.remove(model)
            if shape:
                # Gazebo removes a model only at its next step, so a replacement needs a new name.
                model = f"unmapped_{name}_{uuid.uuid4().hex}"
                self.create(render("shape.sdf.j2", name=model, shape=shape))
        if shape:
            self._unmapped[name] = model, shape

    def create(self, model: str) -> None:
        """From the text of one <model>. It is there from the next step on."""
        self._request("create", EntityFactory(sdf=f'<sdf version="1.9">{model}</sdf>'))

    def remove(self, name: str) -> None:
        self._request("remove", Entity(name=name, type=Entity.MODEL))

    def close(self) -> None:
        for topic in self._node.subscribed_topics():
            self._node.unsubscribe(topic)
        # The server's destructor holds Python's lock while it waits for the rendering thread. That
        # thread needs the lock for as long as it has a callback, even to let go of it.
        for _ in self._callbacks:
            self._released.get(timeout=_PATIENCE)
        del self._server, self._fixture

    def _move(self, model: str, shape: Shape) -> None:
        pose = Pose(name=model)
        pose.position.x, pose.position.y, pose.position.z = shape.center
        pose.orientation.w, _, _, pose.orientation.z = attitude_of(shape)
        self._request("set_pose", pose)

    def _request(self, service: str, message: Any) -> None:
        answered, reply = self._node.request(
            f"/world/clc/{service}", message, type(message), Boolean, round(1000 * _PATIENCE)
        )
        if not (answered and reply.data):
            raise UnavailableError(f"Gazebo did not answer `{service}` for a model")
