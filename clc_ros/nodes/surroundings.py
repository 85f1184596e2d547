"""What the router learns of its surroundings: scans, changes of the map, and conditions."""

from functools import partial
from typing import Any

from clc.srv import UpdateWorld
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import BatteryState, CameraInfo
from std_msgs.msg import String

from clc_ros.core import point_cloud, ranges, yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.schema import Model, Name
from clc_ros.core.world import Shape
from clc_ros.execution.sight import Frame, Scan, Sight
from clc_ros.nodes import messages
from clc_ros.nodes.ports import ArmPort, DronePort, Pose
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.routing.dispatcher import Dispatcher


class _Update(Model):
    name: Name
    shape: Shape | None


class Surroundings:
    def __init__(
        self, node: Node, dispatcher: Dispatcher, port: DronePort | ArmPort, envelope: AnyEnvelope
    ) -> None:
        self._node, self._dispatcher, self._port = node, dispatcher, port
        self._calibrations: dict[str, Any] = {}
        self.use(envelope)
        latest = messages.best_effort(1)
        for name, sensor in envelope.obstacles.sensors.items():
            keep = partial(self._on_scan, name)
            node.create_subscription(
                messages.SCANS[sensor.type], sensor.topic, keep, latest, raw=True
            )
            if sensor.type == "depth":
                keep = partial(self._on_calibration, name)
                node.create_subscription(CameraInfo, sensor.calibration_topic, keep, latest)
        node.create_subscription(BatteryState, "battery", self._on_battery, latest)
        for profile in (messages.best_effort(10), messages.LATCHED):
            node.create_subscription(String, "conditions", self._on_conditions, profile)
        node.create_service(UpdateWorld, "update_world", self._update)

    def use(self, envelope: AnyEnvelope) -> None:
        self._envelope, self._sight = envelope, Sight(envelope)

    def _on_calibration(self, source: str, message: Any) -> None:
        self._calibrations[source] = message

    def _on_scan(self, source: str, data: bytes) -> None:
        if pose := self._port.pose:
            held = self._port.tool.attached if self._port.tool else {}
            self._dispatcher.map.see(source, pose.t, partial(self._scan, source, data, pose, held))

    def _scan(self, source: str, data: bytes, pose: Pose, held: dict[str, Shape]) -> Scan | None:
        envelope = self._envelope
        frame: Frame = "mount"
        sensor = envelope.obstacles.sensors[source]
        message = deserialize_message(data, messages.SCANS[sensor.type])
        if sensor.type == "cloud":
            points, named = point_cloud.unpack(message), message.header.frame_id
            world = envelope.frame if isinstance(envelope, ArmEnvelope) else pose.frame
            frame = "world" if named == world else "body" if named == pose.child else "sensor"
        elif sensor.type == "depth":
            points = ranges.from_depth(message, self._calibrations.get(source), sensor.min_range)
        else:
            points = ranges.from_laser(message, sensor.min_range)
        if points is None or not (len(points) or sensor.empty_is_clear):
            return None
        return self._sight.scan(source, points, frame, pose.position, pose.attitude, held)

    def _on_battery(self, message: Any) -> None:
        if 0 <= (share := message.percentage) <= 100:
            share = round(min(share / 100 if share > 1.5 else share, 1.0), 2)
            if share != self._dispatcher.conditions.get("battery"):
                self._dispatcher.declare({"battery": share})

    def _on_conditions(self, message: Any) -> None:
        try:
            conditions = yaml_file.parse(message.data, "conditions").data
            if not isinstance(conditions, dict):
                raise InputError("conditions must be a mapping, such as {payload: 0.3}")
            self._dispatcher.declare(conditions)
        except InputError as error:
            self._node.get_logger().error(str(error), throttle_duration_sec=5.0)

    def _update(self, asked: Any, response: Any) -> Any:
        try:
            shape = yaml_file.parse(asked.shape, "shape").data
            request = yaml_file.Document("the request", {"name": asked.name, "shape": shape})
            update = request.validate(_Update)
            self._dispatcher.update_map(update.name, update.shape)
            response.success = True
        except InputError as error:
            response.message = str(error)
        return response
