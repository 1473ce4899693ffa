"""A Gaussian process over combinations of settings: what is expected of those that were not timed."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize

Floats = NDArray[np.float64]
#: One row for each combination, with the index of its value on each axis.
Points = NDArray[np.intp]

#: The logarithms of the weights are drawn towards these, since a search has few points to learn them from.
_WEIGHT, _NOISE, _SPREAD = math.log(0.15), math.log(0.01), 1.2


def distances(axes: Sequence[Sequence[str]]) -> list[tuple[int, Floats]]:
    """The ways in which two values of an axis can differ. Each is a table, with the axis that it is for.

    Any two values are simply unlike. Numbers also have an order, and hardware favours powers of two.
    """
    tables = []
    for axis, values in enumerate(axes):
        tables.append((axis, 1 - np.eye(len(values))))
        try:
            numbers = np.array([float(value) for value in values])
        except ValueError:
            continue
        if len(values) > 2 and np.isfinite(numbers).all():
            places = numbers.argsort().argsort() / (len(values) - 1)
            tables.append((axis, 2 * np.abs(places[:, None] - places)))
            is_power = np.frexp(numbers)[0] == 0.5
            if 1 < is_power.sum() < len(values) - 1:
                tables.append((axis, 1.0 * (is_power[:, None] != is_power)))
    return tables


class Model:
    def __init__(self, tables: list[tuple[int, Floats]], points: Points, values: Floats) -> None:
        self.tables, self.points = tables, points
        self.centre, self.scale = values.mean(), values.std() or 1.0
        self.values = (values - self.centre) / self.scale
        self.apart = np.array([table[np.ix_(points[:, axis], points[:, axis])] for axis, table in tables])
        self.prior = np.array([_WEIGHT] * len(tables) + [_NOISE])
        bounds = [(-7.0, 2.0)] * len(self.prior)
        fit = minimize(self._surprise, self.prior, jac=True, bounds=bounds, options={"maxiter": 20})
        self.weights = np.exp(fit.x)
        self.factor = cho_factor(self._covariances(self.weights)[1], lower=True)

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """The mean and the standard deviation."""
        near = self.likeness(self.points, points)
        mean = near.T @ cho_solve(self.factor, self.values)
        known = solve_triangular(self.factor[0], near, lower=True)
        deviation = np.sqrt(np.maximum(1 - (known**2).sum(axis=0), 1e-9))
        return self.centre + self.scale * mean, self.scale * deviation

    def likeness(self, these: Points, those: Points) -> Floats:
        apart = np.zeros((len(these), len(those)))
        for weight, (axis, table) in zip(self.weights, self.tables, strict=False):
            apart += (weight * table)[these[:, axis]][:, those[:, axis]]
        return np.exp(-apart)

    def _covariances(self, weights: Floats) -> tuple[Floats, Floats]:
        signal = np.exp(-np.tensordot(weights[:-1], self.apart, 1))
        return signal, signal + weights[-1] * np.eye(len(signal))

    def _surprise(self, logarithms: Floats) -> tuple[float, Floats]:
        """The negative logarithm of the posterior, and its gradient."""
        weights = np.exp(logarithms)
        signal, covariance = self._covariances(weights)
        factor = cho_factor(covariance, lower=True)
        inverse = cho_solve(factor, np.eye(len(signal)))
        pull = inverse @ self.values
        slope = (inverse - np.outer(pull, pull)) / 2
        gradient = np.append(-np.tensordot(self.apart, slope * signal, 2), slope.trace()) * weights
        off = (logarithms - self.prior) / _SPREAD
        value = self.values @ pull / 2 + np.log(factor[0].diagonal()).sum() + off @ off / 2
        return float(value), gradient + off / _SPREAD
