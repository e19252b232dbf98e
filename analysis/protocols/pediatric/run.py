"""The whole pediatric analysis: every probe, model, proxy and baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._runtime.pools import parallel_map
from analysis.evaluation.attribution import Attribution
from analysis.evaluation.confounds import find_confounds, measure_recordings
from analysis.evaluation.subgroups import subgroup_records
from analysis.evaluation.verdict import Finding, beats_chance, decide, p_of_gain
from analysis.features import with_covariate
from analysis.features.static import STATISTICS, scaled_signals
from analysis.protocols.baselines import SIMPLE, simple_features
from analysis.protocols.pediatric.errors import error_models
from analysis.protocols.pediatric.events import Events, PediatricSettings, prepare_events
from analysis.protocols.pediatric.raters import Comparison, Rater, Tasks
from analysis.protocols.pediatric.ratings import PROXIES
from analysis.splits import N_FOLDS, ParticipantSplit
from analysis.stats.estimate import REFIT_INFLATION, Estimate
from analysis.stats.permutation import PermutationTest
from analysis.stats.two_sample import hodges_lehmann, signed_rank_p
from analysis.study import Study

Floats = NDArray[np.float64]
_MODELS = ("face", "face_time", "time")
_SUBGROUP_METRICS = ("signed_error", "mae", "auc", "r_overall", "missed")


def _each_gain(nested: Comparison, *, adjusted: bool) -> pd.Series:
    """Return each participant's fall in mean squared error from the smaller model to the larger.

    Fitting more weights adds noise, even where they are useless. Clark and West's adjustment
    gives it back, so that the gain is centred on 0 there.
    """
    larger, smaller = nested.first.intensity, nested.second.intensity
    gains = smaller.errors**2 - larger.errors**2 + adjusted * (smaller.errors - larger.errors) ** 2
    return pd.Series(gains).groupby(smaller.person).mean().round(4)


@dataclass(frozen=True, eq=False, repr=False)
class ProbeResult:
    """The results for one kind of event. The rows of its predictions are places in `rows`.

    Attributes
    ----------
    models
        ``face`` and, where the sheet has times, ``face_time`` and ``time``.
    proxies
        ``parent``, ``nurse`` and ``nurse_assumed_zero``, where the sheet has them.
    baselines
        Models of simpler features, by name.
    test
        The permutation test of the face model's AUC, where one was run.
    measures
        Each event's quality, length and lost frames.
    sparse_features
        The features of each model that is a lasso.
    attribution
        What carried the face model's estimates of intensity, where it can say.
    """

    tasks: Tasks
    models: dict[str, Rater]
    proxies: dict[str, Rater]
    baselines: dict[str, Rater]
    test: PermutationTest | None
    measures: pd.DataFrame
    sparse_features: dict[str, pd.DataFrame]
    attribution: Attribution | None = None

    def __repr__(self) -> str:
        return f"<ProbeResult: {len(self.rows):,} events, {self.finding.verdict}>"

    @property
    def rows(self) -> NDArray[np.intp]:
        """Its events' rows in the result's `events`."""
        return self.tasks.rows

    @property
    def published(self) -> Rater:
        """The paper's face model, which is the baseline ``static`` beside any other."""
        return self.baselines.get("static", self.models["face"])

    @property
    def raters(self) -> dict[str, Rater]:
        """The models and the proxies."""
        return self.models | self.proxies

    @property
    def headline(self) -> str:
        """The metric that the verdict is about: ``auc`` or, without detection, ``r_overall``."""
        return "auc" if self.tasks.detection else "r_overall"

    @cached_property
    def finding(self) -> Finding:
        """The verdict on the face, with the claims ``gain`` over baselines and ``adds_to_time``."""
        tasks, design = self.tasks, self.tasks.detection

        def secondary() -> dict[str, float]:
            rivals = [self.comparisons["face", name] for name in SIMPLE if name in self.baselines]
            gains = [each.difference(self.headline) for each in rivals]
            return {"gain": p_of_gain(*gains), "adds_to_time": self.p_adds_to_time}

        used = tasks.classes != 0 if design else np.ones(len(self.rows), bool)
        higher = tasks.classes > 0 if design else tasks.ratings > tasks.ratings.mean()
        evened_out = ("duration", "missingness") * tasks.events.model.takes_signals
        measures = self.measures[used] if len(self.measures) else self.measures
        return decide(
            beats_chance(self.models["face"].score(self.headline), 0.5 * bool(design), self.test),
            n_arrangements=design.exchangeability.n_arrangements if design else np.inf,
            confounds=find_confounds(
                measures, higher[used], tasks.groups[used], evened_out=evened_out
            ),
            secondary=secondary,
        )

    @cached_property
    def gain_over_time(self) -> Estimate:
        """The fall in a typical child's mean squared error when the face is added to time."""
        if (both := self.comparisons.get(("face_time", "time"))) is None:
            return Estimate(np.nan)
        return hodges_lehmann(_each_gain(both, adjusted=False))

    @property
    def p_adds_to_time(self) -> float:
        """The one-tailed p of the face's adding to time, before any correction."""
        if not np.isfinite(self.gain_over_time.ci).all():
            return np.nan
        if self.gain_over_time.value <= 0:
            return 1.0
        gains = _each_gain(self.comparisons["face_time", "time"], adjusted=True)
        return signed_rank_p(gains, inflation=REFIT_INFLATION)

    @cached_property
    def comparisons(self) -> dict[tuple[str, str], Comparison]:
        """The face against everything else, and face with time against time and the proxies."""
        everyone = self.raters | self.baselines
        pairs = [("face", other) for other in ("time", *self.proxies, *self.baselines)]
        pairs += [("face_time", other) for other in ("time", *self.proxies)]
        return {
            (first, second): everyone[first].against(everyone[second])
            for first, second in pairs
            if first in everyone and second in everyone
        }

    @property
    def main_comparisons(self) -> dict[tuple[str, str], Comparison]:
        """The face models against the proxies, and face with time against time alone."""
        return {
            pair: comparison
            for pair, comparison in self.comparisons.items()
            if pair[1] in self.proxies or pair == ("face_time", "time")
        }

    @cached_property
    def coefficients(self) -> dict[tuple[str, str], pd.DataFrame]:
        """Each lasso's weights per SD for "detection" and "intensity", a row a training set."""
        published, found = self.tasks.events.published, {}
        estimators = {"detection": published.classifier, "intensity": published.regressor}
        for name, X in self.sparse_features.items():
            complete = X.notna().all(axis=1).to_numpy()
            for task, estimator in estimators.items():
                if name in self.models and getattr(self.models[name], task).n_rows:
                    design = getattr(self.tasks, task)
                    design = design.on(complete if design.rows is None else complete[design.rows])
                    weights = design.coefficients(estimator, X.to_numpy(dtype=float))
                    found[name, task] = pd.DataFrame(weights, columns=X.columns)
        return found

    @cached_property
    def error_models(self) -> pd.DataFrame:
        """Mixed models of the face model's signed error on each covariate."""
        covariates = self.tasks.events.covariates.iloc[self.rows]
        return error_models(self.models["face"].intensity, covariates)

    @cached_property
    def subgroups(self) -> list[dict[str, Any]]:
        """The face model at each level of each covariate."""

        def estimates_on(rows: NDArray[np.intp]) -> dict[str, Estimate]:
            part = self.models["face"].on(np.searchsorted(self.rows, rows))
            return {name: part.score(name) for name in _SUBGROUP_METRICS}

        events = self.tasks.events
        return list(subgroup_records(events.study, events.covariates, self.rows, estimates_on))


@dataclass(frozen=True, eq=False, repr=False)
class PediatricResult:
    """The settings, the events, and each probe's results."""

    settings: PediatricSettings
    events: Events
    probes: dict[str, ProbeResult]

    def __repr__(self) -> str:
        verdicts = (f"{name} {probe.finding.verdict}" for name, probe in self.probes.items())
        return f"<PediatricResult: {', '.join(verdicts)}>"


def run_pediatric(study: Study, settings: PediatricSettings) -> PediatricResult:
    """Detect pain and estimate its intensity in held-out children, for each probe in turn.

    Parameters
    ----------
    study
        Events with a ``self_report``.
    settings
        The notebook's parameters.

    Returns
    -------
    PediatricResult
        Each of its ``probes`` has ``models``, ``proxies``, ``baselines`` and a ``finding``.

    Examples
    --------
    >>> from analysis.simulate import pediatric_study
    >>> study = pediatric_study(participants=8, ongoing_s=2, transient_s=2)
    >>> result = run_pediatric(study, PediatricSettings(permutations=0, channels="AU04"))
    >>> result.probes["transient"].models["face"].score("mae").n_participants
    8
    """
    events = prepare_events(study, settings)
    measures = measure_recordings(events.study.recordings)

    def frames_of(channels: Sequence[str]) -> Iterator[Floats]:
        return (scaled_signals(each, channels) for each in events.study.recordings)

    baselines = simple_features(events.study, measures, frames_of)
    if events.study.recordings:
        baselines |= _shape_features(events, frames_of(events.channels))
    probes = {
        str(probe): _run_probe(
            Tasks(events, rows, settings),
            {name: x[rows] for name, x in baselines.items()},
            measures.iloc[rows] if len(measures) else measures,
        )
        for probe, rows in sorted(events.ratings.groupby("probe").indices.items())
    }
    return PediatricResult(settings, events, probes)


def _shape_features(events: Events, frames: Iterator[Floats]) -> dict[str, Floats]:
    """Return the quartiles less the event's mean, and those divided by its SD."""
    summaries = (
        (events.features / events.sizes)
        .to_numpy()
        .reshape(len(events.features), -1, len(STATISTICS))
    )
    centred = (summaries[:, :, 1:] - summaries[:, :, :1]).round(9)
    spread = np.array([np.nanstd(x, axis=0) for x in frames])
    spread /= events.sizes.to_numpy()[:: len(STATISTICS)]
    standardised = centred / np.where(spread > 1e-9, spread, np.inf)[:, :, None]
    shape = len(summaries), -1
    return {"centred": centred.reshape(shape), "standardised": standardised.reshape(shape)}


def _run_probe(tasks: Tasks, baselines: dict[str, Floats], measures: pd.DataFrame) -> ProbeResult:
    events, settings = tasks.events, tasks.settings
    model, published, table = events.model, events.published, events.ratings.iloc[tasks.rows]
    summaries = events.features.iloc[tasks.rows].reset_index(drop=True) / events.sizes
    X = events.signals[table["probe"].iloc[0]].X if model.takes_signals else summaries
    face, sparse = {"face": X}, {}
    if "hours_since_surgery" in table:
        time = np.log1p(table["hours_since_surgery"].to_numpy())
        sparse["time"] = pd.DataFrame({"log_hours": time})
        if not model.takes_signals:
            face["face_time"] = summaries.join(sparse["time"])
        elif np.ndim(X) == 2:
            face["face_time"] = with_covariate(pd.DataFrame(X).rename(columns=str), "time", time)
    if model is not published:
        baselines = baselines | {"static": summaries.to_numpy()}

    # The face model's folds are the slow ones, and so are spread over the cores themselves.
    raters = {name: tasks.fit(model.classifier, model.regressor, x) for name, x in face.items()}
    simpler = {name: x.to_numpy() for name, x in sparse.items()} | baselines
    fit = partial(tasks.fit, published.classifier, published.regressor)
    raters |= zip(
        simpler, parallel_map(fit, simpler.values(), description="Baselines"), strict=True
    )
    raters = {name: rater for name, rater in raters.items() if rater.intensity.n_rows}
    rated = (name for name in PROXIES if name in table and table[name].notna().any())

    test = attribution = None
    if (design := tasks.detection) and settings.permutations:
        # Calibration keeps a fold's order, so the AUC needs no probabilities.
        scorer = design.scorer(model.classifier if model.scorer is None else model.scorer, X)
        test = design.permutation_test(scorer, raters["face"].detection, settings.permutations)
    if model.explain:
        n_folds = min(N_FOLDS, len(set(tasks.groups)) // 2)
        cv = ParticipantSplit(n_folds, seed=settings.seed)
        folds = cv.scheme(tasks.intensity.keys, tasks.groups, None).folds
        if any(np.ptp(tasks.ratings[fold.test]) for fold in folds):
            attribution = model.explain(X, tasks.ratings, tasks.groups, folds)
    return ProbeResult(
        tasks,
        models={name: raters[name] for name in _MODELS if name in raters},
        proxies={name: tasks.proxy(table[name].to_numpy(), raters["face"]) for name in rated},
        baselines={name: rater for name, rater in raters.items() if name not in _MODELS},
        test=test,
        measures=measures,
        sparse_features=face | sparse if model is published else {},
        attribution=attribution,
    )
