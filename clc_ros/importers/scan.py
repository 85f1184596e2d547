"""A scan as a world: boxes round all that stands above its ground."""

import hashlib
import re
from pathlib import Path

import numpy as np

from clc_ros.core.errors import InputError
from clc_ros.importers.cover import Voxels
from clc_ros.importers.log import Log, Options
from clc_ros.importers.scan_files import point_blocks

MOST_BOXES = 1000  # Half of what a world may hold, which leaves room for the user's own.
_FARTHEST = 9e6  # m


def read_scan(path: Path, kind: str, options: Options) -> tuple[Log, str]:
    """Also the text of the world file. The log's key is the world's name, and safe as a file's."""
    log, voxels = Log(), Voxels()
    for block in point_blocks(path, kind, log, options.progress):
        points = block[np.isfinite(block).all(axis=1)]
        if len(points) and np.abs(points).max() > _FARTHEST:
            raise InputError(f"{path}: has a point over {_FARTHEST / 1e3:g} km from the origin")
        if len(points):
            voxels.add(points)
    if not len(voxels.cells):
        raise InputError(f"{path}: has no point with finite coordinates")
    lowest, highest = voxels.size * voxels.cells.min(0), voxels.size * (voxels.cells.max(0) + 1)

    ground, why = options.ground, "as given"
    if ground is None:
        ground, why = voxels.floor(), "the top of its floor"
    if ground is None:
        ground, why = float(lowest[2]), "its lowest point, since no level floor was found"
    low, high, grid = voxels.boxes(ground, MOST_BOXES)
    log.warnings.append(
        f"{len(low)} boxes on a grid of {grid:g} m cover the scan; the ground is at "
        f"z = {ground:g} m, {why} (--ground sets it)"
    )
    shapes = "".join(
        f"\n  scan-{index}: {{type: box, center: {_listed((a + b) / 2)}, size: {_listed(b - a)}}}"
        for index, (a, b) in enumerate(zip(low, high, strict=True))
    )
    body = (
        f"ground: {ground:.4f}\n"
        "unmapped: free  # With `occupied`, plans stay inside the scan's extent.\n"
        f"mapped: {{min: {_listed(lowest)}, max: {_listed(highest)}}}\n"
        f"shapes:{shapes or ' {}'}\n"
    )
    stem = re.sub(r"[^A-Za-z0-9]+", "_", path.stem).strip("_")[:40] or "scan"
    log.key = f"{stem}-{hashlib.sha256(body.encode()).hexdigest()[:8]}"
    return log, f'# A scan, covered by boxes on a grid of {grid:g} m.\nname: "{log.key}"\n{body}'


def _listed(vector: np.ndarray) -> str:
    return str([round(each, 3) for each in vector.tolist()])
