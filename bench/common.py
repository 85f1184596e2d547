"""What the benchmarks share. Importing it makes the tests' `support` package importable."""

import json
import sys
from pathlib import Path

from rich.console import Console
from rich.progress import track

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "test"))


def is_whole(line):
    try:
        return len(json.loads(line)) == 2
    except ValueError:  # The run was interrupted there.
        return False


def campaign(name, seeds, run):
    """`run(seed)` for each seed. Results are kept in bench/results, so a second call resumes."""
    path = HERE / "results" / f"{name}.jsonl"
    path.parent.mkdir(exist_ok=True)
    lines = path.read_text().splitlines() if path.exists() else []
    done = dict(json.loads(line) for line in lines if is_whole(line))
    missing = [seed for seed in seeds if seed not in done]
    print(f"{name}: {len(seeds) - len(missing)} results are already in {path}", file=sys.stderr)
    with path.open("a") as file:
        for seed in track(missing, name, console=Console(stderr=True)):
            done[seed] = run(seed)
            print("\n" + json.dumps([seed, done[seed]]), file=file, flush=True)
    return [done[seed] for seed in seeds]


def table(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(map(str, row)), "|")
