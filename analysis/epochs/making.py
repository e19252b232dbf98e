"""Recordings made comparable: the same length, the same channels and the same gaps.

Length and lost frames both differ between real pain and its absence, and either would let a
classifier succeed without reading the face.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.epochs import resampling
from analysis.epochs.choosing import (
    SHORT,
    choose_channels,
    measured,
    seconds,
    trial_bounds,
    who_was_left_out,
)
from analysis.epochs.container import Epochs
from analysis.epochs.ordering import row_keys
from analysis.epochs.resampling import FPS
from analysis.errors import InputError
from analysis.facs import action_units
from analysis.recording import Recording, Scale
from analysis.study import Study, label_key

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

LOWEST_COVERAGE = 0.5
FEWEST_FRAMES = 10
_BASELINE_S = (-2.0, 0.0)
_MOST_FRAMES_TO_SCALE_BY = 100_000


def make_epochs(
    study: Study,
    *,
    start_s: float = 0,
    end_s: float | None = None,
    baseline_s: tuple[float, float] | None = None,
    channels: Sequence[str] | None = None,
    share_gaps: bool | str | ArrayLike = True,
    fine_detail: bool = False,
    seed: int = 0,
) -> Epochs:
    """Cut an equal stretch from every row of a study, at 30 frames a second.

    Times count from the row's ``onset``, else its ``start``, else the file's start. A row with a
    face in under half of its stretch, or of its baseline, is left out and listed in ``left_out``.

    Parameters
    ----------
    study
        It needs recordings, not summaries.
    start_s, end_s
        The stretch. By default it ends with the shortest row, once those under half the median
        length are left out. A trial lasts for its ``duration``, or else until the next onset.
    baseline_s
        A stretch such as ``(-2, 0)``, whose mean over measured frames is subtracted.
    channels
        By default, every action unit, or channel of its own name, that all rows have.
    share_gaps
        Each row also takes the gaps of a row with the other of two labels, so that lost frames
        cannot give the label away. Name the column, or give a label for each row. By default it
        is ``condition``, where that has two labels. False keeps each row's own gaps.
    fine_detail
        Set this for a model that sees single frames and their place in the clip. Recordings of
        different rates are then first thinned to one, and shared gaps are not shifted.
    seed
        Seeds the choice of whose gaps a row takes, where its participant has no single partner.

    Returns
    -------
    Epochs

    Examples
    --------
    >>> from analysis.simulate import deception_study
    >>> study = deception_study(participants=4, duration_s=4)
    >>> make_epochs(study, start_s=1, end_s=3, channels=["AU04"]).signals.shape
    (8, 60, 1)
    """
    if not study.recordings:
        raise InputError(
            f"{study.name} holds a summary of each clip, but this analysis needs every frame. "
            'Give each row a "file".'
        )
    labels = pd.Series(_labels_to_share_by(study, share_gaps), list(study.rows))
    study = measured(study)
    bounds = _bounds(study)
    faceless = np.array([each.coverage < LOWEST_COVERAGE for each in study.recordings])
    faceless &= np.isnan(seconds(study, "onset"))
    reason = "a face in under half of the frames (check rotation and lighting)"
    study = _without(study, faceless, reason)
    for position, recording in enumerate(study.recordings):
        resampling.require_temporal_rate(recording, study.place(position))

    available = _available(bounds, start_s)
    study, frames = _equal_spans(study, available, start_s, end_s)
    chosen = choose_channels(study, channels)
    fps = resampling.common_rate(study.recordings, frames / FPS) if fine_detail else None
    origins = bounds["origin"][list(study.rows)].to_numpy()
    signals = _sample(study, chosen, origins + start_s, frames, fps)
    faults = {"a face in under half of the span that is used": _mostly_missing(signals)}
    if baseline_s is not None:
        before = _sample(study, chosen, origins + baseline_s[0], _baseline_frames(baseline_s), fps)
        faults["a face in under half of the baseline"] = _mostly_missing(before)
        known = ~np.isnan(before)
        count = known.sum(axis=1, keepdims=True)
        signals -= before.sum(axis=1, keepdims=True, where=known) / np.where(count, count, np.nan)
    reasons = np.select(list(faults.values()), list(faults), default="")
    for reason in faults:
        unusable = reasons == reason
        study, reasons = _without(study, unusable, reason), reasons[~unusable]
        signals = _rows(signals, ~unusable)

    missing = np.asarray(np.isnan(signals).all(axis=2))
    sides = labels[list(study.rows)].to_numpy()
    if missing.any() and len(set(sides)) == 2:
        order = np.argsort(row_keys(study), kind="stable")
        missing[order] = resampling.shared_gaps(
            missing[order],
            sides[order] == sides[0],
            study.participants[order],
            seed=seed,
            shift=not fine_detail,
        )
    for signal, gaps in zip(signals, missing, strict=True):
        signal[gaps] = np.nan
        signal[:] = resampling.fill_gaps(signal)
    unusable = np.asarray(np.isnan(signals[:, 0]).any(axis=1))
    study = _without(study, unusable, "a channel has no measured frame in the span that is used")
    signals, missing = _rows(signals, ~unusable), missing[~unusable]

    notes = _describe(study, chosen, signals, missing, available, fps, channels is None)
    study = replace(study, notes=study.notes + notes)
    scaling = None
    if study.recordings[0].scale is Scale.OWN:
        step = missing.size // _MOST_FRAMES_TO_SCALE_BY + 1
        scaling = resampling.intensity_scaling(signals[:, ::step].reshape(-1, len(chosen)))
    times, positions = start_s + np.arange(frames) / FPS, np.arange(len(signals))
    declined = share_gaps is False or share_gaps is None
    return Epochs(
        signals, missing, times, chosen, study.table, study, positions, scaling, fps, declined
    )


def default_baseline(
    study: Study, start_s: float, end_s: float | None, *, among: Study
) -> tuple[float, float] | None:
    """Return the 2 s before the onset, if every trial has them and they lie in no other epoch.

    `among` also holds the trials that are not analysed, since the face responds to those too.
    """
    onsets = seconds(study, "onset")
    firsts = np.array([recording.times[0] for recording in study.recordings])
    if not (onsets + _BASELINE_S[0] > firsts - 1 / FPS).all():
        return None
    _, frames = _equal_spans(study, _available(_bounds(study), start_s), start_s, end_s)
    # Another trial's epoch reaches the baseline if its onset is between these distances away.
    reach = np.array([_BASELINE_S[0] - start_s - frames / FPS, _BASELINE_S[1] - start_s])
    reach += np.array([0.5, -0.5]) / FPS
    everyone = pd.Series(seconds(among, "onset")).groupby(among.table["file"].to_numpy()).unique()
    for file, own in pd.Series(onsets).groupby(study.table["file"].to_numpy()):
        apart = everyone[file] - own.to_numpy()[:, None]
        if ((apart > reach[0]) & (apart < reach[1]) & (apart != 0)).any():
            return None
    return _BASELINE_S


def _bounds(study: Study) -> pd.DataFrame:
    return pd.DataFrame(trial_bounds(study), list(study.rows), ["origin", "end"])


def _available(bounds: pd.DataFrame, start_s: float) -> pd.Series:
    return (bounds["end"] - bounds["origin"] - start_s).mul(FPS).round().astype(int)


def _labels_to_share_by(study: Study, share_gaps: bool | str | ArrayLike) -> list[str]:
    if share_gaps is True and "condition" in study.table:
        return list(map(label_key, study.table["condition"]))
    if share_gaps is None or isinstance(share_gaps, bool):
        return [""] * len(study.table)
    labels = study.column(share_gaps) if isinstance(share_gaps, str) else np.ravel(share_gaps)
    keys = list(map(label_key, labels))
    if len(keys) != len(study.table) or len(set(keys)) > 2:
        raise InputError(
            f"share_gaps has {len(set(keys))} labels for {len(keys)} rows, but gaps are shared "
            f"between two labels, with one for each of the {len(study.table)} rows. Leave out the "
            "other rows first, or set share_gaps=False."
        )
    return keys


def _equal_spans(
    study: Study, available: pd.Series, start_s: float, end_s: float | None
) -> tuple[Study, int]:
    lengths = available[list(study.rows)].to_numpy()
    if end_s is None:
        short = lengths < np.median(lengths) / 2
        frames, reason = int(lengths[~short].min(initial=lengths.max())), SHORT
    else:
        frames, reason = round((end_s - start_s) * FPS), f"shorter than {end_s:g} s"
        # A response may outlast its trial, as long as the recording goes on.
        short = (lengths < frames) & np.isnan(seconds(study, "onset"))
        if short.all():
            raise InputError(
                f"The span is to end at {end_s:g} s, but the longest recording in {study.name} "
                f"lasts {start_s + lengths.max() / FPS:.2f} s. Lower span_s or end_s, or leave "
                "it out."
            )
    if frames < FEWEST_FRAMES:
        raise InputError(
            f"{study.name}: the span is {frames / FPS:.2f} s, but timing needs at least "
            f"{FEWEST_FRAMES / FPS:.2f} s. Use longer recordings, or raise span_s or end_s."
        )
    return study.without(short, reason), frames


def _baseline_frames(baseline_s: tuple[float, float]) -> int:
    if (frames := round((baseline_s[1] - baseline_s[0]) * FPS)) < 1:
        raise InputError(f"baseline_s is {baseline_s}. Give a start and a later end, as (-2, 0).")
    return frames


def _sample(
    study: Study, channels: list[str], starts_s: Floats, frames: int, fps: float | None
) -> Floats:
    signals = np.empty((len(starts_s), frames, len(channels)))
    rows_of: dict[Recording, list[int]] = {}
    for row, recording in enumerate(study.recordings):
        rows_of.setdefault(recording, []).append(row)
    for recording, rows in rows_of.items():
        source = resampling.low_pass(recording)
        source = resampling.at_rate(source, fps) if fps else source
        for row in rows:
            signals[row] = resampling.interpolate(source, channels, starts_s[row], frames)
    return signals


def _mostly_missing(signals: Floats) -> Mask:
    return np.asarray(np.isnan(signals).all(axis=2).mean(axis=1) > 1 - LOWEST_COVERAGE)


def _without(study: Study, unwanted: Mask, reason: str) -> Study:
    study = study.without(unwanted, reason)
    if unwanted.all():
        raise InputError(f"{study.name}: no recording can be used.{who_was_left_out(study)}")
    return study


def _rows(signals: Floats, wanted: Mask) -> Floats:
    """Keep the wanted rows by moving them up, since indexing would copy gigabytes."""
    for place, row in enumerate(np.flatnonzero(wanted)):
        signals[place] = signals[row]
    return signals[: wanted.sum()]


def _describe(
    study: Study,
    channels: list[str],
    signals: Floats,
    missing: Mask,
    available: pd.Series,
    common_fps: float | None,
    all_channels: bool,
) -> tuple[str, ...]:
    frames, lengths = signals.shape[1], available[list(study.rows)].to_numpy()
    notes = []
    if common_fps:
        notes.append(
            f"The frame rates differ, so every recording was first thinned to {common_fps:.4g} "
            "frames a second. Otherwise the model could tell them apart by their rate."
        )
    if missing.any():
        notes.append(
            f"{missing.mean():.1%} of the frames that are used lie in gaps; in "
            f"the worst recording, {missing.mean(axis=1).max():.1%}."
        )
    if n_cut := int((lengths > frames).sum()):
        notes.append(
            f"{n_cut} of {len(lengths)} recordings were cut to their first {frames / FPS:.1f} s, "
            f"which keeps {np.minimum(lengths, frames).sum() / lengths.sum():.0%} of the frames."
        )
    anywhere = {name for each in study.recordings for name in action_units(each.channels)}
    if all_channels and (dropped := sorted(anywhere - set(channels))):
        notes.append(f"Not in every file, and so not used: {', '.join(dropped)}.")
    by_channel = zip(channels, np.moveaxis(signals, 2, 0), strict=True)
    if flat := [name for name, rows in by_channel if not any(map(np.ptp, rows))]:
        notes.append(f"These channels never move: {', '.join(flat)}.")
    return tuple(notes)
