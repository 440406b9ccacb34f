"""Orthonormal terms over a search space, in which a function's variance splits exactly.

Each hyperparameter has polynomials that are orthonormal over its range (contrasts, for unordered
choices). Their products describe interactions. With f = Σ cₜ φₜ the variance of f over the space
is Σ cₜ², and each cₜ² belongs to the hyperparameters that φₜ depends on.
"""

import math
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
from numpy.polynomial.legendre import legvander

from runners.arrays import Array
from runners.tuners.space import Choice, Range, Space

GRID = 240
MAX_DEGREE = 8
DECAY = 2.2  # a term's prior variance falls with its degree to this power
TERM_BUDGET = 12  # a product of degrees k₁, k₂, … is kept if ∏ (k + 1) is at most this
MAX_GROUPS, MAX_CONTRASTS = 60, 100


class Axis:
    """One hyperparameter's terms, each of mean 0 and variance 1 over its range."""

    def __init__(self, dimension: Range | Choice) -> None:
        self._dimension = dimension
        self.unordered = not dimension.ordered
        even = isinstance(dimension, Choice) or (dimension.count <= GRID and not dimension.log)
        points = int(dimension.count) if even else GRID
        grid = dimension.snap((np.arange(points) + 0.5) / points)
        levels = len(np.unique(grid))
        self._size = levels - 1 if self.unordered else min(levels - 1, MAX_DEGREE)
        self.degrees = np.ones(self._size, int) if self.unordered else np.arange(self._size) + 1
        triangle = np.linalg.qr(self._raw(grid) / np.sqrt(points), mode="r")
        self._orthonormalise = np.linalg.inv(triangle)[:, 1:]
        self.grid = grid

    def __call__(self, units: Array) -> Array:
        return self._raw(units) @ self._orthonormalise

    def _raw(self, units: Array) -> Array:
        """A constant, then the terms before they are made orthonormal."""
        if self.unordered and isinstance(self._dimension, Choice):
            positions = self._dimension.positions(units)
            return np.column_stack([np.ones(len(units)), np.eye(self._size + 1)[positions, 1:]])
        return legvander(2 * units - 1, self._size)


class Basis:
    """Terms come in bands: those on the same hyperparameters that are about equally rough.

    band_of: each term's band.
    members: bands × hyperparameters, true where the band's terms depend on that one.
    roughness: of each band; 0 for straight lines, 1 for degrees 2 and 3, 2 for more.
    spectrum: each term's part of the prior variance that its hyperparameters have together.
    """

    def __init__(self, space: Space) -> None:
        self.axes = [Axis(dimension) for dimension in space.dimensions]
        groups = list(_groups(self.axes))
        self._terms = [(group, columns) for group in groups for columns in self._kept(group)]
        self._group_of = np.array([groups.index(group) for group, _ in self._terms])
        degrees = np.array([math.prod(self._degrees(*term)) for term in self._terms])
        weights = degrees**-DECAY
        self.spectrum = weights / np.bincount(self._group_of, weights)[self._group_of]
        keys = np.column_stack([self._group_of, np.digitize(degrees, (2, 4))])
        bands, self.band_of = np.unique(keys, axis=0, return_inverse=True)
        self.members = np.array([np.isin(range(len(self.axes)), groups[g]) for g in bands[:, 0]])
        self.roughness = bands[:, 1]

    def __call__(self, points: Array) -> Array:
        """Rows of the unit cube × terms."""
        values = [axis(units) for axis, units in zip(self.axes, points.T, strict=True)]
        return np.column_stack(
            [
                math.prod(values[axis][:, column] for axis, column in zip(*term, strict=True))
                for term in self._terms
            ]
        )

    def shares(self, coefficients: Array) -> Array:
        """Functions × hyperparameters: Shapley effects, which split each interaction equally."""
        split = self.members / self.members.sum(axis=1, keepdims=True)
        variances = coefficients**2 @ split[self.band_of]
        return variances / variances.sum(axis=1, keepdims=True)

    def main_effect(self, coefficients: Array, axis: int, units: Array) -> Array:
        """Functions × units: each function along one axis, averaged over the others."""
        return coefficients[:, self._group_of == axis] @ self.axes[axis](units).T

    def along(self, axis: int, curves: Array) -> Array:
        """Functions × terms: the coefficients of curves given on one axis's grid."""
        grid = self.axes[axis].grid
        coefficients = np.zeros((len(curves), len(self._terms)))
        coefficients[:, self._group_of == axis] = curves @ self.axes[axis](grid) / len(grid)
        return coefficients

    def _degrees(self, group: tuple[int, ...], columns: tuple[int, ...]) -> list[int]:
        return [self.axes[a].degrees[c] for a, c in zip(group, columns, strict=True)]

    def _kept(self, group: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        for columns in product(*(range(len(self.axes[axis].degrees)) for axis in group)):
            if math.prod(k + 1 for k in self._degrees(group, columns)) <= TERM_BUDGET:
                yield columns


def _groups(axes: list[Axis]) -> Iterator[tuple[int, ...]]:
    """Single hyperparameters first; then pairs and triples, while they are few and small enough."""
    yield from combinations(range(len(axes)), 1)
    contrasts = [len(axis.degrees) if axis.unordered else 1 for axis in axes]
    for order in (2, 3):
        if math.comb(len(axes), order) <= MAX_GROUPS:
            for group in combinations(range(len(axes)), order):
                if math.prod(contrasts[axis] for axis in group) <= MAX_CONTRASTS:
                    yield group
