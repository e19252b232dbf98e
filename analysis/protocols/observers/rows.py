"""Which judgements are analysed, and which observer and video each belongs to."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.errors import InputError
from analysis.judgements import Judgements
from analysis.loading.judgements import check_judgements
from analysis.protocols.observers.settings import ObserversSettings
from analysis.stats.crossed import FIXED
from analysis.study import Study, label_key

__all__ = ["prepare_rows", "with_system"]


def with_system(
    judgements: Judgements,
    study: Study,
    scores: ArrayLike,
    settings: ObserversSettings | None = None,
) -> Judgements:
    """Return the judgements with a system's: it answers `positive` where its score is above 0.

    `scores` are held-out scores for the rows of `study`, which has a ``condition`` column. A
    recording's ``file`` is its name in ``video``.
    """
    settings = settings or ObserversSettings()
    labels = label_key(settings.positive), label_key(settings.negative)
    answers = {
        "observer": settings.system,
        "video": study.table["file"].to_numpy(),
        "truth": study.column("condition").map(label_key).to_numpy(),
        "answer": np.where(np.asarray(scores) > 0, *labels),
        "filmed": study.participants,
    }
    rows = pd.DataFrame(answers, judgements.table.index.max() + 1 + np.arange(len(study.table)))
    table = pd.concat([judgements.table, rows]).fillna("")
    return replace(judgements, table=table, simulated=judgements.simulated or study.simulated)


def prepare_rows(
    judgements: Judgements, settings: ObserversSettings
) -> tuple[pd.DataFrame, list[str]]:
    """Return the checked rows as `evaluation.judging` takes them, and notes on the others."""
    table, name = judgements.table, judgements.name
    by_system = table["observer"].map(cache(label_key)) == label_key(settings.system)
    chosen, reasons = _select(table[~by_system], name, settings)
    table = pd.concat([chosen, table[by_system]])
    by_system = by_system[table.index]
    # An experiment without training needs no phases.
    unphased = (table["phase"] == "").groupby(table["experiment"]).transform("all")
    table = table.assign(phase=table["phase"].mask(unphased, "test"))
    labels = settings.positive, settings.negative
    check_judgements(table, name, labels=labels, by_system=by_system)

    answered = table["answer"] != ""
    reasons["no answer"] = int((~answered).sum())
    table, by_system = table[answered], by_system[answered]
    _require_both_conditions(table[~by_system], name, settings, whose="observers'")
    if by_system.any():
        _require_both_conditions(table[by_system], name, settings, whose="system's")
        if settings.system_accuracy is not None:
            raise InputError(
                f'{name} has rows of "{settings.system}", and system_accuracy is given too. Leave '
                "out the one or the other."
            )
    rows = table.assign(
        positive=table["truth"] == label_key(settings.positive),
        correct=table["answer"] == table["truth"],
        paired=table["paired_with"] != "",
        observer_code=np.where(by_system, FIXED, pd.factorize(table["observer"])[0]),
        video_code=_video_codes(table),
    )
    left_out = [f"Rows left out ({reason}): {n:,}." for reason, n in reasons.items() if n]
    return rows, left_out + _notes(table[~by_system])


def _select(
    table: pd.DataFrame, name: str, settings: ObserversSettings
) -> tuple[pd.DataFrame, Counter[str]]:
    """Apply `include` and `exclude` as to a study whose participants are the observers."""
    if not settings.include and not settings.exclude:
        return table, Counter()
    named = {"file": table["video"], "participant": table["observer"]}
    study = pd.DataFrame(named | dict(table.items())).reset_index(drop=True)
    kept = settings.select_rows(Study(study, [], table.index.tolist(), name=name))
    return table.loc[list(kept.rows)], Counter(exclusion.reason for exclusion in kept.left_out)


def _require_both_conditions(
    table: pd.DataFrame, name: str, settings: ObserversSettings, *, whose: str
) -> None:
    for label in (settings.positive, settings.negative):
        if not ((table["truth"] == label_key(label)) | (table["paired_with"] != "")).any():
            raise InputError(
                f'{name}: none of the {whose} answers is about a video whose truth is "{label}", '
                "so skill cannot be told from bias. Add judgements of both conditions."
            )


def _video_codes(table: pd.DataFrame) -> np.ndarray:
    """Number the units that were sampled: the people filmed if known, else videos or pairs."""
    filmed = table["filmed"].mask(table["filmed"] == "")
    filmed = filmed.fillna(filmed.groupby(table["video"]).transform("first"))
    other = table["paired_with"]
    video = table["video"].where((other == "") | (table["video"] < other), other)
    return pd.factorize(("person " + filmed).fillna("video " + video))[0]


def _notes(people: pd.DataFrame) -> list[str]:
    notes = []
    sitting = ["experiment", "phase", "observer", "video", "paired_with"]
    if repeats := people.duplicated(sitting).sum():
        notes.append(
            f"Rows that repeat an observer's judgement of a video in the same phase: {repeats:,}. "
            "They are kept, and count as no new observer or video."
        )
    if shared := (people.groupby("observer")["experiment"].nunique() > 1).sum():
        notes.append(
            f"Observers' names found in more than one experiment: {shared:,}. Each is taken as one "
            "person. If they are different people, give them different names."
        )
    return notes
