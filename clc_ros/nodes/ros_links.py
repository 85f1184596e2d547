"""Links to a drone that is in the ROS graph already. The profile maps each `robot/NAME`."""

import importlib
import math
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import NavSatFix

from clc_ros.adapters.firmware import ARDUPILOT
from clc_ros.adapters.link import Fix, Motion, Status, Telemetry
from clc_ros.core.errors import UnavailableError
from clc_ros.core.profile import Profile
from clc_ros.core.rotations import rotation
from clc_ros.core.schema import Array
from clc_ros.nodes import messages, timing

_FRESH = 0.2  # s between two messages that make one motion
_STALE_GPS = 3.0  # s


def orientation(q: Any) -> Array:
    """(3, 3), all NaN unless it is a unit quaternion."""
    values = np.array([q.w, q.x, q.y, q.z])
    length = math.hypot(*values)
    return rotation(values / length) if abs(length - 1) < 0.1 else np.full((3, 3), np.nan)


class TopicsLink:
    """Odometry in and a velocity out. There are no modes to ask for."""

    def __init__(self, node: Any, profile: Profile) -> None:
        self.telemetry = Telemetry()
        self._node, self._frames = node, profile.frames
        self._stamped = profile.output != "twist"
        self._attitude = np.eye(3)
        self._clients: dict[str, Any] = {}
        self._calls: dict[str, Any] = {}
        kind = TwistStamped if self._stamped else Twist
        self._commands = node.create_publisher(kind, "robot/cmd_vel", 1)
        self._listen()

    def send_velocity(self, velocity: Array, yaw_rate: float) -> None:
        command, in_body = TwistStamped(), self._frames.command == "body"
        # By the whole attitude: a level command is not level in a body that leans.
        messages.assign(command.twist.linear, velocity @ self._attitude if in_body else velocity)
        command.twist.angular.z = yaw_rate
        command.header.frame_id = self._frames.body if in_body else self._frames.world
        command.header.stamp = self._node.get_clock().now().to_msg()
        self._commands.publish(command if self._stamped else command.twist)

    def request_mode(self, mode: str) -> None:
        raise NotImplementedError

    def request_arming(self) -> None:
        raise NotImplementedError

    def request_takeoff(self, height: float) -> None:
        raise NotImplementedError

    def _listen(self) -> None:
        self._subscribe(Odometry, "odom", self._on_odometry)

    def _subscribe(self, kind: Any, name: str, callback: Any) -> None:
        self._node.create_subscription(kind, f"robot/{name}", callback, messages.best_effort(5))

    def _serve(self, **services: Any) -> None:
        for name, kind in services.items():
            self._clients[name] = self._node.create_client(kind, f"robot/{name}")

    def _call(self, name: str, **fields: Any) -> None:
        """Never queued for a server that is away: it would arrive when nobody wants it."""
        client = self._clients[name]
        if name in self._calls:
            client.remove_pending_request(self._calls.pop(name))
        if client.service_is_ready():
            self._calls[name] = client.call_async(client.srv_type.Request(**fields))
        else:
            self.telemetry.remarks.append(f"nothing serves {client.service_name}")

    def _on_odometry(self, odometry: Any) -> None:
        pose, twist = odometry.pose.pose, odometry.twist.twist
        velocity = orientation(pose.orientation) @ messages.vector(twist.linear)
        variance = max(odometry.pose.covariance[0:15:7])
        self._add(odometry.header, pose, velocity, twist.angular, float(variance))

    def _add(self, header: Any, pose: Any, velocity: Array, turning: Any, variance: float) -> None:
        position, attitude = messages.vector(pose.position), orientation(pose.orientation)
        if np.isfinite(position + velocity + attitude[0]).all():
            self._attitude, stamp = attitude, messages.seconds(header.stamp)
            motion = Motion(stamp, position, velocity, attitude, messages.vector(turning), variance)
            self.telemetry.motions.append(motion)


class MavrosLink(TopicsLink):
    # MAVLink's numbers for EXTENDED_SYS_STATE, LOCAL_POSITION_NED, ATTITUDE, GLOBAL_POSITION_INT,
    # GPS_RAW_INT and SYS_STATUS. MAVROS asks for none of them, and ArduPilot sends none unasked.
    _RATES = ((245, 10.0), (32, 50.0), (30, 50.0), (33, 5.0), (24, 2.0), (1, 2.0))

    def _listen(self) -> None:
        super()._listen()
        msg, srv = _interfaces("mavros_msgs.msg"), _interfaces("mavros_msgs.srv")
        self._subscribe(msg.State, "state", self._on_state)
        self._subscribe(msg.ExtendedState, "extended_state", self._on_extended_state)
        self._subscribe(NavSatFix, "fix", self._on_fix)
        self._serve(
            set_mode=srv.SetMode,
            arm=srv.CommandBool,
            takeoff=srv.CommandTOL,
            set_message_interval=srv.MessageInterval,
        )
        self._connected = self._flowing = False
        self._unasked = list(self._RATES)
        timing.every(self._node, 0.3, self._request_a_stream)

    def request_mode(self, mode: str) -> None:
        self._call("set_mode", custom_mode=mode)

    def request_arming(self) -> None:
        self._call("arm", value=True)

    def request_takeoff(self, height: float) -> None:
        self._call("takeoff", altitude=height)

    def _request_a_stream(self) -> None:
        """One at a time, as MAVROS refuses a command while the like of it awaits an answer."""
        if not (self._unasked or self._flowing):  # As after the autopilot's restart.
            self._unasked = list(self._RATES)
        self._flowing = False
        if self._connected and self._unasked:
            number, rate = self._unasked.pop(0)
            self._call("set_message_interval", message_id=number, message_rate=rate)

    def _on_state(self, state: Any) -> None:
        self._connected = state.connected
        if state.connected:
            self.telemetry.statuses.append(Status(state.mode, state.armed))

    def _on_extended_state(self, state: Any) -> None:
        self._flowing = True
        if state.landed_state != state.LANDED_STATE_UNDEFINED:
            self.telemetry.airborne = state.landed_state != state.LANDED_STATE_ON_GROUND

    def _on_fix(self, fix: Any) -> None:
        place = (fix.latitude, fix.longitude, fix.altitude)
        self.telemetry.fixes.append(Fix(messages.seconds(fix.header.stamp), *place, _accuracy(fix)))


class ArdupilotLink(TopicsLink):
    """Its pose and its linear velocity are east-north-up, although both are labelled base_link."""

    def _listen(self) -> None:
        msg, srv = _interfaces("ardupilot_msgs.msg"), _interfaces("ardupilot_msgs.srv")
        self._twist = TwistStamped()
        self._gps = NavSatFix()
        self._subscribe(PoseStamped, "pose", self._on_pose)
        self._subscribe(TwistStamped, "twist", lambda twist: setattr(self, "_twist", twist))
        self._subscribe(NavSatFix, "fix", lambda fix: setattr(self, "_gps", fix))
        self._subscribe(_interfaces("geographic_msgs.msg").GeoPoseStamped, "geopose", self._on_geo)
        self._subscribe(msg.Status, "state", self._on_state)
        self._serve(set_mode=srv.ModeSwitch, arm=srv.ArmMotors, takeoff=srv.Takeoff)

    def request_mode(self, mode: str) -> None:
        self._call("set_mode", mode=ARDUPILOT.numbers[mode])

    def request_arming(self) -> None:
        self._call("arm", arm=True)

    def request_takeoff(self, height: float) -> None:
        self._call("takeoff", alt=height)

    def _on_pose(self, pose: Any) -> None:
        if _apart(pose, self._twist) <= _FRESH:
            twist = self._twist.twist
            self._add(pose.header, pose.pose, messages.vector(twist.linear), twist.angular, 0.0)

    def _on_geo(self, pose: Any) -> None:
        """The estimator's position, with the receiver's accuracy."""
        at = pose.pose.position
        accuracy = _accuracy(self._gps) if _apart(pose, self._gps) <= _STALE_GPS else math.inf
        stamp = messages.seconds(pose.header.stamp)
        self.telemetry.fixes.append(Fix(stamp, at.latitude, at.longitude, at.altitude, accuracy))

    def _on_state(self, state: Any) -> None:
        if state.vehicle_type in (state.APM_ARDUCOPTER, state.APM_HELI):
            self.telemetry.airborne = state.flying
            self.telemetry.statuses.append(Status(ARDUPILOT.mode_name(state.mode), state.armed))
        else:
            self.telemetry.remarks.append("this is no ArduPilot multicopter")


LINKS = {"topics": TopicsLink, "mavros": MavrosLink, "ardupilot_dds": ArdupilotLink}


def _apart(one: Any, other: Any) -> float:
    return abs(messages.seconds(one.header.stamp) - messages.seconds(other.header.stamp))


def _accuracy(fix: Any) -> float:
    variance = max(fix.position_covariance[0], fix.position_covariance[4])
    known = fix.position_covariance_type != fix.COVARIANCE_TYPE_UNKNOWN and variance > 0
    return math.sqrt(variance) if known and fix.status.status >= 0 else math.inf


def _interfaces(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise UnavailableError(f"this profile needs the ROS package {package}") from None
