"""The `router` section of the parameter file."""

import re
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from clc_ros.core.parameters import read_parameters
from clc_ros.core.schema import Model, Number

# These may stand in the same section, and are the node's to read.
_OF_THE_NODE = {
    "arm",
    "config",
    "needs_engage",
    "profile",
    "seed",
    "simulated",
    "store",
    "tasks",
    "world",
}
_INTERPRETER = r"built_in|python:[\w-][\w.-]*(:[\w.]+)?|action:/?[A-Za-z]\w*(/[A-Za-z]\w*)*"


class LanguageModel(Model):
    url: str = Field(default="", description="Such as http://localhost:8080/v1; empty is off")
    model: str = Field(default="", description="The model's name at that address")

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if url and not (usable and re.fullmatch(r"[!-~]+", url) and not set(url) & set("@?#")):
            raise ValueError("must be like http://localhost:8080/v1, with no user and no query")
        return url

    @model_validator(mode="after")
    def _named(self) -> Self:
        if self.url and not self.model:
            raise ValueError("`url` needs `model`")
        return self


class RouterSettings(Model):
    interpreter: str = Field(
        default="built_in", description="built_in, python:MODULE:FUNCTION or action:NAME"
    )
    deadline: Number = Field(default=10.0, ge=0.05, le=600, description="For each call (s)")
    language_model: LanguageModel = LanguageModel()
    gate: bool = Field(default=True, description="Whether the gate adds hints")
    person_timeout: Number = Field(
        default=300.0, ge=1, le=86400, description="How long a task waits for a person to go (s)"
    )

    @model_validator(mode="before")
    @classmethod
    def _without_the_nodes_own(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {name: value for name, value in values.items() if name not in _OF_THE_NODE}

    @field_validator("interpreter")
    @classmethod
    def _known_kind(cls, name: str) -> str:
        if not re.fullmatch(_INTERPRETER, name, re.ASCII):
            raise ValueError("must be built_in, python:MODULE:FUNCTION, python:NAME or action:NAME")
        return name

    @classmethod
    def from_yaml(cls, path: Path | None) -> Self:
        return read_parameters(cls, "router", path)
