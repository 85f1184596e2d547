"""A commented starting configuration for a user's robot."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2

from clc_ros.core import paths
from clc_ros.core.errors import InputError, choices
from clc_ros.core.profile import SHIPPED, Profile
from clc_ros.core.text import write_text
from clc_ros.reflex.arm.files import read_xml
from clc_ros.reflex.arm.settings import SettingError

_FINGER = 3  # A branch with no more joints than this is taken for a finger.
_MOST_JOINTS = 500  # In a URDF, fixed ones included.

Joint = tuple[str, str, bool]  # Its name, its child link, and whether it moves.


def create(folder: Path, urdf: Path | None, profile: str) -> list[Path]:
    """An arm's files if there is a URDF, and otherwise a drone's. No file is overwritten."""
    robot, values = ("arm", _arm(urdf)) if urdf else ("drone", {})
    texts = {
        "envelope.yaml": _render(robot, values),
        "world.yaml": _render("world", values),
        "tasks.yaml": (paths.ARM_TASKS if urdf else paths.DRONE_TASKS).read_text(encoding="utf-8"),
    }
    if profile:
        texts["profile.yaml"] = _render(
            "profile", {"name": profile, "profile": _shipped(profile, robot)}
        )
    try:
        if taken := [name for name in texts if (folder / name).exists()]:
            raise InputError(f"{folder / taken[0]}: exists already; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    for name, text in texts.items():
        write_text(folder / name, text)
    return [folder / name for name in texts]


def _shipped(name: str, robot: str) -> Profile:
    profiles = {path.stem: Profile.from_yaml(path) for path in SHIPPED.glob("*.yaml")}
    if name not in profiles:
        raise InputError(f"there is no profile {name!r}; {choices(name, profiles)}")
    if profiles[name].robot != robot:
        hint = "give its --urdf" if robot == "drone" else "leave out --urdf"
        raise InputError(f"the profile {name} is not for this {robot}; {hint}")
    return profiles[name]


def _arm(urdf: Path) -> dict[str, Any]:
    try:
        elements = read_xml("--urdf", urdf).findall("joint")
    except SettingError as error:
        raise InputError(str(error)) from None
    below: dict[str, list[Joint]] = defaultdict(list)
    for each in elements:
        links = {tag.tag: tag.get("link", "") for tag in each}
        moves = each.get("type") != "fixed"
        below[links.get("parent", "")].append((each.get("name", ""), links.get("child", ""), moves))
    children = [joint[1] for joints in below.values() for joint in joints]
    roots = set(below) - set(children)
    if len(roots) != 1 or len(set(children)) < len(children) or len(children) > _MOST_JOINTS:
        raise InputError(f"--urdf: {urdf} is not one tree of up to {_MOST_JOINTS} joints")
    joints, tool = _chain(below, roots.pop())
    if not joints:
        raise InputError(f"--urdf: {urdf} has no chain of movable joints")
    return {"urdf": str(urdf.absolute()), "joints": joints, "tool": tool}


def _chain(below: dict[str, list[Joint]], link: str) -> tuple[list[str], str]:
    """The most joints in a row from `link`, short of any fingers, and the link at their end."""
    branches = []
    for name, child, moves in below.get(link, ()):
        joints, end = _chain(below, child)
        branches.append(([name] * moves + joints, end))
    longest = max(branches, key=lambda each: len(each[0]), default=([], link))
    hand = sum(bool(joints) for joints, _ in branches) > 1 and len(longest[0]) <= _FINGER
    return ([], link) if hand or (len(branches) > 1 and not longest[0]) else longest


def _render(name: str, values: dict[str, Any]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(paths.SHARE / "config" / "starter"),
        keep_trailing_newline=True,
    )
    templates.filters["quoted"] = lambda value: json.dumps(value, ensure_ascii=False)
    return templates.get_template(f"{name}.yaml.j2").render(values).rstrip() + "\n"
