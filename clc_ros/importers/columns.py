"""Which columns of a table hold what, and in which units."""

import math
import re
import unicodedata
from dataclasses import dataclass

from clc_ros.core.episode import XYZ
from clc_ros.core.errors import choices
from clc_ros.importers.log import QUATERNION

SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "day": 86400.0}
METRES_PER = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "km": 1e3, "ft": 0.3048, "in": 0.0254}
RADIANS_PER = {"rad": 1.0, "deg": math.pi / 180, **METRES_PER}  # A joint may slide.
UNITS = SECONDS_PER | RADIANS_PER

_SPELLINGS = {
    **dict.fromkeys(("sec", "secs", "second", "seconds"), "s"),
    **dict.fromkeys(("msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("μs", "usec", "microseconds"), "us"),
    **dict.fromkeys(("nsec", "nanoseconds"), "ns"),
    **dict.fromkeys(("meter", "meters", "metre", "metres"), "m"),
    **dict.fromkeys(("°", "degree", "degrees"), "deg"),
    **dict.fromkeys(("radian", "radians"), "rad"),
    "feet": "ft",
    "days": "day",
}
# `tx` is TUM's spelling; `prsrx` and `qrsx` are EuRoC's.
_ROLES = {
    "t": "t|time|timestamp|stamp|datetime",
    "demo": "(demo|demonstration|episode|trial)(id|index|no|number)?",
    **{a: f"(p|t|pos|prsr|.*position|.*translation)?{a}|{a}(pos|position)" for a in XYZ},
    **{q: f"(q|qrs|quat|.*quaternion|.*orientation|.*rotation){q[1]}" for q in QUATERNION},
}
_JOINT = re.compile(r"(j|q|a|axis|theta)\d+(pos|position)?|.*joint.*")
_NOT_A_POSITION = re.compile("vel|speed|acc|effort|torque|current|temp|cmd|command|target|name")


@dataclass(frozen=True)
class Column:
    index: int
    unit: str | None = None


Found = dict[str, list[Column]]  # For a role or a joint's name, every column that may be it.


def unit_named(text: str) -> str:
    word = unicodedata.normalize("NFKC", text).lower().strip(" ()[]")
    return _SPELLINGS.get(word, word)


def units_of(name: str) -> dict[str, float]:
    """Empty for a column that has no unit."""
    if name == "demo" or name in QUATERNION:
        return {}
    return SECONDS_PER if name == "t" else METRES_PER if name in XYZ else RADIANS_PER


def find_columns(header: list[str]) -> Found:
    """By their names."""
    found: Found = {}
    for index, cell in enumerate(header):
        name, unit = _split(cell[:200])
        role = next((role for role, names in _ROLES.items() if re.fullmatch(names, name)), None)
        if not role and _JOINT.fullmatch(name) and not _NOT_A_POSITION.search(name):
            role = re.sub(r"[(\[]\D.*", "", cell).strip()
        if role:
            found.setdefault(role, []).append(Column(index, unit))
    return found


def given_columns(flag: str, header: list[str], width: int) -> Found:
    """`--columns`, and what it leaves to the header. Raises ValueError with the cause."""
    given: Found = {}
    cells = [cell.strip() for cell in header]
    for index, item in enumerate(flag.split(",")):
        name, _, source = (part.strip() for part in item.partition("="))
        if source in cells and source:
            index = cells.index(source)
        elif source.isdecimal():
            index = int(source[:9]) - 1
        elif source:
            raise ValueError(f"has no column {source!r}; {choices(source, cells)}")
        if not 0 <= index < width:
            raise ValueError(f"has {width} columns, so none for {item!r} of --columns")
        if name not in ("", "-"):
            role = name.lower() if name.lower() in _ROLES else name
            unit = _split(header[index])[1] if header else None
            given.setdefault(role, []).append(Column(index, unit))
    if "=" not in flag:
        return given
    taken = {each.index for columns in given.values() for each in columns}
    for role, columns in find_columns(header).items():
        is_wanted = role in ("t", "demo") or set(given) <= set(_ROLES)
        if is_wanted and (free := [each for each in columns if each.index not in taken]):
            given.setdefault(role, free)
    return given


def motion_names(found: Found) -> tuple[str, ...]:
    """The columns of the motion: a position if there is one, or else joints. May be empty."""
    if "x" not in found or "y" not in found:
        return tuple(name for name in found if name not in _ROLES)
    if "z" not in found:
        return XYZ[:2]
    return XYZ + QUATERNION if set(QUATERNION) <= set(found) else XYZ


def _split(cell: str) -> tuple[str, str | None]:
    """`Pos X (mm)` gives `posx` and `mm`."""
    text = unicodedata.normalize("NFKC", cell).lower()
    bracket = re.search(r"[(\[]([^)\]]*)[)\]]", text)
    words = re.findall(r"[^\W_]+", text[: bracket.start()] if bracket else text)
    if bracket and bracket[1].isdecimal():  # q[0]
        return "".join(words) + bracket[1], None
    if bracket:
        return "".join(words), unit_named(bracket[1])
    if len(words) > 1 and unit_named(words[-1]) in UNITS:
        return "".join(words[:-1]), unit_named(words[-1])
    return "".join(words), None
