"""External validation: a saved model against the self-reports of children that it never saw."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.protocols.pediatric.ratings import (
    check_ratings,
    doubtful_scales,
    pain_classes,
    scale_tops,
)
from analysis.saved_models.model import TOP, PainModel
from analysis.study import Study

if TYPE_CHECKING:
    from analysis.stats.estimate import Estimate

# Evaluation is imported where it is used: it loads scikit-learn, which takes longer than all the
# rest of scoring events that have no ratings.

_DETECTION = ("auc", "kappa", "missed", "brier")
_INTENSITY = ("r_within", "r_overall", "mae", "signed_error", "icc")


class Validation(NamedTuple):
    """One probe's new children and their rated events, and the figures that those define."""

    n_participants: int
    n_events: int
    figures: dict[str, "Estimate"]

    def __repr__(self) -> str:
        return f"<Validation: {self.n_events:,} events of {self.n_participants:,} participants>"


def read_ratings(
    model: PainModel, whole: Study, study: Study, rating_max: float | str | None
) -> tuple[NDArray[np.float64], list[str]]:
    """Return the self-reports on 0–10, and notes. They are all NaN where the scale is in doubt.

    `whole` is the study before any row was left out, since every rating tells of the scale.
    """
    none = np.full(len(study.table), np.nan)
    ratings = np.asarray(study.table.get("self_report", none), dtype=float)
    if np.isnan(ratings).all():
        return none, []
    stated = scale_tops(rating_max).get("self_report")
    remedy = "The self-reports are not used. Give the top of their scale with -p rating_max."
    if stated is None and model.rating_max != TOP:
        rated = f"The model's study rated from 0 to {model.rating_max:g}, and this one may too."
        return none, [f"{rated} {remedy}"]
    # Visits and other raters play no part here, so they need be neither present nor right.
    whole, study = (replace(each, table=each.table[["self_report"]]) for each in (whole, study))
    check_ratings(study, rating_max)
    if doubts := doubtful_scales(whole, rating_max):
        return none, [f"In {study.name}, {doubts[0]}. {remedy}"]
    top = stated or TOP
    notes = [f"Self-reports were rescaled from 0–{top:g} to 0–10."] if top != TOP else []
    return (ratings * TOP / top).round(9), notes


def validate(model: PainModel, table: pd.DataFrame) -> tuple[dict[str, Validation], list[str]]:
    """Return each probe's validation on a table of predictions, and notes on what is left out."""
    notes = []
    if n_seen := int(table["training_child"].sum()):
        events = "All the events" if n_seen == len(table) else f"{n_seen:,} of the events"
        notes.append(
            f"{events} come from children that the model was trained on. Their estimates flatter "
            "it, and count in no validation."
        )
    usable = table[~table["training_child"]].dropna(subset=["estimate", "self_report"])
    if usable.empty:
        return {}, notes
    from analysis.protocols.pediatric.events import MIN_CHILDREN

    validations = {}
    for probe, events in usable.groupby("probe"):
        if (n := events["participant"].nunique()) >= MIN_CHILDREN:
            validations[str(probe)] = Validation(n, len(events), _estimates(model, events))
        else:
            notes.append(
                f'Probe "{probe}" is not validated: that takes rated events of {MIN_CHILDREN} new '
                f"children, and there are those of {n}."
            )
    return validations, notes


def _estimates(model: PainModel, events: pd.DataFrame) -> dict[str, "Estimate"]:
    from analysis.evaluation.metrics import mean, share
    from analysis.evaluation.predictions import Predictions

    truth, groups = events["self_report"], events["participant"].to_numpy(dtype=str)
    classes = pain_classes(truth.to_numpy(), model.pain_threshold)
    probability = events["probability"].where(classes != 0)
    detection = Predictions.given(classes > 0, probability, groups=groups, threshold=0.5)
    intensity = Predictions.given(truth, events["estimate"], groups=groups)
    estimates = {name: detection.estimate(name) for name in _DETECTION}
    estimates |= {name: intensity.estimate(name) for name in _INTENSITY}
    covered = truth.between(events["estimate_low"], events["estimate_high"]).to_numpy()
    estimates["covered"] = share(intensity, covered)
    estimates["covered_painful"] = share(intensity.where(classes > 0), covered[classes > 0])
    widths = (events["estimate_high"] - events["estimate_low"]).to_numpy()
    estimates["width"] = mean(intensity, widths, bounds=(0, TOP))
    return {name: each for name, each in estimates.items() if np.isfinite(each.value)}
