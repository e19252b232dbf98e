"""The events that a model is given: reading, measuring and recognising them."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis import video
from analysis._runtime.files import file_hash
from analysis.errors import InputError
from analysis.features.static import static_features
from analysis.io import is_export, read_recording
from analysis.io.trackers import PLAIN, named_tracker
from analysis.loading import load_study
from analysis.loading.paths import sheets_in
from analysis.recording import SIMULATED, Recording
from analysis.saved_models.model import PainModel, Signals
from analysis.study import Study, label_key


def load_events(
    path: str | Path,
    *,
    fps: float | None = None,
    source: str | None = None,
    face: str | None = None,
    columns: str | None = None,
    channels: Sequence[str] | None = None,
) -> Study:
    """Read a study sheet, or one recording or video as a study of one event.

    Parameters
    ----------
    path
        A sheet, its folder, an export or a video.
    fps, source, face
        As in `read_recording`, for one recording only.
    columns, channels
        As in `load_study`, for a sheet only.

    Returns
    -------
    Study

    Examples
    --------
    >>> from analysis.simulate import pediatric_study, write_study
    >>> _ = write_study(pediatric_study(participants=2, ongoing_s=2), "clinic")
    >>> len(load_events("clinic").table), len(load_events("clinic/C001-event1-ongoing.csv").table)
    (18, 1)
    """
    path = Path(path).expanduser()
    if path.is_file() and path.suffix.lower() in video.VIDEO_SUFFIXES:
        recording = read_recording(video.extract_cached([path], face=face)[0])
    elif path.is_file() and is_export(path) and path not in sheets_in(path.parent):
        try:
            recording = read_recording(path, fps=fps, source=source, face=face)
        except InputError as error:
            hint = " For one recording, use --fps or --face." * ("study sheet" in str(error))
            raise InputError(f"{error}{hint}") from None
    elif (fps, source, face) == (None, None, None):
        return load_study(path, columns=columns, channels=channels)
    else:
        raise InputError(
            f"fps, source and face describe one recording, but {path.name} is not one. In a study "
            "sheet, give them as columns."
        )
    return Study(
        pd.DataFrame({"file": [path.name], "participant": [""]}),
        [recording],
        rows=[1],
        simulated=recording.source == SIMULATED,
        name=path.name,
        notes=recording.notes,
        hashes={path.name: file_hash(path)},
    )


def describe_signals(study: Study) -> Signals:
    """Return a study's tracker and scale. Summaries have a tracker only by a `source` column."""
    if study.summaries is None:
        first = study.recordings[0]
        tracker = None if first.source == PLAIN.source else first.tracker
        return Signals(form="frames", tracker=tracker, scale=first.scale, stand_ins=first.stand_ins)
    typed = {label_key(source) for source in study.table.get("source", [])} - {""}
    known = {source: named_tracker(source) for source in typed}
    names = sorted({tracker.source if tracker else source for source, tracker in known.items()})
    if len(names) > 1:
        raise InputError(
            f"{study.name} mixes trackers ({', '.join(names)}), but a model is for one. Put them "
            "in separate sheets."
        )
    return Signals(
        form="summaries",
        tracker=next((name for name in names if name != PLAIN.source), None),
        scale=None,
        stand_ins=any(tracker.stand_ins for tracker in known.values() if tracker),
    )


def is_simulated(study: Study) -> bool:
    """Return whether the sheet's `simulated` column or its signals' source says so."""
    return study.simulated or describe_signals(study).tracker == SIMULATED


def measure_events(recordings: Sequence[Recording]) -> pd.DataFrame:
    """Return each event's ``start_s``, ``end_s``, ``face_coverage`` and ``frames`` with a face."""
    rows = [
        (each.times[0], each.times[0] + each.duration_s, each.coverage, each.face_found.sum())
        for each in recordings
    ]
    names = ["start_s", "end_s", "face_coverage", "frames"]
    return pd.DataFrame(np.reshape(rows, (-1, len(names))), columns=names)


def event_features(study: Study, channels: Sequence[str], names: Sequence[str]) -> pd.DataFrame:
    """Return the named features of every row, NaN where a row lacks one."""
    complete = [
        each
        if set(channels) <= set(each.channels)
        else replace(each, signals=each.signals.reindex(columns=channels))
        for each in study.recordings
    ]
    return static_features(replace(study, recordings=complete), channels)[list(names)]


def event_digests(study: Study, features: pd.DataFrame) -> list[set[str]]:
    """Return digests by which a row is recognised, without keeping anything about the child.

    That of its file survives renaming and another cut, and that of its features survives saving
    the file again. Names are not used: "C007" is easily guessed back, and two studies may have one.
    Events with no face, or with 0 throughout, are alike, so they have none.
    """
    # To six decimals, all events in a tiny unit would be alike.
    digits = "{:z.6g}" if study.own_units else "{:z.6f}"
    as_text = ",".join([digits] * features.shape[1]).format
    values = features.sort_index(axis="columns").to_numpy()
    rows = zip(study.table["file"], values.tolist(), np.nan_to_num(values).any(axis=1), strict=True)
    return [
        {_digest(text) for text in (as_text(*row), study.hashes.get(file)) if text and measured}
        for file, row, measured in rows
    ]


def of_training_children(
    model: PainModel, digests: Sequence[Collection[str]], participants: NDArray[np.str_]
) -> NDArray[np.bool_]:
    """Return which events belong to a child who has any file or event that the model knows."""
    known = set(model.fingerprints)
    recognised = np.array([not known.isdisjoint(each) for each in digests], dtype=bool)
    return np.isin(participants, participants[recognised])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
