"""What the analyses that classify two conditions share: folds, baselines and the verdict."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from analysis._runtime.pools import parallel_map
from analysis.epochs import resample
from analysis.epochs.ordering import row_keys
from analysis.evaluation.design import Design
from analysis.evaluation.predictions import Predictions
from analysis.evaluation.verdict import Finding, beats_chance, decide, p_of_gain
from analysis.features.static import summary_statistics
from analysis.features.temporal import DEFAULT_BANK, FilterBank, bag_of_temporal_features
from analysis.models import ForwardSelectionSVM, HardMarginSVM
from analysis.models.sizes import svm_part_size
from analysis.protocols.baselines import SIMPLE, simple_features
from analysis.protocols.contrast import Contrast
from analysis.protocols.settings import ClassifierSettings
from analysis.splits import N_FOLDS, ParticipantSplit
from analysis.stats.permutation import PermutationTest
from analysis.stats.significance import ALPHA

Floats = NDArray[np.float64]
Baselines = dict[str, tuple[Any, NDArray]]
"""Each baseline's estimator and features, by name."""

# The work of leaving out each participant in turn grows with the fourth power of a study's size.
LARGE_RECORDINGS, LARGE_PARTICIPANTS = 200, 30
# A hard margin overfits a handful of features, and would make these rivals too easy to beat.
SOFT_MARGIN: dict[str, Any] = {"ridge": 1.0, "width": 2.0}
_SURROGATES = 9


def contrast_design(contrast: Contrast, settings: ClassifierSettings) -> Design:
    """Return the labels and folds that every model of two conditions shares."""
    truth, groups = contrast.truth, contrast.groups
    cv = ParticipantSplit(exhaustive=settings.exhaustive, seed=settings.seed)
    large = len(truth) > LARGE_RECORDINGS and len(set(groups)) > LARGE_PARTICIPANTS
    if large and not settings.exhaustive:
        cv = ParticipantSplit(N_FOLDS, seed=settings.seed)
    classes, keys = np.array([False, True]), row_keys(contrast.study)
    design = Design(truth.astype(np.intp), classes, groups, keys, cv, settings.seed, also_once=True)
    return design.in_fixed_folds() if svm_part_size(len(truth)) and not contrast.paired else design


def contrast_baselines(
    contrast: Contrast,
    summaries: Floats | None = None,
    *,
    svm: Any = None,
    bank: FilterBank = DEFAULT_BANK,
    n_selected: int = 0,
) -> Baselines:
    """Return each baseline that the study allows.

    `summaries` are the model's features where the sheet has no signals. `svm` and `bank` are the
    model's own, for the normalised bags. Where it selects channels, `n_selected` gives means and
    quartiles the same advantage.
    """

    def frames_of(channels: Sequence[str]) -> Iterator[Floats]:
        for recording, missing in zip(contrast.study.recordings, contrast.missing, strict=True):
            yield resample(recording, channels, frames=len(missing))[~missing]

    features = simple_features(contrast.study, contrast.measures, frames_of)
    if contrast.epochs is not None:
        signals = contrast.epochs.intensities
        measured = (x[~gaps] for x, gaps in zip(signals, contrast.missing, strict=True))
        summaries = np.array([summary_statistics(x).ravel() for x in measured])
    features["static"] = np.asarray(summaries)
    soft: dict[str, Any] = SOFT_MARGIN | {"part_size": getattr(svm, "part_size", None)}
    baselines: Baselines = {
        name: (HardMarginSVM(**soft), x) for name, x in features.items() if np.isfinite(x).all()
    }
    if contrast.epochs is None:
        return baselines
    if n_selected:
        selector = ForwardSelectionSVM(n_selected, columns_per_channel=3, **soft)
        baselines["static_selected"] = selector, features["static"]
    bags = partial(bag_of_temporal_features, signals, bank=bank)
    for name, counts in (
        ("centred", bags(normalise="centre")),
        ("standardised", bags(normalise="standardise")),
    ):
        baselines[name] = svm or HardMarginSVM(), counts.reshape(len(counts), -1)
    return baselines


def validate_each(design: Design, models: Baselines) -> dict[str, Predictions]:
    """Cross-validate each named estimator on its features."""
    found = parallel_map(
        partial(_validate, design), models.values(), description="Cross-validating"
    )
    return dict(zip(models, found, strict=True))


def _validate(design: Design, model: tuple[Any, NDArray]) -> Predictions:
    return design.cross_validate(*model)


def judge(
    contrast: Contrast,
    design: Design,
    headline: Predictions,
    test: PermutationTest | None,
    baselines: Baselines,
    validated: Mapping[str, Predictions],
    bank: FilterBank = DEFAULT_BANK,
) -> Finding:
    """Return the verdict on a classifier, and test the claims ``gain`` and ``timing``."""

    def secondary() -> dict[str, float]:
        gains = [headline.compare(validated[name], "auc") for name in SIMPLE if name in validated]
        p = {"gain": p_of_gain(*gains)}
        if timing := baselines.get("standardised"):
            n = len(test.null) if test and test.smallest_p <= ALPHA else 0
            p["timing"] = _timing_p(contrast, design, *timing, validated["standardised"], n, bank)
        return p

    return decide(
        beats_chance(headline.estimate("auc"), 0.5, test),
        n_arrangements=design.exchangeability.n_arrangements,
        confounds=contrast.confounds,
        secondary=secondary,
    )


def _timing_p(
    contrast: Contrast,
    design: Design,
    svm: Any,
    bags: Floats,
    observed: Predictions,
    n_permutations: int,
    bank: FilterBank,
) -> float:
    """Return the p-value for standardised bags beating both chance and their own shuffled frames.

    Shuffling keeps each channel's distribution, which standardising does not remove.
    """
    auc = observed.estimate("auc")
    test = design.permutation_test(design.scorer(svm, bags), observed, n_permutations)
    p = test.p if test else p_of_gain(auc.less(0.5))
    if p > ALPHA:
        return p
    assert contrast.epochs is not None
    signals, rng = contrast.epochs.intensities, np.random.default_rng(design.seed)
    # Drawn in the order of the rows' contents, so that sorting the sheet changes nothing.
    orders = np.empty((_SURROGATES, *signals.shape[:2]), np.int32)
    for order, row in product(orders, np.argsort(design.keys, kind="stable")):
        order[row] = rng.permutation(signals.shape[1])

    def shuffled_auc(order: NDArray) -> float:
        shuffled = np.array([x.take(frames, 0) for x, frames in zip(signals, order, strict=True)])
        counts = bag_of_temporal_features(shuffled, bank=bank, normalise="standardise")
        return design.cross_validate(svm, counts.reshape(bags.shape)).estimate("auc").value

    null = parallel_map(shuffled_auc, orders, description="Shuffling frames")
    spread = max(np.std(null, ddof=1) * np.sqrt(1 + 1 / _SURROGATES), 1e-9)
    return max(p, float(stdtr(_SURROGATES - 1, (np.mean(null) - auc.value) / spread)))


def classifier_subgroups(contrast: Contrast, predictions: Predictions) -> list[dict[str, Any]]:
    """Return each subgroup's AUC, the share of its positive rows that is missed, and lost faces."""

    def estimates_on(rows: NDArray[np.intp]) -> dict:
        part = predictions.where(np.isin(predictions.rows, rows))
        return {name: part.estimate(name) for name in ("auc", "missed")}

    return contrast.subgroups(estimates_on)
