"""The rows of two conditions, their signals, and what else tells them apart."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.classes import class_counts, is_balanced
from analysis.epochs import Epochs, make_epochs
from analysis.epochs.choosing import who_was_left_out
from analysis.errors import InputError
from analysis.evaluation.confounds import Balance, find_confounds, measure_recordings
from analysis.evaluation.subgroups import read_covariates, subgroup_records
from analysis.protocols.settings import ContrastSettings, pooled_labels, require_label, spelt_as_in
from analysis.stats.estimate import Estimate
from analysis.study import Study, label_key

# One to test, one to choose channels on, and one to train on.
FEWEST_PARTICIPANTS = 3


@dataclass(frozen=True, eq=False, repr=False)
class Contrast:
    """The rows of a study that belong to one of two conditions. Too few are refused.

    Attributes
    ----------
    epochs
        Their signals. None where those were not asked for, or the sheet holds summaries.
    """

    study: Study
    settings: ContrastSettings
    epochs: Epochs | None = None

    def __post_init__(self) -> None:
        labels = (self.settings.positive, self.settings.negative)
        for label, count in zip(labels, self.n_participants, strict=True):
            if count < FEWEST_PARTICIPANTS:
                raise InputError(
                    f'{self.study.name}: too few participants: {count} with "{label}", where each '
                    f"condition needs at least {FEWEST_PARTICIPANTS}. Add participants."
                    + who_was_left_out(self.study)
                )
        self.covariates  # noqa: B018  (a wrong one is refused before the work)

    def __repr__(self) -> str:
        settings = self.settings
        return (
            f"<Contrast: {settings.positive} against {settings.negative}, {len(self.truth)} rows>"
        )

    @cached_property
    def truth(self) -> NDArray[np.bool_]:
        """Whether each row is in the positive condition."""
        return in_condition(self.study, self.settings.label, self.settings.positive)

    @cached_property
    def groups(self) -> NDArray[np.str_]:
        """Each row's participant."""
        return self.study.participants

    @property
    def n_participants(self) -> tuple[int, int]:
        """How many participants give the positive condition, and how many the negative."""
        negative, positive = (class_counts(self.truth, self.groups) > 0).sum(axis=0).tolist()
        return positive, negative

    @property
    def paired(self) -> bool:
        """Whether every participant gives both conditions equally often."""
        return is_balanced(self.truth, self.groups)

    @property
    def _epochs(self) -> Epochs:
        if self.epochs is None:
            raise InputError(f"{self.study.name} holds summaries, and so has no signals.")
        return self.epochs

    @property
    def signals(self) -> NDArray[np.float64]:
        """The epochs' signals, shaped (recordings, frames, channels), with the gaps filled."""
        return self._epochs.signals

    @property
    def missing(self) -> NDArray[np.bool_]:
        """The frames that were filled, shared gaps included."""
        return self._epochs.missing

    @property
    def channels(self) -> list[str]:
        """The signals' channels."""
        return self._epochs.channels

    @property
    def span_s(self) -> float:
        """The seconds used of every recording."""
        return self._epochs.span_s

    @cached_property
    def measures(self) -> pd.DataFrame:
        """Each recording's quality, length and lost frames. Summaries have no rows here."""
        return measure_recordings(self.study.recordings)

    @cached_property
    def confounds(self) -> list[Balance]:
        """The measures that follow the condition and were not evened out."""
        evened_out = ["duration", *["missingness"] * self.settings.share_gaps]
        return find_confounds(self.measures, self.truth, self.groups, evened_out=evened_out)

    @cached_property
    def covariates(self) -> pd.DataFrame:
        """The columns that define subgroups."""
        return read_covariates(self.study, self.settings.covariates)[0]

    def subgroups(
        self, estimates_on: Callable[[NDArray[np.intp]], Mapping[str, Estimate]]
    ) -> list[dict[str, Any]]:
        """Return a record for each subgroup, with what `estimates_on` gives for its rows."""
        rows = np.arange(len(self.truth))
        return list(subgroup_records(self.study, self.covariates, rows, estimates_on))


def in_condition(study: Study, label: str, typed: str) -> NDArray[np.bool_]:
    """Return which rows have the condition that a parameter names, or any of those it pools."""
    return study.matches(label, *pooled_labels(study.column(label), typed))


def select_conditions(study: Study, settings: ContrastSettings) -> Contrast:
    """Keep the rows of the two conditions, after `include` and `exclude`."""
    column = study.column(settings.label)
    settings = spelt_as_in(column, settings)
    label, positive, negative = settings.label, settings.positive, settings.negative
    sides = {
        "positive": pooled_labels(column, positive),
        "negative": pooled_labels(column, negative),
    }
    if both := set.intersection(*(set(map(label_key, side)) for side in sides.values())):
        raise InputError(f'positive and negative are both "{min(both)}". Name two conditions.')
    present = {label_key(value) for value in column} - {""}
    if len(present) == 1:
        raise InputError(
            f'{study.name}: every row has {label} "{present.pop()}", but a contrast needs two '
            "conditions. Add rows of the other, or name another column with the parameter label."
        )
    for parameter, side in sides.items():
        for name in side:
            require_label(study, label, name, parameter=parameter)
    study = settings.select_events(study)
    others = ~study.matches(label, *sides["positive"], *sides["negative"])
    return Contrast(
        study.without(others, f"{label} is neither {positive} nor {negative}"), settings
    )


def prepare_contrast(
    study: Study,
    settings: ContrastSettings,
    *,
    channels: Sequence[str] | None = None,
    fine_detail: bool = False,
) -> Contrast:
    """Return two conditions' signals, at one length and with their gaps shared and filled.

    Parameters
    ----------
    study, settings
        The settings name the conditions.
    channels, fine_detail
        As in `make_epochs`.

    Returns
    -------
    Contrast
        With ``epochs``, ``signals``, ``channels``, and each row's ``truth`` and ``groups``.

    Examples
    --------
    >>> from analysis.simulate import deception_study
    >>> prepare_contrast(deception_study(participants=3, duration_s=2), ContrastSettings())
    <Contrast: genuine against faked, 6 rows>
    """
    chosen = select_conditions(study, settings)
    epochs = make_epochs(
        chosen.study,
        end_s=settings.span_s,
        channels=channels,
        share_gaps=chosen.truth if settings.share_gaps else False,
        fine_detail=fine_detail,
        seed=settings.seed,
    )
    return Contrast(epochs.study, chosen.settings, epochs)
