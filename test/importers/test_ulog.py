import random
import struct

import numpy as np
import pytest
from support import logs

from clc_ros.core.errors import InputError
from clc_ros.events.rules import Rule
from clc_ros.importers import ulog_blocks
from clc_ros.importers.importer import read_log
from clc_ros.importers.log import Options

PARTS = list(logs.ulog(10))
WHOLE = b"".join(PARTS)


@pytest.fixture
def read(tmp_path):
    def from_bytes(data, **options):
        (tmp_path / "log").write_bytes(data if isinstance(data, bytes) else b"".join(data))
        return read_log(tmp_path / "log", Options(**options))

    return from_bytes


@pytest.mark.parametrize("block", [1_000_000, 5001])
def test_a_flight_is_turned_east_north_up_and_has_no_event(read, monkeypatch, block):
    monkeypatch.setattr(ulog_blocks, "_BLOCK", block)
    log = read(WHOLE)
    (track,) = log.tracks
    expected = np.array([logs.circle(step / logs.RATE)[0] for step in range(501)])
    assert track.positions == pytest.approx(expected, abs=1e-6)
    assert (log.duration, log.length) == pytest.approx((10, 10), abs=1e-3)
    assert (log.events, log.warnings, log.partial) == ([], [], False)


@pytest.mark.parametrize("data", [WHOLE[: len(WHOLE) * 6 // 10], PARTS[: len(PARTS) * 6 // 10]])
def test_a_log_cut_within_or_between_messages_gives_its_beginning(read, data):
    log = read(data)
    assert log.partial
    assert "cut off" in log.warnings[0]
    assert (log.duration, log.length) == pytest.approx((6, 6), abs=0.1)


def test_reading_goes_on_after_damage(read):
    log = read([*PARTS[:900], bytes(777), *PARTS[900:]])
    assert (log.partial, log.length) == (True, pytest.approx(10, abs=1e-3))


def test_neither_an_invalid_position_nor_a_reset_counts_as_flown(read):
    def edit(t, values):
        if 2 < t < 4:
            values.update(valid=0, north=500 * t)
        if t > 7:
            values.update(resets=1, north=values["north"] + 30)

    log = read(logs.ulog(10, edit))
    assert (len(log.tracks), log.length) == (3, pytest.approx(7.98, abs=1e-3))
    assert [(round(each.t, 2), each.cause) for each in log.events] == [
        (102.02, "estimator_failure"),
        (107.02, "localisation_jump"),
    ]


def trouble(t, values):
    values.update(motor=1.0 if 1 <= t < 2 else 0.5, failsafe=3 <= t < 4, mode=3 if t < 5 else 2)
    return logs.ulog_message("O", struct.pack("<H", 250)) if t == 8 else None


def test_the_autopilots_troubles_are_events_under_the_users_rules(read):
    found = [(round(each.t, 1), each.cause) for each in read(logs.ulog(10, trouble)).events]
    causes = ["saturation", "failsafe", "human_override", "log_dropout"]
    assert found == list(zip([101.3, 103, 105, 108], causes, strict=True))
    rules = {"saturation": Rule(above=0.98, hold=5), "failsafe": Rule(above=0, enabled=False)}
    assert [each.cause for each in read(logs.ulog(10, trouble), rules=rules).events] == causes[2:]


@pytest.mark.parametrize(
    ("formats", "cause"),
    [
        ({"vehicle_status": "vehicle_status inner;"}, "nested more than"),
        ({"vehicle_status": "a[9999] v;", "a": "b[9999] v;", "b": "bool[9999] v;"}, "fields"),
    ],
)
def test_formats_beyond_the_limits_are_refused(read, formats, cause):
    with pytest.raises(InputError, match=cause):
        read(logs.ulog(0, formats=formats))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_log_is_read_or_refused_and_prints_nothing(read, capsys):
    rng, short, read_count = random.Random(0), b"".join(logs.ulog(0.4)), 0
    for _ in range(300):
        at = rng.randrange(7, len(short))
        try:
            log = read(short[:at] + rng.randbytes(3) + short[at + rng.choice([0, 3, 40, 9999]) :])
        except InputError:
            continue
        read_count += 1
        assert all(np.isfinite(each.positions).all() for each in log.tracks)
        assert all((np.diff(each.times) > 0).all() for each in log.tracks)
    assert read_count > 200
    assert not capsys.readouterr().out
