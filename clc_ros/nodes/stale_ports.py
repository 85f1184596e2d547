"""Keeps a process off the shared-memory port of one that was killed.

Fast DDS gives a newcomer the lowest free port, in a new segment. The peers of a process that was
killed between two messages never notice that it has gone, and go on writing to the old segment. A
newcomer on that port would never hear them.
"""

from contextlib import ExitStack

from rclpy.context import Context
from rclpy.node import Node

from clc_ros.core import shared_memory

_FIRST_PORT, _PORTS = 7400, 250  # Of domain 0, and of each domain, by the RTPS standard.
_FIRST_OWN = 11  # Within a domain. Those below it are shared.
_MOST = 16  # Placeholders. Discovery on localhost finds only 32 participants.


def occupy(arguments: list[str], domain: int) -> ExitStack:
    """Fills the free ports up to the last stale one, until the result is closed."""
    shared_memory.sweep()
    first = _FIRST_PORT + _PORTS * domain
    ours = range(first + _FIRST_OWN, first + _PORTS)
    with ExitStack() as placeholders:
        for _ in range(_MOST):
            if shared_memory.stale_ports().isdisjoint(ours):
                break
            context = Context()
            context.init(arguments, initialize_logging=False)  # They may name a secure enclave.
            placeholders.callback(context.try_shutdown)
            node = Node(
                "_clc_placeholder",
                context=context,
                use_global_arguments=False,
                enable_rosout=False,
                start_parameter_services=False,
            )
            placeholders.callback(node.destroy_node)
        return placeholders.pop_all()
