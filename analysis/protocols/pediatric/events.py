"""From a study to the events that the models use, with their ratings and features."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from analysis.epochs import make_epochs
from analysis.epochs.choosing import spelt_as_channel
from analysis.errors import InputError
from analysis.evaluation.subgroups import read_covariates
from analysis.facs import PEDIATRIC_CHANNELS, STAND_INS
from analysis.features.static import static_features
from analysis.protocols.pediatric.ratings import (
    TOP,
    RatingMax,
    assume_final_zeros,
    check_ratings,
    doubtful_scales,
    event_labels,
    rating_table,
    scale_tops,
)
from analysis.protocols.settings import (
    Channel,
    CommaList,
    Covariates,
    Label,
    ModelName,
    RecordingSettings,
    other_model,
)
from analysis.study import Study

if TYPE_CHECKING:
    from analysis.protocols.models import Model

# One to hold out, and enough of the rest to split again for tuning.
MIN_CHILDREN = 4


class PediatricSettings(RecordingSettings):
    """Parameters of the pediatric pain models."""

    model: ModelName = "published"
    """`published`, `extended`, `descriptors`, `forest`, `summaries`, or `file.py:attribute`."""
    channels: Annotated[tuple[Channel, ...], CommaList] | None = None
    """The face model's channels, as in `AU04,AU06,yaw`. By default, 11 action units and pose."""
    rating_max: RatingMax = None
    """The top of the rating scale, or each rater's, as in `self_report=5,parent=10`. By default 10,
    unless that is in doubt. All ratings are rescaled to 0–10."""
    pain_threshold: float = Field(default=4, gt=0, le=10)
    """The lowest rating, on the 0–10 scale, that counts as significant pain."""
    min_coverage: float = Field(default=0.1, gt=0, le=1)
    """An event with a face in a smaller share of its frames is left out."""
    final_visit: Label | None = None
    """The visit whose missing nurse ratings `nurse_assumed_zero` fills. By default, the last."""
    covariates: Covariates = None
    """Columns that define subgroups. By default `age`, `sex`, `gender`, `race` and `ethnicity`."""
    permutations: int = Field(default=199, ge=0, le=100_000)
    """Permutations in the test of the face model's AUC; 0 for none."""


class Described(NamedTuple):
    """One probe's events as a model of signals takes them, and what was done to get there."""

    X: Any
    span_s: float
    common_fps: float | None
    has_gaps: bool


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """The events that are analysed. Every table has a row for each row of `study`.

    Attributes
    ----------
    study
        The study after exclusions, which ``study.left_out`` lists.
    ratings
        ``visit``, ``probe`` and ``self_report``, and where the sheet has them ``parent``,
        ``nurse``, ``nurse_assumed_zero`` and ``hours_since_surgery``. Ratings run from 0 to 10.
    channels, features
        The channels used, and their means and quartiles.
    covariates
        The columns that define subgroups.
    notes
        What was dropped or assumed, as sentences for a report.
    other_model
        The face model that was asked for, unless it is the paper's.
    seed
        Seeds the paper's.
    signals
        For a model of signals, what it takes of each probe.
    """

    study: Study
    ratings: pd.DataFrame
    channels: list[str]
    features: pd.DataFrame
    covariates: pd.DataFrame
    notes: tuple[str, ...]
    other_model: "Model | None"
    seed: int
    signals: dict[str, Described]

    @cached_property
    def published(self) -> "Model":
        """The paper's face model."""
        # `facepain check` needs the events, and would wait a second for scikit-learn.
        from analysis.models import L1Linear, L1Logistic
        from analysis.protocols.models import Model

        return Model("the published model", L1Logistic(seed=self.seed), L1Linear(seed=self.seed))

    @property
    def model(self) -> "Model":
        """The face model that was asked for."""
        return self.other_model or self.published

    @cached_property
    def sizes(self) -> pd.Series:
        """What models divide each feature by, so that a channel's own unit changes nothing."""
        if not self.study.own_units:
            return pd.Series(1.0, self.features.columns)
        largest = self.features.abs().max().groupby(lambda name: name.rpartition("_")[0])
        return largest.transform("max").replace(0, 1)

    def __repr__(self) -> str:
        return (
            f"<Events: {len(self.ratings):,} of {len(set(self.study.participants)):,} participants>"
        )


def choose_channels(study: Study, wanted: Iterable[str] | None) -> tuple[list[str], list[str]]:
    """Return the wanted channels that the study has, or their stand-ins, and notes on the rest."""
    present = study.channels
    usual = present if study.own_units else PEDIATRIC_CHANNELS
    wanted = [spelt_as_channel(name, present) for name in wanted or usual]
    used = {name: name if name in present else STAND_INS.get(name) for name in wanted}
    found = {name: channel for name, channel in used.items() if channel and channel in present}
    if not found:
        raise InputError(
            f"{study.name} has none of the channels {', '.join(wanted)}. Set the parameter "
            f"channels to some that it has: {', '.join(present)}."
        )
    notes = [
        f"{channel} stands in for {name}." for name, channel in found.items() if channel != name
    ]
    if absent := [name for name in used if name not in found]:
        notes.append(f"Dropped, because the data lack them: {', '.join(absent)}.")
    return list(dict.fromkeys(found.values())), notes


def prepare_events(study: Study, settings: PediatricSettings) -> Events:
    """Return the events that can be analysed, with their ratings and the face's features."""
    model = other_model(settings.model)
    kept = settings.select_events(study)
    check_ratings(kept, settings.rating_max)
    if doubts := doubtful_scales(study, settings.rating_max):
        raise InputError(
            f"{study.name}: {'; '.join(doubts)}. A wrong scale would misstate every error. Give "
            "the top of the scale with the parameter rating_max, even if it is 10, or that of each "
            "rater, as in self_report=5,parent=10."
        )
    kept = kept.without(kept.table["self_report"].isna(), "no self-report")
    faceless = [recording.coverage < settings.min_coverage for recording in kept.recordings]
    if any(faceless):
        kept = kept.without(faceless, f"a face in under {settings.min_coverage * 100:g}% of frames")
    _require_events(kept)
    channels, notes = choose_channels(kept, settings.channels)
    if any(faceless):
        notes.append("Where a face was hardly ever found, check the video's rotation and lighting.")
    features = static_features(kept, channels)
    if unmeasured := list(features.columns[features.isna().all()]):
        notes.append(f"Dropped, because no event has a value: {', '.join(unmeasured)}.")
        features = features.drop(columns=unmeasured)
        channels = list(dict.fromkeys(name.rpartition("_")[0] for name in features))
    if not channels:
        raise InputError(f"{study.name}: {notes[-1]} Set the parameter channels to others.")

    features.index = pd.Index(kept.rows)
    for name in features.columns[features.isna().any()]:
        kept = kept.without(features[name][list(kept.rows)].isna(), f"no value for {name}")
    kept = _without_unusable_probes(kept)
    signals: dict[str, Described] = {}
    if model and model.takes_signals:
        kept, signals = _describe_signals(kept, model, channels, settings)
        kept = _without_unusable_probes(kept)
        title = model.title.capitalize()
        notes += [
            f'{title} uses the first {each.span_s:.1f} s of each "{probe}" event.'
            for probe, each in signals.items()
        ]
    _require_events(kept)
    features = features.loc[list(kept.rows)].reset_index(drop=True)

    spread = features.max() - features.min()
    if flat := [name for name in channels if not spread.filter(regex=f"^{re.escape(name)}_").any()]:
        notes.append(f"The same in every event, so of no use to a model: {', '.join(flat)}.")
    for name, top in scale_tops(settings.rating_max).items():
        if top != TOP and name in kept.table:
            notes.append(f"The column {name} was rescaled from 0–{top:g} to 0–10.")
    ratings = rating_table(kept, settings.rating_max)
    ratings, assumed = assume_final_zeros(ratings, study, settings.final_visit)
    covariates, unused = read_covariates(kept, settings.covariates)
    notes += [*assumed, *unused]
    return Events(
        kept, ratings, channels, features, covariates, tuple(notes), model, settings.seed, signals
    )


def _describe_signals(
    study: Study, model: "Model", channels: list[str], settings: PediatricSettings
) -> tuple[Study, dict[str, Described]]:
    """Return the events that can fill their probe's span, and what the model takes of them."""
    ratings, described = rating_table(study, settings.rating_max).set_axis(list(study.rows)), {}
    for probe, events in ratings.groupby("probe"):
        rating = events["self_report"]
        painful = rating >= settings.pain_threshold
        own = replace(study.without(~np.isin(study.rows, events.index), ""), left_out=())
        epochs = make_epochs(
            own,
            channels=channels,
            share_gaps=painful if painful.nunique() > 1 else rating > rating.min(),
            fine_detail=True,
            seed=settings.seed,
        )
        for reason in dict.fromkeys(each.reason for each in epochs.left_out):
            rows = [each.row for each in epochs.left_out if each.reason == reason]
            study = study.without(np.isin(study.rows, rows), reason)
        has_gaps = bool(epochs.missing.any())
        described[str(probe)] = Described(
            model.describe(epochs), epochs.span_s, epochs.common_fps, has_gaps
        )
    return study, described


def _without_unusable_probes(study: Study) -> Study:
    probes = event_labels(study, "probe").set_axis(list(study.rows))
    for probe in probes.unique():
        own = (probes[list(study.rows)] == probe).to_numpy()
        if (n := len(np.unique(study.participants[own]))) < MIN_CHILDREN:
            reason = f"has too few participants: {n}, where {MIN_CHILDREN} are needed"
        elif study.table["self_report"][own].nunique() < 2:
            reason = "has the same self-report throughout"
        else:
            continue
        study = study.without(own, f'probe "{probe}" {reason}')
    return study


def _require_events(study: Study) -> None:
    if not study.table.empty:
        return
    rows = pd.DataFrame(study.left_out).groupby("reason", sort=False)["row"]
    reasons = [f"{why} ({len(at)} in all, first at row {at.min()})" for why, at in rows][:5]
    raise InputError(
        f"{study.name} leaves no event to analyse. Left out: {'; '.join(reasons)}. Add events, so "
        f"that a probe has at least {MIN_CHILDREN} participants whose self-reports differ."
    )
