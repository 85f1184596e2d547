"""Brings the clips and the table of incidents back into agreement, after a kill or an accident."""

import fcntl
import json
import logging
import re
import shutil

from clc_ros.core.incident import Event
from clc_ros.store import clip_index
from clc_ros.store.clip import data_file, size_on_disk
from clc_ros.store.database import transaction
from clc_ros.store.incidents import IncidentLog
from clc_ros.store.timeline import Timeline

TRIGGERS = "clc/triggers"  # The note in each clip from which its incident can be listed again.


def recover(log: IncidentLog) -> None:
    """What cannot be mended, as on a full disk or in a damaged file, is left for the next time."""
    query = "SELECT id, open FROM incidents WHERE bytes IS NOT NULL"
    listed = dict(log.database.execute(query).fetchall())
    names = (path.name for path in log.clips.glob("*"))
    found = {int(name) for name in names if re.fullmatch(r"\d{6}|[1-9]\d{6,17}", name, re.ASCII)}
    for id_ in sorted(found | set(listed)):
        try:
            if listed.get(id_) != 0 or not clip_index.is_whole(log.folder(id_)):
                # A writer makes its folder and its lock within a transaction too.
                with transaction(log.database):
                    _mend(log, id_)
        except Exception as error:  # Damaged bytes lead to errors of any kind.
            logging.getLogger(__name__).warning("%s is not recovered: %s", log.folder(id_), error)


def _mend(log: IncidentLog, id_: int) -> None:
    folder = log.folder(id_)
    known = log.database.execute("SELECT open FROM incidents WHERE id = ?", (id_,)).fetchone()
    if not data_file(folder).is_file():
        log.close(id_, None)
        return
    with data_file(folder).open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return  # Its writer lives.
        cut = not clip_index.has_index(folder)
        clip_index.finish(folder, trusted=False)
    if not known:
        if not (text := clip_index.notes(folder).get(TRIGGERS)):
            shutil.rmtree(folder)  # Its writer died before the trigger had returned.
            return
        triggers = [Event(**each) for each in json.loads(text)]
        log.add(Timeline(log.database).new_epoch(), triggers, id_=id_)
    if cut:
        log.describe(id_, {"partial": "its file was cut short, as when the recorder is killed"})
    log.close(id_, size_on_disk(folder))
