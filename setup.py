"""Lets pip drive the CMake build, without the ROS parts."""

import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class CMakeBuild(build_ext):
    def build_extension(self, ext: Extension) -> None:
        import pybind11

        source = Path(__file__).resolve().parent
        build = Path(self.build_temp).resolve()
        target = Path(self.get_ext_fullpath(ext.name)).resolve().parent
        options = {
            "CLC_WITH_ROS": "OFF",
            "CMAKE_PREFIX_PATH": distribution("cmeel-eigen").locate_file("cmeel.prefix"),
            "Python3_EXECUTABLE": sys.executable,
            "pybind11_DIR": pybind11.get_cmake_dir(),
        }
        defines = [f"-D{name}={value}" for name, value in options.items()]
        subprocess.check_call(["cmake", "--fresh", "-GNinja", "-S", source, "-B", build, *defines])
        subprocess.check_call(["cmake", "--build", build])
        subprocess.check_call(["cmake", "--install", build, "--prefix", target])


setup(ext_modules=[Extension("_clc_reflex", [])], cmdclass={"build_ext": CMakeBuild})
