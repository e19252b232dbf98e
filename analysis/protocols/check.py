"""A look at a study before any model: its recordings, and what each analysis would use."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.epochs.choosing import cut_trials, measured
from analysis.errors import InputError
from analysis.evaluation.confounds import CONFOUNDS, Balance, compare_measure, measure_recordings
from analysis.protocols.contrast import in_condition
from analysis.protocols.deception.rows import DeceptionSettings, choose_rows
from analysis.protocols.pediatric import PediatricSettings, prepare_events
from analysis.protocols.pediatric.ratings import check_ratings, pain_classes, rating_table
from analysis.protocols.quality import describe_recordings
from analysis.protocols.settings import Settings, other_model, pooled_labels, require_label
from analysis.study import Study, label_key


class CheckSettings(DeceptionSettings, PediatricSettings):
    """The parameters of the two-condition and the pediatric analyses together."""


class Preview(NamedTuple):
    """What an analysis would do: keep the rows of `study`, or stop with `refusal`.

    `parameters` are those that it needs, and `labels` its two conditions, if it has them.
    `guessed` is whether the check took them from a sheet that has no others. `unwanted` are the
    rows that the parameters themselves leave out.
    """

    analysis: str
    parameters: dict[str, Any]
    labels: tuple[str, ...] = ()
    guessed: bool = False
    study: Study | None = None
    refusal: str = ""
    unwanted: frozenset[int] = frozenset()


class Groups(NamedTuple):
    """Two groups of recordings, in one probe if `within` names it, and how they compare."""

    labels: tuple[str, str]
    within: str
    balances: list[Balance]


@dataclass(frozen=True, eq=False)
class CheckResult:
    """The study, a row on each recording (none for summaries), and what was found.

    `unchosen` has the conditions, where there are over two and the parameters name no pair.
    """

    study: Study
    recordings: pd.DataFrame
    previews: list[Preview]
    groups: list[Groups]
    unchosen: list[str]


def run_check(study: Study, settings: CheckSettings) -> CheckResult:
    """Describe a study, and apply each fitting analysis's own rules for leaving rows out.

    An impossible rating or a misspelt parameter raises InputError. A study that is merely too
    small for an analysis does not: its preview says so.
    """
    whole, study = study, cut_trials(measured(study))
    included = np.isin(study.rows, settings.select_rows(study).rows)
    previews, groups = [], {}
    contrast, unchosen = _contrast_settings(study, settings, included)
    if contrast:
        labels = contrast.positive, contrast.negative
        groups[labels, ""] = sides = [in_condition(study, contrast.label, x) for x in labels]
        wanted = included & (sides[0] | sides[1] | (study.column(contrast.label) == "").to_numpy())
        preview = _contrast_preview(whole, contrast, settings)
        previews.append(preview._replace(unwanted=frozenset(np.array(study.rows)[~wanted])))
    if "self_report" in study.table:
        pediatric = PediatricSettings(**_given(settings, PediatricSettings))
        preview = _pediatric_preview(whole, pediatric)
        previews.append(preview._replace(unwanted=frozenset(np.array(study.rows)[~included])))
        ratings = rating_table(study, pediatric.rating_max)
        classes = pain_classes(ratings["self_report"].to_numpy(), pediatric.pain_threshold)
        for probe in filter(None, ratings["probe"].unique()):
            own = (ratings["probe"] == probe).to_numpy()
            groups[("pain", "no pain"), probe] = [own & (classes > 0), own & (classes < 0)]
    if not study.recordings:
        return CheckResult(study, pd.DataFrame(), previews, [], unchosen)
    measures, compared = measure_recordings(study.recordings), []
    for key, (first, second) in groups.items():
        if (first & included).any() and (second & included).any():
            rows = (first | second) & included
            data = first[rows], study.participants[rows]
            names = [name for name in CONFOUNDS if measures[name].notna().any()]
            compared.append(
                Groups(*key, [compare_measure(n, measures[n][rows], *data) for n in names])
            )
    return CheckResult(study, describe_recordings(study), previews, compared, unchosen)


def _given(settings: Settings, kind: type[Settings]) -> dict[str, Any]:
    return settings.model_dump(include=set(kind.model_fields), exclude_unset=True)


def _contrast_settings(
    study: Study, settings: CheckSettings, included: np.ndarray
) -> tuple[DeceptionSettings | None, list[str]]:
    """Return the contrast that was asked for or is the only one, or else the labels on offer."""
    given = _given(settings, DeceptionSettings)
    named = given.keys() & {"positive", "negative"}
    if not (named or "label" in given or "condition" in study.table):
        return None, []
    for side in sorted(named):
        for label in pooled_labels(study.column(settings.label), given[side]):
            require_label(study, settings.label, label, parameter=side)
    labels = study.column(settings.label).map(label_key)
    taken = {
        side: in_condition(study, settings.label, getattr(settings, side))
        for side in ("positive", "negative")
    }
    free = (labels != "") & ~taken["positive"] & ~taken["negative"]
    spare = list(labels[free & included].unique())
    open_sides = [side for side, rows in taken.items() if not rows.any()]
    if open_sides and len(spare) > len(open_sides):
        return None, list(labels[(labels != "") & included].unique())
    given |= dict(zip(open_sides, spare, strict=False))
    return DeceptionSettings(**given) if (labels != "").any() else None, []


def _contrast_preview(
    study: Study, contrast: DeceptionSettings, settings: CheckSettings
) -> Preview:
    labels = contrast.positive, contrast.negative
    guessed = labels != (settings.positive, settings.negative)
    preview = Preview("deception", _given(contrast, DeceptionSettings), labels, guessed)
    return _attempt(
        preview, lambda: choose_rows(study, contrast, other_model(contrast.model))[0].study
    )


def _pediatric_preview(study: Study, settings: PediatricSettings) -> Preview:
    def prepare() -> Study:
        events = prepare_events(study, settings)
        return replace(events.study, notes=events.study.notes + events.notes)

    check_ratings(settings.select_rows(study), settings.rating_max)
    return _attempt(Preview("pediatric", _given(settings, PediatricSettings)), prepare)


def _attempt(preview: Preview, prepare: Callable[[], Study]) -> Preview:
    try:
        return preview._replace(study=prepare())
    except InputError as error:
        return preview._replace(refusal=str(error))
