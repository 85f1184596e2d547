"""ROS messages whose types are known only by name, to and from plain data."""

import importlib
from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np

from clc_ros.core.errors import InputError, choices

_MOST_VALUES = 1000  # In a list that comes back with a task. An image belongs in a file.
_SCALARS: dict[str, Any] = {
    "string": str,
    "wstring": str,
    "boolean": bool,
    "float": float,
    "double": float,
}


def interface(name: str) -> Any:
    """The class of a message, service or action, such as std_srvs/srv/Trigger."""
    package, kind, own = name.split("/")
    try:
        return getattr(importlib.import_module(f"{package}.{kind}"), own)
    except (ImportError, AttributeError):
        raise InputError(f"the type {name} is not installed; source its workspace") from None


def filled(message: Any, values: Any, place: str) -> Any:
    """The message, with these values in it. Raises InputError for one that does not fit."""
    types = message.get_fields_and_field_types()
    if not isinstance(values, Mapping):
        raise InputError(f"{place}: must be a mapping with keys from {', '.join(types)}")
    for name, value in values.items():
        if name not in types:
            raise InputError(f"{place}.{name}: unknown field; {choices(name, types)}")
        try:
            setattr(message, name, _typed(types[name], value, f"{place}.{name}"))
        except (AssertionError, OverflowError) as error:
            raise InputError(f"{place}.{name}: {error}") from None
    return message


def plain(value: Any) -> Any:
    """As JSON can hold it."""
    if hasattr(value, "get_fields_and_field_types"):
        return {name: plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if isinstance(value, list | array | bytes | np.ndarray):
        return list(map(plain, value)) if len(value) <= _MOST_VALUES else f"({len(value)} values)"
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value


def _typed(kind: str, value: Any, place: str) -> Any:
    """rclpy checks types only when asked to, and aborts on a wrong one as it publishes."""
    if kind.startswith("sequence<") or kind.endswith("]"):
        element, _, count = kind.removeprefix("sequence<").rstrip(">]").partition("[")
        if not isinstance(value, list) or (count and len(value) != int(count)):
            raise InputError(f"{place}: must be a list{f' of {count}' if count else ''}")
        return [
            _typed(element.partition(",")[0], each, f"{place}.{i}") for i, each in enumerate(value)
        ]
    if "/" in kind:
        return filled(interface(kind.replace("/", "/msg/"))(), value, place)
    if type(value) is int and kind in ("float", "double"):
        return float(value)
    wanted = _SCALARS.get(kind.partition("<")[0], int)
    if type(value) is not wanted:
        raise InputError(f"{place}: must be a {kind}, not {str(value)[:60]!r}")
    if wanted is int:
        size = np.iinfo(kind.replace("octet", "uint8"))
        if not size.min <= value <= size.max:
            raise InputError(f"{place}: {value} does not fit a {kind}")
    return bytes([value]) if kind == "octet" else value
