"""Numbers and times as people read them."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from clc_ros.core.card import UNBOUNDED, Variable

NOT_MEASURED = "not measured"


def amount(value: float | None, unit: str = "") -> str:
    if value is None:
        return NOT_MEASURED
    if unit == "share":
        return percent(value)
    if unit == "bytes":
        power = min(int(math.log10(max(value, 1)) // 3), 4)
        value, unit = value / 1000**power, ("B", "kB", "MB", "GB", "TB")[power]
    elif unit == "s" and abs(value) >= 120:
        value, unit = (value / 3600, "h") if abs(value) >= 7200 else (value / 60, "min")
    elif unit == "days":
        value = round(value, 1)
    return f"{number(value)} {unit}".strip()


def number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{100 * share:.{int(0 < min(share, 1 - share) < 0.095)}f}%"


def bounds(variable: Variable) -> str:
    if variable.high == [UNBOUNDED]:
        return f"{amount(variable.low[0])} {variable.unit} or more"
    return str(variable)


def date(unix: float | None) -> str:
    return f"{datetime.fromtimestamp(unix, UTC):%Y-%m-%d %H:%M}" if unix else ""


def pairs(values: Mapping[str, Any]) -> str:
    given = ((name, _value(value)) for name, value in values.items() if value is not None)
    return " ".join(f"{name}={text}" for name, text in given if text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_value, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
