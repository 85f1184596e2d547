import importlib.util
import json
import os
import signal
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from clc.action import RunTask
from clc.srv import ArmHazard, UpdateWorld
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from std_msgs.msg import Bool, String
from support.command import CLC, clc, processes_naming
from support.ros_robot import Peer, new_namespace, wait_until
from support.ros_stack import patient_config, pid_of
from support.story import check_clips

from clc_ros.core import paths
from clc_ros.core.setup import Setup
from clc_ros.nodes.remote import remote_stack
from clc_ros.routing.decision import Request
from clc_ros.sim.hazards import Hazard
from clc_ros.store import Store

pytestmark = pytest.mark.ros

NODES = {"reflex", "recorder", "skill_library", "router"}
INSPECT = ("inspect", "structure=mast", "standoff=2", "height=3", "pad=home")


class Stack(Peer):
    def __init__(self, command, store, nodes):
        super().__init__(new_namespace())
        self.store, self.odometry = store, None
        self.process = subprocess.Popen(command(self.namespace), process_group=0)
        self._nodes, self._when_moving = nodes, None
        self.node.create_subscription(Odometry, "odom", self._on_odometry, 1)

    def _on_odometry(self, odometry):
        self.odometry = odometry
        if self._when_moving and self.speed() > 0.5:
            stop, self._when_moving = self._when_moving, None
            stop()

    def stop_when_moving(self, stop):
        self._when_moving = stop

    def publisher(self, kind, topic):
        """Once everyone who will listen to it does."""
        publisher = self.node.create_publisher(kind, topic, 10)
        listening = self.node.get_subscriptions_info_by_topic

        def wanted():
            found = listening(f"{self.namespace}/{topic}")
            return sum(each.qos_profile.durability.name == "VOLATILE" for each in found)

        wait_until(lambda: 0 < wanted() <= publisher.get_subscription_count())
        return publisher

    def clc(self, *words):
        return clc(*words, "--namespace", self.namespace)

    def status(self):
        return json.loads(self.call("router/status").message)

    def wait_until_up(self):
        graph = self.node.get_node_names_and_namespaces
        wait_until(
            lambda: self._nodes <= {name for name, space in graph() if space == self.namespace}, 300
        )
        self.call("skill_library/learn")
        self.status()

    def task(self, *words):
        command = [*CLC, "task", *words, "--namespace", self.namespace, "--json"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def speed(self):
        v = self.odometry and self.odometry.twist.twist.linear
        return (v.x**2 + v.y**2 + v.z**2) ** 0.5 if v else 0

    def press_control_c(self):
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(120)

    def close(self):
        if self.process.poll() is None:
            self.press_control_c()
        super().close()


@contextmanager
def up(store, *flags):
    def command(namespace):
        return [*CLC, "up", "--store", store, "--namespace", namespace, *flags]

    with closing(Stack(command, store, NODES)) as stack:
        stack.wait_until_up()
        yield stack


@pytest.fixture
def stack(tmp_path):
    """Its task `creep` lasts for as long as any test needs to interrupt it."""
    creep = "\n  creep: {steps: [{goto: {to: [-18, 18, 8], speed: 0.4}}]}\n"
    (tasks := tmp_path / "tasks.yaml").write_text(paths.DRONE_TASKS.read_text() + creep)
    flags = "--sim", "embedded", "--speed", "5", "--tasks", tasks, "--world", paths.DEMO_WORLD
    with up(tmp_path / "a: 'store'", *flags) as running:
        yield running


def result_of(process):
    out, feedback = process.communicate(timeout=600)
    return json.loads(out), feedback


def test_a_task_gives_feedback_and_leaves_an_episode(stack):
    result, feedback = result_of(stack.task(*INSPECT))
    assert (result["ok"], result["mode"]) == (True, "interpreter")
    steps = [line.split()[2] for line in feedback.splitlines() if "interpreter:" in line]
    assert list(dict.fromkeys(steps)) == ["takeoff", "approach", "orbit", "goto", "land"]
    (episode,) = wait_until(Store(stack.store).episodes)
    assert episode.track.length > 40
    wait_until(lambda: "1 of the 8" in stack.call("skill_library/learn").message)
    wait_until(lambda: stack.call("skill_library/status").success)

    bad = clc("task", "inspect", "structure=moon", "--namespace", stack.namespace)
    assert bad.returncode == 2
    assert "no place 'moon'" in bad.stderr


def test_a_cancelled_task_ends_in_a_hover_and_blocks_others_until_then(stack):
    goals = ActionClient(stack.node, RunTask, "run_task")
    assert result_of(stack.task("takeoff", "height=8"))[0]["ok"]
    task = stack.task("creep")
    wait_until(lambda: stack.odometry.pose.pose.position.y > -6)
    assert goals.wait_for_server(120)
    second = goals.send_goal_async(RunTask.Goal(type="land"))
    wait_until(second.done)
    assert not second.result().accepted
    goals.destroy()
    task.send_signal(signal.SIGINT)
    assert result_of(task)[0]["failure"] == "cancelled"
    wait_until(lambda: stack.speed() < 0.1)
    position = stack.odometry.pose.pose.position
    assert position.y < 15
    assert position.z == pytest.approx(8, abs=0.4)
    assert result_of(stack.task("land"))[0]["ok"]


def test_after_an_emergency_stop_an_operator_sees_why_resets_and_resumes(tmp_path):
    with up(tmp_path, "--sim", "embedded", "--speed", "3") as stack:
        button = stack.publisher(Bool, "emergency_stop")
        stack.stop_when_moving(lambda: button.publish(Bool(data=True)))
        result = result_of(stack.task("takeoff", "height=8"))[0]
        assert result["failure"] == "stopped by the reflex: emergency_stop"
        assert "latched" in result_of(stack.task("land"))[0]["failure"]
        status = wait_until(
            lambda: "Suspended: takeoff" in (out := stack.clc("status").stdout) and out
        )
        assert (
            "emergency_stop (latched): release the emergency stop, then run `clc reset`" in status
        )
        assert "still true" in stack.clc("reset").stdout
        button.publish(Bool(data=False))
        wait_until(lambda: stack.clc("reset").returncode == 0)
        assert stack.odometry.pose.pose.position.z < 7
        assert stack.clc("resume").returncode == 0
        assert stack.odometry.pose.pose.position.z == pytest.approx(8, abs=0.4)
    incident = Store(tmp_path).incidents()[0]
    assert (incident.causes, incident.severity) == (["emergency_stop"], "critical")
    assert (incident.clip / "metadata.yaml").is_file()


def test_a_mission_meets_a_pilot_a_queue_a_changed_map_and_a_wall(stack, tmp_path):
    (mission := tmp_path / "m.yaml").write_text(
        "mission:\n  tasks:\n  - {type: takeoff, arguments: {height: 4}}\n"
        "  - {type: goto, arguments: {to: [-12, -11, 4]}}\n"
    )
    override, conditions = stack.publisher(Bool, "override"), stack.publisher(String, "conditions")
    stack.stop_when_moving(lambda: override.publish(Bool(data=True)))
    assert "a pilot has taken over" in result_of(stack.task(mission))[0]["failure"]
    conditions.publish(String(data="{payload: 0.1}"))
    override.publish(Bool(data=False))
    wait_until(lambda: stack.status()["conditions"] and not stack.status()["unready"])

    def update(**fields):
        return stack.call("update_world", UpdateWorld, name="ball", **fields)

    assert "radius" in update(shape="{type: sphere, center: [0, 0, 0]}").message
    assert update(shape="{type: sphere, center: [5, -12, 4], radius: 1}").success
    assert "too near ball" in result_of(stack.task("goto", "to=5,-12,4"))[0]["failure"]

    wall = Hazard(type="obstacle", seconds=1e6).model_dump_json()
    assert stack.call("sim/arm_hazard", ArmHazard, hazard=wall).success
    result = json.loads(stack.clc("resume", "--json").stdout)
    last = result["audit"][-1]
    assert (result["ok"], last["mission"], last["conditions"]) == (
        True,
        "mission",
        {"payload": 0.1},
    )
    assert (last["corrections"][0]["rung"], stack.status()["sensed_shapes"] > 0) == ("replan", True)
    assert stack.odometry.pose.pose.position.x == pytest.approx(-12, abs=0.4)

    goals = ActionClient(stack.node, RunTask, "run_task")
    assert goals.wait_for_server(120)
    for to in ("[-12, -18, 9]", "[-12, -11, 4]"):
        goals.send_goal_async(RunTask.Goal(type="goto", arguments=f"to: {to}", queue=True))
        stack.stop_when_moving(lambda: override.publish(Bool(data=True)))
    wait_until(lambda: stack.status()["queue_held"])
    assert stack.clc("task", "--cancel").stdout == "cancelled goto, goto\n"
    goals.destroy()


def test_without_a_robot_a_task_is_refused_and_control_c_leaves_nothing(tmp_path):
    with up(tmp_path) as stack:
        assert result_of(stack.task("takeoff"))[0]["failure"] == "nothing arrives on odom"
        assert len(processes_naming(stack.namespace)) == 1 + len(NODES | {"watchdog"})
        assert stack.press_control_c() == 0
        assert processes_naming(stack.namespace) == []


def test_killing_clc_up_ends_its_nodes(stack):
    stack.process.kill()
    wait_until(lambda: not processes_naming(stack.namespace))


def test_a_node_that_dies_comes_back_and_the_robot_beside_it_goes_on(stack, tmp_path):
    with up(tmp_path / "other", "--sim", "embedded", "--speed", "5") as other:
        assert result_of(stack.task("takeoff", "height=8"))[0]["ok"]
        wait_until(Store(stack.store).episodes)
        doomed = [pid_of(node, stack.namespace) for node in ("router", "recorder")]
        task = stack.task("creep")
        wait_until(lambda: stack.odometry.pose.pose.position.y > -6)
        for pid in doomed:
            os.kill(pid, signal.SIGKILL)
        assert result_of(other.task("takeoff", "height=2"))[0]["ok"]
        wait_until(lambda: stack.speed() < 0.1)
        assert "the router has ended" in task.communicate(timeout=120)[1]
        heights = [each.odometry.pose.pose.position.z for each in (stack, other)]
        assert heights == pytest.approx([8, 2], abs=0.4)
        assert stack.odometry.pose.pose.position.y < 15
    # The library last heard that a task runs, and would wait for its end for ever.
    wait_until(lambda: "task to end" not in stack.call("skill_library/status").message)
    wait_until(
        lambda: clc("task", "takeoff", "height=7", "--namespace", stack.namespace).returncode == 0,
        300,
    )
    wait_until(lambda: len(Store(stack.store).episodes()) == 2)


@pytest.mark.parametrize(
    ("files", "task"),
    [
        (["drone.launch.py"], "takeoff"),
        (["arm.launch.py"], "release"),
        (["hil.launch.py side:=simulator", "hil.launch.py side:=robot"], "takeoff"),
    ],
)
def test_each_launch_file_starts_the_same_stack_and_keeps_it_up(tmp_path, files, task):
    if importlib.util.find_spec("ros2launch") is None:
        pytest.skip("`ros2 launch` is in no package registry; source a system ROS 2 to run this")
    ros2 = [sys.executable, "-c", "import sys, ros2cli.cli; sys.exit(ros2cli.cli.main())"]
    config = [f"config:={patient_config(tmp_path)}"] if len(files) > 1 else []

    def command(namespace, file=files[-1]):
        words = [f"namespace:={namespace}", f"store:={tmp_path}", "sim:=embedded", *config]
        return [*ros2, "launch", "clc", *file.split(), *words]

    with closing(Stack(command, tmp_path, NODES)) as stack:
        others = [
            subprocess.Popen(command(stack.namespace, each), process_group=0) for each in files[:-1]
        ]
        try:
            stack.wait_until_up()
            os.kill(router := pid_of("router", stack.namespace), signal.SIGKILL)
            wait_until(lambda: pid_of("router", stack.namespace) != router)
            wait_until(
                lambda: clc("task", task, "--namespace", stack.namespace).returncode == 0, 300
            )
        finally:
            for other in others:
                os.killpg(other.pid, signal.SIGINT)
        assert [stack.press_control_c(), *(each.wait(120) for each in others)] == [0] * len(files)
        assert processes_naming(stack.namespace) == []


def test_a_change_of_envelope_is_recorded_and_binds_the_router(stack):
    lower = Parameter("geofence.max", value=[20.0, 20.0, 3.0]).to_parameter_msg()
    wait_until(lambda: stack.node.count_subscribers("reflex/envelope") == 3 and stack.odometry)
    assert result_of(stack.task("takeoff", "height=2"))[0]["ok"]
    assert (
        stack.call("reflex/set_parameters", SetParameters, parameters=[lower]).results[0].successful
    )
    assert wait_until(Store(stack.store).incidents)[0].causes == ["envelope_changed"]
    assert "too near the fence" in result_of(stack.task("takeoff", "height=5"))[0]["failure"]


@pytest.mark.gazebo
def test_in_gazebo_a_task_meets_both_hazards_through_the_nodes(tmp_path):
    """The whole story takes minutes there, and is in bench/story.py."""
    with remote_stack(Setup(world=paths.DEMO_WORLD, store=tmp_path), "gazebo", seed=0) as stack:
        stack.arm(Hazard(type="obstacle", seconds=6))
        stack.arm(Hazard(type="sensor_silent", seconds=4))
        arguments = {"structure": "mast", "standoff": 2, "height": 3, "pad": "home"}
        record = stack.run(Request("inspect", arguments))
        assert (record.failure, record.interventions) == ("", ["obstacle", "sensor_stale"])
        assert stack.contacts == 0
    check_clips({"store": tmp_path, "incidents": 2})
    assert processes_naming(str(tmp_path)) == []
