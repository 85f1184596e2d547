"""The URDF on the topic `robot_description`, as a file that other nodes can read too."""

import hashlib
import os
from pathlib import Path
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import String

from clc_ros.core.errors import UnavailableError
from clc_ros.nodes import messages, runtime
from clc_ros.nodes.latch_file import state_folder


def fetch(node: runtime.StackNode) -> Path:
    """Waits for it until the node is asked to end."""
    heard: list[Any] = []
    topic = node.create_subscription(String, "robot_description", heard.append, messages.LATEST)
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    while not heard and not runtime.signals:
        node.get_logger().info(f"waiting for {topic.topic_name}", throttle_duration_sec=10)
        executor.spin_once(timeout_sec=0.1)
    executor.remove_node(node)
    name = topic.topic_name
    node.destroy_subscription(topic)
    if not heard:
        raise UnavailableError(f"no URDF came on {name}; its publisher must be transient-local")

    content = heard[0].data.encode()
    path = state_folder() / f"robot_description_{hashlib.sha256(content).hexdigest()[:16]}.urdf"
    partial = path.with_suffix(f".{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        return partial.replace(path).absolute()
    except OSError as error:
        raise UnavailableError(f"the URDF from {name} cannot be kept: {error}") from None
