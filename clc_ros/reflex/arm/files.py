"""Where the files that an envelope names are, and what an SRDF allows."""

import hashlib
import itertools
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

from clc_ros.reflex.arm.settings import Arm, SettingError

FROM_TOPIC = "robot_description"  # As `arm.urdf`


def resolved(arm: Arm, folder: Path) -> Arm:
    """With absolute paths in place of package names and of paths relative to `folder`."""
    paths = dict.fromkeys(str(folder / each) for each in (*arm.package_paths, ""))
    arm = arm.model_copy(update={"package_paths": tuple(paths)})
    names = {"urdf": arm.urdf} | ({"srdf": arm.srdf} if arm.srdf else {})
    packages = package_folders(arm)
    found = {key: str(_locate(f"arm.{key}", names[key], folder, packages)) for key in names}
    return arm.model_copy(update=found)


def package_folders(arm: Arm) -> list[Path]:
    """The folders that may hold a package: the envelope's, then those of ROS and of pip."""
    first = map(Path, arm.package_paths)
    variables = {"AMENT_PREFIX_PATH": "share", "ROS_PACKAGE_PATH": ""}
    folders = [
        Path(prefix, below)
        for name, below in variables.items()
        for prefix in os.environ.get(name, "").split(os.pathsep)
        if prefix
    ]
    folders += [Path(entry, "cmeel.prefix", "share") for entry in sys.path]
    return [folder for folder in (*first, *folders, Path(sys.prefix, "share")) if folder.is_dir()]


def _locate(key: str, name: str, folder: Path, packages: list[Path]) -> Path:
    if name.startswith("package://"):
        places = [each / name.removeprefix("package://") for each in packages]
        hint = "source its workspace, or list its parent folder in arm.package_paths"
    elif name == FROM_TOPIC:
        raise SettingError(key, f"only the reflex's node can read the topic {name}; name a file")
    else:
        places = [folder / name.removeprefix("file://")]
        hint = f"looked for {places[0]}"
    for place in places:
        if os.path.isfile(place):  # noqa: PTH113 - Path.is_file raises on a name that is too long.
            return place.absolute()
    raise SettingError(key, f"there is no file {name}; {hint}")


def fingerprint(key: str, path: Path, packages: list[Path]) -> str:
    """Of a description's content and of its collision meshes, wherever the files are."""
    meshes = read_xml(key, path).iterfind("link/collision/geometry/mesh")
    result = hashlib.sha256(path.read_bytes())
    for mesh in meshes:
        name = mesh.get("filename", "").removeprefix("package://").removeprefix("file://")
        places = (folder / name for folder in (*path.parents, *packages))
        for place in itertools.islice(filter(os.path.isfile, places), 1):
            result.update(place.read_bytes())
    return result.hexdigest()


def read_xml(key: str, path: Path) -> ElementTree.Element:
    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise SettingError(key, f"{path} is not readable XML: {error}") from None
    if root.tag != "robot":
        raise SettingError(key, f"{path} must hold <robot>, but holds <{root.tag}>")
    if any("xacro" in element.tag for element in root.iter()):
        raise SettingError(key, f"{path} has macros; expand it with xacro first")
    return root


def disabled_collisions(path: Path) -> set[frozenset[str]]:
    pairs = read_xml("arm.srdf", path).iter("disable_collisions")
    return {frozenset((pair.get("link1", ""), pair.get("link2", ""))) for pair in pairs}
