import daqp
import numpy as np
import osqp
import pytest
from _clc_reflex import solve
from scipy import sparse
from support.projections import problems


def test_it_agrees_with_daqp():
    infeasible = 0
    for rows, bounds, target in problems(3000):
        expected, _, status, _ = daqp.solve(np.eye(3), -target, rows, bounds, primal_tol=1e-10)
        found = solve(rows, bounds, target)
        infeasible += status == -1
        assert found is None if status == -1 else found == pytest.approx(expected, abs=1e-6)
    assert infeasible > 50


def test_it_agrees_with_osqp():
    compared = 0
    for rows, bounds, target in problems(200):
        solver = osqp.OSQP()
        matrices = sparse.identity(3, format="csc"), -target, sparse.csc_matrix(rows)
        solver.setup(
            *matrices, None, bounds, verbose=False, eps_abs=1e-9, eps_rel=1e-9, max_iter=100_000
        )
        if (result := solver.solve(raise_error=False)).info.status == "solved":
            assert solve(rows, bounds, target) == pytest.approx(result.x, abs=1e-5)
            compared += 1
    assert compared > 150


def test_a_nan_row_is_a_failure_and_not_ignored():
    assert solve([[1, 0, 0], [np.nan, 0, 0]], [1, 1], [0, 0, 0]) is None
    assert solve([[1, 0, 0]], [np.nan], [0, 0, 0]) is None
