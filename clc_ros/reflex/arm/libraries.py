"""Pinocchio and its collision library, which only arms need. They are imported when first used."""

import importlib
from functools import cache
from typing import Any

from clc_ros.core.errors import UnavailableError

_MISSING = "reading a URDF needs Pinocchio; install it with: pip install pin"


def pinocchio() -> Any:
    coal()  # It gives Python the types of the collision shapes.
    return _imported("pinocchio")


@cache
def coal() -> Any:
    """The Pinocchio that goes with NumPy 1 has it under its former name."""
    try:
        return importlib.import_module("coal")
    except ImportError:
        module = _imported("hppfcl")
    module.Transform3s, module.StdVec_Vec3s = module.Transform3f, module.StdVec_Vec3f
    return module


def _imported(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise UnavailableError(_MISSING) from None
