"""Hours of inspections into one small budget, as fast as they go: recorder_hours.py [HOURS]

The drone is no physics: it follows the planner's trajectories, with noise. Every fifth task counts
as the interpreter's. The skill that the store then gives is held against that of a store that kept
each episode whole.
"""

import sys
import tempfile
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from common import table
from rich.progress import Progress
from scipy import ndimage
from scipy.spatial import cKDTree
from support.recording import disk_use, messages, watching_the_disk

from clc_ros.core import paths
from clc_ros.core.episode import FlownMove, TaskRecord, TaskState, Track
from clc_ros.core.incident import Event
from clc_ros.core.moves import expand
from clc_ros.core.plan import PlanningError
from clc_ros.core.task import Task
from clc_ros.core.task_type import load_task_types
from clc_ros.core.world import World
from clc_ros.planning.planner import plan
from clc_ros.recorder.flight_recorder import FlightRecorder
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.recorder.subject import Subject
from clc_ros.reflex.envelope import Envelope
from clc_ros.skills.cases import inputs_of
from clc_ros.skills.learner import Learner
from clc_ros.skills.skill import Skill
from clc_ros.store import Store

HOURS = float(sys.argv[1]) if sys.argv[1:] else 10.0
BUDGET = round(5_000_000 * HOURS)
RNG = np.random.default_rng(0)
ENVELOPE, SITE = Envelope.from_yaml(paths.DRONE_CONFIG), World.from_yaml(paths.DEMO_WORLD)
RULES, INSPECT = ENVELOPE.flight_rules(), load_task_types(paths.DRONE_TASKS)["inspect"]
PADS = ["pad_west", "home", "pad_east"]
TYPES = {
    "/odom": "nav_msgs/msg/Odometry",
    "/cmd_vel": "geometry_msgs/msg/TwistStamped",
    "/image": "sensor_msgs/msg/Image",
    "/points": "sensor_msgs/msg/PointCloud2",
}
SCENERY = (
    (ndimage.gaussian_filter(RNG.normal(size=(120, 4000, 3)), (2, 2, 0)) * 300 + 128)
    .clip(0, 247)
    .astype("u1")
)
XYZ = [SimpleNamespace(name=name, offset=4 * i, datatype=7) for i, name in enumerate("xyz")]


def new_task(start):
    arguments = {
        "structure": RNG.choice(["mast", "tank", "pylon"]),
        "standoff": RNG.uniform(1.6, 2.8),
        "height": RNG.uniform(2.0, 4.5),
        "pad": RNG.choice(PADS),
    }
    return Task.bind("inspect", INSPECT, arguments, start, SITE)


def flown(task, began, number):
    """Its record, and rows of time, position and velocity at 100 Hz."""
    rows, moves, t = [], [], began
    for segment in plan(expand(task, RULES), SITE, RULES, number):
        move, path = segment.move, segment.trajectory
        times = np.arange(0, path.duration + 0.5, 0.01)
        rows.append(
            np.column_stack(
                [
                    t + times,
                    Track(path.times, np.hstack([path.positions, path.velocities])).at(times),
                ]
            )
        )
        moves.append(
            FlownMove(
                kind=move.kind,
                start=move.start,
                goal=move.goal,
                axis=move.axis,
                began=t,
                ended=t + path.duration,
            )
        )
        t += times[-1] + 0.01
    rows = np.vstack(rows)
    rows[:, 1:] += RNG.normal(0, 0.005, (len(rows), 6))
    mode = "skill" if number % 5 else "interpreter"
    values = {"reason": "", "decision_ms": 1.0, "ok": True, "began": began, "ended": rows[-1, 0]}
    return TaskRecord(id=uuid.uuid4().hex, task=task, mode=mode, moves=moves, **values), rows


def header(t):
    return SimpleNamespace(frame_id="odom", stamp=SimpleNamespace(sec=t, nanosec=0))


def odometry(t, x, y, z, vx, vy, vz):
    at = SimpleNamespace(
        position=SimpleNamespace(x=x, y=y, z=z), orientation=SimpleNamespace(w=1, x=0, y=0, z=0)
    )
    twist = SimpleNamespace(twist=SimpleNamespace(linear=SimpleNamespace(x=vx, y=vy, z=vz)))
    return SimpleNamespace(header=header(t), pose=SimpleNamespace(pose=at), twist=twist)


def sense(recorder, t):
    """Returns the bytes that it wrote."""
    left = round(3 * t) % 3800
    pixels = (SCENERY[:, left : left + 160] + RNG.integers(0, 8, (120, 160, 3), np.uint8)).tobytes()
    image = SimpleNamespace(
        encoding="rgb8", height=120, width=160, step=480, is_bigendian=0, data=pixels
    )
    recorder.write("/image", t, pixels, lambda: image)
    points = RNG.uniform((-15, -15, 0), (15, 15, 0.05), (2000, 3))
    for index, shape in enumerate(SITE.shapes.values()):
        points[100 * index : 100 * index + 100] = shape.center + RNG.uniform(-0.3, 0.3, (100, 3))
    data = points.astype("<f4").tobytes()
    cloud = SimpleNamespace(
        header=header(t), width=2000, height=1, fields=XYZ, point_step=12, is_bigendian=0, data=data
    )
    recorder.write("/points", t, data, lambda: cloud)
    return len(pixels) + len(data)


def record(folder, whole, advance):
    """Returns the raw bytes, and the windows of the critical incidents."""
    recorder = FlightRecorder(
        folder, RecorderSettings(budget_bytes=BUDGET), Subject.of(ENVELOPE, SITE, "/{}".format)
    )
    for topic, type_name in TYPES.items():
        recorder.add_topic(topic, type_name)
    t, position, raw, tick, number, critical = (
        0.0,
        np.array(SITE.places["home"].position),
        0,
        0,
        0,
        [],
    )
    while t < 3600 * HOURS:
        task, rows = flown(new_task(position), t, number := number + 1)
        recorder.on_state(t, TaskState(task="inspect", mode=task.mode))
        for row, values in zip(rows, rows.tolist(), strict=True):
            t, state = values[0], row.tobytes()
            recorder.write("/odom", t, state.ljust(724, b"\0"), partial(odometry, *values))
            recorder.write("/cmd_vel", t, state.ljust(76, b"\0"), lambda: None)
            recorder.on_pose(*values[:4])
            raw += 800 + (sense(recorder, t) if (tick := tick + 1) % 100 == 0 else 0)
            if tick % 6000 == 0:  # Each minute something minor, and each half hour the worst.
                severity = (
                    "critical" if tick % 180_000 == 6000 else RNG.choice(["low", "medium", "high"])
                )
                window = recorder.on_event(Event(t, f"cause_{RNG.integers(4)}", severity))
                critical += [window] * (severity == "critical")
            recorder.tick(t)
        recorder.on_task(task)
        recorder.clips.sync()
        whole.add_episode(Track(rows[::4, 0], rows[::4, 1:4]), task)
        t, position = t + 0.01, np.array(task.moves[-1].goal)
        advance(t)
    recorder.close()
    return raw, critical


def differences(stores):
    """For new tasks: how many only one skill takes, and how far apart the others' paths lie."""
    skills = []
    for store in stores:
        print(*(loop.reason for loop in Learner(store, ENVELOPE).learn()), file=sys.stderr)
        skills.append(Skill(*store.cards()))
    assert inputs_of(skills[0].card) == inputs_of(skills[1].card)
    apart, only_one = [], 0
    for _ in range(200):
        task, found = new_task(np.array(SITE.places[RNG.choice(PADS)].position)), []
        for skill in skills:
            with suppress(PlanningError):
                found.append(
                    np.vstack(
                        [
                            each.trajectory.positions
                            for each in skill.plan(task, expand(task, RULES), RULES)
                        ]
                    )
                )
        only_one += len(found) == 1
        apart += [cKDTree(found[0]).query(found[1])[0].max()] if len(found) == 2 else []
    return only_one, apart


with tempfile.TemporaryDirectory() as scratch, Store(Path(scratch, "whole")) as whole:
    folder = Path(scratch, "small")
    with Progress() as bar, watching_the_disk(folder, 0.02) as peak:
        job = bar.add_task("recording", total=3600 * HOURS)
        raw, critical = record(folder, whole, lambda t: bar.update(job, completed=t))
    final, small = disk_use(folder), Store(folder)
    kept = [small.incident_log.get(window.id) for window in critical]
    whole_clips = sum(not each.partial and len(messages(each.clip)) >= 1000 for each in kept)
    episodes, found = len(small.episodes()), small.incidents()
    only_one, apart = differences([small, whole])
    table(
        ["Figure", f"{HOURS:g} hours"],
        [
            ["Raw volume", f"{raw / 1e9:.2f} GB"],
            [
                "Budget, and the most on disk",
                f"{BUDGET / 1e6:.1f} MB, {peak[0] / 1e6:.1f} MB ({peak[0] / raw:.2%} of raw)",
            ],
            ["Critical incidents with their whole clip", f"{whole_clips} of {len(critical)}"],
            [
                "Incidents listed, and with a clip",
                f"{len(found)}, {sum(each.clip is not None for each in found)}",
            ],
            ["Episodes kept", f"{episodes} of {whole.episode_count()}"],
            [
                "Of 200 new tasks, taken by both skills, and by only one",
                f"{len(apart)}, {only_one}",
            ],
            [
                "Distance between their paths: median, 95%, most",
                ", ".join(f"{x:.2f} m" for x in np.percentile(apart, [50, 95, 100])),
            ],
        ],
    )
sys.exit(int(max(peak[0], final) > BUDGET or whole_clips < len(critical)))
