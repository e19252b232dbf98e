"""From a study to the rows that are decoded: their labels, features and simpler rivals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.epochs import Epochs, resample
from analysis.epochs.choosing import (
    choose_channels,
    cut_trials,
    measured,
    seconds,
    spelt_as_channel,
    trial_bounds,
    who_was_left_out,
)
from analysis.errors import InputError
from analysis.evaluation.confounds import RESTING, measure_recordings
from analysis.facs import POSE
from analysis.features.static import (
    pspi,
    pspi_channels,
    scaled_signals,
    static_features,
    summary_statistics,
)
from analysis.io.codes import PSPI, Codes
from analysis.models.sizes import require_size
from analysis.protocols.baselines import simple_features
from analysis.protocols.decoding.settings import DecodingSettings
from analysis.protocols.models import Model
from analysis.protocols.trials import Trials, prepare_trials
from analysis.recording import Recording
from analysis.study import Study, label_key

Floats = NDArray[np.float64]

MOST_CLASSES, MOST_FRAMES = 30, 250_000
CONTEXT_S = (0.5, 2.0)
"""A frame is described by its own values, and by their means over these stretches around it."""
_SPLITS = dict.fromkeys(("train", "training"), "train") | dict.fromkeys(("test", "testing"), "test")
_SPLITS |= dict.fromkeys(("validation", "valid", "val", "development", "dev"), "validation")


class Kind(StrEnum):
    """What is predicted."""

    CLASSES = "classes"
    LEVELS = "ordered levels"
    RATINGS = "ratings"
    FRAMES = "frames"


@dataclass(frozen=True, eq=False, repr=False)
class Target:
    """The trials or frames that are decoded.

    Attributes
    ----------
    study, positions
        The rows of the sheet that were kept, and the one that each trial or frame belongs to.
    labels, levels
        Each one's place in `levels` or, where those are empty, its number.
    X, simple
        What the model takes, and the features of each baseline.
    measures, evened_out
        The `CONFOUNDS` of each row of the sheet, and those that the model cannot see.
    trials, times
        The epochs and their baseline, or else each frame's time.
    """

    kind: Kind
    study: Study
    positions: NDArray[np.intp]
    labels: NDArray
    channels: list[str]
    X: Any
    simple: dict[str, Floats]
    measures: pd.DataFrame
    levels: list[str] = field(default_factory=list)
    evened_out: tuple[str, ...] = ("duration",)
    trials: Trials | None = None
    times: Floats | None = None

    @property
    def groups(self) -> NDArray[np.str_]:
        """Each trial's or frame's participant."""
        return self.study.participants[self.positions]

    @property
    def epochs(self) -> Epochs | None:
        """The trials' signals. None for frames, and for a sheet of summaries."""
        return self.trials.epochs if self.trials else None


def read_target(study: Study, settings: DecodingSettings, model: Model) -> Target:
    """Return what is to be decoded. A column of the sheet comes before a label in `codes`."""
    if settings.split:
        _check_split(settings.select_rows(study), settings.split)
    if label_key(settings.target) not in map(label_key, study.table) and any(study.codes):
        return _frames(study, settings)
    trials = prepare_trials(
        study,
        settings,
        settings.target,
        share_gaps=True,
        fine_detail=model.takes_signals,
        narrow=lambda trials: _usable(trials, settings),
    )
    if settings.personalise:
        usable = _varied(trials.study, trials.codes, np.arange(len(trials.codes)), settings)
        study = trials.study.without(~usable, _ONE_LEVEL)
        epochs = trials.epochs
        if epochs and not usable.all():
            epochs = replace(epochs[usable], study=study, positions=np.arange(usable.sum()))
        trials = replace(trials, study=study, epochs=epochs)
    study, epochs = trials.study, trials.epochs
    if epochs:
        windows = _windows(epochs)
        measures, channels = measure_recordings(windows.recordings), epochs.channels

        def frames_of(names: Sequence[str]) -> Iterator[Floats]:
            return (resample(each, names) for each in windows.recordings)

        simple = simple_features(windows, measures, frames_of)
        gaps = np.where(epochs.missing[:, :, None], np.nan, epochs.signals)
        simple["static"] = summary_statistics(gaps).reshape(len(gaps), -1)
        X = model.describe(epochs) if model.takes_signals else simple["static"]
        shared = len(trials.levels) == 2
        measures = measures if shared else measures.assign(missingness=epochs.missing.mean(axis=1))
    else:
        channels = choose_channels(study, settings.channels)
        measures, shared = measure_recordings([]), False
        X = static_features(study, channels).to_numpy()
        simple = simple_features(study, measures, lambda _: ()) | {"static": X}
    numbers = _ratings(trials, settings)
    own_level_removed = trials.baseline_s or settings.personalise
    ordered = settings.levels and len(trials.levels) > 2
    return Target(
        Kind.RATINGS if numbers is not None else Kind.LEVELS if ordered else Kind.CLASSES,
        study,
        np.arange(len(study.table)),
        trials.codes if numbers is None else numbers[trials.codes],
        channels,
        X,
        simple,
        measures,
        trials.levels if numbers is None else [],
        ("duration", *["missingness"] * shared, *(RESTING if own_level_removed else ())),
        trials,
    )


def _usable(trials: Trials, settings: DecodingSettings) -> Study:
    """Return the rows that can be decoded, or refuse them all before any signal is cut."""
    study = _unused(trials.study, settings)
    if study.summaries is not None:
        features = static_features(study, choose_channels(study, settings.channels))
        study = study.without(features.isna().any(axis=1), "a summary is empty")
    require_size(study)
    if _ratings(trials, settings) is None and len(trials.levels) > MOST_CLASSES:
        raise InputError(
            f"{trials.study.name}: {trials.column} has {len(trials.levels):,} classes, but the "
            f"limit is {MOST_CLASSES}. Name another target, or some of them as levels."
        )
    return study


def _ratings(trials: Trials, settings: DecodingSettings) -> Floats | None:
    """Return each level's number if the target is a rating: over two numbers, and no `levels`."""
    typed = pd.Series(trials.levels).str.replace(",", ".").str.replace("−", "-")
    numbers = pd.to_numeric(typed, errors="coerce").to_numpy(dtype=float)
    known = np.isfinite(numbers)
    if settings.levels or known.sum() <= max(2, len(known) / 2):
        return None
    if not known.all():
        row = int(np.argmax(~known[trials.codes]))
        raise InputError(
            f'{trials.study.place(row)}: {trials.column} is "{trials.levels[trials.codes[row]]}", '
            "but the others are numbers. Correct it, leave it empty, or name the classes as levels."
        )
    return numbers


def _windows(epochs: Epochs) -> Study:
    """Return the study with each trial's recording cut to its epoch. Clips stay whole."""
    onsets = seconds(epochs.study, "onset") + epochs.times[0]
    table = epochs.study.table.assign(onset=onsets, duration=epochs.span_s)
    return cut_trials(replace(epochs.study, table=table))


_ONE_LEVEL = "the participant gives one level only, which personalising would erase"


def _varied(
    study: Study, labels: NDArray, positions: NDArray[np.intp], settings: DecodingSettings
) -> NDArray[np.bool_]:
    """Return which rows of the sheet are of people who give several levels."""
    varies = pd.Series(labels).groupby(study.participants[positions]).nunique() > 1
    if varies.mean() < 0.5:
        raise InputError(
            f"{study.name}: {(~varies).sum():,} of {len(varies):,} participants give one value "
            f"of {settings.target}, so subtracting their own mean would remove what is to be "
            "predicted. Leave out personalise."
        )
    return varies[study.participants].to_numpy()


def split_sets(study: Study, column: str) -> NDArray[np.str_]:
    """Return ``train``, ``validation`` or ``test`` for each row, or "" where its cell is empty."""
    typed = study.column(column).map(label_key)
    sets = typed.map(_SPLITS | {"": ""})
    if sets.isna().any():
        row = int(sets.isna().argmax())
        raise InputError(
            f'{study.place(row)}: {column} is "{study.column(column)[row]}", but a split holds '
            "train, validation or test. Correct it, or leave it empty to leave the row out."
        )
    return sets.to_numpy(dtype=str)


def _check_split(study: Study, column: str) -> None:
    sets = split_sets(study, column)
    trained = np.isin(study.participants, study.participants[sets == "train"])
    scored = scored_set(sets)
    if (both := trained & (sets == scored)).any():
        raise InputError(
            f'{study.place(int(both.argmax()))}: participant "{study.participants[both][0]}" is in '
            f"both train and {scored}, so the model would be tested on a face that it has seen. "
            f"Give all of a participant's rows one {column}."
        )


def scored_set(sets: NDArray[np.str_]) -> str:
    """Return which set is scored. Beside a test set, a validation set is not used."""
    return "test" if "test" in sets else "validation"


def _unused(study: Study, settings: DecodingSettings) -> Study:
    """Leave out the rows that a fixed split neither trains on nor scores."""
    if not settings.split:
        return study
    sets = split_sets(study, settings.split)
    scored = scored_set(sets)
    return study.without(
        ~np.isin(sets, ("train", scored)), f"{settings.split} is neither train nor {scored}"
    )


def _frames(study: Study, settings: DecodingSettings) -> Target:
    if settings.levels or settings.baseline_s not in ("auto", None) or settings.permutations:
        raise InputError(
            f"{settings.target} labels each frame, so levels, baseline_s and permutations do not "
            "apply. Leave them out; personalise takes off each person's own level."
        )
    study = measured(_unused(settings.select_rows(study), settings))
    coded = [_frame_labels(each, settings.target) if each else None for each in study.codes]
    if all(each is None for each in coded):
        named = sorted({name for each in study.codes if each for name in each.channels})
        raise InputError(
            f'{study.name} has no column "{settings.target}", and its codes do not give it. Name a '
            f"column as target, or one of: {', '.join(named)}. The PSPI needs AUs 4, 6 or 7, 9 or "
            "10, and 43."
        )
    channels, bounds = choose_channels(study, settings.channels), trial_bounds(study)
    if settings.end_s is not None:
        bounds[:, 1] = bounds[:, 0] + settings.end_s
    labels, kept = {}, {}
    for row, recording, given, (start, end) in zip(
        study.rows, study.recordings, coded, bounds, strict=True
    ):
        labels[row] = np.full(len(recording.times), np.nan) if given is None else given
        times = recording.times + 1e-6
        known = np.isfinite(labels[row]) & np.isfinite(scaled_signals(recording, channels)).all(1)
        kept[row] = known & (times >= start + settings.start_s) & (times < end)
    empty = [not each.any() for each in kept.values()]
    study = study.without(empty, f"no frame has both a face and {settings.target}")
    if all(empty):
        raise InputError(f"{study.name}: no frame can be used.{who_was_left_out(study)}")

    def gather() -> tuple[Floats, NDArray[np.intp]]:
        parts = [labels[row][kept[row]] for row in study.rows]
        return np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))

    if settings.personalise:
        study = study.without(~_varied(study, *gather(), settings), _ONE_LEVEL)
    truth, positions = gather()
    if len(truth) > MOST_FRAMES:
        raise InputError(
            f"{study.name} has {len(truth):,} labelled frames, but the limit is {MOST_FRAMES:,}. "
            "Choose some with include, or with start_s and end_s."
        )
    rows = [
        (recording, kept[row]) for row, recording in zip(study.rows, study.recordings, strict=True)
    ]

    def values(names: Sequence[str]) -> Floats:
        return np.vstack([scaled_signals(recording, names)[used] for recording, used in rows])

    X = np.vstack([_in_context(recording, channels)[used] for recording, used in rows])
    simple = {"frame": X[:, : len(channels)]}
    if pose := [name for name in study.channels if name in POSE]:
        simple["pose"] = values(pose)
    if pain := pspi_channels(study.channels):
        simple["pspi"] = pspi(values(pain), pain)[:, None]
    total = sum(len(used) for _, used in rows)
    note = f"{len(truth):,} of these rows' {total:,} frames are used: they have a face and a label."
    return Target(
        Kind.FRAMES,
        replace(study, notes=(*study.notes, note)),
        positions,
        truth,
        channels,
        X,
        simple,
        measure_recordings(cut_trials(study).recordings),
        evened_out=("duration", "missingness", *(RESTING if settings.personalise else ())),
        times=np.concatenate([recording.times[used] for recording, used in rows]),
    )


def _frame_labels(codes: Recording, target: str) -> Floats | None:
    """Return a label for each frame, NaN where there is none, or None if the codes lack it."""
    if (name := spelt_as_channel(target, codes.channels)) in codes.channels:
        return codes.signals[name].to_numpy(dtype=float)
    if label_key(target) != label_key(PSPI) or not (units := pspi_channels(codes.channels)):
        return None
    # A coder marks the eyes as closed or not, and usually gives no letter.
    closed = codes.present if isinstance(codes, Codes) else np.sign(codes.signals)
    return pspi(codes.signals[units].assign(**{units[-1]: 5 * closed[units[-1]]}), units)


def _in_context(recording: Recording, channels: Sequence[str]) -> Floats:
    x = pd.DataFrame(scaled_signals(recording, channels))
    fps = recording.fps if len(x) > 1 else 0
    widths = (2 * round(span_s * fps / 2) + 1 for span_s in CONTEXT_S)
    return np.hstack([x, *(x.rolling(n, min_periods=1, center=True).mean() for n in widths)])
