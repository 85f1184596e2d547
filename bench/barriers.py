"""Other people's safety filters, for points and a box fence. Each keeps `keep` from the points."""

import os
from importlib.util import find_spec

# The settings that cbfpy recommends for a CPU. JAX reads them when it is imported.
os.environ.update(
    JAX_ENABLE_X64="1",
    JAX_PLATFORMS="cpu",
    OPENBLAS_NUM_THREADS="1",
    XLA_FLAGS="--xla_cpu_multi_thread_eigen=false",
)

import daqp
import jax.numpy as jnp
import numpy as np
from cbfpy import CBF, CBFConfig

HESSIAN, FENCE = np.eye(3), np.vstack([np.eye(3), -np.eye(3)])
BACKEND = "elastiqp" if find_spec("elastiqp") else "qpax"  # The first is cbfpy's faster one.
_SOLVER = {"backend": BACKEND, "solver_tol": 1e-5 if BACKEND == "elastiqp" else 1e-3}


def velocity_barrier(points, position, request, low, high, keep, gain=1.0):
    """The textbook filter: close on nothing faster than `gain` times its distance."""
    offsets = points - position
    distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    rows = np.concatenate([offsets / distances[:, None], FENCE])
    bounds = np.concatenate([distances - keep, high - position, position - low])
    command, _, status, _ = daqp.solve(HESSIAN, -request, rows, gain * bounds)
    return command if status > 0 else np.zeros(3)


def _distances(position, points, low, high, keep):
    to_points = jnp.linalg.norm(points - position, axis=1) - keep
    return jnp.concatenate([to_points, high - position, position - low])


def cbfpy_first_order(count, low, high, keep):
    """`filter(position, request, points)`: the velocity barrier, which is cbfpy's least work."""

    class Config(CBFConfig):
        def f(self, z, points):
            return jnp.zeros(3)

        def g(self, z, points):
            return jnp.eye(3)

        def h_1(self, z, points):
            return _distances(z, points, low, high, keep)

    config = Config(3, 3, init_args=(np.zeros((count, 3)),), **_SOLVER)
    return CBF.from_config(config).safety_filter


def cbfpy_second_order(count, low, high, keep):
    """`filter(state, request, points, tuning)`: a high-order barrier with limited acceleration.

    The state is position and velocity. Request and result are accelerations, as shares of the
    limit on each axis. `tuning` holds that limit, the gain on the distance and the gain on the
    barrier made from it; as an argument, it needs no new compilation.
    """

    class Config(CBFConfig):
        def f(self, z, points, tuning):
            return jnp.concatenate([z[3:], jnp.zeros(3)])

        def g(self, z, points, tuning):
            return jnp.vstack([jnp.zeros((3, 3)), jnp.eye(3) * tuning[0]])

        def h_2(self, z, points, tuning):
            return _distances(z[:3], points, low, high, keep)

        def alpha_2(self, h, points, tuning):
            return tuning[1] * h

        def alpha(self, h, points, tuning):
            return tuning[2] * h

    example = np.zeros((count, 3)), np.ones(3)
    config = Config(6, 3, -np.ones(3), np.ones(3), init_args=example, **_SOLVER)
    return CBF.from_config(config).safety_filter
