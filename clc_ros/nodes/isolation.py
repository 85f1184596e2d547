"""Keeps a simulated stack where no real robot can hear it."""

import os
import secrets

_DOMAINS = {str(each) for each in range(30, 100)}


def localhost_only(peer: str = "") -> dict[str, str]:
    """The variables that let DDS find only this machine, and that `peer`."""
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": peer}


def withdraw(purpose: str) -> str:
    """Moves this process and its children to a domain of their own. Returns a new namespace."""
    domain = secrets.choice(sorted(_DOMAINS - {os.environ.get("ROS_DOMAIN_ID", "")}))
    os.environ.update(localhost_only(), ROS_DOMAIN_ID=domain)
    for name in ("ROS_DISCOVERY_SERVER", "GZ_PARTITION"):
        os.environ.pop(name, None)
    return f"/{purpose}_{secrets.token_hex(4)}"
