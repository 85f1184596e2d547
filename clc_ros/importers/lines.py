"""The lines of a text file of any size, as people save it."""

import codecs
import io
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from clc_ros.core.errors import InputError
from clc_ros.core.progress import Progress
from clc_ros.importers.kinds import check_size

MAX_BYTES = 2_000_000_000
_LONGEST_LINE = 100_000


def read_lines(path: Path, progress: Progress) -> Iterator[str]:
    """From UTF-8, UTF-16 or Windows-1252. Each ends with a line feed, if the file's does."""
    size = check_size(path, MAX_BYTES)
    with path.open("rb") as file:
        encoding = _encoding(file.read(_LONGEST_LINE))
        file.seek(0)
        text = io.TextIOWrapper(file, encoding, errors="replace")
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE + 1), ""), 1):
            if "\0" in line:
                # A power cut leaves zeros at the end.
                if "\0" in (line := line.rstrip("\0")) or text.read(_LONGEST_LINE).strip("\0"):
                    raise InputError(f"{path}: is not a text file, a ULog, a bag or a scan")
                yield line
                return
            if len(line) > _LONGEST_LINE:
                raise InputError(f"{path}:{number}: is longer than {_LONGEST_LINE} characters")
            if not line.isascii():
                line = unicodedata.normalize("NFC", line).replace("\xa0", " ").lstrip("\ufeff")
            yield line.rstrip("\x1a")
            if number % 50_000 == 0:
                progress(f"Reading {path.name} (kB)", file.tell() >> 10, size >> 10)


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"
