"""What a simulated robot senses, as messages."""

import array
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from clc.msg import People
from geometry_msgs.msg import Point
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState, PointCloud2, PointField
from std_msgs.msg import Header

from clc_ros.core.schema import Array
from clc_ros.nodes import messages
from clc_ros.sim.simulator import BODY_FRAME, WORLD_FRAME, Reading, cloud_bytes

if TYPE_CHECKING:
    from clc_ros.sim.arm.simulator import ArmReading


def odometry(reading: Reading, stamp: Any) -> Any:
    message = Odometry(header=Header(stamp=stamp, frame_id=WORLD_FRAME), child_frame_id=BODY_FRAME)
    messages.assign(message.pose.pose.position, reading.position)
    messages.assign(message.twist.twist.linear, reading.velocity @ reading.world_from_body)
    q = message.pose.pose.orientation
    q.w, q.x, q.y, q.z = reading.quaternion.tolist()
    return message


def joints(reading: "ArmReading", names: Sequence[str], header: Any) -> Any:
    position, velocity = reading.position.tolist(), reading.velocity.tolist()
    return JointState(header=header, name=names, position=position, velocity=velocity)


def people(reading: "ArmReading", header: Any) -> Any:
    centres = [Point(x=x, y=y, z=z) for x, y, z, _ in reading.people.tolist()]
    return People(header=header, centres=centres, radii=reading.people[:, 3].tolist())


def points(scan: Array, header: Any) -> Any:
    data = cloud_bytes(scan)
    fields = [
        PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
        for i, name in enumerate("xyz")
    ]
    cloud = PointCloud2(
        header=header,
        height=1,
        width=len(data) // 12,
        fields=fields,
        point_step=12,
        row_step=len(data),
    )
    cloud.data = array.array("B", data)
    return cloud
