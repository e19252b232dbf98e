"""Sparse linear models that standardise their features and tune their own L1 strength."""

from functools import lru_cache, partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from analysis.epochs.ordering import number_by_content, row_keys
from analysis.models.base import FoldScorer, TwoClassEstimator
from analysis.models.l1_path import tuned_weights
from analysis.splits import Fold, deal

Floats = NDArray[np.float64]

# Each grid starts where no standardised feature can survive: at the largest SD of the target.
LOGISTIC_STRENGTHS = tuple(np.geomspace(0.5, 0.005, 9).tolist())
LINEAR_STRENGTHS = tuple(np.geomspace(5, 0.005, 13).tolist())


def inner_folds(x: Floats, groups: ArrayLike, *, n_folds: int = 5, seed: int = 0) -> NDArray:
    """Return each row's fold for tuning. They are of whole participants: fewer if those are."""
    person = number_by_content(row_keys(x), groups)
    return _dealt(int(person.max()) + 1, n_folds, seed)[person]


@lru_cache
def _dealt(n_people: int, n_folds: int, seed: int) -> NDArray:
    return deal(np.arange(n_people), n_folds, np.random.default_rng(seed))


class _L1Model(BaseEstimator):
    strengths: tuple[float, ...]
    n_folds: int
    seed: int

    def _solve(self, x: Floats, labels: NDArray, groups: ArrayLike | None) -> tuple[Floats, ...]:
        """Return the features' means and scales, and each labelling's weights and strength."""
        mean, spread = x.mean(axis=0), x.std(axis=0)
        flat = spread <= 1e-9 * (1 + np.abs(mean))
        scale = np.where(flat, 1.0, spread)
        design = np.ones((x.shape[1] + 1, len(x)))
        design[1:] = ((x - mean) / scale * ~flat).T
        groups = np.arange(len(x)) if groups is None else groups
        folds = inner_folds(x, groups, n_folds=self.n_folds, seed=self.seed)
        strengths = -np.sort(-np.asarray(self.strengths, dtype=float))
        logistic = isinstance(self, TwoClassEstimator)
        return mean, scale, *tuned_weights(design, labels, folds, strengths, logistic)

    def _fit(self, x: Floats, y: NDArray, groups: ArrayLike | None) -> Self:
        self.mean_, self.scale_, (weights,), (strength,) = self._solve(x, y[None], groups)
        self.intercept_, self.coef_ = float(weights[0]), weights[1:]
        self.strength_ = float(strength)
        return self

    def _linear(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "coef_")
        x = validate_data(self, X, reset=False, dtype=np.float64)
        return np.asarray(((x - self.mean_) / self.scale_ * self.coef_).sum(1) + self.intercept_)

    def coefficients(self, x: Floats, y: NDArray, groups: NDArray) -> Floats:
        """Return the `coef_` that `fit` would find, without its checks. Classes are 0 and 1."""
        return self._solve(x, y[None], groups)[2][0, 1:]

    def fold_scorer(self, X: ArrayLike, groups: NDArray) -> FoldScorer:
        """Return a scorer of any fold, which fits all labellings in one compiled call."""
        return partial(self._score_fold, np.asarray(X, dtype=float), groups)

    def _score_fold(self, x: Floats, groups: NDArray, fold: Fold, labels: NDArray) -> Floats:
        train = fold.train
        mean, scale, weights, _ = self._solve(x[train], labels[:, train], groups[train])
        # Not a matrix product, whose rounding would rank equal rows.
        linear = ((x[fold.test] - mean) / scale * weights[:, None, 1:]).sum(2) + weights[:, :1]
        return expit(linear) if isinstance(self, TwoClassEstimator) else linear


class L1Linear(RegressorMixin, _L1Model):
    """The lasso: least squares with an L1 penalty, as `StandardScaler` and then `LassoCV`.

    Parameters
    ----------
    strengths
        The penalties to try. The one with the least squared error across the inner folds wins,
        and a tie goes to the stronger.
    n_folds
        The number of inner folds of whole participants.
    seed
        Seeds the inner folds.

    Attributes
    ----------
    mean_, scale_
        Each feature's mean and SD in the training set.
    coef_, intercept_
        A prediction is ``(x - mean_) / scale_ @ coef_ + intercept_``.
    strength_
        The penalty chosen.

    Examples
    --------
    >>> X = np.arange(20.0)[:, None]
    >>> L1Linear().fit(X, 2 * X[:, 0]).predict([[5]]).round(1)
    array([10.])
    """

    def __init__(
        self, *, strengths: tuple[float, ...] = LINEAR_STRENGTHS, n_folds: int = 5, seed: int = 0
    ) -> None:
        self.strengths = strengths
        self.n_folds = n_folds
        self.seed = seed

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the model. `groups` names each row's participant; without it, each row is one."""
        x, ratings = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        return self._fit(x, ratings, groups)

    def predict(self, X: ArrayLike) -> Floats:
        """Return each row's estimate. It is not clipped to the range of the ratings."""
        return self._linear(X)


class L1Logistic(TwoClassEstimator, _L1Model):
    """Logistic regression with an L1 penalty, as `StandardScaler` and `LogisticRegressionCV`.

    It has the attributes of `L1Linear`, and gives the log-odds of ``classes_[1]``.

    Parameters
    ----------
    strengths
        The penalties to try, each ``1 / (C * n_rows)`` in scikit-learn's terms. Log loss chooses,
        and weaker ones are not tried once it is above its lowest by 15%, or by 4 in sum over rows.
    n_folds, seed
        As in `L1Linear`. An inner fold that would train on one class is passed over.

    Examples
    --------
    >>> X = np.arange(20.0)[:, None]
    >>> L1Logistic().fit(X, X[:, 0] > 9).predict([[2], [17]])
    array([False,  True])
    """

    def __init__(
        self, *, strengths: tuple[float, ...] = LOGISTIC_STRENGTHS, n_folds: int = 5, seed: int = 0
    ) -> None:
        self.strengths = strengths
        self.n_folds = n_folds
        self.seed = seed

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the model. `groups` names each row's participant; without it, each row is one."""
        return self._fit(*self._two_classes(X, y), groups)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return each row's log-odds."""
        return self._linear(X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each row's probability of the two classes."""
        probability = expit(self._linear(X))
        return np.column_stack([1 - probability, probability])
