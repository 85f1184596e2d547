"""Message definitions, so that a clip opens where its packages are not installed."""

import logging
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from clc_ros.core import paths


@cache
def typestore() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def definition(type_name: str) -> tuple[str, str]:
    """The `ros2msg` text with all that it uses, and the type's hash. Empty if it is not known."""
    try:
        register(type_name)
    except (OSError, TypesysError):
        logging.getLogger(__name__).warning("%s is recorded without its definition", type_name)
        return "", ""
    store = typestore()
    return store.generate_msgdef(type_name, ros_version=2)[0], store.hash_rihs01(type_name)


def register(type_name: str) -> None:
    if type_name in typestore().fielddefs:
        return
    types = get_types_from_msg(_find(type_name).read_text(), type_name)
    fields: Any = types[type_name][1]
    for _, (kind, detail) in fields:
        if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE):
            kind, detail = detail[0]
        if kind == Nodetype.NAME:
            register(str(detail))
    typestore().register(types)


def _find(type_name: str) -> Path:
    if not re.fullmatch(r"\w+(/\w+)+", type_name):  # Or it might lead to any file.
        raise FileNotFoundError(type_name)
    package, _, rest = type_name.partition("/")
    if package == "clc":
        return paths.SHARE / "interfaces" / f"{rest}.msg"
    for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep):
        if prefix and (path := Path(prefix, "share", f"{type_name}.msg")).is_file():
            return path
    raise FileNotFoundError(type_name)
