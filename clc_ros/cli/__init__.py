"""The `clc` command. Each command imports what it needs only when it runs."""

import errno
import io
import sys

import typer

from clc_ros.cli import (
    demo,
    files,
    importing,
    incidents,
    learn,
    levels,
    ratchet,
    report,
    robot,
    route,
    skills,
    stops,
    task,
    teach,
    tuning,
    validation,
)
from clc_ros.core import interrupts
from clc_ros.core.errors import InputError, UnavailableError

_LONGEST_WORD = 4096
_BAD_PATH = (errno.ENAMETOOLONG, errno.EACCES, errno.ELOOP, errno.ENOTDIR, errno.EISDIR)
_ROS_MODULES = ("rclpy", "clc", "_clc_loop", "builtin_interfaces", "rcl_interfaces")

app = typer.Typer(
    help="Procedural memory and a reflex for ROS 2 robots.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (
    *(demo, robot, task, stops, route, files, importing, tuning, validation),
    *(incidents, levels, teach, learn, skills, ratchet, report),
):
    app.add_typer(module.commands)


def _check_words(words: list[str]) -> None:
    for place, word in enumerate(words, 1):
        if len(word) > _LONGEST_WORD:
            raise InputError(f"argument {place} has {len(word)} characters, over {_LONGEST_WORD}")
        if word != word.encode(errors="replace").decode():
            raise InputError(f"argument {place} is not UTF-8: {word!a}")


def main() -> None:
    """Exits with 2 for bad input, and with 1 for any other failure."""
    received = interrupts.raising()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A locale may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _check_words(sys.argv[1:])
        app(prog_name="clc")
    except Exception as error:
        if received:  # A library has wrapped the KeyboardInterrupt in an error of its own.
            sys.exit(130)
        if not (cause := _cause(error)):
            raise
        print(f"clc: {cause}", file=sys.stderr)
        bad_path = isinstance(error, OSError) and error.errno in _BAD_PATH
        sys.exit(2 if bad_path or isinstance(error, InputError) else 1)


def _cause(error: Exception) -> str:
    """Empty for a fault of the program's own, which keeps its traceback."""
    if isinstance(error, InputError | UnavailableError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{str(error.filename)[:300]}: {error.strerror}"
    if isinstance(error, ModuleNotFoundError) and (error.name or "").split(".")[0] in _ROS_MODULES:
        return "this needs ROS 2 and a colcon build. Source them, or use `./run clc ...`."
    return ""
