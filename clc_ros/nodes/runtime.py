"""What every node shares: its settings, and a clean start and end."""

import importlib
import itertools
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from clc_ros.core.errors import InputError
from clc_ros.core.parameters import fields_of, flatten, read_parameters
from clc_ros.core.setup import Setup
from clc_ros.core.yaml_file import M
from clc_ros.nodes import messages, stale_ports
from clc_ros.nodes.options import find_setup
from clc_ros.reflex.arm.files import FROM_TOPIC
from clc_ros.reflex.robots import AnyEnvelope, envelope_from_json, load_envelope

signals: list[int] = []  # Received so far. Any one asks the node to end.


class StackNode(Node):
    """`config` names a parameter file to begin from."""

    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self._given = messages.parameter_values(self.get_parameters_by_prefix("").values())
        self._parameter_files = parameter_files

    def option(self, name: str, default: Any) -> Any:
        if self.executor is None:  # A node that runs refuses new parameters.
            self._show({name: default})
        return self._given.get(name, default)

    def path(self, name: str) -> Path | None:
        return Path(str(self._given[name])).expanduser() if self._given.get(name) else None

    @property
    def config(self) -> Path | None:
        return self.path("config") or next(reversed(self._parameter_files), None)

    def setup(self) -> Setup:
        """The envelope never comes from a default: another robot's bounds would be a hazard."""
        if (config := self.config) is None:
            raise InputError(f"{self.get_name()} needs the envelope: add -p config:=FILE")
        files = self.path("world"), self.path("tasks"), self.path("store")
        found = find_setup("", config, *files, namespace=self.get_namespace())
        return replace(found, profile=self.path("profile"))

    def settings(self, model: type[M], section: str) -> M:
        """The node's own section of `config`, under the parameters that ROS gave it."""
        values = read_parameters(
            model, section, self.path("config"), self.get_namespace(), self._given
        )
        self._show(dict(flatten(values.model_dump(mode="json", exclude_none=True))))
        for name, field in fields_of(values):
            if self.has_parameter(name):
                self.set_descriptor(name, messages.descriptor(field))
        return values

    def follow_envelope(self, use: Callable[[AnyEnvelope], None], at_once: bool = False) -> None:
        """Calls `use` with the envelope that the reflex has in force, and with each later one.

        `at_once` it is first called with the file's, unless the URDF has yet to arrive on a topic.
        """
        urdf, known = self._given.get("arm.urdf"), [""]

        def use_new(envelope: AnyEnvelope) -> None:
            if envelope.digest() != known[0]:
                use(envelope)
                known[0] = envelope.digest()

        def on_message(message: Any) -> None:
            try:
                use_new(envelope_from_json(message.data))
            except ValueError as error:
                self.get_logger().error(f"the reflex's envelope cannot be used: {error}")

        if at_once and urdf != FROM_TOPIC:
            overrides = {"arm.urdf": urdf} if urdf else None
            use_new(load_envelope(self.setup().config, self.get_namespace(), overrides))
        self.create_subscription(String, "reflex/envelope", on_message, messages.LATEST)

    def check_change(self, changes: dict[str, Any]) -> None:
        """Raises InputError to refuse a change of parameters, all of it."""
        raise InputError("parameters are read at the start")

    def work(self, executor: SingleThreadedExecutor) -> None:
        """One short turn of the main thread."""
        executor.spin_once(timeout_sec=0.1)

    def close(self) -> None:
        """Called once, while ROS is still up."""

    def _show(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if not self.has_parameter(name):
                self.declare_parameter(name, value, ParameterDescriptor(dynamic_typing=True))


@contextmanager
def ros(arguments: list[str]) -> Iterator[SingleThreadedExecutor]:
    """ROS stays up through a signal, so that a node can still send its last messages."""
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS rejects the arguments: {error}") from None
    executor = SingleThreadedExecutor()
    try:
        with stale_ports.occupy(arguments, executor.context.get_domain_id()) as placeholders:
            executor.create_task(placeholders.close)  # By the first spin a node has its port.
            yield executor
    finally:
        nodes = executor.get_nodes()
        executor.shutdown(timeout_sec=0)
        for node in nodes:
            node.destroy_node()
        rclpy.try_shutdown()


def _verdict(node: StackNode, parameters: list[Any]) -> Any:
    try:
        node.check_change(messages.parameter_values(parameters))
    except InputError as error:
        return SetParametersResult(successful=False, reason=str(error))
    return SetParametersResult(successful=True)


def _catch_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))


def run(name: str, arguments: list[str]) -> None:
    """Until SIGINT or SIGTERM."""
    _catch_signals()
    module = importlib.import_module(f"clc_ros.nodes.{name}")
    files = [Path(b) for a, b in itertools.pairwise(arguments) if a == "--params-file"]
    with ros(arguments) as executor:
        node: StackNode = module.NODE(name, files)
        _catch_signals()  # Gazebo takes them for itself.
        executor.add_node(node)
        node.add_on_set_parameters_callback(partial(_verdict, node))
        node.get_logger().info("ready")
        try:
            while not signals:
                node.work(executor)
        finally:
            node.close()
