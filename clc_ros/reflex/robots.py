"""The envelope of whichever kind of robot a file describes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clc_ros.core.parameters import read_parameters
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.envelope import Envelope, RobotKind

AnyEnvelope = Envelope | ArmEnvelope


def load_envelope(
    path: Path, namespace: str | None = None, overrides: Mapping[str, Any] | None = None
) -> AnyEnvelope:
    is_arm = read_parameters(RobotKind, "reflex", path, namespace).robot == "arm"
    return (ArmEnvelope if is_arm else Envelope).from_yaml(path, namespace, overrides)


def envelope_from_json(text: str) -> AnyEnvelope:
    is_arm = RobotKind.model_validate(json.loads(text)).robot == "arm"
    return (ArmEnvelope if is_arm else Envelope).model_validate_json(text)
