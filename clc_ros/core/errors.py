import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the place and the cause."""


class UnavailableError(RuntimeError):
    """Something that the command needs is not installed or not running."""


def choices(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely one, or else all valid ones."""
    names = sorted(valid)
    if close := difflib.get_close_matches(name, names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(names)}" if names else "there are none"
