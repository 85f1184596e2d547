"""YAML that remembers where each value stood, so that an error can name the line."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import yaml
from pydantic import BaseModel, ValidationError

from clc_ros.core.errors import InputError, choices
from clc_ros.core.text import read_text

MAX_BYTES = 2_000_000
MAX_VALUES = 200_000  # Counted with aliases expanded.
MAX_DEPTH = 30

Key = tuple[str | int, ...]
M = TypeVar("M", bound=BaseModel)


@dataclass
class Document:
    source: str
    data: Any = None
    lines: dict[Key, int] = field(default_factory=dict)

    def error(self, key: Key, cause: str) -> InputError:
        prefixes = (key[:length] for length in range(len(key), -1, -1))
        line = next((self.lines[prefix] for prefix in prefixes if prefix in self.lines), None)
        place = self.source if line is None else f"{self.source}:{line}"
        dotted = ".".join(map(str, key))
        return InputError(f"{place}: {dotted}: {cause}" if key else f"{place}: {cause}")

    def validate(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            # A misspelt key also leaves one missing; the spelling is the news.
            found = sorted(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            messages = dict.fromkeys(str(self._explain(model, each)) for each in found)
            raise InputError("\n".join(list(messages)[:10])) from None

    def _explain(self, model: type[BaseModel], error: Any) -> InputError:
        key = self._without_union_tags(error["loc"], missing=error["type"] == "missing")
        if error["type"] == "extra_forbidden":
            siblings = _fields_beside(model, error["loc"][:-1])
            return self.error(key, f"unknown key; {choices(str(error['loc'][-1]), siblings)}")
        if error["type"] == "missing":
            return self.error(key, "is missing")
        cause = error["msg"].removeprefix("Value error, ")
        cause = re.sub(r"a valid dictionary( or .*)?$", "a mapping", cause)
        cause = cause[0].lower() + cause[1:]
        if error["input"] is None:
            cause += " (found no value)"
        elif not isinstance(error["input"], dict):
            cause += f" (found {str(error['input'])[:60]!r})"
        return self.error(key, cause)

    def _without_union_tags(self, location: Key, missing: bool) -> Key:
        key = []
        value: Any = self.data
        for index, part in enumerate(location):
            if (isinstance(value, dict) and part in value) or (
                isinstance(value, list) and isinstance(part, int) and part < len(value)
            ):
                key.append(part)
                value = cast(Any, value)[part]
            elif missing and index == len(location) - 1:
                key.append(part)
        return tuple(key)


def load(path: Path) -> Document:
    document = parse(read_text(path, MAX_BYTES), str(path))
    if document.data is None:
        raise document.error((), "is empty")
    return document


def parse(text: str, source: str) -> Document:
    document = Document(source)
    if len(text) > MAX_BYTES:
        raise document.error((), f"is larger than the limit of {MAX_BYTES / 1e6:g} MB")
    try:
        loader = yaml.SafeLoader(text)
        root = loader.get_single_node()
        if root is not None:
            document.data = _construct(loader, root, (), document)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{source}:{line}: is not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{source}: is not valid YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise document.error((), f"is nested more than {MAX_DEPTH} deep") from None
    return document


def _construct(loader: yaml.SafeLoader, node: yaml.Node, key: Key, document: Document) -> Any:
    document.lines.setdefault(key, node.start_mark.line + 1)
    if len(key) > MAX_DEPTH or len(document.lines) > MAX_VALUES:
        raise document.error((), f"has over {MAX_VALUES} values or is over {MAX_DEPTH} deep")
    if isinstance(node, yaml.SequenceNode):
        return [_construct(loader, item, (*key, i), document) for i, item in enumerate(node.value)]
    if isinstance(node, yaml.ScalarNode):
        return _scalar(loader, node, key, document)

    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for name, value in node.value:
        if not isinstance(name, yaml.ScalarNode):
            raise document.error(key, "has a key that is not a name")
        document.lines[*key, name.value] = name.start_mark.line + 1
        if name.value in own:
            raise document.error((*key, name.value), "is given twice")
        built = _construct(loader, value, (*key, name.value), document)
        if name.value == "<<" and isinstance(built, dict):
            merged |= built
        else:
            own[name.value] = built
    return merged | own


def _scalar(loader: yaml.SafeLoader, node: yaml.ScalarNode, key: Key, document: Document) -> Any:
    """Numbers stay text where YAML 1.1 would surprise: 010 is not eight, nor 1:30 ninety."""
    kind = node.tag.rpartition(":")[2]
    surprising = kind in ("int", "float") and re.match(r"[-+]?0\d|.*:", node.value)
    if surprising or kind in ("timestamp", "value"):
        return node.value
    try:
        return loader.construct_object(node)
    except (ValueError, LookupError):
        raise document.error(key, f"{node.value[:60]!r} is not a valid {kind}") from None


def _fields_beside(annotation: Any, location: Key) -> set[str]:
    """The keys that the model at `location` accepts."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return set().union(*(_fields_beside(inner, location) for inner in get_args(annotation)))
    for index, part in enumerate(location):
        if part in annotation.model_fields:
            inner = annotation.model_fields[str(part)].annotation
            return _fields_beside(inner, location[index + 1 :])
    return set(annotation.model_fields)
