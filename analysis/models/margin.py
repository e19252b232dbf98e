"""The hard-margin SVM on squared distances, which add over channels and serve every fold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis._runtime.lanes import padded
from analysis.models.inverse import positive_inverse
from analysis.models.pivoting import (
    SCORE_DECIMALS,
    fit_weights,
    refine_weights,
    weights_from_inverse,
)
from analysis.splits import Fold

Floats = NDArray[np.float64]
Labels = NDArray[np.bool_]

_SHARE_INVERSE_FROM = 300


def squared_distances(a: ArrayLike, b: ArrayLike | None = None) -> Floats:
    """Return the squared distance from each row of `a` to each row of `b` (default: of `a`).

    Leading axes are batches. Counts give exact results, and equal rows give exactly 0.
    """
    kind = np.float32 if _are_small_counts(a) and (b is None or _are_small_counts(b)) else float
    left = np.asarray(a, dtype=kind)
    right = left if b is None else np.asarray(b, dtype=kind)
    left = left - right[..., :1, :]
    right = left if b is None else right - right[..., :1, :]
    scale = (left * left).sum(axis=-1)[..., :, None] + (right * right).sum(axis=-1)[..., None, :]
    distances = left @ right.swapaxes(-1, -2)
    distances *= -2
    distances += scale
    distances[distances < 1e-13 * scale] = 0
    return np.asarray(distances, dtype=float)


def _are_small_counts(x: ArrayLike) -> bool:
    """Return whether single precision, which is twice as quick, holds every sum exactly."""
    x = np.asarray(x)
    if x.dtype.kind not in "iu":
        return False
    return bool(np.einsum("...i,...i->...", x, x, dtype=float).max(initial=0) < 2**20)


@dataclass(frozen=True)
class Margin:
    """The choices that the paper leaves open.

    Attributes
    ----------
    ridge
        ε, added to the kernel's diagonal. Without it, one near-duplicate of the opposite label
        wrecks the boundary.
    width
        The kernel's σ on data scaled to unit total variance.
    bias
        Add 1 to the kernel, which gives the score a constant term.

    Examples
    --------
    >>> Margin(ridge=1.0)
    Margin(ridge=1.0, width=1.0, bias=False)
    """

    ridge: float = 0.01
    width: float = 1.0
    bias: bool = False

    def rate(self, total: float, n: int) -> float:
        """Return the kernel's c from the sum of n × n squared distances; 0 if they are all 0."""
        return float(n * (n - 1) / (total * self.width**2)) if total else 0.0

    def kernel(self, distances: Floats, rate: float) -> Floats:
        """Return exp(-c d²)."""
        kernel = distances * -rate
        np.exp(kernel, out=kernel)
        return kernel + 1 if self.bias else kernel

    def system(self, distances: Floats, rate: float) -> Floats:
        """Return K + εI."""
        system = self.kernel(distances, rate)
        system.flat[:: len(system) + 1] += self.ridge
        return system

    def fit(self, distances: Floats, labels: NDArray[np.bool_]) -> tuple[Floats, float]:
        """Return the weights αy for each row of `labels`, and c. Constant features weigh 0."""
        if not (rate := self.rate(distances.sum(), len(distances))):
            return np.zeros(labels.shape), rate
        return fit_weights(self.system(distances, rate), np.where(labels, 1.0, -1.0)), rate

    def score(self, distances: Floats, weights: Floats, rate: float) -> Floats:
        """Return Σ αy K for the (new, training) squared distances, a row for each fit."""
        return np.round(weights @ self.kernel(distances, rate).T, SCORE_DECIMALS)


DEFAULT_MARGIN = Margin()


def svm_scores(distances: Floats, margin: Margin, fold: Fold, labels: Labels) -> Floats:
    """Return the held-out scores of one fold, a row for each row of `labels`."""
    to_training = distances.take(fold.train, axis=1)
    weights, rate = margin.fit(to_training[fold.train], labels[:, fold.train])
    return margin.score(to_training[fold.test], weights, rate)


def deal_rows(n_rows: int, part_size: int) -> list[NDArray[np.intp]]:
    """Deal rows at random into equal parts, none larger than `part_size`."""
    return np.array_split(np.random.default_rng(0).permutation(n_rows), -(-n_rows // part_size))


def fit_in_parts(x: Floats, labels: Labels, margin: Margin, part_size: int) -> tuple[Floats, float]:
    """Return what `Margin.fit` does, for the mean of SVMs that each have a part of the rows."""
    weights, parts = np.zeros(labels.shape), deal_rows(len(x), part_size)
    distances = [squared_distances(x[rows]) for rows in parts]
    pairs = sum(len(rows) * (len(rows) - 1) for rows in parts)
    if not (rate := margin.rate(sum(map(np.sum, distances)) / pairs * 2, 2)):
        return weights, rate
    for rows, among in zip(parts, distances, strict=True):
        system, signs = margin.system(among, rate), np.where(labels.take(rows, axis=1), 1.0, -1.0)
        weights[:, rows] = weights_from_inverse(positive_inverse(system), signs)
    return weights / len(parts), rate


def scores_in_parts(
    x: Floats, margin: Margin, part_size: int, fold: Fold, labels: Labels
) -> Floats:
    """Return the held-out scores of `fit_in_parts`, a row for each row of `labels`."""
    train = x[fold.train]
    weights, rate = fit_in_parts(train, labels[:, fold.train], margin, part_size)
    return margin.score(squared_distances(x[fold.test], train), weights, rate)


class SVMScorer:
    """Scores any fold of one set of features.

    Parameters
    ----------
    features
        Shape (rows, ...).
    trainable
        The rows that may be trained on, where all would be too many. Every row can be scored.
    """

    def __init__(
        self,
        features: ArrayLike,
        margin: Margin = DEFAULT_MARGIN,
        *,
        trainable: NDArray[np.intp] | None = None,
    ) -> None:
        values = np.asarray(features)
        values = values.reshape(len(values), -1)
        self.margin = margin
        if trainable is None:
            self.trainable = np.arange(len(values))
            self.distances = self.among = squared_distances(values)
        else:
            self.trainable = trainable
            self.distances = squared_distances(values, values[trainable])
            self.among = self.distances[trainable]
        # Each fold has its own c, but they are so close that one inverse speeds up every solve.
        # It changes how the answer is reached, never the answer, so nothing held out leaks.
        rate = margin.rate(self.among.sum(), len(self.among))
        self.near_inverse = None
        if rate and len(self.among) >= _SHARE_INVERSE_FROM:
            system = margin.system(self.among, rate)
            self.near_inverse = padded(positive_inverse(system))

    def __call__(self, fold: Fold, labels: Labels) -> Floats:
        """Return the held-out scores, a row for each row of `labels`."""
        in_training = np.zeros(len(self.distances), dtype=bool)
        in_training[fold.train] = True
        used, labels = in_training[self.trainable], labels[:, self.trainable]
        weights = np.zeros(labels.shape)
        rate = self.margin.rate(float(used @ self.among @ used), used.sum())
        if not self._refine(rate, np.where(labels, 1.0, -1.0) * used, weights):
            among = self.among.compress(used, axis=0).compress(used, axis=1)
            weights[:, used], rate = self.margin.fit(among, labels[:, used])
        return self.margin.score(self.distances[fold.test], weights, rate)

    def _refine(self, rate: float, signs: Floats, weights: Floats) -> bool:
        if self.near_inverse is None or not rate:
            return False
        system = self.margin.system(self.among, rate)
        return all(
            refine_weights(system, self.near_inverse, row, out)
            for row, out in zip(signs, weights, strict=True)
        )
