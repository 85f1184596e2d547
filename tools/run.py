"""What `./run` does: set up an environment, build the checkout, and run a command in it."""

import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import builds
import environments
from cache import ROOT, SetupError

USAGE = """\
usage: ./run demo [FLAGS]       set up what is missing, then run `clc demo`
       ./run test [ARGUMENTS]   run every check; with arguments, only pytest with those
       ./run COMMAND...         run any command with ROS 2, Gazebo and clc on its paths"""


def full() -> dict[str, str]:
    return builds.with_ros(environments.full())


def chooses(flags: list[str], name: str, value: str) -> bool:
    return f"{name}={value}" in flags or (name, value) in itertools.pairwise(flags)


def on_loopback_only(command: list[str]) -> list[str]:
    """Wrap the command in a network namespace of its own, where the system allows one."""
    script = 'ip link set lo up && exec "$@"'
    prefix = ["unshare", "-n" if os.geteuid() == 0 else "-rn", "sh", "-c", script, "sh"]
    try:
        if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
            return prefix + command
    except FileNotFoundError:
        pass
    print("run: no network namespace here; the tests keep to localhost.", file=sys.stderr)
    return command


def prepare(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    verb, *rest = arguments
    if verb == "demo":
        if gazebo := chooses(rest, "--sim", "gazebo"):
            environments.require_mesa()
        if gazebo or builds.has_ros_build():
            variables = full()
        else:
            variables = builds.without_ros(environments.light(chooses(rest, "--robot", "arm")))
        return ["python", "-P", "-m", "clc_ros", "demo", *rest], variables
    if verb == "test":
        environments.require_mesa()
        with ThreadPoolExecutor() as beside:
            browser = beside.submit(environments.provide_chromium)
            wheel = None if rest else beside.submit(builds.from_wheel)
            variables = full() | {"CLC_REQUIRE_ALL": "1"}
            browser.result()
            variables |= {"CLC_FROM_WHEEL": str(wheel.result())} if wheel else {}
        # The tests start hundreds of processes, which would each compile the sources.
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        # In the namespace everyone is root, and pytest names its folder after the user.
        variables.setdefault("USER", str(os.geteuid()))
        checks = ["python", "-m", "pytest", *rest] if rest else ["sh", str(ROOT / "tools/check.sh")]
        return on_loopback_only(checks), variables
    return arguments, full()


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] in ("-h", "--help"):
        print(USAGE)
        return 0 if len(sys.argv) > 1 else 2
    try:
        command, variables = prepare(sys.argv[1:])
    except SetupError as error:
        print(f"run: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nrun: interrupted. Run it again to go on.", file=sys.stderr)
        return 130
    try:
        os.execvpe(command[0], command, variables)
    except OSError as error:
        print(f"run: cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        return 127


if __name__ == "__main__":
    sys.exit(main())
