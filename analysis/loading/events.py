"""Cutting each row's event from its recording."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from analysis.loading.columns import of_kind, time_columns
from analysis.loading.files import LoadedFile
from analysis.loading.problems import Problems, name_rows, quote
from analysis.loading.sheet import Sheet
from analysis.recording import Recording

__all__ = ["check_hour_cells", "cut_codes", "cut_events", "note_open_events"]

# Trackers drop a last frame or two, and people round the length of a clip.
_SLACK_S = 0.1
_CUTS = ("start", "end")


def cut_events(
    sheet: Sheet, table: pd.DataFrame, files: Mapping[int, LoadedFile], problems: Problems
) -> dict[int, Recording]:
    """Return each row's recording, cut to its `start` and `end`, and check its trial's times."""
    events, clock_of, cut = {}, cache(_Clock), cache(_cut)
    for row, start, end, onset, duration in _timed_rows(table):
        if start >= end:
            typed = sheet.table.loc[row]
            problems.add(
                row,
                f"end is {quote(typed['end'])}, which is not after start, "
                f"{quote(typed['start'])}. Correct one of them.",
            )
        elif row in files:
            clock = clock_of(files[row])
            if fault := _outside(clock, start, end) or _stray(clock, start, end, onset, duration):
                problems.add(row, fault + _hours_hint(sheet.table.loc[row]))
            else:
                events[row] = cut(files[row], _given(start), _given(end))
    return events


def cut_codes(table: pd.DataFrame, codes: Mapping[int, LoadedFile]) -> list[Recording | None]:
    """Return each row's codes, cut as its recording is."""
    cut = cache(_cut)
    return [
        cut(codes[row], _given(start), _given(end)) if row in codes else None
        for row, start, end, _, _ in _timed_rows(table)
    ]


def _timed_rows(table: pd.DataFrame) -> Iterator[tuple[int, float, float, float, float]]:
    return zip(table.index.tolist(), *time_columns(table).tolist(), strict=True)


def _given(time: float) -> float | None:
    """Return a time as a key that rows can share, which NaN is not."""
    return None if math.isnan(time) else time


def note_open_events(table: pd.DataFrame) -> list[str]:
    """Return a note on rows that lack a time which others have, since it may be forgotten."""
    notes = []
    for name in table.columns.intersection(_CUTS):
        if (empty := table[name].isna()).any() and not empty.all():
            rows = name_rows(table.index[empty], most=10)
            notes.append(f"With no {name} in {rows}, the recording's own {name} is used.")
    if "onset" in table and (empty := table["onset"].isna()).any() and not empty.all():
        rows = name_rows(table.index[empty], most=10)
        notes.append(f"With no onset in {rows}, times there count from the start.")
    return notes


class _Clock:
    """Where a file starts and stops, in seconds, worked out once for all of its rows."""

    def __init__(self, file: LoadedFile) -> None:
        self.name, self._recording = file.name, file.recording
        self._times = file.recording.times
        self.first = self._times[0]

    @cached_property
    def step(self) -> float:
        return 1 / self._recording.fps if len(self._times) > 1 else _SLACK_S

    @cached_property
    def stop(self) -> float:
        return float(self._times[-1]) + self.step

    @cached_property
    def slack(self) -> float:
        return max(_SLACK_S, self.step)


def _outside(clock: _Clock, start: float, end: float) -> str | None:
    if math.isnan(start) and math.isnan(end):
        return None
    name, first, stop = clock.name, clock.first, clock.stop
    if end > stop + clock.slack:
        fault = f"ends at {end:g} s, but {name} ends at {round(stop, 2):g} s"
    elif start >= stop:
        fault = f"starts at {start:g} s, but {name} ends at {round(stop, 2):g} s"
    elif end <= first:
        fault = f"ends at {end:g} s, but the clock of {name} starts at {round(first, 2):g} s"
    else:
        return None
    return f"the event {fault}. Correct the time, or name the right file."


def _stray(clock: _Clock, start: float, end: float, onset: float, duration: float) -> str | None:
    """Return what is wrong with a trial that does not lie within its event and recording."""
    if math.isnan(onset):
        return "there is a duration but no onset. Fill it in." if duration > 0 else None
    name, first, stop = clock.name, clock.first, clock.stop
    if onset < start:
        limit = f"start is {start:g} s"
    elif onset >= end or onset + duration > end + 1e-6:
        limit = f"end is {end:g} s"
    elif onset < first - clock.slack:
        limit = f"the clock of {name} starts at {round(first, 2):g} s"
    elif onset >= stop or onset + duration > stop + clock.slack:
        limit = f"{name} ends at {round(stop, 2):g} s"
    else:
        return None
    ends = f" and the trial ends at {onset + duration:g} s" if duration > 0 else ""
    return (
        f"onset is {onset:g} s{ends}, but {limit}. Give it in seconds on the file's clock, or "
        "remove the row."
    )


def _hours_hint(typed: pd.Series) -> str:
    for cell in typed[of_kind(typed.index, "time")]:
        if _whole_minutes(cell):
            return (
                f" {quote(cell)} is hours, minutes and seconds: a spreadsheet makes that of a "
                f"typed {cell[:-3]}. For minutes and seconds, write the number of seconds."
            )
    return ""


def _whole_minutes(cell: str) -> bool:
    return cell.count(":") == 2 and cell.endswith(":00") and bool(cell.strip("0:"))


def _cut(file: LoadedFile, start: float | None, end: float | None) -> Recording:
    if start is None and end is None:
        return file.recording
    clock = _Clock(file)
    step, stop = clock.step, clock.stop
    start = clock.first if start is None else start
    end = stop if end is None else min(end, stop)
    event = file.recording.cut(start, end)
    # Some trackers omit rows that have no face. At an event's edges they would go uncounted.
    first, last = event.times[[0, -1]] if len(event.times) else (start, start - step)
    before = first - step * np.arange(int((first - start) / step + 0.1), 0, -1)
    after = last + step * np.arange(1, int((end - last) / step + 0.1))
    times = np.concatenate([before, event.times, after])
    if len(times) == len(event.times) > 0:
        return event
    index = pd.Index(times if len(times) else [start], name=event.signals.index.name)
    return replace(event, signals=event.signals.reindex(index))


def check_hour_cells(
    sheet: Sheet, table: pd.DataFrame, files: Mapping[int, LoadedFile], problems: Problems
) -> list[str]:
    """Refuse times that a spreadsheet may have turned from mm:ss to h:mm, where both would fit.

    Returns
    -------
    list of str
        Notes on how the times that do not need refusing were read.
    """
    cells = {
        (row, name): cell
        for name in of_kind(sheet.table.columns, "time")
        for row, cell in zip(sheet.table.index.tolist(), sheet.table[name].tolist(), strict=True)
        if ":" in cell and row in files
    }
    with_hours = [cell for cell in cells.values() if cell.count(":") == 2 and cell.strip("0:")]
    # One time with seconds in it shows that the person typed all three parts.
    all_whole = bool(with_hours) and all(map(_whole_minutes, with_hours))
    as_hours = {
        (row, name): table[name][row] * (1 if cell.count(":") == 2 else 60)
        for (row, name), cell in cells.items()
        if (row, name) in sheet.hour_cells and (all_whole or cell.count(":") == 1)
    }
    rows = [row for row, _ in as_hours]
    if not as_hours:
        example = with_hours[0] if all_whole else None
        return [f"Times such as {example} are read as h:mm:ss."] if example else []
    longest = max(as_hours, key=as_hours.__getitem__)
    shown, seconds = cells[longest], as_hours[longest]
    clocks = (_Clock(files[row]) for row in rows)
    if all(time <= c.stop + c.slack for c, time in zip(clocks, as_hours.values(), strict=True)):
        problems.add(
            rows,
            f"the time cell {quote(shown)} is ambiguous. The spreadsheet holds it as hours and "
            f"minutes ({seconds:g} s), which is also what it makes of minutes and seconds "
            f"({seconds / 60:g} s), and both fit the recordings. Write the times in seconds.",
        )
        return []
    # One that shows its hours is never shrunk: cut_events refuses it.
    return [
        f"Time cells are read as the minutes and seconds that they show ({shown} is "
        f"{seconds / 60:g} s). As hours and minutes they would outlast the recordings."
    ] * (shown.count(":") == 1)
