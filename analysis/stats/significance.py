"""The level of a test, allowing for several, and the z-tests that the two papers used."""

import gc
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

ALPHA = 0.05


class ZTest(NamedTuple):
    """A z statistic and its p-value."""

    z: float
    p: float


def holm(p: ArrayLike) -> NDArray[np.float64]:
    """Return p-values adjusted by Holm's method. NaN is a test not made, and does not count."""
    from statsmodels.stats.multitest import multipletests

    adjusted = np.array(p, dtype=float)
    if (made := ~np.isnan(adjusted)).any():
        gc.freeze()  # or statsmodels spends 0.2 s a call on collecting garbage
        adjusted[made] = multipletests(adjusted[made], method="holm")[1]
        gc.unfreeze()
    return adjusted


def proportions_test(first: float, second: float, n: int, *, alternative: str) -> ZTest:
    """Compare two proportions of `n` each, as Bartlett et al. did. Classes must be equal."""
    from statsmodels.stats.proportion import proportions_ztest

    if first == second:  # at 0 or 1 there would be no variance
        first = second = 0.5
    z, p = proportions_ztest([first * n, second * n], [n, n], alternative=alternative)
    return ZTest(float(z), float(p))


def fisher_z_test(first: float, second: float, n_events: int) -> ZTest:
    """Compare two correlations over `n_events` each, two-sided, as Sikka et al. did.

    It takes the two samples, and all events, for independent. NaN under four events or at r = ±1.
    """
    if n_events < 4 or not (abs(first) < 1 and abs(second) < 1):
        return ZTest(np.nan, np.nan)
    z = (np.arctanh(first) - np.arctanh(second)) / np.sqrt(2 / (n_events - 3))
    return ZTest(float(z), float(2 * ndtr(-abs(z))))
