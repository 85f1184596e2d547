"""Reading text files as people save them, and writing them whole."""

import codecs
import os
import shutil
import unicodedata
from pathlib import Path

from clc_ros.core.errors import InputError


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, from UTF-8, UTF-16 or Windows-1252, with plain spaces and line ends."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > max_bytes
            data = b"" if too_large else file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if too_large or len(data) > max_bytes:
        raise InputError(f"{path}: is larger than the limit of {max_bytes / 1e6:g} MB")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    if "\0" in text.rstrip("\0"):
        raise InputError(f"{path}: is not a text file")
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return text.rstrip("\0").replace("\r\n", "\n").replace("\r", "\n")


def write_text(path: Path, text: str) -> None:
    """A file gets all of it or none, since half might still load. Raises InputError."""
    data = text.encode(errors="replace")
    try:
        if path.exists() and not path.is_file():  # A device or a pipe must stay what it is.
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def _replace(path: Path, data: bytes) -> None:
    partial = path.parent / f".{path.name[:50]}.{os.getpid()}.partial"
    try:
        with partial.open("wb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
