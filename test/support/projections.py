"""Random problems for the solver: the point nearest `target` with `rows @ point <= bounds`."""

import _clc_arm
import _clc_reflex
import numpy as np

# For each dimension, the solver as the drone or the arm builds it.
SOLVERS = {3: _clc_reflex.solve, 6: _clc_arm.solve, 7: _clc_arm.solve}


def problems(count, seed=0, size=3):
    rng = np.random.default_rng(seed)
    for index in range(count):
        rows = rng.normal(size=(rng.integers(1, 50), size))
        if index % 3 == 0:  # Repeated and coplanar rows, and many through one vertex.
            rows = np.vstack([rows, rows]) * [*[1] * (size - 1), index % 2]
        elif index % 7 == 0:  # Nearly parallel rows, as from the points of one wall.
            rows = rows[0] + rows * 10 ** rng.uniform(-8, -1)
        bounds = rng.uniform(-0.2 if index % 4 == 0 else 0, 2, len(rows)) * (index % 5 != 0)
        yield rows, bounds, rng.normal(size=size) * 4
