import random
from datetime import datetime, timedelta

import numpy as np
import pytest

from clc_ros.core.errors import InputError
from clc_ros.importers import trail
from clc_ros.importers.log import Options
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
    "no header, and a last separator": CLEAN.partition("\n")[2].replace("\n", ",\n"),
    "no header, and decimal commas": table("", lambda *v: "; ".join(map(str, v)).replace(".", ",")),
    "a note of two lines": table("t,note,x,y,z", lambda t, *p: f'{t},"a\nb",' + str(p)[1:-1]),
    "decimal commas in one column": table(
        "t;x;y;z", lambda t, *p: f"{t:.2f};".replace(".", ",") + ";".join(map(str, p))
    ),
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
        return read_table(tmp_path / "f.csv", Options(**options))

    return from_text


def rows_of(result):
    (track,) = result.tracks
    return np.column_stack([track.times - track.times[0], track.positions])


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
    assert (len(result.tracks[0].times), result.warnings) == (
        10,
        ["2 rows lack a value, the first in line 4"],
    )


def test_a_spreadsheets_error_is_a_missing_value_and_no_comment(read):
    assert read(CLEAN.replace("0.04,", "#DIV/0!,")).warnings == [
        "1 rows lack a value, the first in line 4"
    ]


def test_a_spreadsheets_dates_are_not_taken_for_seconds(read):
    text = table(row=lambda t, *p: ",".join(map(str, [45352.5 + t / 86400, *p])))
    with pytest.raises(InputError, match="--time-unit day"):
        read(text)
    assert read(text, time_unit="day").duration == pytest.approx(0.22, abs=1e-5)


def test_a_doubtful_time_unit_needs_the_flag(read):
    text = table(row=lambda t, *p: ",".join(map(str, [round(t * 1000), *p])))
    with pytest.raises(InputError, match="--time-unit"):
        read(text)
    assert read(text, time_unit="ms").duration == pytest.approx(0.22)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "f.csv: is empty"),
        ("t,x,y,z\n", "fewer than two rows"),
        (CLEAN.replace("y", "w"), "f.csv:1: has no column y; .* --columns"),
        (CLEAN.replace("t,x,y,z", "time,lat,lon,alt"), "f.csv:1: has no column x or y"),
        ("0,1,2\n1,2,3\n", "f.csv:1: has 3 columns and no header; .* --columns"),
        ("0,1,2,3,4,5,6,7\n1,2,3,4,5,6,7,8\n", "f.csv:1: has 8 columns and no header"),
        (CLEAN.replace("t,x", "t,x (deg)"), "f.csv:1: x is in 'deg'"),
        (CLEAN.replace("t,x", "t,time,x"), "both 't' and 'time' .* --columns t=1"),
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
    for _ in range(750):
        text = rng.choice(list(SAME.values()))
        at = rng.randrange(len(text))
        junk = rng.choice(["", '"', ",", ";", "\n", "#", ":", "e999", "-", " ", "\t", "("])
        try:
            (track,) = read(text[:at] + junk + text[at + rng.choice([0, 1, 5, 500]) :]).tracks
        except InputError:
            continue
        assert np.isfinite(track.positions).all()
        assert (np.diff(track.times) > 0).all()
        read_count += 1
    assert 150 < read_count < 700


def numbers(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


TURNS = [(0.0, 0.0, np.sin(i / 10), np.cos(i / 10)) for i in range(12)]
POSES = np.hstack([ROWS, TURNS])
POSE_FORMS = {
    "TUM": "# ground truth\n# timestamp tx ty tz qx qy qz qw\n" + numbers(POSES, " "),
    "no header": numbers(POSES, ", "),
    "EuRoC": "#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], "
    "q_RS_y [], q_RS_z [], v_RS_R_x [m s^-1]\n"
    + numbers((round(t * 1e9), x, y, z, q[3], *q[:3], 9) for t, x, y, z, *q in POSES),
    "a sign that flips": "t,x,y,z,qx,qy,qz,qw\n"
    + numbers([*POSES[:5], *(POSES[5:] * [1, 1, 1, 1, -1, -1, -1, -1])]),
}


@pytest.mark.parametrize("form", POSE_FORMS)
def test_poses_keep_their_quaternions_with_w_last(read, form):
    result = read(POSE_FORMS[form])
    assert result.names == ("x", "y", "z", "qx", "qy", "qz", "qw")
    assert rows_of(result) == pytest.approx(POSES)
    assert result.length == pytest.approx(read(CLEAN).length)


def test_quaternions_that_are_none_do_not_cost_the_positions(read):
    result = read("t,x,y,z,qx,qy,qz,qw\n" + numbers((*row, 0, 0, 0, "") for row in ROWS))
    assert rows_of(result) == pytest.approx(np.array(ROWS))
    assert "orientation was left out" in result.warnings[0]


def test_joints_keep_their_names_and_become_radians(read):
    result = read("t;elbow_joint (deg);elbow_joint_vel;J2\n0;0;7;1\n1;90;7;2\n")
    assert result.names == ("elbow_joint", "J2")
    assert rows_of(result) == pytest.approx(np.array([[0, 0, 1], [1, np.pi / 2, 2]]))
    assert "add (deg)" in read("t,q1,q2\n0,0,1\n1,90,2\n").warnings[0]


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 2, 1, 3]])
def test_each_demonstration_is_a_track_and_no_length_joins_them(read, order):
    rows = [("a", 0, 0, 0), ("a", 1, 3, 4), ("b", 0, 50, 0), ("b", 2, 50, 1)]
    result = read("Demo,t,x,y\n" + numbers(rows[index] for index in order))
    assert [each.positions.tolist() for each in result.tracks] == [
        [[0, 0], [3, 4]],
        [[50, 0], [50, 1]],
    ]
    assert (result.names, result.duration, result.length) == (("x", "y"), 3, 6)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("when,east,north,up", "t,x,y,z"),
        ("when,east,north,up", "z=up,y=3,x=east,t=when"),
        ("t,x,y,alt", "z=alt"),
        ("", "t,x,y,z"),
    ],
)
def test_the_columns_can_be_named(read, header, columns):
    assert rows_of(read(table(header), columns=columns)) == pytest.approx(np.array(ROWS))


def test_a_column_that_may_be_the_height_is_not_dropped_in_silence(read):
    assert "'alt'" in read(table("t,x,y,alt")).warnings[0]
    with pytest.raises(InputError, match="has no column 'alti'; did you mean 'alt'"):
        read(table("t,x,y,alt"), columns="z=alti")


def test_a_long_table_is_thinned_but_keeps_its_ends_and_its_length(read, monkeypatch):
    monkeypatch.setattr(trail, "MOST_VALUES", 400)
    monkeypatch.setattr(trail, "MOST_PIECES", 10)
    result = read("t,x,y,z\n" + numbers((i / 100, i % 2 / 100, 0, 1) for i in range(1000)))
    (track,) = result.tracks
    assert 50 <= len(track.times) <= 101
    assert np.ptp(np.diff(track.times[:-1])) < 1e-9
    assert (result.duration, result.length) == pytest.approx((9.99, 9.99))


def test_a_table_goes_through_the_event_rules(read):
    result = read("t,x,y,z\n" + numbers((i / 20, i / 20 + 3 * (i >= 40), 0, 1) for i in range(80)))
    assert [(each.t, each.cause) for each in result.events] == [(2.0, "localisation_jump")]
