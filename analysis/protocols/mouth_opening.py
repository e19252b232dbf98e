"""How long the mouth stays open and closed, and how much that varies, in two conditions."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, field_validator
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from analysis.epochs import FPS
from analysis.epochs.resampling import long_gaps
from analysis.errors import InputError
from analysis.evaluation.verdict import Finding, Verdict, decide
from analysis.facs import POSE
from analysis.features.runs import find_runs
from analysis.protocols.contrast import Contrast, prepare_contrast
from analysis.protocols.settings import Channel, CommaList, ContrastSettings
from analysis.stats.estimate import Estimate
from analysis.stats.mixed import condition_effect
from analysis.stats.permutation import Exchangeability
from analysis.stats.significance import ALPHA, holm
from analysis.stats.two_sample import compare_means
from analysis.study import Study

KINDS = ("opening", "interval")
MEASURES = {
    "opening_mean_s": "mean opening",
    "opening_variance": "variance of openings",
    "interval_mean_s": "mean interval",
    "interval_variance": "variance of intervals",
}


class MouthOpeningSettings(ContrastSettings):
    """Parameters of the analysis of mouth-opening durations."""

    channels: Annotated[tuple[Channel, ...], CommaList] = ("AU26",)
    """The one channel that stands for an open mouth."""
    smoothing_variance: float = Field(default=10.0, gt=0, le=10_000)
    """The variance of the smoothing Gaussian, in frames² at 30 frames a second."""
    percentile: float = Field(default=75.0, gt=0, lt=100)
    """The mouth counts as open above this percentile of the smoothed signal."""
    permutations: int = Field(default=199, ge=0, le=99_999)
    """Permutations of the labels for the p-value that stands beside each t-test; 0 for none."""

    @field_validator("channels")
    @classmethod
    def _one_action_unit(cls, channels: tuple[str, ...]) -> tuple[str, ...]:
        if len(channels) != 1 or channels[0] in POSE:
            raise ValueError("durations are measured on one channel, such as AU26 or AU25")
        return channels


@dataclass(frozen=True, eq=False)
class Durations:
    """Openings and intervals under one way of setting the threshold.

    Attributes
    ----------
    thresholds
        Each recording's threshold.
    runs
        A row a run: ``recording`` (its position in the contrast), ``participant``, ``positive``
        (its condition), ``kind`` (one of `KINDS`), ``start_s``, ``duration_s`` and ``censored``.
    participants
        `MEASURES` and the counts ``n_openings`` and ``n_intervals`` of whole runs, indexed by
        participant and ``positive``. Variances are in s². A participant with too few runs for a
        measure in either condition has NaN in both.
    comparisons
        A row a measure: the fields of `MeanDifference` (positive less negative), ``p_holm`` over
        the four measures, and ``n_dropped``, the participants with too few runs.
    """

    thresholds: NDArray[np.float64]
    runs: pd.DataFrame
    participants: pd.DataFrame
    comparisons: pd.DataFrame

    @cached_property
    def mixed_models(self) -> pd.DataFrame:
        """A row a kind of run: the positive condition's typical duration over the negative's.

        It comes from a mixed model of the logarithm of every whole run's duration.
        """
        rows = {}
        for kind in KINDS:
            runs = self.runs[(self.runs["kind"] == kind) & ~self.runs["censored"]]
            logarithms = np.log(runs["duration_s"])
            effect = condition_effect(logarithms, runs["positive"], runs["participant"])
            rows[kind] = {
                "n_runs": len(runs),
                "ratio": np.exp(effect.value),
                "ratio_ci": tuple(np.exp(effect.ci).tolist()),
                "df": effect.df,
                "p": effect.p,
            }
        return pd.DataFrame.from_dict(rows, orient="index")


@dataclass(frozen=True, eq=False, repr=False)
class MouthOpeningResult:
    """Mouth openings under both ways of setting the threshold.

    Attributes
    ----------
    smoothed
        The mouth channel, as (recordings, frames).
    shared
        With one threshold a participant, as published.
    own
        With one threshold a recording, which a difference in level cannot reach.
    """

    settings: MouthOpeningSettings
    contrast: Contrast
    smoothed: NDArray[np.float64]
    shared: Durations
    own: Durations

    def __repr__(self) -> str:
        return f"<MouthOpeningResult: {len(self.shared.runs):,} runs, {self.finding.verdict}>"

    @cached_property
    def finding(self) -> Finding:
        """The verdict on whether the conditions differ in timing."""
        tested = (self.shared.comparisons["p"] + self.own.comparisons["p"]).notna().any()
        design = Exchangeability(self.contrast.truth, self.contrast.groups)
        return decide(
            bool(self.differing),
            n_arrangements=design.n_arrangements * bool(tested),
            confounds=self.contrast.confounds,
        )

    @property
    def timing_differences(self) -> list[str]:
        """The measures in `differing`, where the verdict supports them."""
        return self.differing if self.finding.verdict is Verdict.SUPPORTED else []

    @cached_property
    def subgroups(self) -> list[dict[str, Any]]:
        """Each subgroup's differences in the four measures, under the shared threshold."""

        def estimates_on(rows: NDArray[np.intp]) -> dict[str, Estimate]:
            cells = list(
                set(zip(self.contrast.groups[rows], self.contrast.truth[rows], strict=True))
            )
            wide = self.shared.participants[self.shared.participants.index.isin(cells)].unstack()
            sides = {
                name: wide[name].reindex(columns=[True, False]).to_numpy().T for name in MEASURES
            }
            return {name: compare_means(*values).estimate for name, values in sides.items()}

        return self.contrast.subgroups(estimates_on)

    @property
    def differing(self) -> list[str]:
        """The measures that differ in one direction under both thresholds, after Holm's method."""
        shared, own = self.shared.comparisons, self.own.comparisons
        agree = shared["difference"] * own["difference"] > 0
        return list(shared.index[agree & (shared["p_holm"] < ALPHA) & (own["p_holm"] < ALPHA)])


def run_mouth_opening(
    study: Study, settings: MouthOpeningSettings | None = None
) -> MouthOpeningResult:
    """Measure mouth openings and the intervals between them, and compare two conditions.

    Parameters
    ----------
    study
        Recordings in two conditions.
    settings
        The notebook's parameters.

    Returns
    -------
    MouthOpeningResult
        With the ``comparisons`` under a ``shared`` and an ``own`` threshold, and the ``finding``.

    Examples
    --------
    >>> from analysis.simulate import deception_study
    >>> run_mouth_opening(deception_study(participants=4)).shared.comparisons.index[0]
    'opening_mean_s'
    """
    settings = settings or MouthOpeningSettings()
    contrast = prepare_contrast(study, settings, channels=settings.channels)
    mouth = contrast.signals[:, :, 0]
    if not np.ptp(mouth, axis=1).any():
        raise InputError(
            f"{study.name}: {settings.channels[0]} never moves in any recording, so there is no "
            "opening to time. Check the export, or name another in channels."
        )
    sd = np.sqrt(settings.smoothing_variance)
    # Rounding keeps a level stretch from flickering about a threshold that equals it.
    smoothed = gaussian_filter1d(mouth, sd, axis=1).round(10)
    # Smoothing spreads a filled gap, which can end an opening a few frames before the gap begins.
    unseen = maximum_filter1d(list(map(long_gaps, contrast.missing)), 2 * round(2 * sd) + 1, axis=1)

    def measure(sharing: NDArray) -> Durations:
        thresholds = _thresholds(smoothed, ~contrast.missing, sharing, settings.percentile)
        runs = _describe(find_runs(smoothed > thresholds[:, None], unseen), contrast)
        participants = _summarise(runs)
        return Durations(thresholds, runs, participants, _compare(participants, settings))

    shared, own = measure(contrast.groups), measure(np.arange(len(mouth)))
    return MouthOpeningResult(settings, contrast, smoothed, shared, own)


def _thresholds(
    smoothed: NDArray[np.float64], measured: NDArray[np.bool_], sharing: NDArray, percentile: float
) -> NDArray[np.float64]:
    """Return a percentile of the measured frames of all recordings that are alike in `sharing`."""
    thresholds = np.empty(len(smoothed))
    for name in np.unique(sharing):
        rows = sharing == name
        thresholds[rows] = np.percentile(smoothed[rows][measured[rows]], percentile)
    return thresholds


def _describe(runs: pd.DataFrame, contrast: Contrast) -> pd.DataFrame:
    recording = runs["recording"].to_numpy()
    return pd.DataFrame(
        {
            "recording": recording,
            "participant": contrast.groups[recording],
            "positive": contrast.truth[recording],
            "kind": np.where(runs["above"], *KINDS),
            "start_s": runs["start"] / FPS,
            "duration_s": runs["frames"] / FPS,
            "censored": runs["censored"],
        }
    )


def _summarise(runs: pd.DataFrame) -> pd.DataFrame:
    whole = {
        kind: runs["duration_s"].where((runs["kind"] == kind) & ~runs["censored"]) for kind in KINDS
    }
    cell = ["participant", "positive"]
    grouped = runs[cell].assign(**whole).groupby(cell)
    means, variances = grouped.mean().add_suffix("_mean_s"), grouped.var().add_suffix("_variance")
    measures = means.join(variances)[list(MEASURES)]
    too_few = measures.isna().groupby("participant").transform("any")
    return measures.mask(too_few).join(grouped.count().add_prefix("n_").add_suffix("s"))


def _compare(participants: pd.DataFrame, settings: MouthOpeningSettings) -> pd.DataFrame:
    wide = participants.unstack("positive")
    rows = []
    for measure in MEASURES:
        positive, negative = wide[measure, True], wide[measure, False]
        test = compare_means(
            positive, negative, permutations=settings.permutations, seed=settings.seed
        )
        rows.append(asdict(test) | {"n_dropped": int((positive.isna() & negative.isna()).sum())})
    table = pd.DataFrame(rows, index=list(MEASURES))
    return table.assign(p_holm=holm(table["p"]))
