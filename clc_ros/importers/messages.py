"""Topic names and message fields, as every reader of a bag takes them."""

from collections.abc import Iterable
from typing import Any

SET_BACK = 1.0  # s; a stamp that is earlier by less is a message out of order


def matching(name: str, topics: Iterable[str]) -> list[str]:
    """A name that starts with a slash is whole. Any other may be in any namespace."""
    if name.startswith("/"):
        return [topic for topic in topics if topic == name]
    return [topic for topic in topics if f"/{topic}".endswith(f"/{name}")]


def xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def stamp_of(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)
