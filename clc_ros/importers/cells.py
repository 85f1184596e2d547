"""The value of one cell, as people and spreadsheets write it."""

import math
import re
import unicodedata
from datetime import UTC, datetime

_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_MISSING |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)")
_GROUPS = {
    False: re.compile(r"[-+]?[1-9]\d{0,2}([,' ]\d{3})+(\.\d*)?"),
    True: re.compile(r"[-+]?[1-9]\d{0,2}(([' ]\d{3})+(,\d*)?|(\.\d{3})+,\d*)"),
}
_DECIMAL = re.compile(r"([.,])(\d{1,2}|\d{4,})\s*$")  # Cannot be a group of thousands.
_PLAIN = str.maketrans({"−": "-", "–": "-", "\u202f": " ", "’": "'"})


def is_comment(cell: str) -> bool:
    """Of a row's first cell. A spreadsheet's errors begin like a comment, too."""
    return cell.lstrip().startswith(("#", "```")) and cell.strip().lower() not in _MISSING


def decimal_commas(columns: list[list[str]]) -> list[bool]:
    """For each column. One whose own cells leave it open, as 1,234 does, follows the table."""
    usual = sum(
        (cell.rfind(",") > cell.rfind(".")) - (cell.rfind(".") > cell.rfind(","))
        for column in columns
        for cell in column
    )
    marks = [
        [found[1] for cell in column if (found := _DECIMAL.search(cell))] for column in columns
    ]
    return [(own.count(",") - own.count(".") or usual) > 0 for own in marks]


def number(cell: str, decimal_comma: bool) -> float:
    """NaN for a missing value. Raises ValueError for what is neither that nor a number."""
    try:
        if "_" not in cell and not (decimal_comma and "." in cell):
            return float(cell.replace(",", ".") if decimal_comma else cell)
    except ValueError:
        pass
    text = unicodedata.normalize("NFKC", cell).translate(_PLAIN).strip().lstrip("'")
    if text.lower() in _MISSING:
        return math.nan
    if _GROUPS[decimal_comma].fullmatch(text):
        text = re.sub(r"[.' ]" if decimal_comma else r"[,' ]", "", text)
    if "_" in text or (decimal_comma and "." in text):
        raise ValueError(cell)
    return float(text.replace(",", ".") if decimal_comma else text)


def clock_time(cell: str) -> float:
    """Seconds from an ISO date or from `[hours:]minutes:seconds`. Raises ValueError."""
    text = cell.strip().replace(",", ".")
    if text.lower() in _MISSING:
        return math.nan
    if match := _CLOCK.fullmatch(text):
        return 3600 * int(match[1] or 0) + 60 * int(match[2]) + float(match[3])
    moment = datetime.fromisoformat(re.sub(r"^(\d{4})/(\d\d)/", r"\1-\2-", text))
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
