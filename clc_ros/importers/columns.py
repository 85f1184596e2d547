"""Which columns of a table hold time and position, and in what units."""

import re
import unicodedata
from dataclasses import dataclass

SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
METRES_PER = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "km": 1e3, "ft": 0.3048, "in": 0.0254}

_SPELLINGS = {
    **dict.fromkeys(("sec", "secs", "second", "seconds"), "s"),
    **dict.fromkeys(("msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("μs", "usec", "microseconds"), "us"),
    **dict.fromkeys(("nsec", "nanoseconds"), "ns"),
    **dict.fromkeys(("meter", "meters", "metre", "metres"), "m"),
    "feet": "ft",
}
_NAMES = [re.compile("t|time|timestamp|stamp|datetime")] + [
    re.compile(f"(p|pos|position)?{axis}|{axis}(pos|position)") for axis in "xyz"
]


@dataclass(frozen=True)
class Column:
    index: int
    unit: str | None = None


def unit_named(text: str) -> str:
    word = unicodedata.normalize("NFKC", text).lower().strip(" ()[]")
    return _SPELLINGS.get(word, word)


def find_columns(header: list[str]) -> list[list[Column]]:
    """For each of t, x, y and z, every column whose name says that it is that."""
    found: list[list[Column]] = [[] for _ in _NAMES]
    for index, cell in enumerate(header):
        name, unit = _split(cell)
        for columns, pattern in zip(found, _NAMES, strict=True):
            if pattern.fullmatch(name):
                columns.append(Column(index, unit))
    return found


def _split(cell: str) -> tuple[str, str | None]:
    """`Pos X (mm)` gives `posx` and `mm`."""
    text = unicodedata.normalize("NFKC", cell).lower()
    bracket = re.search(r"[(\[]([^)\]]*)[)\]]", text)
    words = re.findall(r"[^\W_]+", text[: bracket.start()] if bracket else text)
    if bracket:
        return "".join(words), unit_named(bracket[1])
    if len(words) > 1 and unit_named(words[-1]) in SECONDS_PER | METRES_PER:
        return "".join(words[:-1]), unit_named(words[-1])
    return "".join(words), None
