"""Reading each file that a sheet names, once."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis import video
from analysis._runtime.files import files_hash
from analysis._runtime.pools import parallel_map
from analysis.errors import InputError
from analysis.io import read_recording
from analysis.io.code_events import units_in
from analysis.io.codes import FACS, Codes, frame_files, names_codes, read_codes
from analysis.loading.columns import time_columns
from analysis.loading.paths import FileFinder
from analysis.loading.problems import Problems, list_some, quote, rows_by
from analysis.recording import Recording
from analysis.video.pictures import content_hash

__all__ = ["LoadedFile", "gather_notes", "read_files", "read_row_codes"]

_MOST_NOTES = 8


class LoadedFile(NamedTuple):
    """A whole recording, with the SHA-256 of its file and a digest that its copies share."""

    name: str
    recording: Recording
    sha256: str
    fingerprint: str


class _Request(NamedTuple):
    path: Path
    name: str
    fps: float | None
    source: str | None
    face: str | None
    units: tuple[str, ...]
    extracted: Path | None = None
    until_s: float = 0
    clock: Recording | None = None


def read_files(
    table: pd.DataFrame, folder: Path, problems: Problems, appearance: Path | None = None
) -> dict[int, LoadedFile]:
    """Return each row's file, by row number. Rows whose file fails are recorded as problems.

    `appearance` is a folder in which extraction leaves what a detector is trained on.
    """
    wanted = _requests(table, "file", FileFinder(folder), problems)
    # A list of coded events does not say how long coding went on, but its rows do.
    _, end, onset, duration = time_columns(table)
    last = np.fmax(end, np.nansum([onset, duration], axis=0))
    ends = dict(zip(table.index.tolist(), last.tolist(), strict=True))
    wanted = {
        each._replace(until_s=max(map(ends.__getitem__, rows))): rows
        for each, rows in wanted.items()
    }
    detectors = table["detector"].to_dict() if "detector" in table and not appearance else {}
    extracted = _extract_videos(wanted, detectors, FileFinder(folder), appearance, problems)
    return _read_all(extracted, "Reading recordings", problems)


def read_row_codes(
    table: pd.DataFrame, files: Mapping[int, LoadedFile], folder: Path, problems: Problems
) -> dict[int, LoadedFile]:
    """Return the codes of each row that names some, frame for frame with the row's whole file."""
    wanted: dict[_Request, list[int]] = defaultdict(list)
    for request, rows in _requests(table, "codes", FileFinder(folder), problems).items():
        for row in filter(files.__contains__, rows):
            wanted[request._replace(source=FACS, clock=files[row].recording)].append(row)
    return _read_all(wanted, "Reading codes", problems)


def _read_all(
    wanted: dict[_Request, list[int]], description: str, problems: Problems
) -> dict[int, LoadedFile]:
    loaded: dict[int, LoadedFile] = {}
    outcomes = parallel_map(_read, list(wanted), description=description)
    for (request, rows), outcome in zip(wanted.items(), outcomes, strict=True):
        if isinstance(outcome, str):
            problems.add(rows, outcome, file=request.name)
        else:
            loaded |= dict.fromkeys(rows, outcome)
    return dict(sorted(loaded.items()))


def _requests(
    table: pd.DataFrame, column: str, finder: FileFinder, problems: Problems
) -> dict[_Request, list[int]]:
    columns = (
        table[name].to_numpy(object, na_value=None).tolist()
        if name in table
        else [None] * len(table)
        for name in (column, "fps", "source", "face", "coded_units")
    )
    alike = rows_by(zip(table.index.tolist(), zip(*columns, strict=True), strict=True))
    wanted: dict[_Request, list[int]] = defaultdict(list)
    for (typed, fps, source, face, listed), rows in alike.items():
        if not typed:
            continue
        try:
            path = finder.find(typed)
        except FileNotFoundError as error:
            problems.add(rows, str(error), file=finder.shown(typed, None))
            continue
        units = tuple(unit for unit, *_ in units_in(listed or ""))
        if (listed and len(units) != len(re.findall(r"\d+", listed))) or (listed and not units):
            problems.add(
                rows, f"coded_units is {quote(listed)}. List units, as in 4 6 7 or AU4+AU6."
            )
        options = fps if fps and fps > 0 else None, source or None, face or None, units
        wanted[_Request(path, finder.shown(typed, path), *options)] += rows
    return wanted


def _extract_videos(
    wanted: dict[_Request, list[int]],
    detectors: Mapping[int, str],
    finder: FileFinder,
    appearance: Path | None,
    problems: Problems,
) -> dict[_Request, list[int]]:
    ready: dict[_Request, list[int]] = {}
    batches: dict[tuple[str | None, float | None, str], dict[_Request, list[int]]] = {}
    for request, rows in wanted.items():
        if request.source == FACS or not video.shows_faces(request.path):
            ready[request] = rows
            continue
        for row in rows:
            options = request.face, request.fps, detectors.get(row, "")
            batches.setdefault(options, {}).setdefault(request, []).append(row)
    for (face, fps, typed), batch in batches.items():
        try:
            outcomes = video.extract_to_cache(
                [request.path for request in batch],
                face=face,
                fps=fps,
                detector=finder.find(typed) if typed else None,
                appearance=appearance,
            )
        except (InputError, FileNotFoundError) as error:
            file = "" if isinstance(error, InputError) else finder.shown(typed, None)
            problems.add([row for rows in batch.values() for row in rows], str(error), file=file)
            continue
        for (request, rows), outcome in zip(batch.items(), outcomes, strict=True):
            if outcome.table is None:
                fault = _without_name(str(outcome.error), request.path.name)
                problems.add(rows, fault, file=request.name)
            else:
                ready[request._replace(extracted=outcome.table)] = rows
    return ready


def _read(request: _Request) -> LoadedFile | str:
    """Return the file, or what is wrong with it."""
    path, name, fps, source, face, units, extracted, until_s, clock = request
    try:
        if extracted:
            recording = read_recording(extracted)
        elif clock:
            recording = read_codes(path, fps=fps, units=units, clock=clock)
        elif names_codes(path, source) or isinstance(
            recording := read_recording(path, fps=fps, source=source, face=face), Codes
        ):
            recording = _graded(read_codes(path, fps=fps, units=units, until_s=until_s))
        of_codes = path.is_dir() and not extracted
        sha256 = files_hash(frame_files(path)) if of_codes else content_hash(path)
    except InputError as error:
        return _without_name(str(error), path.name)
    except OSError as error:
        return f"it cannot be read ({error.strerror}). Check its permissions."
    return LoadedFile(name, recording, sha256, _fingerprint(recording, request, sha256))


def _graded(codes: Codes) -> Codes:
    """Drop the units that are present but never have an intensity, or they would seem absent."""
    never = codes.signals.columns[codes.ungraded.any() & ~(codes.signals > 0).any()]
    if len(never) == len(codes.channels):
        raise InputError(
            "no unit in it has an intensity, which the analyses need. Add letters, or name this "
            "file in the column codes, beside a recording."
        )
    notes = [f"left out, as they never have an intensity: {', '.join(never)}."] * bool(len(never))
    return replace(codes, signals=codes.signals.drop(columns=never), notes=(*codes.notes, *notes))


def _fingerprint(recording: Recording, request: _Request, sha256: str) -> str:
    """Return what copies share, though a spreadsheet saved one again or cut its pose."""
    values = np.ascontiguousarray(recording.unit_values.T, dtype=np.float32)
    highest = np.fmax.reduce(values, axis=1)
    # Files with no face can match to the byte without being copies, and no model sees them.
    if np.isnan(highest).all():
        return request.name
    # Nor are the codes of two faces that never moved.
    if recording.source == FACS and not (highest > 0).any():
        return request.name
    if not (highest > np.fmin.reduce(values, axis=1)).any():
        return sha256 + (request.face or "0")
    values[np.isnan(values)] = np.inf
    return hashlib.sha256(values.data).hexdigest()


def _without_name(message: str, name: str) -> str:
    return message.removeprefix(name).lstrip(":, ")


def gather_notes(files: Iterable[LoadedFile]) -> list[str]:
    """Return the readers' notes, one for each kind, with the files that it concerns."""
    kinds: dict[str, dict[str, str]] = defaultdict(dict)
    for file in files:
        for note in file.recording.notes:
            note = _without_name(note, file.name.rpartition("/")[2])
            kinds["".join(filter(str.isalpha, note))].setdefault(file.name, note)
    notes = []
    for by_file in kinds.values():
        (name, note), *others = by_file.items()
        if len(set(by_file.values())) == 1:
            notes.append(f"{list_some(list(by_file), 2)}: {note}")
        else:
            notes.append(f"{name}: {note} Likewise {list_some([name for name, _ in others], 2)}.")
    if len(notes) > _MOST_NOTES:
        more = len(notes) - _MOST_NOTES
        notes[_MOST_NOTES:] = [f"The table of facepain check has {more} more kinds of note."]
    return notes
