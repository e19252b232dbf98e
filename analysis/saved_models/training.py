"""Fitting each probe's two models on a whole study, and calibrating their intervals."""

import math
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.special import ndtr, ndtri
from sklearn.base import clone

from analysis._runtime.pools import parallel_map
from analysis.epochs.choosing import cut_trials, measured
from analysis.errors import InputError
from analysis.evaluation.design import Design
from analysis.evaluation.metrics import mean, share
from analysis.protocols.pediatric import Events, PediatricSettings, prepare_events
from analysis.protocols.pediatric.raters import Tasks
from analysis.protocols.pediatric.ratings import ASSUMED_ZERO, scale_tops
from analysis.protocols.settings import PUBLISHED
from analysis.saved_models.inputs import (
    describe_signals,
    event_digests,
    event_features,
    is_simulated,
    measure_events,
)
from analysis.saved_models.model import (
    TOP,
    Durations,
    Linear,
    PainModel,
    ProbeModel,
    StoredEstimate,
    Term,
)
from analysis.stats.base_rate import expected_outcomes
from analysis.stats.conformal import binned_interval, conformal_margin
from analysis.study import Study

# A grimace fills less of a longer event, so a mean or a quartile depends on the length.
_LENGTH_FACTOR = 1.5
# Quartiles of fewer frames mean little, unless the training events had no more.
_FEWEST_FRAMES = 10
_UNUSED = ("permutations", "covariates", "final_visit")


class TrainSettings(PediatricSettings):
    """Parameters of training: the pediatric analysis's, and the level of the intervals.

    Examples
    --------
    >>> TrainSettings(channels="AU4,AU6", interval_level=0.8).channels
    ('AU04', 'AU06')
    """

    interval_level: float = Field(default=0.9, ge=0.5, le=0.99)
    """The share of self-reports, painful or not, that the prediction intervals are to hold."""

    @model_validator(mode="before")
    @classmethod
    def _can_be_saved(cls, typed: dict[str, Any]) -> dict[str, Any]:
        if {"label", "positive", "negative"} & set(typed):
            raise ValueError(f"Two conditions are named. {_why_no_deception_model()}")
        if str(typed.get("model", PUBLISHED)).strip() != PUBLISHED:
            raise ValueError(
                "Only the published model can be saved: another may keep every training event's "
                "features, so a copy would hold patients' data. Leave out the parameter model"
            )
        return typed


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """A trained model, with what must stay out of its file.

    Attributes
    ----------
    model
        What `save_model` writes.
    study
        The events that it was trained on. ``study.left_out`` lists the rest.
    notes
        What was dropped or assumed, as sentences.
    """

    model: PainModel
    study: Study
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Training: {self.model!r}>"


def train_model(study: Study, settings: TrainSettings) -> Training:
    """Fit the face's detection and intensity models for each probe, on every child.

    Performance and prediction intervals come from children who were held out in turn.

    Parameters
    ----------
    study
        Events with self-reports, as for the pediatric analysis.
    settings
        The channels, the rows, the scale of the ratings and the level of the intervals.

    Returns
    -------
    Training
        ``model`` is what `save_model` writes. ``study.left_out`` and ``notes`` say what was
        dropped or assumed.

    Examples
    --------
    >>> from analysis import saved_models as saved, simulate
    >>> ward = simulate.pediatric_study(participants=5, ongoing_s=2, transient_s=2)
    >>> model = saved.train_model(ward, saved.TrainSettings(channels="AU04,AU06")).model
    >>> model.probes["ongoing"].n_participants
    5
    """
    if "condition" in study.table and "self_report" not in study.table:
        raise InputError(
            f"{study.name} has conditions and no self_report. {_why_no_deception_model()}."
        )
    events = prepare_events(study, settings)
    rows = dict(sorted(events.ratings.groupby("probe").indices.items()))
    probes = parallel_map(
        partial(_train_probe, events, settings), list(rows.values()), description="Training"
    )
    model = PainModel(
        facepain_version=version("facepain"),
        simulated=is_simulated(events.study),
        signals=describe_signals(events.study),
        channels=tuple(events.channels),
        rating_max=scale_tops(settings.rating_max).get("self_report", TOP),
        pain_threshold=settings.pain_threshold,
        min_coverage=settings.min_coverage,
        interval_level=settings.interval_level,
        seed=settings.seed,
        n_participants=len(set(events.study.participants)),
        n_events=len(events.study.table),
        n_left_out=len(events.study.left_out),
        probes=dict(zip(map(str, rows), probes, strict=True)),
        fingerprints=_fingerprints(cut_trials(study), events),
    )
    unused = [name for name in _UNUSED if name in settings.model_fields_set]
    notes = [note for note in (*study.notes, *events.notes) if ASSUMED_ZERO not in note]
    notes += [f"Parameter {name} has no effect on a saved model." for name in unused]
    return Training(model, events.study, tuple(notes))


def _why_no_deception_model() -> str:
    accuracy, faking = 0.85, 0.05
    crowd = expected_outcomes(ndtr(np.sqrt(2) * ndtri(accuracy)), threshold=0, base_rate=faking)
    wrongly = crowd.false_alarms / (crowd.false_alarms + crowd.hits)
    return (
        "There is no saved deception model, and none for any two conditions: at "
        f"{accuracy:.0%} accuracy, if {faking:.0%} of people fake, {wrongly:.0%} of those flagged "
        f"are in real pain (of 10,000 people, {crowd.hits * 1e4:,.0f} who fake and "
        f"{crowd.false_alarms * 1e4:,.0f} who do not). To compare the conditions as groups, use "
        "facepain run deception. To train a pain model, give a sheet with self_report"
    )


def _train_probe(events: Events, settings: TrainSettings, rows: NDArray[np.intp]) -> ProbeModel:
    tasks, model = Tasks(events, rows, settings), events.model
    features = (events.features / events.sizes).to_numpy(dtype=float)[rows]
    rater = tasks.fit(model.classifier, model.regressor, features)

    def on_everyone(estimator: Any, design: Design) -> Linear:
        x = features if design.rows is None else features[design.rows]
        fitted = clone(estimator).fit(x, design.labels, groups=design.groups)
        parts = zip(
            events.features,
            fitted.mean_ * events.sizes,
            fitted.scale_ * events.sizes,
            fitted.coef_,
            strict=True,
        )
        terms = {name: Term(mean=m, sd=sd, weight=w + 0.0) for name, m, sd, w in parts}
        return Linear(intercept=fitted.intercept_, strength=fitted.strength_, terms=terms)

    held_out = rater.intensity
    estimates, truth = np.clip(held_out.scores, 0, TOP), held_out.truth
    errors, painful = np.abs(estimates - truth), truth >= settings.pain_threshold

    def margin(rated: NDArray[np.bool_]) -> float:
        reach = conformal_margin(
            errors[rated], held_out.groups[rated], level=settings.interval_level
        )
        return math.ceil(100 * min(reach, TOP)) / 100

    margins = margin(~painful), margin(painful)
    ends = binned_interval(estimates, edge=settings.pain_threshold, margins=margins)
    low, high = np.clip(ends, 0, TOP)
    covered = (low <= truth) & (truth <= high)
    performance = {name: rater.score(name) for name in ("auc", "kappa", "r_within", "r_overall")}
    performance["mae"] = mean(held_out, errors, bounds=(0, TOP))
    performance["covered_painful"] = share(held_out.where(painful), covered[painful])
    performance["width"] = mean(held_out, high - low, bounds=(0, TOP))
    return ProbeModel(
        n_participants=len(set(held_out.groups)),
        n_events=len(held_out.rows),
        n_painful=int(painful.sum()),
        n_pain_free=int((held_out.truth == 0).sum()),
        event=_durations(events.study, rows),
        margin=margins[0],
        margin_painful=margins[1],
        performance={
            name: StoredEstimate(value=e.value, ci=e.ci if np.isfinite(e.ci).all() else None)
            for name, e in performance.items()
            if np.isfinite(e.value)
        },
        intensity=on_everyone(model.regressor, tasks.intensity),
        detection=on_everyone(model.classifier, tasks.detection) if tasks.detection else None,
    )


def _durations(study: Study, rows: NDArray[np.intp]) -> Durations | None:
    if study.summaries is not None:
        return None
    events = measure_events([study.recordings[row] for row in rows])
    short, usual, long = np.percentile(events["end_s"] - events["start_s"], [5, 50, 95]).round(2)
    if not usual:
        return None
    return Durations(
        usual_s=usual,
        shortest_s=max(round(short / _LENGTH_FACTOR, 2), 0.01),
        longest_s=round(long * _LENGTH_FACTOR, 2),
        fewest_frames=min(_FEWEST_FRAMES, math.ceil(events["frames"].median() / 2)),
    )


def _fingerprints(whole: Study, events: Events) -> tuple[str, ...]:
    """Return digests of all that the sheet has of the training children, rows left out included."""
    used = np.isin(whole.rows, events.study.rows)
    others = whole.without(used | ~np.isin(whole.participants, events.study.participants), "")
    unused = event_features(measured(others), events.channels, list(events.features))
    digests = event_digests(events.study, events.features) + event_digests(others, unused)
    return tuple(sorted(set().union(*digests)))
