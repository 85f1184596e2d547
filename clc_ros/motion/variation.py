"""How demonstrations depend on their ends, beyond a shift: a Gaussian process on the splines."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clc_ros.core.schema import Array

_FEWEST = 4
_LENGTHS = np.array([1.0, 2.0, 4.0])  # In standard deviations of the ends.
_NOISES = (0.01, 0.1, 0.3, 1.0, 3.0, 30.0)
_MEAN = 100.0  # The prior variance of what all have in common.


@dataclass(frozen=True)
class Variation:
    """It fades away from the ends that were shown, so nothing is extrapolated."""

    ends: Array  # (N, 2 D)
    decay: Array  # (L, 1) for each unit of squared distance
    weights: Array  # (L N, K D)
    constant: Array  # (K, D)

    @classmethod
    def fit(cls, ends: Array, residuals: Array) -> Self | None:
        """From (N, K, D) differences in control points. None if there is nothing to learn.

        Nothing is tuned: every setting gets a vote, by how well it predicts each demonstration
        from the others.
        """
        count, flat = len(ends), residuals.reshape(len(ends), -1)
        spread = float(ends.var(axis=0).sum())
        if count < _FEWEST or spread <= 1e-12 * (flat**2).mean() or not flat.any():
            return None
        decay = -0.5 / spread / _LENGTHS[:, None] ** 2
        squares = ((ends[:, None] - ends) ** 2).sum(axis=2)
        inverses = np.linalg.inv(
            [
                [np.exp(rate * squares) + noise * np.eye(count) + _MEAN for noise in _NOISES]
                for rate in decay[:, 0]
            ]
        )
        solved = inverses @ flat
        errors = (np.linalg.norm(solved, axis=3) / np.diagonal(inverses, 0, 2, 3)).mean(axis=2)
        votes = (errors.min() / errors) ** count
        weights = np.einsum("ln,lnij->lij", votes / votes.sum(), solved).reshape(-1, flat.shape[1])
        return cls(ends, decay, weights, _MEAN * weights.sum(axis=0).reshape(residuals.shape[1:]))

    def at(self, ends: Array) -> Array:
        """(K, D) to add to the control points."""
        offsets = self.ends - ends
        nearness = np.exp(self.decay * (offsets * offsets).sum(axis=1))
        return self.constant + (nearness.ravel() @ self.weights).reshape(self.constant.shape)
