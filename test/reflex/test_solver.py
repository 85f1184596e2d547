import daqp
import numpy as np
import osqp
import pytest
from scipy import sparse
from support.projections import SOLVERS, problems

pytestmark = pytest.mark.parametrize(("size", "solve"), SOLVERS.items(), ids=map(str, SOLVERS))


def test_it_agrees_with_daqp(size, solve):
    infeasible = 0
    for rows, bounds, target in problems(3000, size=size):
        expected, _, status, _ = daqp.solve(np.eye(size), -target, rows, bounds, primal_tol=1e-10)
        found = solve(rows, bounds, target)
        infeasible += status == -1
        assert found is None if status == -1 else found == pytest.approx(expected, abs=1e-6)
    assert infeasible > 50


def test_it_agrees_with_osqp(size, solve):
    compared = 0
    for rows, bounds, target in problems(100, size=size):
        solver = osqp.OSQP()
        matrices = sparse.identity(size, format="csc"), -target, sparse.csc_matrix(rows)
        solver.setup(
            *matrices, None, bounds, verbose=False, eps_abs=1e-9, eps_rel=1e-9, max_iter=100_000
        )
        if (result := solver.solve(raise_error=False)).info.status == "solved":
            assert solve(rows, bounds, target) == pytest.approx(result.x, abs=1e-5)
            compared += 1
    assert compared > 75


def test_a_nan_row_is_a_failure_and_not_ignored(size, solve):
    row, origin = np.eye(size)[0], np.zeros(size)
    assert solve([row, np.nan * row], [1, 1], origin) is None
    assert solve([row], [np.nan], origin) is None
