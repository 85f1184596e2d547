"""Asks a running stack to take control of its drone, or to give it back."""

from contextlib import closing

from std_srvs.srv import SetBool, Trigger

from clc_ros.nodes.client import Client
from clc_ros.nodes.runtime import ros


def change_control(namespace: str, arm: bool, release: bool) -> tuple[bool, str]:
    """Whether it happened, and the stack's words."""
    with ros([]) as executor, closing(Client(executor, namespace)) as client:
        kind, name = (Trigger, "robot/release") if release else (SetBool, "robot/engage")
        service = client.node.create_client(kind, name)
        absent = f"nothing serves {name} in {namespace}; is a stack up, and has its profile a link?"
        client.wait(service.service_is_ready, 15, absent)
        call = service.call_async(Trigger.Request() if release else SetBool.Request(data=arm))
        response = client.result(call, 20, "the stack did not answer; look at the drone's mode")
        return bool(response.success), str(response.message)
