import importlib.util
import os
import signal
from pathlib import Path

import pytest

from clc_ros.core import paths
from clc_ros.core.task_type import load_task_types
from clc_ros.core.world import World
from clc_ros.reflex.envelope import Envelope

_NEEDS = {"ros": ("rclpy", "_clc_loop"), "gazebo": ("rclpy", "_clc_loop", "gz")}


def pytest_configure(config):
    os.environ.update(
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        ROS_DOMAIN_ID=str(30 + os.getpid() % 60),
        ROS_STATIC_PEERS="",
        GZ_IP="127.0.0.1",
    )
    os.environ.pop("ROS_DISCOVERY_SERVER", None)
    # A shell's background job ignores Ctrl-C, and so would every process that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _missing(kind):
    """Under `./run test` nothing counts as optional, so a broken environment fails."""
    if os.environ.get("CLC_REQUIRE_ALL"):
        return []
    return [name for name in _NEEDS[kind] if importlib.util.find_spec(name) is None]


def pytest_ignore_collect(collection_path):
    return True if collection_path == Path(__file__).parent / "ros" and _missing("ros") else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    files = {each.path for each in items if {"story", "arm_story"} & set(each.fixturenames)}
    for item in items:
        if item.path in files:
            item.add_marker("story")


def pytest_runtest_setup(item):
    for kind in _NEEDS:
        if item.get_closest_marker(kind) and (missing := _missing(kind)):
            pytest.skip(f"{missing[0]} is not installed; ./run test sets it up")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    os.environ.update(ROS_HOME=str(home / "ros"), XDG_DATA_HOME=str(home / "data"))
    os.environ.pop("CLC_STORE", None)


@pytest.fixture(scope="session")
def envelope():
    return Envelope.from_yaml(paths.DRONE_CONFIG)


@pytest.fixture(scope="session")
def rules(envelope):
    return envelope.flight_rules()


@pytest.fixture(scope="session")
def site():
    return World.from_yaml(paths.DEMO_WORLD)


@pytest.fixture(scope="session")
def task_types():
    return load_task_types(paths.DRONE_TASKS)


@pytest.fixture(scope="session")
def public_data():
    """Public flights, which are not part of the project. docs/benchmarks.md has the source."""
    folder = Path(os.environ.get("CLC_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not (folder / "flights").is_dir():
        pytest.skip("the public flights are absent; set CLC_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """The JSON of one whole run of the demo, which `./run test` takes from an installed wheel."""
    from support.command import clc_json, installed

    folder = tmp_path_factory.mktemp("story")
    words = ("demo", "--seed", "3", "--store", folder / "a store")
    wheel = os.environ.get("CLC_FROM_WHEEL")
    return clc_json(*words, timeout=1200, **installed(wheel, folder) if wheel else {})
