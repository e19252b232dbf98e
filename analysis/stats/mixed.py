"""Linear mixed models, with participants as the unit of their degrees of freedom."""

from itertools import permutations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.classes import class_counts
from analysis.stats.estimate import Estimate, t_estimate


def random_intercept_model(
    outcome: ArrayLike, predictors: pd.DataFrame, groups: ArrayLike, *, slope: str | None = None
) -> dict[str, Estimate]:
    """Return each predictor's coefficient in a model with an intercept for each participant.

    Each also has their own coefficient for the predictor that `slope` names, where they have over
    two rows on average.

    It is fitted by REML. With one row a participant it is ordinary least squares. The estimates
    are NaN where the predictors are collinear, they leave no error, or the fit fails.
    """
    y = np.asarray(outcome, dtype=float)
    design = np.column_stack([np.ones(len(y)), predictors.to_numpy(dtype=float)])
    n, terms = len(np.unique(np.asarray(groups))), design.shape[1]
    if n > terms and np.linalg.matrix_rank(np.column_stack([design, y])) > terms:
        own = [0, 1 + list(predictors).index(slope)] if slope and len(y) > 2 * n else [0]
        values, errors = _ols(y, design) if n == len(y) else _reml(y, design, groups, own)
        if np.isfinite(errors).all():
            return {
                name: t_estimate(values[i], errors[i], n - terms, n)
                for i, name in enumerate(predictors, start=1)
            }
    return dict.fromkeys(predictors, Estimate(np.nan, n))


def _ols(y: NDArray, design: NDArray) -> tuple[NDArray, NDArray]:
    from statsmodels.regression.linear_model import OLS

    fit = OLS(y, design).fit()
    return fit.params, fit.bse


def _reml(y: NDArray, x: NDArray, groups: ArrayLike, own: list[int]) -> tuple[NDArray, NDArray]:
    from analysis.stats.reml import QuickMixedLM

    # The search can stall where the first column's variance is 0, so each has a turn at being
    # first. And a slope's likelihood is flat, so the usual tolerance stops short.
    models = [QuickMixedLM(y, x, groups, own=order) for order in permutations(own)]
    fits = {model: model.coefficients(1e-9 if own[1:] else 1e-4) for model in models}
    return fits[max(models, key=lambda model: model.best_likelihood)]


def condition_effect(values: ArrayLike, truth: ArrayLike, groups: ArrayLike) -> Estimate:
    """Return the effect in ``values ~ condition + (1 + condition || participant)``, by REML.

    Each participant has their own level and their own effect of condition (coded ±½). Without
    the second, every measurement would count as fresh evidence about the effect. `truth` marks
    the positive condition, and the effect is positive less negative. It is NaN if the fit fails.
    """
    from analysis.stats.reml import QuickMixedLM

    y, positive = np.asarray(values, float), np.asarray(truth, bool)
    person = pd.factorize(np.asarray(groups), sort=True)[0]
    counts = class_counts(positive, person)
    given, cell = counts > 0, 2 * person + positive
    both = given.all(axis=1)
    single = given[~both].sum(axis=0)
    df = max(both.sum() - 1, 0) + (single.sum() - 2 if single.all() else 0)
    within = y - np.bincount(cell, y)[cell] / counts.ravel()[cell]
    if not df or within @ within <= 1e-18 * (y @ y):
        return Estimate(np.nan, len(given))
    design = np.column_stack([np.ones(len(y)), positive - 0.5])
    # Where nobody gives both conditions, a person's own effect cannot be told from their level.
    effects, errors = QuickMixedLM(y, design, person, slope=bool(both.any())).coefficients()
    return t_estimate(effects[1], errors[1], df, len(given))
