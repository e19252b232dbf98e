"""Kernel ridge regression on each view of the features, and a weighted mean of the views.

Everything costly depends on the training rows but not on their labels, so one fit serves any
number of label vectors. A large training set is represented by some of its rows (Nyström's method).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import blas, block_diag, cholesky, lapack

from analysis.errors import InputError
from analysis.features.extended import COVARIATE, UNSCALED, VIEWS
from analysis.models.inverse import positive_inverse
from analysis.models.sizes import LANDMARKS, MOST_EXACT_ROWS

Array = NDArray[np.float64]
PENALTY = 0.1
# The prior variance of the intercept and of covariates' slopes: so large that they are not shrunk.
_UNPENALISED = 1e3
_CONSTANT_BELOW_SD = 1e-6
_INTEGRATION_NODES = 8
_DECIMALS = 9
_ROWS_AT_ONCE = 500


class Layout(NamedTuple):
    """Which columns make up each view, by block, and which are covariates."""

    views: dict[str, dict[str, NDArray[np.intp]]]
    covariates: NDArray[np.intp]


def read_layout(names: Iterable[object]) -> Layout:
    """Sort columns by their names. Those of no known block form one more view, ``other``."""
    columns: dict[str, list[int]] = {}
    view_of = {block: view for view, blocks in VIEWS.items() for block in blocks}
    for position, name in enumerate(names):
        block, separator, _ = str(name).partition("__")
        known = separator and (block in view_of or block == COVARIATE)
        columns.setdefault(block if known else "other", []).append(position)
    covariates = np.array(columns.pop(COVARIATE, []), dtype=np.intp)
    views: dict[str, dict[str, NDArray[np.intp]]] = {}
    for block, positions in columns.items():
        views.setdefault(view_of.get(block, block), {})[block] = np.array(positions)
    if not views:
        raise InputError("There are only covariates. Give features of the face too.")
    return Layout(views, covariates)


def _inverse_sd(variance: Array) -> Array:
    return 1 / np.where(variance > _CONSTANT_BELOW_SD**2, np.sqrt(variance), np.inf)


class ViewKernel:
    """A Gaussian kernel on one view, with every scale taken from the training rows.

    Each block is scaled to the same total variance, and the view to 1. The kernel is
    ``exp(-d²/4)``, divided by its variance over the training rows.
    """

    def __init__(self, train: Array, blocks: dict[str, NDArray[np.intp]]) -> None:
        self.columns = np.concatenate(list(blocks.values()))
        self.points = train.take(self.columns, axis=1)
        self.centre = self.points.mean(axis=0)
        self.points -= self.centre
        variances = np.einsum("ij,ij->j", self.points, self.points) / len(train)
        ends = np.cumsum([len(columns) for columns in blocks.values()])
        factors = []
        for block, variance in zip(blocks, np.split(variances, ends[:-1]), strict=True):
            factor = np.ones(len(variance)) if block in UNSCALED else _inverse_sd(variance)
            factors.append(factor * _inverse_sd(variance @ factor**2) / np.sqrt(len(blocks)))
        self.factor = np.concatenate(factors)
        self.points *= self.factor
        self.norms = np.einsum("ij,ij->i", self.points, self.points)
        gaussian = self._gaussian(self.points)
        self.gain = float(_inverse_sd(np.maximum(1 - gaussian.mean(), 0))) ** 2
        # The intercept absorbs a constant, and without it a view that hardly varies stays finite.
        self.gram = self.gain * (gaussian - 1)

    def place(self, rows: Array) -> Array:
        """Return rows of features as points on the training rows' scale."""
        return (rows.take(self.columns, axis=1) - self.centre) * self.factor

    def _gaussian(self, points: Array) -> Array:
        norms = np.einsum("ij,ij->i", points, points)
        return np.exp(points @ self.points.T / 2 - (norms[:, None] + self.norms) / 4)

    def __call__(self, rows: Array) -> Array:
        """Return the kernel between rows of features and the training rows."""
        return self.gain * (self._gaussian(self.place(rows)) - 1)

    def of_many(self, x: Array, rows: NDArray[np.intp]) -> Array:
        """Return the kernel of some rows of x, a few at a time and in single precision."""
        out, own = np.empty((len(rows), len(self.points))), self.points.astype(np.float32).T
        # A view's columns usually lie together, and a slice is much the quicker.
        together = (np.diff(self.columns) == 1).all()
        columns = slice(self.columns[0], self.columns[-1] + 1) if together else self.columns
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            points = x[some, columns] if together else x[np.ix_(some, self.columns)]
            points -= self.centre
            points = np.multiply(points, self.factor, out=points).astype(np.float32)
            norms = np.einsum("ij,ij->i", points, points)
            exponent = points @ own / 2 - (norms[:, None] + self.norms.astype(np.float32)) / 4
            out[start : start + _ROWS_AT_ONCE] = self.gain * (np.exp(exponent) - 1)
        return out

    def contributions(self, duals: Array, rows: Array) -> Array:
        """Split each row's score, less that of the training mean, among the view's columns.

        These are integrated gradients along the straight line from the mean to the row.
        """
        points = self.place(rows)
        products, norms = points @ self.points.T, np.einsum("ij,ij->i", points, points)
        pull, own = np.zeros_like(products), np.zeros((len(rows), 1))
        nodes, widths = np.polynomial.legendre.leggauss(_INTEGRATION_NODES)
        for t, width in zip((nodes + 1) / 2, widths / 2, strict=True):
            distances = t**2 * norms[:, None] - 2 * t * products + self.norms
            terms = width * duals[: len(self.points)] * np.exp(-distances / 4)
            pull += terms
            own += t * terms.sum(axis=1, keepdims=True)
        return self.gain / 2 * points * (pull @ self.points - own * points)


@dataclass(frozen=True, eq=False)
class Blend:
    """What was learnt from each of several label vectors. Every first axis runs over those.

    Attributes
    ----------
    weights
        (labelings, views): each view's weight. They sum to 1.
    duals
        (labelings, views, coefficients): each view's, starting with one for each kernel point.
    base_duals
        (labelings, coefficients): those of a model of the intercept and covariates alone.
    inner_unexplained, inner_face
        (labelings, training rows): for a training row whose participant is held out, that model's
        error, and what the weighted views add to its prediction.
    """

    weights: Array
    duals: Array
    base_duals: Array
    inner_unexplained: Array
    inner_face: Array


class Ridges:
    """A ridge regression for each view on one training set, ready to take labels."""

    kernels: list[ViewKernel]

    def __init__(self, covariates: Array, groups: ArrayLike, layout: Layout) -> None:
        self._person = np.unique(np.asarray(groups), return_inverse=True)[1]
        if self._person.max() < 1:
            raise InputError(
                "The training rows come from one participant (or are 1 sample), but the views are "
                "weighted by holding one out. Give at least two."
            )
        self._covariates = layout.covariates
        self._centre, self._factor = covariates.mean(axis=0), _inverse_sd(covariates.var(axis=0))
        self._design = self._design_of(covariates)

    def _design_of(self, covariates: Array) -> Array:
        return np.column_stack(
            [np.ones(len(covariates)), (covariates - self._centre) * self._factor]
        )

    def _solve(self, centred: Array) -> tuple[Array, Array, Array]:
        """Return the views' coefficients, the base's, and all their errors on held-out people.

        Every last axis runs over the labelings. The base's errors come after the views'.
        """
        raise NotImplementedError

    def _base_basis(self, design: Array) -> Array:
        """Return what the base's coefficients multiply: (coefficients, rows)."""
        raise NotImplementedError

    def blend(self, labels: Array, together: int = 1) -> Blend:
        """Fit labels shaped (labelings, training rows), less their mean, and weight the views.

        A view's weight is the squared correlation, if positive, between what it adds to the
        intercept and covariates for a participant who is held out, and what those leave
        unexplained. `together` successive labelings, which are one label's classes, share weights.
        """
        duals, base_duals, errors = self._solve(labels - labels.mean(axis=1, keepdims=True))
        unexplained, added = errors[-1], np.subtract(errors[-1], errors[:-1], out=errors[:-1])

        def total(a: Array, b: Array) -> Array:
            sums = np.einsum("...nl,...nl->...l", a, b).astype(float)
            return sums.reshape(*sums.shape[:-1], -1, together).sum(axis=-1)

        agreement = np.maximum(total(added, unexplained), 0) ** 2
        spread = total(added, added) * total(unexplained, unexplained)
        # Where no view agrees with the labels, the small constant gives each the same weight.
        weights = agreement / np.where(spread > 0, spread, np.inf) + 1e-12
        weights = np.repeat(weights / weights.sum(axis=0), together, axis=1)
        return Blend(
            weights=weights.T,
            duals=np.ascontiguousarray(duals.transpose(2, 0, 1)),
            base_duals=base_duals.T,
            inner_unexplained=unexplained.T.astype(float),
            inner_face=np.einsum("vl,vnl->nl", weights.astype(added.dtype), added).T.astype(float),
        )

    def training_base(self, blend: Blend) -> Array:
        """Return what the covariates alone add to the mean label: (labelings, training rows)."""
        return blend.base_duals @ self._base_basis(self._design)

    def place(self, rows: Array) -> list[Array]:
        """Return new rows as `predict` takes them: each view's kernel, and then the base's."""
        shared = self._base_basis(self._design_of(rows[:, self._covariates]))
        return [*(kernel(rows).T for kernel in self.kernels), shared]

    def predict(self, blend: Blend, placed: list[Array]) -> tuple[Array, Array]:
        """Return what the covariates add to the mean label, and what the face adds to that."""
        *kernels, shared = placed
        base = blend.base_duals @ shared
        face = np.zeros_like(base)
        for view, kernel in enumerate(kernels):
            # The coefficients of the kernel come first and the base's last. Exactly, they are one.
            duals = blend.duals[:, view]
            own, common = duals[:, : len(kernel)], duals[:, -len(shared) :]
            face += blend.weights[:, [view]] * (own @ kernel + (common - blend.base_duals) @ shared)
        # Equal rows must tie, and not be ranked by rounding error.
        return base.round(_DECIMALS), face.round(_DECIMALS)


def fit_ridges(x: Array, groups: NDArray, layout: Layout, train: NDArray[np.intp]) -> Ridges:
    """Return the ridges on some rows of x: exact, or through landmarks where those are many."""
    if len(train) > MOST_EXACT_ROWS:
        return LandmarkRidges(x, groups, layout, train)
    return ViewRidges(x[train], groups[train], layout)


class ViewRidges(Ridges):
    """The exact fit. With A the penalised kernel's inverse, the errors are A[i, i]⁻¹(Ay)[i]."""

    def __init__(self, train: Array, groups: ArrayLike, layout: Layout) -> None:
        super().__init__(train[:, layout.covariates], groups, layout)
        self.kernels = [ViewKernel(train, blocks) for blocks in layout.views.values()]
        person = self._person
        base = _UNPENALISED * self._design @ self._design.T + PENALTY * np.eye(len(train))
        self._inverses = np.array(
            [positive_inverse(base + k.gram) for k in self.kernels] + [positive_inverse(base)]
        )
        # Participants with equally many rows are handled as one stack.
        counts = np.bincount(person)
        by_person = np.argsort(person, kind="stable")
        self._people = []
        for count in np.unique(counts):
            rows = by_person[counts[person[by_person]] == count].reshape(-1, count)
            blocks = self._inverses[:, rows[:, :, None], rows[:, None, :]]
            self._people.append((rows, np.linalg.inv(blocks)))

    def _solve(self, centred: Array) -> tuple[Array, Array, Array]:
        duals = self._inverses @ centred.T
        errors = np.empty_like(duals)
        for rows, blocks in self._people:
            errors[:, rows] = blocks @ duals[:, rows]
        return duals[:-1], duals[-1], errors

    def _base_basis(self, design: Array) -> Array:
        return _UNPENALISED * self._design @ design.T


class LandmarkRidges(Ridges):
    """The same regressions on every training row, with a kernel centred on only some of them.

    Those landmarks are drawn at random, and also give the views' scales.
    """

    def __init__(self, x: Array, groups: NDArray, layout: Layout, train: NDArray[np.intp]) -> None:
        super().__init__(x[np.ix_(train, layout.covariates)], groups[train], layout)
        landmarks = x[np.random.default_rng(0).permutation(train)[:LANDMARKS]]
        self.kernels = [ViewKernel(landmarks, blocks) for blocks in layout.views.values()]
        self._order = np.argsort(self._person, kind="stable")
        ends = np.cumsum(np.bincount(self._person)).tolist()
        people = [slice(*each) for each in pairwise([0, *ends])]
        design, rows = self._design[self._order], train[self._order]
        flat = np.eye(design.shape[1]) * PENALTY / _UNPENALISED
        self._fits = [
            _HeldOutRidge(
                np.hstack([kernel.of_many(x, rows), design]),
                block_diag(PENALTY * (kernel.gram + kernel.gain), flat),
                people,
            )
            for kernel in self.kernels
        ] + [_HeldOutRidge(design, flat, people)]

    def _solve(self, centred: Array) -> tuple[Array, Array, Array]:
        y = centred.T[self._order].astype(np.float32, order="C")
        errors: NDArray = np.empty((len(self._fits), *y.shape), np.float32)
        weights = []
        for fit, out in zip(self._fits, errors, strict=True):
            found, out[self._order] = fit.solve(y)
            weights.append(found)
        return np.array(weights[:-1]), weights[-1], errors

    def _base_basis(self, design: Array) -> Array:
        return design.T


class _HeldOutRidge:
    """Penalised least squares, with each participant's errors when they are held out.

    The fitted values are ``Z Zᵀ y``, so those errors are ``(I - Zᵢ Zᵢᵀ)⁻¹`` times their residuals.
    Single precision is enough for Z, and twice as quick.
    """

    def __init__(self, basis: Array, penalty: Array, people: list[slice]) -> None:
        system = basis.T @ basis + penalty
        system.flat[:: len(system) + 1] += 1e-9 * (1 + system.diagonal())  # landmarks may coincide
        self.root = lapack.dtrtri(cholesky(system), lower=False)[0]
        z = blas.dtrmm(1.0, self.root, basis.T, trans_a=True).T
        self.z, self.people = z.astype(np.float32), people
        # Of a person with many rows, such as frames, the other product is the smaller one.
        products = (a @ a.T if len(a) <= len(system) else a.T @ a for a in (z[i] for i in people))
        self.inverses = [
            positive_inverse(np.eye(len(each)) - each).astype(np.float32) for each in products
        ]

    def solve(self, y: NDArray) -> tuple[Array, NDArray]:
        """Return the coefficients and held-out errors for each column of y."""
        projected = self.z.T @ y
        errors = y - self.z @ projected
        for rows, inverse in zip(self.people, self.inverses, strict=True):
            z, own = self.z[rows], errors[rows]
            errors[rows] = (
                inverse @ own if len(own) == len(inverse) else own + z @ (inverse @ (z.T @ own))
            )
        return self.root @ projected, errors
