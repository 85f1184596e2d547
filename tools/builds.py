"""Builds of the checkout. Python runs from the checkout, so only other changes need a build."""

import os
import shutil
from pathlib import Path

from cache import CACHE, ROOT, call, digest, ensure, marker
from environments import (
    CONSTRAINTS,
    Environment,
    create_venv,
    prepend,
    quiet_pip,
    require_compiler,
    site_packages,
)

BUILDS = CACHE / f"build-{digest([str(ROOT)])}"
_DATA = ("launch", "config", "sim")


def has_ros_build() -> bool:
    return any(marker(path).is_file() for path in BUILDS.glob("full-*") if path.is_dir())


def without_ros(environment: Environment) -> dict[str, str]:
    """Build with plain CMake, and return the variables that run the result."""
    directory = BUILDS / environment.prefix.name
    variables = dict(environment.variables)

    def make() -> None:
        require_compiler()
        options = ["-DCLC_WITH_ROS=OFF", *_cmake_options(environment)]
        call("cmake", "-S", ROOT, "-B", directory, *options, env=variables)
        call("cmake", "--build", directory, env=variables)

    ensure(directory, _sources(), "building the reflex", make)
    prepend(variables, "PYTHONPATH", ROOT, directory / "cpp_reflex")
    return variables


def with_ros(environment: Environment) -> dict[str, str]:
    """Build with colcon, and return the variables that run the result."""
    directory = BUILDS / environment.prefix.name
    install = directory / "install"
    variables = dict(environment.variables)

    def make() -> None:
        require_compiler()
        shutil.rmtree(install, ignore_errors=True)
        call(
            *("colcon", "--log-base", directory / "log", "build", "--paths", ROOT),
            *("--build-base", directory / "build", "--install-base", install, "--merge-install"),
            *("--cmake-args", "-DCLC_STRICT=ON", "-DBUILD_TESTING=OFF"),
            *_cmake_options(environment),
            # Or colcon limits the load, and compiles one file at a time just after an install.
            env={"MAKEFLAGS": f"-j{os.cpu_count() or 1}"} | variables,
        )

    def copy_data() -> None:
        for folder in _DATA:
            shutil.rmtree(install / "share/clc" / folder, ignore_errors=True)
            shutil.copytree(ROOT / folder, install / "share/clc" / folder)

    ensure(directory, _sources(), "building with colcon (a few minutes at first)", make)
    ensure(install, digest(_files(*_DATA)), "installing the launch files", copy_data)
    prepend(variables, "PYTHONPATH", ROOT, site_packages(install))
    prepend(variables, "PATH", install / "bin")
    prepend(variables, "LD_LIBRARY_PATH", install / "lib")
    prepend(variables, "AMENT_PREFIX_PATH", install)
    return variables


def from_wheel() -> Path:
    """Installs a wheel, built from the sdist, alone in a new environment. Returns its `clc`."""
    directory = BUILDS / "wheel"
    python, made = directory / "bin/python", directory / "dist"

    def make() -> None:
        create_venv(directory)
        pip = (python, "-m", "pip", "install", "--quiet", "--no-compile", "-c", CONSTRAINTS)
        call(*pip, "build", env=quiet_pip())
        call(python, "-P", "-m", "build", "--quiet", "--outdir", made, ROOT, env=quiet_pip())
        call(*pip, *made.glob("*.whl"), env=quiet_pip())

    packaged = [ROOT / name for name in ("MANIFEST.in", "pyproject.toml", "requirements.txt")]
    version = digest([_sources(), ROOT / "setup.py", *packaged, *_files("clc_ros", *_DATA)])
    ensure(directory, version, "building and installing the wheel", make)
    return directory / "bin/clc"


def _cmake_options(environment: Environment) -> list[str]:
    site = environment.site_packages
    return [
        "-GNinja",
        f"-DPython3_EXECUTABLE={environment.python}",
        f"-Dpybind11_DIR={site}/pybind11/share/cmake/pybind11",
        f"-DEigen3_DIR={site}/cmeel.prefix/share/eigen3/cmake",
    ]


def _sources() -> str:
    files = [ROOT / "CMakeLists.txt", ROOT / "package.xml", ROOT / "tools/clc"]
    return digest([*files, *_files("cpp_reflex", "interfaces")])


def _files(*folders: str) -> list[Path]:
    found = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return sorted(path for path in found if path.is_file() and path.suffix != ".pyc")
