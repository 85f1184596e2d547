import random

import pytest

from clc_ros.core.errors import InputError
from clc_ros.reflex import DroneReflex
from clc_ros.reflex.envelope import Envelope

TEXT = """\
/**/reflex:
  ros__parameters:
    robot: drone
    vehicle: {radius: 0.3, max_speed: 5.0, braking: 3.0, response_time: 0.45, command_delay: 0.1}
    geofence: {min: [-20.0, -20.0, 0.5], max: [20.0, 20.0, 10.0]}
    obstacles: {margin: 0.2, range: 20.0, timeout: 0.5}
"""


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8", namespace=None):
        (tmp_path / "e.yaml").write_bytes(text.encode(encoding))
        return Envelope.from_yaml(tmp_path / "e.yaml", namespace)

    return from_text


def test_the_smallest_file_is_the_shipped_envelope(read, envelope, tmp_path):
    assert read(TEXT) == envelope
    assert DroneReflex.from_yaml(str(tmp_path / "e.yaml")).step(0, (0, 0, 2), (0, 0, 0), None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/**/reflex", "reflex"),
        ("/**/reflex", "/**"),
        ("/**/reflex", "/fleet/one/reflex"),
        ("\n", "\r\n"),
        ("20.0", "20"),
        ("0.1}", "1e-1}"),
        ("10.0", "010"),
        ("robot: drone", "robot: drone\n    use_sim_time: true"),
        (
            "margin: 0.2, range: 20.0, timeout: 0.5}",
            "margin: 0.2, range: 20.0}\n    obstacles.timeout: 0.5",
        ),
        ("/**/reflex:", "/**:\n  ros__parameters: {log_folder: x}\n/**/reflex:"),
    ],
)
def test_other_spellings_mean_the_same(read, envelope, old, new):
    assert read(TEXT.replace(old, new)) == envelope


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_other_encodings_mean_the_same(read, envelope, encoding):
    assert read("# m/s²\n" + TEXT, encoding) == envelope


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("braking", "breaking", r"e.yaml:4: vehicle.breaking: unknown key; did you mean 'braking'"),
        ("braking: 3.0", "braking: -3", r":4: vehicle.braking: .*greater than"),
        ("braking: 3.0", "braking: .nan", r":4: vehicle.braking: "),
        ("braking: 3.0", "braking: yes", r":4: vehicle.braking: a number is needed"),
        ("0.45", "450", r":4: vehicle.response_time: .*less than or equal to 5"),
        ("margin: 0.2, ", "", r":6: obstacles.margin: is missing"),
        ("10.0]", "0.2]", r":5: geofence: min must be below max, but z"),
        ("range: 20.0", "range: 0.5", r"obstacles.range, 0.5 m, leaves no room"),
        ("robot: drone", "robot: drone\n    robot: drone", r":4: .*given twice"),
        ("    robot", "\trobot", r":3: is not valid YAML"),
        ("/**/reflex", "/**/reflx", r"no section for `reflex`"),
        ("robot: drone", "robot: !!python/object/apply:os.getcwd []", r":3: robot: "),
    ],
)
def test_a_mistake_names_its_line_and_cause(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(TEXT.replace(old, new))


def test_each_robot_of_a_fleet_gets_its_own_section(read):
    fleet = TEXT.replace("/**", "/a") + TEXT.replace("/**", "/b").replace("0.3", "0.6")
    assert read(fleet, namespace="/b").vehicle.radius == 0.6
    with pytest.raises(InputError, match="several nodes"):
        read(fleet)


def test_aliases_cannot_blow_a_file_up(read):
    bomb = "a0: &a0 [1, 1]\n" + "".join(
        f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)
    )
    for text in (bomb, "[" * 5000, "&a [*a]"):
        with pytest.raises(InputError, match=r"deep|valid YAML"):
            read(text)


def test_a_damaged_file_is_read_or_refused_but_never_crashes(read):
    rng, refused = random.Random(0), 0
    for _ in range(500):
        at = rng.randrange(len(TEXT))
        junk = rng.choice(
            ["", ":", "[", "}", "\n", "- ", "&", "*", "!!int ", "? ", "\x07", "<<: ", "."]
        )
        try:
            read(TEXT[:at] + junk + TEXT[at + rng.randrange(8) :])
        except InputError as error:
            refused += "e.yaml" in str(error)
    assert refused > 400
