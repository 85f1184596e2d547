"""Connects the reflex to a drone through the profile's link, and serves `clc engage`."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from clc.msg import ReflexStatus
from geometry_msgs.msg import TransformStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import BatteryState
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from clc_ros.adapters.copilot import Copilot
from clc_ros.adapters.firmware import FIRMWARES
from clc_ros.adapters.handover import Stage
from clc_ros.adapters.link import Link, Motion
from clc_ros.adapters.port import Port
from clc_ros.core.address import Address
from clc_ros.core.errors import InputError
from clc_ros.nodes import diagnostics, messages, ros_links, timing
from clc_ros.nodes.runtime import StackNode
from clc_ros.reflex.envelope import Envelope

_TURN = 0.02  # s, the longest between two steps
_FAREWELL = 2.5  # s that it waits, as it ends, for the autopilot's own hover
_CHANGING = (Stage.engaging, Stage.leaving)


class AutopilotNode(StackNode):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        setup = self.setup()
        self._profile = profile = setup.load_profile()
        if not profile.link:
            raise InputError("the autopilot node needs -p profile:=FILE, of a profile with a link")
        envelope = Envelope.from_yaml(setup.config, self.get_namespace())
        self._port: Port | None = None
        self._link = self._open()
        self._copilot = Copilot(self._link, profile, envelope)
        self.follow_envelope(lambda new: setattr(self._copilot, "envelope", new))
        self._unready: str | None = None
        self._remarks: list[str] = []  # The autopilot's, since the last request to engage.
        self._waiters = timing.Waiters(self)
        self._reset_call: Any = None

        self._odometry = self.create_publisher(Odometry, "odom", 10)
        self._requests = self.create_publisher(TwistStamped, "cmd_vel_in", 1)
        self._readiness = self.create_publisher(String, "robot/unready", messages.LATEST)
        self._resets = self.create_client(Trigger, "reflex/reset")
        latest = messages.best_effort(1)
        self.create_subscription(TwistStamped, "cmd_vel", self._on_command, latest)
        self.create_subscription(ReflexStatus, "reflex/status", self._on_status, latest)
        if profile.anchor and profile.anchor.topic:
            self.create_subscription(TransformStamped, profile.anchor.topic, self._on_site, latest)
        group = ReentrantCallbackGroup()
        self.create_service(SetBool, "robot/engage", self._engage, callback_group=group)
        self.create_service(Trigger, "robot/release", self._release, callback_group=group)
        diagnostics.keep_publishing(self, self._health)
        timing.every(self, 0.1, self._prepare_reflex)

    def work(self, executor: SingleThreadedExecutor) -> None:
        executor.spin_once(timeout_sec=_TURN)
        self._step()

    def close(self) -> None:
        self._copilot.release(time.monotonic(), "the stack was shut down")
        deadline = time.monotonic() + _FAREWELL
        while self._copilot.stage == Stage.leaving and time.monotonic() < deadline:
            self.work(self.executor)
        if self._port:
            self._port.close()

    def _open(self) -> Link:
        profile = self._profile
        if profile.link != "mavlink":
            return ros_links.LINKS[str(profile.link)](self, profile)
        from clc_ros.adapters.mavlink import MavlinkLink

        address = Address.parse(self.option("address", profile.address))
        wake = self.create_guard_condition(lambda: None).trigger
        self._port = Port(address, lambda: timing.now(self), wake)
        self._batteries = self.create_publisher(BatteryState, "battery", 1)
        self._mavlink = MavlinkLink(
            self._port.write, FIRMWARES[str(profile.firmware)], profile.system
        )
        return self._mavlink

    def _step(self) -> None:
        if self._port:
            for arrived, data in self._port.take():
                self._mavlink.receive(arrived, data)
            self._mavlink.step(timing.now(self))
        t, telemetry = time.monotonic(), self._link.telemetry
        for motion in self._copilot.step(t):
            self._odometry.publish(self._to_odometry(motion))
        while telemetry.charges:
            share, volts = telemetry.charges.pop(0)
            battery = BatteryState(percentage=share, voltage=volts, present=True)
            battery.header.stamp = self.get_clock().now().to_msg()
            self._batteries.publish(battery)
        while telemetry.remarks:
            if (remark := telemetry.remarks.pop(0)) not in self._remarks:
                self._remarks = [*self._remarks[-2:], remark]
                self.get_logger().warning(f"the autopilot: {remark}")
        if (unready := self._copilot.unready(t)) != self._unready:
            self._unready = unready
            self._readiness.publish(String(data=unready))
            self.get_logger().info(unready or "engaged")
        self._waiters.wake()

    def _to_odometry(self, motion: Motion) -> Any:
        odometry = Odometry(child_frame_id=self._profile.frames.body)
        odometry.header.frame_id = self._profile.world_frame
        odometry.header.stamp = messages.to_stamp(motion.stamp)
        pose, twist = odometry.pose.pose, odometry.twist.twist
        messages.assign(pose.position, motion.position)
        q = pose.orientation
        q.x, q.y, q.z, q.w = Rotation.from_matrix(motion.world_from_body).as_quat().tolist()
        odometry.pose.covariance[0:15:7] = motion.variance
        messages.assign(twist.linear, motion.velocity @ motion.world_from_body)
        messages.assign(twist.angular, motion.turning)
        return odometry

    def _on_command(self, command: Any) -> None:
        twist = command.twist
        self._copilot.on_command(time.monotonic(), messages.vector(twist.linear), twist.angular.z)

    def _on_status(self, status: Any) -> None:
        self._copilot.on_report(time.monotonic(), messages.reflex_report(status))

    def _on_site(self, message: Any) -> None:
        local, transform = self._copilot.local, message.transform
        origin, turn = (
            messages.vector(transform.translation),
            ros_links.orientation(transform.rotation),
        )
        self._copilot.site.place(
            time.monotonic(), origin, turn, local.position if local else np.zeros(3)
        )

    def _prepare_reflex(self) -> None:
        """While control is being taken. A request to stay still moves the reflex's hover here."""
        if self._copilot.stage != Stage.engaging:
            return
        request = TwistStamped()
        request.header.frame_id = self._profile.world_frame
        self._requests.publish(request)
        if self._copilot.wants_reset and self._resets.service_is_ready():
            if self._reset_call:
                self._resets.remove_pending_request(self._reset_call)
            self._reset_call = self._resets.call_async(Trigger.Request())

    async def _engage(self, request: Any, response: Any) -> Any:
        """`data` says whether it may arm."""
        self._remarks = []
        refusal = self._copilot.engage(time.monotonic(), request.data)
        if not refusal:
            await self._settled()
            handover = self._copilot.handover
            if handover and handover.stage != Stage.engaged:
                refusal = "; ".join([handover.reason, *self._remarks])
        response.success, response.message = not refusal, refusal or f"engaged at {self._place()}"
        return response

    async def _release(self, _: Any, response: Any) -> Any:
        handover = self._copilot.handover
        if handover is None:
            response.message = "this robot has no mode to be left in"
            return response
        self._copilot.release(time.monotonic(), "control was released")
        await self._settled()
        response.success = True
        response.message = (
            f"released; the mode is {handover.status.mode if handover.status else 'unknown'}"
        )
        return response

    async def _settled(self) -> None:
        await self._waiters.until(lambda: self._copilot.stage not in _CHANGING)

    def _place(self) -> str:
        motion = self._copilot.local and self._copilot.site.to_site(self._copilot.local)
        if not motion:
            return "an unknown place"
        x, y, z = motion.position
        return f"({x:.2f}, {y:.2f}, {z:.2f}) in {self._profile.world_frame}"

    def _health(self) -> diagnostics.Health:
        copilot, fix = self._copilot, self._copilot.fix
        values = {
            "stage": copilot.stage.value,
            "position": self._place(),
            "problem": copilot.problem(time.monotonic()),
            "round trip (s)": f"{self._link.telemetry.round_trip:.4f}",
            "remarks": "; ".join(self._remarks),
        }
        if self._port:
            values["timeout"] = FIRMWARES[str(self._profile.firmware)].timeout
            values["timeout (s)"] = f"{self._link.telemetry.timeout:g}"
        if fix:
            values["fix"] = f"latitude {fix.latitude:.7f}, longitude {fix.longitude:.7f}"
            values["fix"] += f", altitude {fix.altitude:.2f}"
        level = diagnostics.WARN if self._unready else diagnostics.OK
        return level, self._unready or "engaged", values


NODE = AutopilotNode
