"""The environments that `./run` keeps: a light one from PyPI, and one with ROS 2 and Gazebo."""

import ctypes.util
import importlib.metadata
import importlib.util
import os
import re
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from cache import CACHE, ROOT, SetupError, call, digest, ensure

PINS = ROOT / "tools" / "pins"
CONSTRAINTS = PINS / "constraints.txt"
LIGHT = [ROOT / "requirements.txt", PINS / "build.txt"]


@dataclass(frozen=True)
class Environment:
    prefix: Path
    variables: dict[str, str]

    @property
    def python(self) -> Path:
        return self.prefix / "bin" / "python"

    @property
    def site_packages(self) -> Path:
        return site_packages(self.prefix)


def site_packages(prefix: Path) -> Path:
    return max(prefix.glob("lib/python3.*/site-packages"), key=lambda path: len(str(path)))


def prepend(variables: dict[str, str], name: str, *paths: Path) -> None:
    variables[name] = os.pathsep.join(filter(None, [*map(str, paths), variables.get(name)]))


def require_compiler() -> None:
    if not shutil.which((os.environ.get("CXX") or "c++").split()[0]):
        raise SetupError("a C++ compiler is needed. On Debian or Ubuntu: sudo apt install g++")


def require_mesa() -> None:
    if not any(map(ctypes.util.find_library, ("EGL_mesa", "EGL_nvidia"))):
        raise SetupError(
            "Gazebo's lidar needs an EGL driver. On Debian or Ubuntu: "
            "sudo apt install libegl-mesa0 libgl1-mesa-dri"
        )


def provide_chromium() -> None:
    """The report is tested in a browser. Only root can have it installed unasked."""
    if any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        return
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        raise SetupError(
            "the report's tests need Chromium. On Debian or Ubuntu: sudo apt install chromium"
        )
    print("run: installing Chromium", file=sys.stderr, flush=True)
    variables = dict(os.environ, DEBIAN_FRONTEND="noninteractive")
    call("apt-get", "update", "-qq", env=variables)
    call("apt-get", "install", "-qq", "--yes", "--no-install-recommends", "chromium", env=variables)


def light(arms: bool) -> Environment:
    """Enough for the library and the embedded simulator. Arms also need Pinocchio."""
    environment = _virtual("light", LIGHT)
    if arms:
        added = environment.prefix / "arms"

        def make() -> None:
            _pip_install(environment.prefix, [PINS / "arm.txt"], CONSTRAINTS)
            added.mkdir(exist_ok=True)

        ensure(added, "1", "installing Pinocchio (about 400 MB)", make)
    return environment


def full() -> Environment:
    """The system's ROS 2 where one is sourced; otherwise ROS 2 and Gazebo of our own."""
    if _system_ros():
        return _virtual("system", [*LIGHT, PINS / "test.txt"], "--system-site-packages")
    lists = [*LIGHT, PINS / "test.txt", PINS / "ros.txt"]
    prefix = CACHE / f"full-{digest([*lists, PINS / 'conda.txt', CONSTRAINTS])}"

    def make() -> None:
        require_compiler()
        shutil.rmtree(prefix, ignore_errors=True)
        _install_conda_packages(prefix)
        _pip_install(prefix, lists, CONSTRAINTS)
        _repair_ros_wheels(prefix)

    ensure(prefix, "1", "installing ROS 2 and Gazebo (about 5 GB, a few minutes)", make)
    variables = _base_variables(prefix)
    # Without this the wheels re-execute every Python, which aborts Gazebo.
    variables["_ROS_WHEELS_BOOTSTRAP_COMPLETE"] = "1"
    variables["CLC_OWN_ROS"] = "1"
    variables["foonathan_memory_DIR"] = str(prefix / "lib64/foonathan_memory/cmake")
    bundled = sorted(site_packages(prefix).glob("ros_*.libs"))
    prepend(variables, "LD_LIBRARY_PATH", prefix / "lib", *bundled)
    prepend(variables, "AMENT_PREFIX_PATH", prefix)
    prepend(variables, "CMAKE_PREFIX_PATH", prefix)
    return Environment(prefix, variables)


def _system_ros() -> bool:
    return "ROS_DISTRO" in os.environ and "CLC_OWN_ROS" not in os.environ


def _base_variables(prefix: Path) -> dict[str, str]:
    variables = dict(os.environ)
    if not _system_ros():
        variables["PYTHONNOUSERSITE"] = "1"
    prepend(variables, "PATH", prefix / "bin")
    return variables


def _virtual(name: str, lists: list[Path], *options: str) -> Environment:
    prefix = CACHE / f"{name}-{digest([*lists, CONSTRAINTS, sys.base_prefix, sys.version])}"

    def make() -> None:
        require_compiler()
        if not Path(sysconfig.get_path("include"), "Python.h").is_file():
            raise SetupError("Python's headers are needed: sudo apt install python3-dev")
        create_venv(prefix, *options)
        _pip_install(prefix, lists, _keeping_numpy(prefix) if options else CONSTRAINTS)

    ensure(prefix, "1", "installing Python packages (about a minute)", make)
    return Environment(prefix, _base_variables(prefix))


def _keeping_numpy(prefix: Path) -> Path:
    """Constraints for a system ROS, which is built against the NumPy that it came with."""
    path, found = prefix / "constraints.txt", importlib.metadata.distributions(name="numpy")
    path.write_text(next((f"numpy=={each.version}" for each in found), ""))
    return path


def create_venv(prefix: Path, *options: str) -> None:
    if importlib.util.find_spec("ensurepip") is None:
        raise SetupError("Python's venv module is needed: sudo apt install python3-venv")
    call(sys.executable, "-m", "venv", "--clear", *options, prefix)


def quiet_pip() -> dict[str, str]:
    """For an environment that is to see no other's packages."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return variables | {"PIP_ROOT_USER_ACTION": "ignore", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def _pip_install(prefix: Path, lists: list[Path], constraints: Path) -> None:
    arguments = [f"--requirement={path}" for path in lists]
    arguments.append(f"--constraint={constraints}")
    variables = _base_variables(prefix) | {"PIP_ROOT_USER_ACTION": "ignore"}
    call(prefix / "bin/python", "-m", "pip", "install", "--quiet", *arguments, env=variables)


def _install_conda_packages(prefix: Path) -> None:
    specs = re.sub("#.*", "", (PINS / "conda.txt").read_text()).split()
    for name in ("micromamba", "mamba", "conda"):
        if tool := shutil.which(name):
            channel = ["--override-channels", "--channel", "conda-forge"]
            call(tool, "create", "--yes", "--quiet", "--prefix", prefix, *channel, *specs)
            return
    helper = CACHE / "rattler"
    create_venv(helper)
    call(helper / "bin/python", "-m", "pip", "install", "--quiet", "py-rattler")
    call(helper / "bin/python", ROOT / "tools/conda_install.py", prefix, *specs)


def _repair_ros_wheels(prefix: Path) -> None:
    """The wheels' CMake exports name paths of the machine that built them."""
    for path in prefix.glob("share/*/cmake/*.cmake"):
        text = path.read_text(errors="surrogateescape")
        repaired = text.replace("/opt/python/cp311-cp311", str(prefix))
        repaired = re.sub(r"/usr/lib64/libtinyxml2\.so;?", "", repaired)
        if repaired != text:
            path.unlink()  # It may be a hard link into a package cache.
            path.write_text(repaired, errors="surrogateescape")
