"""Digests that are equal in every process for equal jobs, which those of pickles are not."""

import dataclasses
import hashlib
import importlib.util
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from clc_ros.core import paths
from clc_ros.core.schema import Model

_NATIVE = ("_clc_reflex", "_clc_arm", "_clc_loop")


def fingerprint(value: Any) -> str:
    """Raises TypeError for what has no lasting identity, such as a closure or an open file."""
    digest = hashlib.sha256()
    for part in _parts(value):
        digest.update(b"%d:%b" % (len(part), part))
    return digest.hexdigest()


@cache
def source_digest() -> str:
    """Of the Python code and the simulators' models: equal on machines with the same release."""
    package = Path(__file__).parents[2]
    files = sorted(package.rglob("*.py")) + sorted((paths.SHARE / "sim" / "models").rglob("*.*"))
    return fingerprint([each.read_bytes() for each in files])


@cache
def software_digest() -> str:
    """With the compiled reflex."""
    found = (importlib.util.find_spec(name) for name in _NATIVE)
    built = [Path(spec.origin).read_bytes() for spec in found if spec and spec.origin]
    return fingerprint([source_digest(), built])


def _parts(value: Any) -> Iterator[bytes]:
    yield type(value).__qualname__.encode()
    if isinstance(value, bytes):
        yield value
    elif value is None or isinstance(value, int | float | str | range):
        yield ascii(value).encode()
    elif isinstance(value, list | tuple):
        yield b"%d" % len(value)
        for each in value:
            yield from _parts(each)
    else:
        yield from _parts(_plainer(value))


def _plainer(value: Any) -> Any:
    if isinstance(value, Model):
        return value.digest()
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, set | frozenset):
        return sorted(map(fingerprint, value))
    if isinstance(value, np.ndarray):
        return (
            value.dtype.str,
            value.shape,
            value.tolist() if value.dtype == "O" else value.tobytes(),
        )
    if isinstance(value, Path):
        inside = sorted(value.iterdir()) if value.is_dir() else [value]
        marks = [(each.stat().st_size, each.stat().st_mtime_ns) for each in inside if each.exists()]
        return str(value.absolute()), marks
    if isinstance(value, type | FunctionType | BuiltinFunctionType):
        if "<" in value.__qualname__:
            raise TypeError(f"{value.__qualname__} has no name to be found by")
        return value.__module__, value.__qualname__
    if dataclasses.is_dataclass(value):  # Without what it has cached.
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return [list(each) if isinstance(each, Iterator) else each for each in value.__reduce_ex__(4)]
