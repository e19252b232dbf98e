"""A model's or a person's judgements of pain: whether there is any, and how much."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from analysis.classes import class_counts
from analysis.epochs.ordering import row_keys
from analysis.evaluation.design import Design
from analysis.evaluation.metrics import METRICS
from analysis.evaluation.predictions import Predictions
from analysis.protocols.pediatric.events import MIN_CHILDREN, Events, PediatricSettings
from analysis.protocols.pediatric.ratings import pain_classes
from analysis.splits import N_FOLDS, ParticipantSplit
from analysis.stats.estimate import Estimate
from analysis.stats.significance import ZTest, fisher_z_test

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

MIN_CHILDREN_A_CLASS = 3
_MOST_COSTLY_FITS = 60


@dataclass(frozen=True, eq=False)
class Rater:
    """A model, a parent or a nurse.

    Attributes
    ----------
    detection
        Scores for events with significant pain or none. Empty where there were too few.
    intensity
        Estimates of the self-report, on 0–10.
    """

    detection: Predictions
    intensity: Predictions

    @property
    def fitted(self) -> bool:
        """Whether it is a cross-validated model, and not a person."""
        return self.intensity.inflation > 1

    def task(self, metric: str) -> Predictions:
        """Return the predictions that a metric describes."""
        return self.intensity if METRICS[metric].needs == "numbers" else self.detection

    def score(self, metric: str) -> Estimate:
        """Return a metric, which is NaN where the events do not define it."""
        undefined = METRICS[metric].needs == "probabilities" and not self.detection.probabilities
        return Estimate(np.nan) if undefined else self.task(metric).estimate(metric)

    def on(self, rows: Rows) -> Self:
        """Return the judgements of some events."""
        return type(self)(
            *(p.where(np.isin(p.rows, rows)) for p in (self.detection, self.intensity))
        )

    def against(self, other: "Rater") -> "Comparison":
        """Return this rater and another, on the events that both judged."""
        first, second = (
            Rater(a.detection.shared_with(b.detection), a.intensity.shared_with(b.intensity))
            for a, b in ((self, other), (other, self))
        )
        return Comparison(first, second)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two raters on the same events and folds."""

    first: Rater
    second: Rater
    _differences: dict[str, Estimate] = field(default_factory=dict, init=False, repr=False)

    def difference(self, metric: str) -> Estimate:
        """Return the first's metric, such as ``"auc"``, less the second's."""
        if metric not in self._differences:
            first, second = self.first.task(metric), self.second.task(metric)
            self._differences[metric] = first.compare(second, metric)
        return self._differences[metric]

    @property
    def fisher_z(self) -> ZTest:
        """Fisher's z and p as published: for the pooled correlations, taken as independent."""
        first, second = (each.score("r_overall_pooled").value for each in (self.first, self.second))
        return fisher_z_test(first, second, self.first.intensity.n_rows)


@dataclass(frozen=True, eq=False)
class Tasks:
    """The two designs of one probe, whose folds every rater shares.

    `rows` are the probe's rows among the events. The features of a model have a row for each.
    """

    events: Events
    rows: Rows
    settings: PediatricSettings

    @cached_property
    def ratings(self) -> Floats:
        """Each row's self-report."""
        return self.events.ratings["self_report"].to_numpy()[self.rows]

    @cached_property
    def classes(self) -> NDArray[np.int_]:
        """1 for significant pain, -1 for none, and 0 for mild pain."""
        return pain_classes(self.ratings, self.settings.pain_threshold)

    @cached_property
    def groups(self) -> NDArray[np.str_]:
        """Each row's participant."""
        return self.events.study.participants[self.rows]

    @cached_property
    def _keys(self) -> Floats:
        # Ratings part rows whose summaries are equal.
        return (
            row_keys(self.events.features.iloc[self.rows] / self.events.sizes) + 1e-6 * self.ratings
        )

    @cached_property
    def detection(self) -> Design | None:
        """Painful against pain-free events, or None where too few children give either."""
        clear, seed = np.flatnonzero(self.classes), self.settings.seed
        painful, groups = (self.classes[clear] > 0).astype(np.intp), self.groups[clear]
        if not _enough_for_detection(painful, groups):
            return None
        cv = ParticipantSplit(N_FOLDS, n_repeats="auto", seed=seed)
        visits = self.events.ratings["visit"].to_numpy(dtype=str)[self.rows][clear]
        classes, keys = np.array([False, True]), self._keys[clear]
        return Design(painful, classes, groups, keys, cv, seed, visits, clear, may_pool=False)

    @cached_property
    def intensity(self) -> Design:
        """The self-report of every event."""
        in_folds = self.events.model.costly and len(set(self.groups)) > _MOST_COSTLY_FITS
        cv = ParticipantSplit(N_FOLDS if in_folds else None, seed=self.settings.seed)
        return Design(self.ratings, np.array([]), self.groups, self._keys, cv)

    def fit(self, classifier: Any, regressor: Any, X: Any) -> Rater:
        """Cross-validate both tasks, on the rows that have every feature."""
        complete = np.ones(len(X), bool) if np.ndim(X) > 2 else ~np.isnan(np.asarray(X)).any(axis=1)
        if len(set(self.groups[complete])) < MIN_CHILDREN:
            return self._nothing
        intensity = self.intensity.on(complete).cross_validate(regressor, X)
        detection = self._nothing.detection
        if design := self.detection:
            design = design.on(complete[self.classes != 0])
            if _enough_for_detection(design.labels, design.groups):
                detection = design.cross_validate(classifier, X)
        return Rater(detection, intensity)

    def proxy(self, ratings: Floats, model: Rater) -> Rater:
        """Return a parent's or nurse's ratings, scored on the same pairs as a model's."""
        threshold, detection = self.settings.pain_threshold, model.detection
        if self.detection is None:
            detection = Predictions.given(
                self.classes > 0, self.ratings, groups=self.groups, threshold=threshold
            )
            detection = detection.where(self.classes != 0)
        return Rater(
            detection.with_scores(ratings, threshold=threshold),
            model.intensity.with_scores(ratings),
        )

    @cached_property
    def _nothing(self) -> Rater:
        return Rater(
            Predictions.given([], [], groups=[], threshold=0.5),
            Predictions.given([], [], groups=[]),
        )


def _enough_for_detection(painful: NDArray, groups: NDArray) -> bool:
    children = (class_counts(painful, groups) > 0).sum(axis=0)
    return children.min() >= MIN_CHILDREN_A_CLASS and len(set(groups)) >= MIN_CHILDREN
