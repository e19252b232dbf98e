"""How much time the classifier needs to see: the same analysis on windows of several lengths."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from analysis.epochs import Epochs
from analysis.epochs.container import cut_windows
from analysis.epochs.making import FEWEST_FRAMES
from analysis.errors import InputError
from analysis.evaluation.design import Design
from analysis.evaluation.fitting import Hooked
from analysis.evaluation.predictions import Predictions
from analysis.evaluation.verdict import Finding
from analysis.features.temporal import bag_of_temporal_features
from analysis.models.margin import SVMScorer
from analysis.protocols.classifier import (
    classifier_subgroups,
    contrast_baselines,
    contrast_design,
    judge,
    validate_each,
)
from analysis.protocols.contrast import Contrast, prepare_contrast
from analysis.protocols.settings import ClassifierSettings, CommaList
from analysis.splits import Fold
from analysis.stats.permutation import PermutationTest
from analysis.study import Study

Floats = NDArray[np.float64]
Labels = NDArray[np.bool_]

PUBLISHED_RANGE = (100, 200, 400, 600, 900, 1200, 1800)
# The kernel matrix grows with the square of this, and its inverse's cost with the cube.
MOST_TRAINING_WINDOWS = 2500


class WindowSweepSettings(ClassifierSettings):
    """Parameters of the window sweep."""

    windows: (
        Annotated[
            tuple[Annotated[int, Field(ge=FEWEST_FRAMES)], ...], CommaList, Field(min_length=1)
        ]
        | None
    ) = None
    """Window lengths in frames at 30 fps, as in `30,60`. By default 100 to 1800, if they fit."""


@dataclass(frozen=True, eq=False)
class Window:
    """The result at one window length.

    Attributes
    ----------
    windows, recordings
        The held-out scores of every window, and each recording's mean of them.
    per_recording, trained_per_recording
        How many windows a recording gives, and how many of them are trained on.
    """

    frames: int
    windows: Predictions
    recordings: Predictions
    per_recording: int
    trained_per_recording: int


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult:
    """Every window length's result, shortest first, and the test and verdict of the longest."""

    settings: WindowSweepSettings
    contrast: Contrast
    design: Design
    windows: list[Window]
    baselines: dict[str, Predictions]
    test: PermutationTest | None
    finding: Finding
    subgroups: list[dict[str, Any]]

    def __repr__(self) -> str:
        return f"<SweepResult: {len(self.windows)} lengths, {self.finding.verdict}>"


class _WindowScorer:
    """Takes folds and labels of recordings, and scores each of their windows."""

    def __init__(self, signals: Floats, frames: int, *, exhaustive: bool) -> None:
        bags = bag_of_temporal_features(cut_windows(signals, frames, frames // 2))
        n_recordings, self.each = bags.shape[:2]
        self.rows = np.arange(n_recordings * self.each).reshape(n_recordings, -1)
        allowed = max(MOST_TRAINING_WINDOWS // n_recordings, 1)
        self.trained = self.each if exhaustive else min(allowed, self.each)
        trainable = None
        if self.trained < self.each:
            spread = (np.arange(self.trained) + 0.5) * self.each / self.trained
            trainable = self.rows[:, spread.astype(int)].ravel()
        counts = bags.reshape(self.rows.size, -1)
        # Many bins are empty in every window, and so add no distance.
        self.svm = SVMScorer(counts.compress(counts.any(axis=0), axis=1), trainable=trainable)

    def __call__(self, fold: Fold, labels: Labels) -> Floats:
        windows = Fold(self.rows[fold.train].ravel(), self.rows[fold.test].ravel())
        scores = self.svm(windows, labels.repeat(self.each, axis=1))
        return scores.reshape(len(labels), len(fold.test), -1)

    def mean(self, fold: Fold, labels: Labels) -> Floats:
        return self(fold, labels).mean(axis=2)


def _by_recording(found: Predictions) -> Predictions:
    """Take predictions with a score for each of a recording's windows, and average those."""
    scores = found.scores.mean(axis=1)
    once = found.once and _by_recording(found.once)
    return replace(found, scores=scores, predicted=(scores > 0).astype(np.intp), once=once)


def _by_window(found: Predictions) -> Predictions:
    """Take the same, and give each window its own entry. Its row is still the recording's."""
    each = found.where(np.arange(len(found.rows)).repeat(found.scores.shape[1]))
    once = found.once and _by_window(found.once)
    return replace(each, scores=found.scores.ravel(), predicted=found.predicted.ravel(), once=once)


def _lengths(span: int, wanted: tuple[int, ...] | None) -> list[int]:
    if fitting := sorted({frames for frames in wanted or PUBLISHED_RANGE if frames <= span}):
        return fitting
    if wanted:
        raise InputError(
            f"The shortest of windows is {min(wanted)} frames, but the recordings' shared span is "
            f"{span}. Name shorter windows."
        )
    return [frames for frames in (span // 4, span // 2, span) if frames >= FEWEST_FRAMES]


def sweep_windows(
    epochs: Epochs, design: Design, settings: WindowSweepSettings
) -> tuple[list[Window], PermutationTest | None]:
    """Validate each window length that fits, and test the longest by permutation.

    Each window is filtered alone, so it never sees its neighbours. Clips too short for any default
    length get a quarter, a half and the whole of their span.
    """
    windows, signals = [], epochs.intensities
    for frames in _lengths(signals.shape[1], settings.windows):
        scorer = _WindowScorer(signals, frames, exhaustive=settings.exhaustive)
        found = design.predictions(Hooked(scorer))
        recordings = _by_recording(found)
        windows.append(Window(frames, _by_window(found), recordings, scorer.each, scorer.trained))
    return windows, design.permutation_test(Hooked(scorer.mean), recordings, settings.permutations)


def run_window_sweep(study: Study, settings: WindowSweepSettings) -> SweepResult:
    """Classify two conditions from windows of several lengths.

    Parameters
    ----------
    study
        Recordings in two conditions.
    settings
        The notebook's parameters.

    Returns
    -------
    SweepResult
        With ``windows``, the ``baselines`` on whole recordings, and the ``finding``.

    Examples
    --------
    >>> from analysis.simulate import deception_study
    >>> study = deception_study(participants=4, duration_s=4, channels=["AU26"])
    >>> run_window_sweep(study, WindowSweepSettings(windows="30,60"))
    <SweepResult: 2 lengths, too few>
    """
    contrast = prepare_contrast(study, settings, channels=settings.channels)
    assert contrast.epochs is not None
    design, baselines = contrast_design(contrast, settings), contrast_baselines(contrast)
    windows, test = sweep_windows(contrast.epochs, design, settings)
    longest, validated = windows[-1].recordings, validate_each(design, baselines)
    finding = judge(contrast, design, longest, test, baselines, validated)
    subgroups = classifier_subgroups(contrast, longest)
    return SweepResult(settings, contrast, design, windows, validated, test, finding, subgroups)
