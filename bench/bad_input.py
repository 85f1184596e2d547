"""Wrong, empty, huge and malformed values for each argument of each command.

Usage: bad_input.py STORE [COMMAND ...], with a drone's store as `clc demo` left it.
A command that takes its value and goes to work is interrupted, which must be clean too.
"""

import importlib
import itertools
import os
import pkgutil
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import typer
from common import campaign

import clc_ros
from clc_ros import cli
from clc_ros.core import paths

WORDS = {
    "empty": "",
    "huge": "x" * 100_000,
    "long": "x" * 4000,
    "negative": "-1e999",
    "large": "9" * 30,
    "nan": "nan",
    "undecodable": "a\udcff",
    "control": "a\n\x1b[2J%s{0}'",
    "pair": "a=nan,,[",
    "escape": "../../escaped",
    "folder": ".",
}
FILES = {
    "empty.yaml": b"",
    "noise.yaml": bytes(range(256)) * 8,
    "deep.yaml": b"a: " + b"[" * 100_000,
    "list.yaml": b"- 1\n- {a: &x [*x]}\n",
    "large.yaml": b"a: " + b"1" * 30_000_000,
    "endless.yaml": None,  # A pipe.
}
USUAL = {  # For what a command cannot do without.
    "name": "inspect-site",
    "new_name": "other",
    "id_": "1",
    "config": str(paths.DRONE_CONFIG),
    "campaign": "mine",
}
EXTRA = {"task": ["--sandbox", "takeoff"], "route": ["land"], "skills revise": ["--probation"]}
CPU_SECONDS, SECONDS = 0.5, 3.0


def leaves(command, words=()):
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for name, each in getattr(command, "commands", {}).items():
        yield from leaves(each, (*words, name))


COMMANDS = dict(leaves(typer.main.get_command(cli.app)))


def words_for(name, parameter, value):
    options, arguments = [], []
    for each in COMMANDS[name].params:
        if each.name == parameter or each.required:
            given = value if each.name == parameter else USUAL.get(each.name, "absent")
            flag = each.opts[0]
            options += [f"{flag}={given}"] if flag.startswith("-") else []
            arguments += [] if flag.startswith("-") else [given]
    return [*name.split(), *options, *EXTRA.get(name, []), *(["--", *arguments] * bool(arguments))]


def contents(store):
    with closing(sqlite3.connect(store / "store.sqlite")) as database:
        queries = ("id FROM episodes", "changed FROM skills", "id FROM incidents")
        return [set(database.execute(f"SELECT {each}")) for each in queries]


def child(words, folder):
    """As `clc`, but with its imports done."""
    os.chdir(folder)
    os.environ.update(CLC_STORE=str(folder / "store"), XDG_DATA_HOME=str(folder / "data"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    output = os.open("output", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1), os.dup2(output, 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt(*_):
        signal.setitimer(signal.ITIMER_PROF, 0), signal.setitimer(signal.ITIMER_REAL, 0)
        Path(folder, "interrupted").touch()
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGPROF, interrupt), signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS), signal.setitimer(signal.ITIMER_REAL, SECONDS)
    sys.argv, sys.stdout, sys.stderr, status = ["clc", *words], sys.__stdout__, sys.__stderr__, 1
    try:
        cli.main()
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else print(end.code) or 1
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(status)


@contextmanager
def value_of(kind, scratch):
    """A command may overwrite the file that it is given, so each case has its own."""
    path = Path(scratch, kind)
    if kind in WORDS:
        yield WORDS[kind]
    elif FILES[kind] is None:
        os.mkfifo(path)
        with subprocess.Popen(["sh", "-c", 'exec yes > "$0"', path]) as writer:
            try:
                yield str(path)
            finally:
                writer.kill()
    else:
        path.write_bytes(FILES[kind])
        yield str(path)


def verdict(case, store):
    name, parameter, kind = case.split("/")
    with tempfile.TemporaryDirectory() as scratch, value_of(kind, scratch) as value:
        folder = Path(scratch, "a", "b")
        shutil.copytree(store, folder / "store", ignore=shutil.ignore_patterns("*.html"))
        before = contents(folder / "store")
        if not (pid := os.fork()):
            child(words_for(name, parameter, value), folder)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        said = (folder / "output").read_text(errors="replace")
        stopped = (folder / "interrupted").exists()
        if "Traceback" in said or status < 0:
            return f"FAULT, status {status}: {said[-400:]}"
        if not is_path(name, parameter) and list(Path(scratch).rglob("escaped*")):
            return "FAULT: it wrote outside"
        if kind == "endless.yaml" and not Path(value).is_fifo():
            return "FAULT: it replaced the pipe"
        if status == 0 or stopped:
            return "went to work" if stopped else "accepted"
        if not said.strip() or len(said) > 13_000:
            return f"FAULT: it gave its cause in {len(said)} characters"
        kept = all(old <= new for old, new in zip(before, contents(folder / "store"), strict=True))
        return "refused" if kept else "FAULT: it refused, and something was lost"


def is_path(name, parameter):
    (found,) = (each for each in COMMANDS[name].params if each.name == parameter)
    return "Path" in str(found.type_descriptor.annotation)


def cases(names):
    for name in names:
        for each in COMMANDS[name].params:
            if not getattr(each, "is_flag", False):
                takes_files = is_path(name, each.name) or each.name in ("profile", "urdf", "words")
                for kind in itertools.chain(WORDS, FILES if takes_files else ()):
                    yield f"{name}/{each.name}/{kind}"


def main(store, *names):
    for module in pkgutil.walk_packages(clc_ros.__path__, "clc_ros."):
        with suppress(ImportError):
            if not module.name.endswith("__main__") and "gazebo" not in module.name:
                importlib.import_module(module.name)
    chosen = list(cases(names or COMMANDS))
    results = campaign("bad_input", chosen, lambda case: verdict(case, Path(store)))
    for case, result in zip(chosen, results, strict=True):
        if result.startswith("FAULT"):
            print(case, result)
    print(dict(Counter(each.split(":")[0] for each in results)))
    sys.exit(any(each.startswith("FAULT") for each in results))


if __name__ == "__main__":
    main(*sys.argv[1:])
