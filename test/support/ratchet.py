"""Bad changes to plant, and a small curriculum."""

import yaml

from clc_ros.core import paths
from clc_ros.core.progress import silent
from clc_ros.core.setup import Setup
from clc_ros.core.workers import Workers
from clc_ros.ratchet.context import Context, Inputs
from clc_ros.ratchet.cycle import turn
from clc_ros.ratchet.status import status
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


class Bench:
    """A drone's ratchet, on the files in one folder."""

    def __init__(self, folder, store):
        self.folder, self.store, self.inputs = folder, store, {}
        self.configure()

    def configure(self, ratchet=None, **sections):
        ratchet = {"runs": 4} | (ratchet or {})
        self.config = envelope_file(self.folder / "my.yaml", "drone", ratchet, **sections)

    def scenario(self, name, expects="t > 0", **first):
        steps = [first, {"when": "elapsed >= 0.1", "proves": "t > 0", "expects": expects}]
        return self.write(name, draw={"luck": [0, 1]}, steps=steps)

    def write(self, name, **script):
        path = self.folder / f"{name}.yaml"
        path.write_text(yaml.safe_dump({"robot": "drone", "description": name} | script))
        return path.name

    def suites(self, **suites):
        self.inputs["suites"] = [only_suites(self.folder / "suites.yaml", "drone", **suites)]

    def context(self, progress=silent):
        return Context(self.store, Inputs(Setup(self.config), **self.inputs), Workers(), progress)

    def run(self, cycles=1, progress=silent):
        for _ in range(cycles):
            turn(self.context(progress))
        found = status(self.store)
        return found | {"suites": {each["name"]: each for each in found["suites"]}}
