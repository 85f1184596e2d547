"""An envelope file that differs from another only in some values of `vehicle`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from clc_ros.core import yaml_file
from clc_ros.core.parameters import SECTION


def with_vehicle(base: Path, values: Mapping[str, float], comments: Sequence[str]) -> str:
    """The new file's text. The base's comments are dropped: they describe the old values."""
    content = yaml_file.load(base).data
    for section in _reflex_sections(content, ""):
        if any(name.partition(".")[0] == "vehicle" for name in section):
            for name in values:
                section.pop(f"vehicle.{name}", None)
            section["vehicle"] = section.get("vehicle", {}) | dict(values)
    heading = "".join(f"# {line}\n" for comment in comments for line in comment.splitlines())
    return heading + yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def _reflex_sections(tree: dict[str, Any], node: str) -> Iterator[dict[str, Any]]:
    for name, value in tree.items():
        if name != SECTION:
            yield from _reflex_sections(value, name.rstrip("/").rpartition("/")[2])
        elif node in ("reflex", "*", "**"):
            yield value


class _Dumper(yaml.SafeDumper):
    """Keeps a list on one line, as people write a point."""


_Dumper.add_representer(
    list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)
