"""A point estimate with its confidence interval, and the ways to make one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

Floats = NDArray[np.float64]
Interval = tuple[float, float]
Variance = Callable[[float], float]

# Training sets overlap, so held-out scores vary together: about twice the variance of a fixed test.
REFIT_INFLATION = 2.0
UNBOUNDED = (-np.inf, np.inf)
# Two models that happen to agree on a few participants would not agree in every study.
_JACKKNIFE_CORRELATION = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A point estimate with its confidence interval.

    Attributes
    ----------
    value
        The estimate, or NaN where the data do not define it.
    n_participants
        How many participants bear on it.
    method
        How its interval is made.
    variance, df
        For a t interval, the estimate's variance and its degrees of freedom.
    limits
        For any other interval, a function from a confidence level to its two ends.
    influence
        How far each participant moves the estimate, which pairs it with another.
    inflation
        By how much its variance was multiplied because a model was fitted.
    most_correlation
        The highest correlation with another estimate that `influence` is trusted to show.

    Examples
    --------
    >>> Estimate(1.0, 11, "t interval", variance=0.04, df=10)
    <Estimate: 1.000, 95% CI 0.554 to 1.446, 11 participants>
    """

    value: float
    n_participants: int = 0
    method: str = "undefined"
    variance: float = np.nan
    df: float = np.nan
    limits: Callable[[float], Interval] | None = None
    influence: Floats | None = None
    inflation: float = 1.0
    most_correlation: float = 1.0

    def __repr__(self) -> str:
        ends = "{:.3f} to {:.3f}".format(*self.ci)
        return f"<Estimate: {self.value:.3f}, 95% CI {ends}, {self.n_participants} participants>"

    @cached_property
    def ci(self) -> Interval:
        """The 95% confidence interval, or NaN where the data cannot give one."""
        return self.interval(0.95)

    @property
    def standard_error(self) -> float:
        """That of a t interval. Data with no spread at all give NaN, not false certainty."""
        return float(np.sqrt(self.variance)) if self.variance > 1e-20 else np.nan

    def interval(self, level: float) -> Interval:
        """Return the interval at a confidence level, such as 0.9."""
        if np.isnan(self.value):
            return (np.nan, np.nan)
        if self.limits:
            return self.limits(level)
        return t_limits(self.value, self.standard_error**2, self.df, UNBOUNDED, level)

    def less(self, value: float) -> "Estimate":
        """Return this estimate less a constant, such as chance."""
        return difference(self, Estimate(value, limits=partial(_exactly, value)))

    def side(self, of: float = 0) -> int:
        """Return 1 where the whole 95% interval lies above a value, -1 where below, and else 0."""
        low, high = self.ci
        return int(low > of) - int(high < of)

    @cached_property
    def p(self) -> float:
        """The two-sided p-value for a true value of 0: 1 less the level whose interval meets 0."""
        if not self.limits:
            return float(2 * stdtr(self.df, -abs(self.value / self.standard_error)))
        if not np.isfinite(self.ci).all():
            return np.nan

        def clearance(log_p: float) -> float:
            low, high = self.interval(1 - 10**log_p)
            return max(low, -high, -1e9) or -1e-9  # an end at exactly 0 does not exclude it

        if clearance(-1e-3) <= 0:
            return 1.0
        if clearance(-6) > 0:
            return 1e-6
        return float(10 ** scipy.optimize.brentq(clearance, -6, -1e-3, xtol=1e-4))


def _exactly(value: float, level: float) -> Interval:
    return value, value


def flat_estimates(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    """Return each estimate's value as ``x``, and its interval as ``x_ci``."""
    return {
        key: number
        for name, estimate in estimates.items()
        for key, number in ((name, estimate.value), (f"{name}_ci", estimate.ci))
    }


def t_estimate(value: float, error: float, df: float, n_participants: int = 0) -> Estimate:
    """Return an estimate that has a standard error."""
    return Estimate(float(value), n_participants, "t interval", float(error) ** 2, float(df))


def t_limits(value: float, variance: float, df: float, bounds: Interval, level: float) -> Interval:
    """Return a t interval, cut to the bounds of its quantity."""
    half = stdtrit(df, (1 + level) / 2) * np.sqrt(variance)
    low, high = np.clip([value - half, value + half], *bounds)
    return float(low), float(high)


def score_limit(value: float, bound: float, variance_at: Variance, reach: float) -> float:
    """Return the furthest θ towards `bound` with ``(θ - value)² ≤ reach * variance_at(θ)``."""

    def excess(true: float) -> float:
        return (true - value) ** 2 - reach * variance_at(true)

    near = value + 1e-9 * (bound - value)
    if not excess(near) < 0:
        return value if np.isfinite(excess(near)) else np.nan
    return float(scipy.optimize.brentq(excess, near, bound)) if excess(bound) > 0 else bound


def proportion_limits(value: float, variance_at: Variance, level: float = 0.95) -> Interval:
    """Return the score interval, such as Wilson's, of a quantity between 0 and 1."""
    reach = round(stdtrit(np.inf, (1 + level) / 2), 4) ** 2
    return score_limit(value, 0.0, variance_at, reach), score_limit(value, 1.0, variance_at, reach)


def binomial_variance(size: float, share: float) -> float:
    """Return the variance of a proportion of `size` independent trials."""
    return share * (1 - share) / size


def wilson_interval(share: float, size: float, df: float = np.inf) -> Interval:
    """Return the 95% score interval of a proportion that is worth `size` independent trials."""
    limit = partial(score_limit, float(share), variance_at=partial(binomial_variance, size))
    reach = stdtrit(df, 0.975) ** 2
    return limit(0.0, reach=reach), limit(1.0, reach=reach)


def participant_sums(groups: ArrayLike, *terms: ArrayLike) -> Floats:
    """Return each term summed over each participant's rows, shaped (terms, participants)."""
    _, codes = np.unique(np.asarray(groups), return_inverse=True)
    return np.array(
        [np.bincount(codes, np.broadcast_to(term, codes.shape)) for term in terms], dtype=float
    )


def jackknife(
    statistic: Callable[..., Floats],
    sums: Floats,
    *,
    inflation: float = 1.0,
    bounds: Interval = UNBOUNDED,
    variance_at: Variance | None = None,
    errs_low: bool = False,
) -> Estimate:
    """Return a function of totals, with a variance from leaving out each participant in turn.

    Parameters
    ----------
    statistic
        Takes each term's totals as an array.
    sums
        Shaped (terms, participants). The first term counts what each participant contributes.
    variance_at
        The variance for independent events, as a function of the true value. A perfect or a
        constant model has no spread to measure, so this gives a score interval that is never
        narrower than for such events.
    errs_low
        Whether the estimate now and then falls far below its true value, which is not under 0. The
        upper limit then starts from at least 0, with twice the variance again.
    """
    total = sums.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.clip(statistic(*np.hstack([total, total - sums])), *bounds)
    value, replicates, n = float(values[0]), values[1:], int(np.count_nonzero(sums[0]))
    if n < 2 or np.isnan(value):
        return Estimate(value, n)
    defined = np.isfinite(replicates)
    influence = np.where(defined, replicates[defined].sum() / max(defined.sum(), 1) - replicates, 0)
    variance = (n - 1) / n * float(influence @ influence)
    if variance_at is None:
        method = "jackknife over participants"
        limits = partial(t_limits, value, inflation * variance, n - 1, bounds)
    else:
        method = "score interval with a jackknife design effect"
        independent = variance_at(value)
        effect = max(variance / independent, 1) if independent > 1e-12 else total[0, 0] / n
        limits = partial(
            _score_limits, value, variance_at, inflation * effect, n - 1, bounds, errs_low
        )
    return Estimate(
        value,
        n,
        method,
        limits=limits,
        influence=influence,
        inflation=inflation,
        most_correlation=_JACKKNIFE_CORRELATION,
    )


def with_design_effect(
    value: float, influence: Floats, n: int, variance_at: Variance, inflation: float
) -> Estimate:
    """Return a share with `jackknife`'s score interval, given how far each participant moves it."""
    independent, variance = variance_at(value), n / (n - 1) * float(influence @ influence)
    # With no spread to measure, allow for as many rows a person as the variance at 0.5 implies.
    effect = max(variance / independent if independent > 1e-12 else 0.25 / variance_at(0.5) / n, 1)
    return Estimate(
        value,
        n,
        "score interval with a design effect for participants",
        limits=partial(_score_limits, value, variance_at, inflation * effect, n - 1, (0, 1), False),
        influence=influence,
        inflation=inflation,
        most_correlation=_JACKKNIFE_CORRELATION,
    )


def _score_limits(
    value: float,
    variance_at: Variance,
    design_effect: float,
    df: float,
    bounds: Interval,
    errs_low: bool,
    level: float,
) -> Interval:
    reach = stdtrit(df, (1 + level) / 2) ** 2 * design_effect
    start, stretch = (max(value, 0), 2) if errs_low else (value, 1)
    return (
        score_limit(value, bounds[0], variance_at, reach),
        score_limit(start, bounds[1], variance_at, stretch * reach),
    )


def difference(first: Estimate, second: Estimate, *, paired: bool = True) -> Estimate:
    """Return one estimate less another, which if `paired` is from the same participants.

    The two intervals are combined as correlated standard errors would be: the method of variance
    estimates recovery (MOVER).
    """
    correlation, a, b = 0.0, first.influence, second.influence
    if paired and a is not None and b is not None and (size := np.sqrt((a @ a) * (b @ b))) > 1e-20:
        # The variance added for training is the model's alone: a human rater shares none of it.
        shared = np.sqrt(min(ratio := first.inflation / second.inflation, 1 / ratio))
        correlation = min(float(shared * (a @ b) / size), first.most_correlation)
    limits = partial(_recovered_limits, first, second, correlation)
    return Estimate(first.value - second.value, first.n_participants, "MOVER", limits=limits)


def _recovered_limits(
    first: Estimate, second: Estimate, correlation: float, level: float
) -> Interval:
    a, b = (np.abs(np.subtract(each.interval(level), each.value)) for each in (first, second))
    below, above = np.sqrt(np.maximum(a**2 + b[::-1] ** 2 - 2 * correlation * a * b[::-1], 0))
    return float(first.value - second.value - below), float(first.value - second.value + above)
