"""A node's status on /diagnostics, once a second."""

from collections.abc import Callable, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from clc_ros.nodes.timing import every

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR

Health = tuple[Any, str, Mapping[str, str]]  # The level, the message and the values.


def keep_publishing(node: Node, health: Callable[[], Health]) -> None:
    publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def publish() -> None:
        level, message, values = health()
        status = DiagnosticStatus(level=level, name=node.get_fully_qualified_name())
        status.message = message
        status.values = [KeyValue(key=key, value=value) for key, value in values.items()]
        report = DiagnosticArray(status=[status])
        report.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(report)

    every(node, 1.0, publish)
