"""The coordinates of a `sensor_msgs/PointCloud2`, in any field layout."""

from typing import Any

import numpy as np

from clc_ros.core.schema import Array

_FLOATS = {7: "f4", 8: "f8"}  # By PointField.datatype.


def unpack(cloud: Any) -> Array | None:
    """(N, 3) in the cloud's own frame, NaN and infinities included. None if it is malformed."""
    if cloud.width * cloud.height == 0:
        return np.empty((0, 3))
    fields = {field.name: field for field in cloud.fields if field.datatype in _FLOATS}
    row = cloud.width * cloud.point_step
    row_step = row if cloud.height == 1 else cloud.row_step  # Often unset for a single row.
    if row_step < row or row_step * (cloud.height - 1) + row > len(cloud.data):
        return None
    columns = []
    for name in "xyz":
        if name not in fields:
            return None
        number = np.dtype((">" if cloud.is_bigendian else "<") + _FLOATS[fields[name].datatype])
        if fields[name].offset + number.itemsize > cloud.point_step:
            return None
        shape, strides = (cloud.height, cloud.width), (row_step, cloud.point_step)
        columns.append(np.ndarray(shape, number, cloud.data, fields[name].offset, strides).ravel())
    return np.column_stack(columns).astype(float)
