"""Every metric of held-out predictions, each with its interval over participants.

A new metric is one function here, and a row in `METRICS`.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit

from analysis.classes import class_counts
from analysis.stats.estimate import (
    Estimate,
    binomial_variance,
    jackknife,
    participant_sums,
    proportion_limits,
    t_estimate,
    with_design_effect,
)
from analysis.stats.roc import auc_variance, pair_counts

if TYPE_CHECKING:
    from analysis.evaluation.predictions import Predictions

Floats = NDArray[np.float64]
_FLAT = 1e-10  # A variance below this is rounding error.


def _sums(p: "Predictions", *terms: ArrayLike) -> Floats:
    """Sum each term over each participant's rows. A row that is scored often still counts once."""
    return participant_sums(p.person, *terms) * (p.n_rows / max(len(p.rows), 1))


def mean(p: "Predictions", values: ArrayLike, **options: Any) -> Estimate:
    """Return the mean of a value for each score."""
    return jackknife(lambda n, x: x / n, _sums(p, 1, values), inflation=p.inflation, **options)


def share(p: "Predictions", flags: ArrayLike) -> Estimate:
    """Return the proportion of scores that are flagged."""
    return mean(p, flags, bounds=(0, 1), variance_at=partial(binomial_variance, max(p.n_rows, 1)))


def _auc(p: "Predictions", pairs: Literal["all", "between", "within"]) -> Estimate:
    """Return the AUC, or with several classes the mean of each one's against the rest."""
    scores = p.scores[:, None] if p.scores.ndim == 1 else p.scores
    n_classes, n_people = len(p.classes), int(p.person.max(initial=0)) + 1
    sides = [p.truth == code for code in range(n_classes)[-scores.shape[1] :]]
    values, influence, sizes, spread = [], np.zeros(n_people), [], np.zeros(n_people)
    for positive, score in zip(sides, scores.T, strict=True):
        counts = pair_counts(positive, score, 0 if pairs == "all" else p.fold)
        if pairs != "all":
            own = pair_counts(positive, score, p.fold * n_people + p.person)
            counts = own if pairs == "within" else counts - own
        if not counts[1].any():
            return Estimate(np.nan)
        values.append(counts[0].sum() / counts[1].sum())
        own = np.bincount(p.person, counts[0] - values[-1] * counts[1], n_people)
        influence += own
        spread += own / (counts[1].sum() / 2 * len(sides)) / (1 + (pairs == "within"))
        sizes.append(_people_compared(p, positive, pairs))
    value, (m, n, compared) = float(np.mean(values)), np.mean(sizes, axis=0)
    variance_at = partial(auc_variance, m, n, compared, p.inflation)
    if p.of_trials and p.n_participants > 1:
        # Were the rows independent, each person's further trials would count as further people.
        each = max(p.n_rows / (m + n) * 2 / n_classes, 1)
        variance_at = partial(auc_variance, m * each, n * each, compared, 1)
        return with_design_effect(value, spread, p.n_participants, variance_at, p.inflation)
    return Estimate(
        value,
        p.n_participants,
        "score interval on participants",
        limits=partial(proportion_limits, value, variance_at),
        influence=influence,
        inflation=min(p.inflation, 2),
    )


def _people_compared(p: "Predictions", positive: NDArray, pairs: str) -> tuple[float, ...]:
    """Return how many people give each class, and the share of their pairs that is compared."""
    gives = np.zeros((2, 1 if pairs == "all" else p.fold.max() + 1, p.person.max() + 1), bool)
    gives[positive.astype(int), 0 if pairs == "all" else p.fold, p.person] = True
    anywhere = gives.any(axis=1)
    (n, m), both = anywhere.sum(axis=1), anywhere.all(axis=0).sum()
    if pairs == "within":
        return both, both, 1 / both
    compared = gives.sum(axis=2).prod(axis=0).sum() - gives.all(axis=0).sum()
    return m, n, min(compared / (m * n - both), 1) if m * n > both else 1


def auc(p: "Predictions") -> Estimate:
    """Return the AUC that is unbiased for the design.

    Where pooling is not sound, a pair counts only if one model scored both and they come from two
    people. One person's own pairs are easier, and would make up far more of a fold than of a study.
    """
    return _auc(p, "all" if p.pooled else "between")


def balanced_accuracy(p: "Predictions") -> Estimate:
    """Return the mean of the classes' shares correct, with a Wilson interval on participants."""
    sizes = np.bincount(p.truth, minlength=len(p.classes))
    if not sizes.all():
        return Estimate(np.nan)
    correct = p.truth == p.predicted
    recalls = np.bincount(p.truth, correct) / sizes
    value, people = float(recalls.mean()), (class_counts(p.truth, p.person) > 0).sum(axis=0)
    influence = participant_sums(p.person, (correct - recalls[p.truth]) / sizes[p.truth])[0]
    if p.of_trials and p.n_participants > 1:
        size = len(sizes) ** 2 / np.sum(1 / sizes) * p.n_rows / len(p.rows)
        variance_at = partial(binomial_variance, size)
        return with_design_effect(
            value, influence / len(sizes), p.n_participants, variance_at, p.inflation
        )
    return Estimate(
        value,
        p.n_participants,
        "score interval on participants",
        limits=partial(balanced_accuracy_limits, value, people, p.inflation),
        influence=influence,
        inflation=min(p.inflation, 2),
    )


def balanced_accuracy_limits(
    value: float, people: ArrayLike, inflation: float, level: float = 0.95
) -> tuple[float, float]:
    """Return Wilson's interval, where `people` counts the participants who give each class."""
    size = np.size(people) ** 2 / np.sum(1 / np.asarray(people)) / inflation
    return proportion_limits(value, partial(binomial_variance, size), level)


def _from_confusion(p: "Predictions", statistic: Callable, **options: Any) -> Estimate:
    """Jackknife a statistic of (replicates, true class, predicted class) counts."""
    k = len(p.classes)
    cells = (p.truth * k + p.predicted == cell for cell in range(k * k))
    return jackknife(
        lambda _, *counts: statistic(np.transpose(counts).reshape(-1, k, k)),
        _sums(p, 1, *cells),
        inflation=p.inflation,
        **options,
    )


def f1(p: "Predictions", *, macro: bool = False) -> Estimate:
    """Return the last class's F1 or, if `macro`, the mean over the classes."""

    def statistic(counts: Floats) -> Floats:
        hits = np.einsum("rkk->rk", counts)
        each = 2 * hits / (counts.sum(axis=1) + counts.sum(axis=2))
        return np.nansum(each, axis=1) / np.isfinite(each).sum(axis=1) if macro else each[:, -1]

    variance_at = partial(binomial_variance, max(p.n_rows, 1))
    return _from_confusion(p, statistic, bounds=(0, 1), variance_at=variance_at)


def kappa(p: "Predictions", *, quadratic: bool = False) -> Estimate:
    """Return Cohen's κ. NaN where the truth has one class."""
    steps = np.subtract.outer(*[np.arange(len(p.classes))] * 2)
    cost = steps**2 if quadratic else steps != 0

    def statistic(counts: Floats) -> Floats:
        true, called = counts.sum(axis=2), counts.sum(axis=1)
        expected = np.einsum("ri,ij,rj->r", true, cost, called) / true.sum(axis=1)
        varies = (true > 1e-9).sum(axis=1) > 1
        return np.where(varies, 1 - (counts * cost).sum(axis=(1, 2)) / expected, np.nan)

    chance = 1 - ((np.bincount(p.truth) / max(len(p.truth), 1)) ** 2).sum()
    variance_at = partial(_kappa_variance, p.n_rows, chance)
    if quadratic:
        variance_at = partial(_correlation_variance, p.n_rows - 1)
    return _from_confusion(p, statistic, bounds=(-1, 1), variance_at=variance_at)


def _kappa_variance(n: int, chance: float, k: float) -> float:
    return (1 - k**2 if k < 0 else (1 - k) * ((1 - k) * (1 - 2 * k) + k * (2 - k) / chance)) / n


def missed(p: "Predictions") -> Estimate:
    """Return the share of the last class that was called something else."""
    last = p.where(p.truth == len(p.classes) - 1)
    return share(last, last.predicted != last.truth)


def calibration_slope(p: "Predictions") -> Estimate:
    """Return the slope of a logistic regression of the truth on held-out log-odds.

    1 is ideal; under 1 the model is too sure, and over 1 too timid. Errors are clustered by
    participant. NaN where the probabilities separate the classes, since no slope is then finite.
    """
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    log_odds = logit(np.clip(p.scores, 1e-9, 1 - 1e-9))
    yes, no = log_odds[p.truth == 1], log_odds[p.truth == 0]
    if not len(yes) or not len(no) or yes.min() >= no.max() or yes.max() <= no.min():
        return Estimate(np.nan)
    model = GLM(p.truth.astype(float), np.vander(log_odds, 2), Binomial())
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": p.person})
    error = np.sqrt(p.inflation) * fit.bse[0]
    return t_estimate(fit.params[0], error, p.n_participants - 1, p.n_participants)


def _moments(p: "Predictions", *, centred: bool = False) -> Floats:
    x, y = p.numbers
    y = y - p.training_mean * centred
    return _sums(p, 1, x, y, x**2, y**2, x * y)


def _pearson(n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        var_x, var_y = xx / n - (x / n) ** 2, yy / n - (y / n) ** 2
        r = (xy / n - x * y / n**2) / np.sqrt(var_x * var_y)
    return np.where(var_x > _FLAT, np.where(var_y > _FLAT, r, 0.0), np.nan)


def _correlation_variance(df: float, r: float) -> float:
    return (1 - r**2) ** 2 / max(df, 1)


def _coefficient(p: "Predictions", statistic: Callable, sums: Floats, **options: Any) -> Estimate:
    options.setdefault("variance_at", partial(_correlation_variance, p.n_rows - 1))
    return jackknife(statistic, sums, inflation=p.inflation, bounds=(-1, 1), **options)


def r_overall(p: "Predictions", *, centred: bool = True) -> Estimate:
    """Return r over all rows: 0 for a constant prediction, and NaN for a constant truth.

    If `centred`, each prediction is taken less its training set's mean, which leans against the
    people held out.
    """
    variance_at = partial(_correlation_variance, p.n_rows - 3)
    # Where the signal is weak, a model finds it only when those who contradict it are held out.
    sums, errs_low = _moments(p, centred=centred), p.inflation > 1
    return _coefficient(p, _pearson, sums, variance_at=variance_at, errs_low=errs_low)


def r_within(p: "Predictions") -> Estimate:
    """Return the mean of each participant's own r.

    A constant prediction counts as r = 0. Participants whose truth is constant are left out.
    """
    # With repeated folds, several models score one person.
    sums = _moments(p, centred=p.n_rows < len(p.rows))
    each = _pearson(*sums)
    varied = ~np.isnan(each)
    # Under no association, the r of k rows has variance 1 / (k - 1).
    null = np.sum(1 / np.maximum(sums[0, varied] - 1, 1)) / max(varied.sum(), 1) ** 2
    sums = np.array([varied, np.nan_to_num(each)])
    return _coefficient(p, lambda n, r: r / n, sums, variance_at=partial(_within_variance, null))


def _within_variance(null: float, r: float) -> float:
    return (1 - r**2) * null


def icc_from_sums(
    absolute: bool, n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats
) -> Floats:
    """Return ICC(2,1) if `absolute`, or else ICC(3,1), from a count and sums of two raters."""
    rows = (xx + yy + 2 * xy - (x + y) ** 2 / n) / (2 * (n - 1))
    error = (xx + yy - 2 * xy - (x - y) ** 2 / n) / (2 * (n - 1))
    raters = (x - y) ** 2 / (2 * n)
    return (rows - error) / (rows + error + absolute * 2 * (raters - error) / n)


def _concordance(n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
    return 2 * (xy - x * y / n) / (xx + yy - 2 * x * y / n)


def rmse(p: "Predictions") -> Estimate:
    """Return the root mean squared error."""
    sums = _sums(p, 1, p.errors**2)
    return jackknife(lambda n, x: np.sqrt(x / n), sums, inflation=p.inflation, bounds=(0, np.inf))


def limit_of_agreement(p: "Predictions", *, z: float) -> Estimate:
    """Return a Bland–Altman limit for repeated measures: the mean error plus `z` SDs.

    The variance is the sum of its parts between and within participants, from a one-way ANOVA.
    """

    def statistic(
        n: Floats, x: Floats, xx: Floats, fitted: Floats, n2: Floats, k: Floats
    ) -> Floats:
        within = np.maximum(xx - fitted, 0) / np.maximum(n - k, 1)
        typical_count = (n**2 - n2) / ((k - 1) * n)
        between = ((fitted - x**2 / n) / (k - 1) - within) / typical_count
        return x / n + z * np.sqrt(np.maximum(between, 0) + within)

    count, total, squares = _sums(p, 1, p.errors, p.errors**2)
    sums = np.array([count, total, squares, total**2 / count, count**2, count > 0])
    return jackknife(statistic, sums, inflation=p.inflation)


class Metric(NamedTuple):
    """How a metric is computed, what it needs, and whether more is better (1) or worse (-1)."""

    compute: Callable[["Predictions"], Estimate]
    needs: Literal["classes", "probabilities", "numbers"]
    direction: int = 1


METRICS = {
    "auc": Metric(auc, "classes"),
    "auc_within": Metric(partial(_auc, pairs="within"), "classes"),
    "auc_pooled": Metric(lambda p: _auc(p.each_once, "all"), "classes"),
    "accuracy": Metric(lambda p: share(p, p.truth == p.predicted), "classes"),
    "balanced_accuracy": Metric(balanced_accuracy, "classes"),
    "f1": Metric(f1, "classes"),
    "f1_macro": Metric(partial(f1, macro=True), "classes"),
    "kappa": Metric(kappa, "classes"),
    "kappa_quadratic": Metric(partial(kappa, quadratic=True), "classes"),
    "missed": Metric(missed, "classes", -1),
    "brier": Metric(
        lambda p: mean(p, (p.scores - p.truth) ** 2, bounds=(0, 1)), "probabilities", -1
    ),
    "calibration_slope": Metric(calibration_slope, "probabilities", 0),
    "mae": Metric(lambda p: mean(p, np.abs(p.errors), bounds=(0, np.inf)), "numbers", -1),
    "rmse": Metric(rmse, "numbers", -1),
    "signed_error": Metric(lambda p: mean(p, p.errors), "numbers", 0),
    "underestimated": Metric(lambda p: share(p, p.errors < -0.5), "numbers", -1),
    "lower_limit": Metric(partial(limit_of_agreement, z=-1.96), "numbers", 0),
    "upper_limit": Metric(partial(limit_of_agreement, z=1.96), "numbers", 0),
    "r_overall": Metric(r_overall, "numbers"),
    "r_overall_pooled": Metric(partial(r_overall, centred=False), "numbers"),
    "r_within": Metric(r_within, "numbers"),
    "ccc": Metric(lambda p: _coefficient(p, _concordance, _moments(p)), "numbers"),
    "icc": Metric(lambda p: _coefficient(p, partial(icc_from_sums, True), _moments(p)), "numbers"),
    "icc_consistency": Metric(
        lambda p: _coefficient(p, partial(icc_from_sums, False), _moments(p)), "numbers"
    ),
}
