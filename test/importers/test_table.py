import random
from datetime import datetime, timedelta

import numpy as np
import pytest

from clc_ros.core.errors import InputError
from clc_ros.importers.table import read_table

ROWS = [(i / 50, -1.5 + i / 8, 1200.25, 0.5 + i / 100) for i in range(12)]


def table(header="t,x,y,z", row=lambda t, x, y, z: f"{t:.2f},{x:.3f},{y:.2f},{z:.2f}", rows=ROWS):
    return "\n".join([header, *(row(*each) for each in rows), ""])


CLEAN = table()
NOON = datetime(2024, 3, 1, 12)
SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": table(row=lambda *v: ",".join(f'"{x}"'.replace(".", ",") for x in v)),
    "thousands": table("t;x;y;z", lambda *v: ";".join(f"{x:,.3f}" for x in v)),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": "# " + CLEAN.replace(",", "   "),
    "old line ends": CLEAN.replace("\n", "\r"),
    "title and gaps": "Flight 7, north field\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "names": CLEAN.replace("t,x,y,z", "Time (s), Pos X [m], POS_Y, position.z"),
    "a row of units": CLEAN.replace("t,x,y,z", "t,x,y,z\ns,m,m,m"),
    "other units": table(
        "t_ms,x (mm),y_cm,z", lambda t, x, y, z: f"{t * 1e3},{x * 1e3},{y * 100},{z}"
    ),
    "more columns": table("z,note,y,x,t", lambda t, x, y, z: f'{z},"a, b",{y},{x},{t}'),
    "no header": CLEAN.partition("\n")[2],
    "minus sign": CLEAN.replace("-", "−"),
    "dates": table(row=lambda t, *p: ",".join(map(str, [NOON + timedelta(seconds=t), *p]))),
    "epoch nanoseconds": table(
        row=lambda t, *p: ",".join(map(str, [17 * 10**17 + round(t * 1e9), *p]))
    ),
    "newest first": table(rows=ROWS[::-1]),
    "no last line end": CLEAN.strip(),
}


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8", **options):
        (tmp_path / "f.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "f.csv", **options)

    return from_text


def rows_of(result):
    return np.column_stack([result.track.times - result.track.times[0], result.track.positions])


@pytest.mark.parametrize("form", SAME)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, form, encoding):
    result = read(SAME[form], encoding)
    assert rows_of(result) == pytest.approx(np.array(ROWS), abs=1e-6)
    assert not result.partial


@pytest.mark.parametrize("cut", [2, 5, 9, 20])
def test_a_cut_file_gives_its_whole_rows_and_says_so(read, cut):
    result = read(CLEAN[:-cut])
    assert result.partial
    assert rows_of(result) == pytest.approx(np.array(ROWS[:-1]))


def test_a_dropout_is_left_out_with_a_warning(read):
    result = read(CLEAN.replace("-1.250", "").replace("-1.125", "NaN"))
    assert (len(result.track.times), result.warnings) == (
        10,
        ["2 rows lack a value, the first in line 4"],
    )


def test_a_doubtful_time_unit_needs_the_flag(read):
    text = table(row=lambda t, *p: ",".join(map(str, [round(t * 1000), *p])))
    with pytest.raises(InputError, match="--time-unit"):
        read(text)
    assert read(text, time_unit="ms").track.duration == pytest.approx(0.22)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "f.csv: is empty"),
        ("t,x,y,z\n", "fewer than two rows"),
        (CLEAN.replace("z", "w"), "f.csv:1: has no column z"),
        (CLEAN.replace("t,x,y,z", "time,lat,lon,alt"), "f.csv:1: has no header"),
        (CLEAN.replace("t,x", "t,x (deg)"), "f.csv:1: x is in 'deg'"),
        (CLEAN.replace("t,x", "t,time,x"), "both 't' and 'time'"),
        (CLEAN.replace("-1.250", "oops"), "f.csv:4: x is 'oops'"),
        (CLEAN.replace("-1.250", "-1,250"), "f.csv:4: has 5 cells"),
        (CLEAN.replace("-1.250", "1e300"), "f.csv:4: holds a value too large"),
        (
            CLEAN + table(rows=[(t, x, y + 5, z) for t, x, y, z in ROWS]),
            "f.csv:15: time starts again",
        ),
        ("\x89PNG\0\1", "not a text file"),
        ("t,x,y,z\n" + "1" * 200_000, "f.csv:2: is longer than"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_damaged_file_is_read_or_refused_but_never_crashes(read):
    rng, read_count = random.Random(0), 0
    for _ in range(1500):
        text = rng.choice(list(SAME.values()))
        at = rng.randrange(len(text))
        junk = rng.choice(["", '"', ",", ";", "\n", "#", ":", "e999", "-", " ", "\t", "("])
        try:
            track = read(text[:at] + junk + text[at + rng.choice([0, 1, 5, 500]) :]).track
        except InputError:
            continue
        assert np.isfinite(track.positions).all()
        assert (np.diff(track.times) > 0).all()
        read_count += 1
    assert 300 < read_count < 1400
