"""Programs written against a release keep working, and what users stored keeps opening."""

import json
import runpy
import tarfile
from pathlib import Path

import pytest
from support.command import clc_json
from support.holdings import holdings

from clc_ros.store.database import FORMAT

FIXTURES = Path(__file__).parent / "fixtures"
INSPECT = ("inspect", "structure=mast", "standoff=2", "height=3", "pad=home")


def test_the_public_interface_is_the_pinned_one():
    tool = runpy.run_path(str(FIXTURES.parent.parent / "tools" / "surface.py"))
    pinned, found = set(tool["PINNED"].read_text().splitlines()), set(tool["lines"]())
    assert not pinned - found, "these have been released, and must keep working"
    assert not found - pinned, "if these are to be public for ever, run tools/surface.py"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_store_of_each_format_opens_whole(version, tmp_path):
    """Each was made by `clc demo`, `import`, `skills approve` and `ratchet run`. Never edit one."""
    with tarfile.open(FIXTURES / f"store-{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((FIXTURES / f"store-{version}.json").read_text())
    assert holdings(tmp_path / "store") == expected
    assert Path(clc_json("report", "--store", tmp_path / "store")["report"]).is_file()
    files = {"config": "drone.yaml", "world": "site.yaml", "tasks": "drone_tasks.yaml"}
    flags = [f"--{flag}={tmp_path / name}" for flag, name in (files | {"store": "store"}).items()]
    assert clc_json("route", *INSPECT, *flags)["mode"] == "skill"
