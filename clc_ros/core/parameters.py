"""One node's section of a ROS parameter file, read without ROS."""

import difflib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from clc_ros.core import yaml_file
from clc_ros.core.yaml_file import Document, Key, M

SECTION = "ros__parameters"
OF_EVERY_NODE = ("use_sim_time", "qos_overrides", "start_type_description_service")


def read_parameters(
    model: type[M],
    node: str,
    path: Path | None,
    namespace: str | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> M:
    """Check the node's parameters against `model`. Overrides have dotted names, and win.

    Without a namespace, the node's section may be in any one namespace.
    """
    section = Document(str(path) if path else f"parameters of {node}", {})
    if path:
        _collect(yaml_file.load(path), section, model, node, namespace)
    for name, value in (overrides or {}).items():
        if not _foreign(name, model):
            _put(section, tuple(name.split(".")), value, None)
    return section.validate(model)


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def fields_of(values: BaseModel, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """The dotted name and the field of each single parameter."""
    for name, field in type(values).model_fields.items():
        value = getattr(values, name)
        if isinstance(value, BaseModel):
            yield from fields_of(value, f"{prefix}{name}.")
        elif isinstance(value, dict):
            for key, inner in value.items():
                if isinstance(inner, BaseModel):
                    yield from fields_of(inner, f"{prefix}{name}.{key}.")
        else:
            yield prefix + name, field


def unit_and_range(field: FieldInfo) -> tuple[str, float | None, float | None]:
    unit = field.json_schema_extra.get("unit") if isinstance(field.json_schema_extra, dict) else ""
    low, high = (
        next((getattr(m, key) for m in field.metadata if hasattr(m, key)), None)
        for key in ("ge", "le")
    )
    return str(unit or ""), low, high


def _collect(
    file: Document, section: Document, model: type[BaseModel], node: str, namespace: str | None
) -> None:
    if not isinstance(file.data, dict):
        raise file.error((), f"must start with `/**/{node}:` and, below that, `{SECTION}:`")
    addressees = set()
    matched = False
    for key, values in _sections(file, file.data, ()):
        pattern = "/" + "/".join(str(part).strip("/") for part in key)
        if not _addresses(pattern, node, namespace):
            continue
        matched = True
        addressees |= set() if "*" in pattern else {pattern}
        shared = pattern.endswith("*")
        for name, value in values.items():
            if not (shared and _foreign(name, model)):
                _copy(file, (*key, SECTION, name), section, tuple(name.split(".")), value)
    if len(addressees) > 1:
        raise file.error((), f"has sections for several nodes: {', '.join(sorted(addressees))}")
    if not matched and any(each.is_required() for each in model.model_fields.values()):
        where = f" in the namespace {namespace}" if namespace else ""
        raise file.error((), f"has no section for `{node}`{where}; start one with `/**/{node}:`")


def _foreign(name: str, model: type[BaseModel]) -> bool:
    """Under `/**`, a name that is nothing like ours is another node's, and not a misspelling."""
    return not difflib.get_close_matches(name.split(".")[0], model.model_fields, 1, 0.8)


def _sections(file: Document, tree: dict[str, Any], key: Key) -> Iterator[tuple[Key, Any]]:
    for name, value in tree.items():
        if not isinstance(value, dict):
            raise file.error((*key, name), f"is not inside a node's `{SECTION}:`")
        if name == SECTION:
            yield key, value
        else:
            yield from _sections(file, value, (*key, name))


def _addresses(pattern: str, node: str, namespace: str | None) -> bool:
    if namespace is None or pattern == f"/{node}":
        return pattern.rpartition("/")[2] in (node, "*", "**")
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    parts = (wildcards.get(part, "/" + re.escape(part)) for part in pattern[1:].split("/"))
    return re.fullmatch("".join(parts), f"{namespace.rstrip('/')}/{node}") is not None


def _copy(file: Document, origin: Key, section: Document, key: Key, value: Any) -> None:
    if isinstance(value, dict):
        section.lines[key] = file.lines.get(origin, 1)
        for name, inner in value.items():
            _copy(file, (*origin, name), section, (*key, *name.split(".")), inner)
    else:
        _put(section, key, value, file.lines.get(origin))


def _put(section: Document, key: Key, value: Any, line: int | None) -> None:
    if key[0] in OF_EVERY_NODE:
        return
    tree = section.data
    for part in key[:-1]:
        tree = tree.setdefault(part, {})
        if not isinstance(tree, dict):
            raise section.error(key, f"{part} already has a value")
    tree[key[-1]] = value
    if line is not None:
        section.lines[key] = line
