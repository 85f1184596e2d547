"""Tells a file's kind by how it begins."""

import re
import stat
from pathlib import Path

from clc_ros.core.errors import InputError

ZSTD = b"\x28\xb5\x2f\xfd"
MCAP = b"\x89MCAP0\r\n"
ROS1 = b"#ROSBAG V2.0\n"
BAGS = ("directory", "mcap", "db3", "ros1", "zstd")

_BEGINNINGS = {
    "ulog": rb"ULog\x01\x12\x35",
    "mcap": re.escape(MCAP),
    "db3": rb"SQLite format 3\0",
    "ros1": re.escape(ROS1),
    "zstd": re.escape(ZSTD),
    "ply": rb"ply\r?\n",
    "pcd": rb"(#[^\n]*\n)*(VERSION [^\n]*\n)?FIELDS ",
}


def kind_of(path: Path) -> str:
    """`directory`, a key of `_BEGINNINGS`, or else `table`."""
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            return "directory"
        if not stat.S_ISREG(mode):
            raise InputError(f"{path}: is not a regular file")
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    return next((kind for kind, start in _BEGINNINGS.items() if re.match(start, head)), "table")


def check_size(path: Path, most: int) -> int:
    if (size := path.stat().st_size) > most:
        raise InputError(f"{path}: is larger than the limit of {most / 1e9:g} GB")
    return size
