"""Mistakes in a sheet that would let a model score well by something other than the face."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache

import pandas as pd

from analysis.facs import action_units
from analysis.loading.files import LoadedFile
from analysis.loading.problems import Problems, list_some, name_rows, quote, rows_by
from analysis.recording import SIMULATED, Recording
from analysis.study import label_key

__all__ = [
    "is_simulated",
    "refuse_mixed_trackers",
    "refuse_padded_names",
    "refuse_repeated_files",
    "refuse_repeated_summaries",
    "refuse_shared_codes",
]

_COUNTED_TWICE = "which would count it twice. Remove the repeat"
_PRECISE_VALUES = 3


def refuse_padded_names(participants: pd.Series, problems: Problems) -> None:
    """Record names such as 007 and 7, or "P 1" and P1, which may or may not be one person."""
    spellings: dict[str, dict[str, int]] = defaultdict(dict)
    for row, name in participants.drop_duplicates().items():
        key = re.sub(r"(?<![\d.])0+(?=\d)|(?<=[^\W\d])[ _-]| (?!\d)", "", label_key(name))
        spellings[key][name] = row
    for rows in spellings.values():
        if len(rows) > 1:
            problems.add(
                rows.values(),
                f"participants {' and '.join(map(quote, rows))} differ only in padding. If they "
                "are one person, spell them alike; if not, give them clearly different names.",
            )


def refuse_repeated_files(
    table: pd.DataFrame,
    files: Mapping[int, LoadedFile],
    events: Mapping[int, Recording],
    problems: Problems,
) -> None:
    """Record a recording that stands under two participants, and an event that stands twice."""
    participants = table["participant"].astype(object).to_dict()
    onsets = table["onset"].dropna().to_dict() if "onset" in table else {}
    span = cache(lambda event: (event.times[0], len(event.times)))
    by_content = rows_by((row, file.fingerprint) for row, file in files.items())
    for rows in (rows for rows in by_content.values() if len(rows) > 1):
        names = list(dict.fromkeys(files[row].name for row in rows))
        people = list(dict.fromkeys(filter(None, map(participants.get, rows))))
        if len(people) > 1:
            what = names[0] if len(names) == 1 else f"identical contents ({list_some(names)})"
            problems.add(
                rows,
                f"participants {list_some([quote(name) for name in people])} have {what} in "
                "common, so a model would be tested on a face that it was trained on. Correct "
                "the file or the participant. If the file shows two people, fill in face.",
            )
            continue
        by_span = rows_by(
            (row, (span(events[row]), onsets.get(row))) for row in rows if row in events
        )
        for same in (same for same in by_span.values() if len(same) > 1):
            names = list(dict.fromkeys(files[row].name for row in same))
            what = names[0] if len(names) == 1 else f"identical contents, {list_some(names)}"
            problems.add(
                same,
                f"duplicate rows name the same recording ({what}), {_COUNTED_TWICE}, or give "
                "each event its own start and end, or each trial its own onset.",
            )


def refuse_shared_codes(
    table: pd.DataFrame, codes: Mapping[int, LoadedFile], problems: Problems
) -> None:
    """Record a file of codes that labels two people, as a cell that was copied down does."""
    # Many people's pictures may well share the codes of one frame, such as a neutral face's.
    moving = ((row, file.name) for row, file in codes.items() if len(file.recording.signals) > 1)
    for name, rows in rows_by(moving).items():
        if len(rows) > 1 and table["participant"].loc[rows].nunique() > 1:
            problems.add(
                rows,
                f"several participants have the codes {name}, but it holds one face. Correct it.",
            )


def refuse_repeated_summaries(
    table: pd.DataFrame, summaries: pd.DataFrame, problems: Problems
) -> None:
    """Record rows that are alike throughout, or in values too precise to agree by chance."""
    precise = (summaries.notna() & (summaries != summaries.round(2))).sum(axis=1) >= _PRECISE_VALUES
    by_content: dict[tuple, list[int]] = defaultdict(list)
    described = zip(table.index, table.to_numpy(str), summaries.to_numpy(), precise, strict=True)
    for row, cells, values, is_precise in described:
        by_content[values.tobytes(), None if is_precise else tuple(cells)].append(row)
    # Trials with no number, told apart by one or two values alone, will sometimes tie.
    unnumbered = len({cells for _, cells in by_content}) < len(by_content)
    if unnumbered and summaries.shape[1] < _PRECISE_VALUES:
        return
    for rows in (rows for rows in by_content.values() if len(rows) > 1):
        problems.add(
            rows,
            f"duplicate rows hold the identical values of one clip, {_COUNTED_TWICE}. If they "
            "are different clips, check the values and add a column that tells them apart.",
        )


def is_simulated(table: pd.DataFrame, files: Mapping[int, LoadedFile], problems: Problems) -> bool:
    """Return whether the study is simulated, and record it if only a part is."""
    marked = set(table.index[table["simulated"]]) if "simulated" in table else set()
    marked |= {row for row, file in files.items() if file.recording.source == SIMULATED}
    real = set(files if "file" in table else table.index) - marked
    if marked and real:
        problems.add(
            min(marked, real, key=len),
            f"the study mixes simulated recordings ({name_rows(marked)}) with real ones "
            f"({name_rows(real)}). Put them in separate sheets.",
        )
    return bool(marked)


def refuse_mixed_trackers(files: Mapping[int, LoadedFile], problems: Problems) -> None:
    """Record files from another tracker than most, or with no channel in common."""
    recordings = rows_by((row, file.recording) for row, file in files.items())
    trackers: dict[str, list[int]] = defaultdict(list)
    # A FaceReader log with no face cannot show which of its two scales it would have had.
    for recording, rows in recordings.items():
        if recording.source != SIMULATED and recording.face_found.any():
            trackers[f"{recording.tracker}, scale {recording.scale}"] += rows
    usual = max(trackers, key=lambda tracker: len(trackers[tracker]), default="")
    for tracker in (tracker for tracker in trackers if tracker != usual):
        problems.add(
            trackers[tracker],
            f"the study mixes trackers ({tracker} here; {usual} in {name_rows(trackers[usual])}), "
            "and a model would learn the tracker. Process every video with the same one, and "
            "the same detector. If a person coded them all, set source to facs.",
        )
    shared = [set(action_units(recording.channels)) for recording in recordings]
    if len(trackers) <= 1 and shared and not set.intersection(*shared):
        problems.add(
            [],
            "no action unit or other channel is in every file. Export the same columns for all, "
            "or for human codes list the units in coded_units.",
        )
