"""Bad changes to plant, and a small curriculum."""

import yaml

from clc_ros.core import paths
from clc_ros.ratchet.suites import SHIPPED


def forged(card, **changes):
    """Changed, with evidence that claims to be of the changed card."""
    card = card.model_copy(update=changes)
    evidence = card.verification.model_copy(update={"content": card.content})
    return card.model_copy(update={"verification": evidence})


def envelope_file(path, robot, ratchet=None, **sections):
    """The shipped envelope, with some keys of some sections changed."""
    shipped = paths.ARM_CONFIG if robot == "arm" else paths.DRONE_CONFIG
    content = yaml.safe_load(shipped.read_text())
    values = content["/**/reflex"]["ros__parameters"]
    if robot == "arm":
        values["arm"]["urdf"] = str(shipped.parent / values["arm"]["urdf"])
    for name, keys in sections.items():
        values[name] |= keys
    if ratchet:
        content["/**/ratchet"] = {"ros__parameters": ratchet}
    path.write_text(yaml.safe_dump(content))
    return path


def only_suites(path, robot, **suites):
    """A file with these suites, which retires the shipped ones."""
    shipped = yaml.safe_load((SHIPPED / f"{robot}.yaml").read_text())["suites"]
    retired = {name: {"status": "retired"} for name in shipped if name not in suites}
    path.write_text(yaml.safe_dump({"robot": robot, "suites": suites | retired}, sort_keys=False))
    return path
