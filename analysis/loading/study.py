"""Putting a sheet and its files together as a Study."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from analysis._runtime.files import file_hash
from analysis.errors import InputError
from analysis.facs import channel_name
from analysis.io.codes import FACS, frame_files
from analysis.io.grid import is_total
from analysis.io.numerals import NumberReader
from analysis.loading import leaks
from analysis.loading.columns import (
    COLUMNS,
    NUMERIC,
    add_stray_ratings,
    merge_spellings,
    note_near_misses,
    of_kind,
    parse_pairs,
    require_headers,
    standard_headers,
    type_columns,
    type_covariates,
)
from analysis.loading.events import check_hour_cells, cut_codes, cut_events, note_open_events
from analysis.loading.files import LoadedFile, gather_notes, read_files, read_row_codes
from analysis.loading.paths import FileFinder, find_sheet
from analysis.loading.problems import Problems, list_some, quote
from analysis.loading.sheet import Sheet, header_key, read_sheet
from analysis.loading.summaries import named_summaries, read_summaries, summary_headers
from analysis.study import Study, label_key
from analysis.video.pictures import picture_files

__all__ = ["build_study", "load_study", "load_with_appearance", "study_files"]


def load_study(
    path: str | Path,
    *,
    columns: Mapping[str, str] | Iterable[str] | None = None,
    channels: Iterable[str] | None = None,
) -> Study:
    """Read a study sheet and every recording that it names.

    Parameters
    ----------
    path
        The sheet, or the folder that holds it as ``study.csv`` or ``study.xlsx``. It has a row a
        recording, event or trial, with ``participant`` and either ``file`` or summaries.
    columns
        The sheet's own header for standard columns: ``{"participant": "ID"}``,
        ``["participant=ID"]`` or ``"participant=ID,self_report=NRS"``.
    channels
        In a sheet with no ``file``, the columns that are summaries under their own names. It
        changes nothing if it names only action units and head pose, or if the sheet has files.

    Returns
    -------
    Study
        Empty numeric cells are NaN in its table, and empty text is ``""``.

    Raises
    ------
    InputError
        With every problem of the sheet and its files, by row.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "study.csv").write_text("ID,age,EMG\\n007,21,0.4\\n012,34,0.9")
    ...     study = load_study(folder, columns={"participant": "ID"}, channels=["EMG"])
    >>> study.table[["participant", "age"]].join(study.summaries)
      participant   age  EMG_mean
    0         007  21.0       0.4
    1         012  34.0       0.9
    """
    sheet_path = find_sheet(path)
    study = build_study(_read(sheet_path, columns), sheet_path.parent, channels)
    return replace(study, hashes={sheet_path.name: file_hash(sheet_path), **study.hashes})


def load_with_appearance(path: str | Path, columns: str | None, appearance: Path) -> Study:
    """Do as `load_study`, and leave each video's `appearance_file` in a folder."""
    sheet_path = find_sheet(path)
    sheet = _read(sheet_path, columns)
    if not ("file" in sheet.table and "codes" in sheet.table and sheet.table["codes"].any()):
        raise InputError(
            f"{sheet.name} needs the columns file and codes to train a detector: a video, picture "
            "or folder of pictures, and the file of its FACS codes. Add them."
        )
    return build_study(sheet, sheet_path.parent, appearance=appearance)


def study_files(
    path: str | Path, *, columns: Mapping[str, str] | Iterable[str] | None = None
) -> list[Path]:
    """List a study's sheet and those of its files that exist, without reading the files.

    Parameters
    ----------
    path, columns
        As for `load_study`.

    Returns
    -------
    list of Path
        The sheet first, and each file once.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "study.csv").write_text("file,participant\\ngone.csv,P1")
    ...     [path.name for path in study_files(folder)]
    ['study.csv']
    """
    sheet_path = find_sheet(path)
    finder, found = FileFinder(sheet_path.parent), [sheet_path]
    table = _read(sheet_path, columns).table
    for typed in filter(None, pd.unique(table[of_kind(table.columns, "path")].to_numpy().ravel())):
        with suppress(FileNotFoundError):
            path = finder.find(typed)
            found += frame_files(path) + picture_files(path) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def _read(path: Path, columns: Mapping[str, str] | Iterable[str] | None) -> Sheet:
    renames = parse_pairs(columns, "columns")
    if templates := [theirs for theirs in renames.values() if re.search(r"\{\w+\}", theirs)]:
        raise InputError(
            f"columns has {quote(templates[0])}, but a study sheet has a row an event. Turn a row "
            "a participant into one with: facepain init FOLDER --ratings FILE --column …"
        )
    sheet = read_sheet(path, expected=[*renames.values(), *COLUMNS])
    require_headers(sheet, renames, "columns")
    return standard_headers(sheet, renames)


def build_study(
    sheet: Sheet,
    folder: Path,
    channels: Iterable[str] | None = None,
    *,
    appearance: Path | None = None,
) -> Study:
    """Return the study that a sheet with standard headers describes, its files in `folder`."""
    cells = sheet.table
    if "codes" in of_kind(cells.columns) and not _names_files(cells["codes"], folder):
        cells = cells.rename(columns={"codes": "codes_as_typed"})
    units = {} if "file" in cells else summary_headers(cells)
    summarised = {} if "file" in cells else named_summaries(sheet, channels) or units
    _require_columns(sheet, ["participant"] if summarised else ["file", "participant"])

    problems = Problems(sheet.name)
    headers = [*of_kind(cells.columns, *NUMERIC), *summarised]
    numeric = {cell for header in headers for cell in cells[header].unique().tolist()}
    numbers = NumberReader(numeric)
    table = type_columns(cells.drop(columns=[*units, *summarised]), numbers, problems)
    table["participant"], notes = merge_spellings(table["participant"])
    leaks.refuse_padded_names(table["participant"], problems)
    notes += note_near_misses(list(table))
    table = type_covariates(table, numeric)

    if summarised:
        study = _from_summaries(
            table, *read_summaries(cells, summarised, numbers, problems), problems
        )
    else:
        study = _from_files(sheet, table, folder, problems, appearance)
    conditions = cells["condition"].tolist()[::-1] if "condition" in cells else []
    spellings = dict(zip(map(cache(label_key), conditions), conditions, strict=True))
    return replace(study, notes=(*notes, *study.notes), spellings=spellings)


def _names_files(cells: pd.Series, folder: Path) -> bool:
    """Return False for a lab's own codes, such as diagnoses, which are only a covariate."""
    typed = set(cells) - {""}
    like_paths = any(re.search(r"[/\\]|\.[a-zA-Z]{3,4}$", cell) for cell in typed)
    return like_paths or not typed or bool(typed & {path.name for path in folder.iterdir()})


def _require_columns(sheet: Sheet, required: list[str]) -> None:
    if "file" not in sheet.table and {"observer", "answer"} <= set(map(header_key, sheet.table)):
        raise InputError(
            f"{sheet.name} holds observers' judgements, not recordings. Analyse it with: "
            "facepain run observers --study PATH --out DIR"
        )
    clocks = {"frame", "timestamp", "timecode", "video_time"} & set(map(header_key, sheet.table))
    if clocks and not {"file", "participant"} & set(sheet.table):
        raise InputError(
            f"{sheet.name} looks like a tracker's export, but a study sheet is expected, with "
            "the columns file and participant. Draft one with: facepain init FOLDER"
        )
    if absent := [name for name in required if name not in sheet.table]:
        found = list_some([quote(header) for header in sheet.table], 12)
        raise InputError(
            f"{sheet.name}: the header row has no column {' or '.join(map(quote, absent))}; it "
            f"has {found}. A study sheet needs participant, and either file or action units such "
            "as AU04 (or columns that the parameter channels names). Add the column, set the "
            f'parameter columns to "{absent[0]}=HEADER", or draft a sheet with: '
            "facepain init FOLDER"
        )


def _from_files(
    sheet: Sheet, table: pd.DataFrame, folder: Path, problems: Problems, appearance: Path | None
) -> Study:
    files = read_files(table, folder, problems, appearance)
    codes = read_row_codes(table, files, folder, problems)
    notes = check_hour_cells(sheet, table, files, problems)
    events = cut_events(sheet, table, files, problems)
    leaks.refuse_repeated_files(table, files, events, problems)
    leaks.refuse_shared_codes(table, codes, problems)
    simulated = leaks.is_simulated(table, files, problems)
    leaks.refuse_mixed_trackers(files, problems)
    add_stray_ratings(table, problems)
    problems.raise_any()
    read = dict.fromkeys([*files.values(), *codes.values()])
    if codes:
        table["codes"] = [codes[row].name if row in codes else "" for row in table.index]
    return Study(
        table.assign(file=[file.name for file in files.values()]).reset_index(drop=True),
        recordings=list(events.values()),
        rows=table.index.tolist(),
        simulated=simulated,
        name=sheet.name,
        notes=(*notes, *note_open_events(table), *_note_unlike_units(read), *gather_notes(read)),
        hashes={file.name: file.sha256 for file in read},
        codes=cut_codes(table, codes),
    )


def _note_unlike_units(files: Iterable[LoadedFile]) -> list[str]:
    units = [set(file.recording.channels) for file in files if file.recording.source == FACS]
    unlike = sorted(set.union(*units) - set.intersection(*units)) if units else []
    return [
        f"Only some files of codes have {list_some(unlike, 8)}. If the others' coders looked for "
        "these and saw none, list the coded units in the column coded_units."
    ] * bool(unlike)


def _from_summaries(
    table: pd.DataFrame, summaries: pd.DataFrame, notes: list[str], problems: Problems
) -> Study:
    for row in table.index[table["participant"].map(is_total)]:
        problems.add(row, "this is a row of totals or means, not a participant. Remove it.")
    incomplete = summaries.isna().any(axis="columns")
    leaks.refuse_repeated_summaries(table[~incomplete], summaries[~incomplete], problems)
    simulated = leaks.is_simulated(table, {}, problems)
    if incomplete.all():
        problems.add([], "every row lacks some channel. Remove the incomplete columns.")
    add_stray_ratings(table, problems)
    problems.raise_any()
    table.insert(0, "file", [f"row {row}" for row in table.index])
    study = Study(
        table.reset_index(drop=True),
        recordings=[],
        rows=table.index.tolist(),
        simulated=simulated,
        name=problems.name,
        summaries=summaries.reset_index(drop=True),
        notes=tuple(notes),
    )
    what = "action unit or pose" if all(map(channel_name, study.channels)) else "channel's"
    return study.without(incomplete, f"an empty {what} cell")
