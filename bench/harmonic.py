"""Whether the worlds load and run in another Gazebo, such as Harmonic: harmonic.py PREFIX"""

import os
import re
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from common import table
from support.command import clc

from clc_ros.core import paths

PREFIX = Path(sys.argv[1]).absolute()
# None of this environment's Gazebo may leak into the other.
ENVIRONMENT = {
    "PATH": f"{PREFIX}/bin:/usr/bin:/bin",
    "HOME": os.environ["HOME"],
    "CONDA_PREFIX": str(PREFIX),
    "GZ_IP": "127.0.0.1",
    "GZ_PARTITION": f"clc-{uuid.uuid4().hex}",
}
ACTIVATED = (
    'for each in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$each"; done; exec gz "$@"'
)


def gz(*words):
    return ["bash", "-c", ACTIVATED, "gz", *map(str, words)]


def output(*words):
    done = subprocess.run(gz(*words), env=ENVIRONMENT, capture_output=True, text=True, timeout=300)
    return done.stdout


def heard(topic):
    return output("topic", "--echo", "--num", 1, "--topic", topic)


def drone_flies():
    ranges = heard("/drone/lidar0").count("ranges:")
    for _ in range(30):
        output("topic", "-t", "/drone/cmd_vel", "-m", "gz.msgs.Twist", "-p", "linear: {z: 1}")
        height = float(re.search(r"z: (\S+)", heard("/drone/odometry"))[1])
        if height > 1:
            break
        time.sleep(1)
    return ranges > 0 and height > 1, f"{ranges} ranges in a scan; climbed to {height:.1f} m"


def arm_is_seen():
    width = re.search(r"width: (\d+)", heard("/arm/depth0"))
    return bool(width), f"a depth image {width and width[1]} pixels wide"


rows = []
for config, works in ((paths.DRONE_CONFIG, drone_flies), (paths.ARM_CONFIG, arm_is_seen)):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        world = Path(folder, "world.sdf")
        clc("world", world, "--config", config).check_returncode()
        words = gz("sim", "-s", "-r", "--headless-rendering", "-v", 2, world)
        server = subprocess.Popen(words, env=ENVIRONMENT, stdout=log, stderr=log)
        try:
            ok, seen = works()
        finally:
            server.kill()
            server.wait()
            log.seek(0)
            text = log.read()
            print(*dict.fromkeys(text.splitlines()), sep="\n", file=sys.stderr)
        errors = len(re.findall(r"\[Err\]|\[error\]|Error", text))
        rows.append([config.stem, ok and not errors, errors, seen])
print(output("sim", "--version").splitlines()[0])
table(["World", "Works", "Errors", "Seen"], rows)
sys.exit(int(not all(row[1] for row in rows)))
