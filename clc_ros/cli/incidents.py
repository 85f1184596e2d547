"""Commands on incidents."""

import shutil
from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clc_ros.cli.opening import open_store
from clc_ros.cli.options import JsonOption, StoreOption
from clc_ros.cli.output import print_json, print_table
from clc_ros.core.errors import InputError

if TYPE_CHECKING:
    from clc_ros.core.incident import Incident, Note
    from clc_ros.store import Store

incidents = typer.Typer(help="The times when the recorder was triggered.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(incidents, name="incidents")

IdArgument = Annotated[int, typer.Argument(metavar="ID")]

_AROUND = 5.0  # s of timeline before the first trigger and after the last


@incidents.command("list")
def list_(store: StoreOption = None, json: JsonOption = False) -> None:
    """Each incident, with the path of its clip."""
    with open_store(store) as opened:
        found = opened.incidents()
    if json:
        return print_json({"incidents": list(map(_summary, found))})
    rows = [
        (each.id, f"{each.t:.2f}", ", ".join(each.causes), each.severity, _where(each))
        for each in found
    ]
    return print_table(("id", "time", "causes", "severity", "clip"), rows, "No incidents.")


@incidents.command()
def show(id_: IdArgument, store: StoreOption = None, json: JsonOption = False) -> None:
    """What happened, and what the data says of it."""
    from clc_ros.recorder.review import QUESTIONS

    with open_store(store) as opened:
        incident = opened.incident_log.get(id_)
        account, _ = _account(opened, incident)
    if json:
        return print_json(account)
    print(f"Incident {id_}, {incident.severity}: {', '.join(incident.causes)}")
    print(f"Clip: {_where(incident)}")
    for key in ("partial", "shortfall", "lost"):
        if incident.details.get(key):
            print(f"  {key}: {incident.details[key]}")
    print()
    answers = [
        (QUESTIONS[key], each["answer"], each["why"]) for key, each in account["review"].items()
    ]
    print_table(("question", "answer", "because"), answers, "")
    print()
    rows = [
        (
            f"{each['t'] - incident.t:+.2f} s",
            each["level"],
            each["kind"],
            " ".join(f"{k}={v}" for k, v in each["data"].items())[:90],
        )
        for each in account["timeline"]
        if each["level"] != "feature"
    ]
    return print_table(
        ("time", "level", "what", ""), rows, "The timeline has nothing of that time."
    )


@incidents.command()
def export(
    id_: IdArgument,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty directory.")],
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Copy the clip, as a bag, with the incident's account and keyframes beside it."""
    from clc_ros.store.clip_index import is_whole

    with open_store(store) as opened:
        incident = opened.incident_log.get(id_)
        account, notes = _account(opened, incident)
    try:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder}: is not empty")
        if incident.clip and not is_whole(incident.clip):
            raise InputError(f"incident {id_} is still being recorded; try again in a moment")
        folder.mkdir(parents=True, exist_ok=True)
        if incident.clip:
            shutil.copytree(incident.clip, folder, dirs_exist_ok=True)
        (folder / "incident.json").write_text(dumps(account, indent=2, default=str))
        for index, note in enumerate(each for each in notes if each.picture):
            (folder / f"keyframe_{index}.jpg").write_bytes(note.picture or b"")
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror or error}") from None
    if json:
        return print_json({"path": folder, "clip": incident.clip is not None})
    return print(folder if incident.clip else f"{folder}, without a clip: {_where(incident)}")


@incidents.command()
def pin(
    id_: IdArgument,
    undo: Annotated[bool, typer.Option("--undo", help="Let it be evicted again.")] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Keep an incident and its clip from being evicted."""
    with open_store(store) as opened:
        incident = opened.incident_log.pin(id_, not undo)
    if json:
        return print_json(_summary(incident))
    return print(f"Incident {id_}: {_where(incident)}")


@incidents.command()
def drop(id_: IdArgument, store: StoreOption = None) -> None:
    """Delete an incident's clip, even a critical one's. The incident stays listed."""
    with open_store(store) as opened:
        opened.incident_log.drop_clip(id_)
    print(f"Incident {id_} has no clip now.")


def _summary(incident: "Incident") -> dict[str, Any]:
    keys = ("id", "epoch", "t", "causes", "severity", "clip", "pinned", "partial", "source")
    return {key: getattr(incident, key) for key in keys}


def _where(incident: "Incident") -> str:
    place = str(incident.clip or (f"in {incident.source}" if incident.source else "evicted"))
    flags = [name for name in ("pinned", "partial") if getattr(incident, name)]
    return f"{place} ({', '.join(flags)})" if flags else place


def _account(store: "Store", incident: "Incident") -> tuple[dict[str, Any], list["Note"]]:
    from clc_ros.recorder.review import review

    times = [each.t for each in incident.triggers]
    notes = store.timeline.notes(None, incident.epoch, (min(times) - _AROUND, max(times) + _AROUND))
    account = _summary(incident) | {
        "triggers": [asdict(each) for each in incident.triggers],
        "details": incident.details,
        "review": {key: asdict(each) for key, each in review(store, incident).items()},
        "timeline": [{"t": n.t, "level": n.level, "kind": n.kind, "data": n.data} for n in notes],
    }
    return account, notes
