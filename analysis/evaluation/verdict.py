"""The one rule by which an analysis claims a finding."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from analysis.evaluation.confounds import Balance
from analysis.stats.estimate import Estimate
from analysis.stats.permutation import PermutationTest
from analysis.stats.significance import ALPHA, holm


class Verdict(StrEnum):
    """What a study shows about its headline claim."""

    SUPPORTED = "supported"
    NOT_SHOWN = "not shown"
    CONFOUNDED = "confounded"
    TOO_FEW = "too few"


@dataclass(frozen=True, eq=False)
class Finding:
    """A verdict, and what goes with it.

    Attributes
    ----------
    confounds
        What follows the label and was not evened out, whatever the verdict.
    secondary
        The p-value of each further claim, after Holm's correction. They are tested only where
        the headline is supported.
    """

    verdict: Verdict
    confounds: Sequence[Balance] = ()
    secondary: Mapping[str, float] = field(default_factory=dict)

    def claims(self, name: str) -> bool:
        """Return whether a secondary claim may be made."""
        return self.secondary.get(name, 1) <= ALPHA


def beats_chance(estimate: Estimate, chance: float, test: PermutationTest | None) -> bool:
    """Return whether a test rejects or, without one that could, whether the interval does."""
    if test is None or test.smallest_p > ALPHA:
        return estimate.side(chance) > 0
    return estimate.value > chance and test.p <= ALPHA


def decide(
    rejects: bool,
    *,
    n_arrangements: float = np.inf,
    confounds: Sequence[Balance] = (),
    secondary: Callable[[], Mapping[str, float]] = dict,
) -> Finding:
    """Return the verdict on a headline.

    Parameters
    ----------
    rejects
        Whether the headline's test rejects.
    n_arrangements
        In how many ways the design's labels could have fallen. One over it is the smallest p.
    secondary
        Tests the further claims, and returns the p-value of each.
    """
    if n_arrangements <= 1 / ALPHA:
        return Finding(Verdict.TOO_FEW, confounds)
    if not rejects or confounds:
        return Finding(Verdict.CONFOUNDED if rejects else Verdict.NOT_SHOWN, confounds)
    p = {name: value for name, value in secondary().items() if not np.isnan(value)}
    return Finding(
        Verdict.SUPPORTED, (), dict(zip(p, holm(list(p.values())).tolist(), strict=True))
    )


def p_of_gain(*gains: Estimate) -> float:
    """Return the p-value for every one of these differences being above 0.

    It is two-sided, so that no gain is claimed beside a 95% interval that includes 0.
    """
    defined = [gain for gain in gains if not np.isnan(gain.p)]
    return max((gain.p if gain.value > 0 else 1.0 for gain in defined), default=np.nan)
