"""What a recording is labelled with: its source and the scale of its action units."""

import numpy as np
from numpy.typing import NDArray

from analysis.errors import InputError, suggest
from analysis.io.table import Table, shown
from analysis.io.trackers import (
    EXTRACTED,
    FACEREADER,
    OWN_SIGNALS,
    PLAIN,
    SOURCES,
    Tracker,
    named_tracker,
)
from analysis.recording import SIMULATED, Scale

__all__ = ["FORMAT", "check_range", "doubts_of_scale", "find_scale", "find_source", "tracker_for"]

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

FORMAT = 1
_EXTRACTED_FORMAT = 2
_NOTE_LENGTH = 500
# No tracker comes near these. Codes for "missing" and numbers that lost their decimal mark do.
_TOO_LOW, _TOO_HIGH = -99, 999
_NINES = [10**digits - 1 for digits in range(2, 10)]


def tracker_for(name: str, source: str) -> Tracker:
    """Return the tracker that the user named for a file."""
    if tracker := named_tracker(source):
        return tracker
    raise InputError(
        f"{name}: source is {shown(source)}, which is no tracker that we know. "
        + suggest(source.lower(), SOURCES)
    )


def find_source(table: Table, asked: Tracker | None, notes: list[str]) -> Tracker:
    """Return the tracker behind a table, from its header, its `source` column and the user."""
    written = table.distinct("source")
    known = {found.source: found for value in written if (found := named_tracker(value))}
    if known:
        _check_format(table, _EXTRACTED_FORMAT if EXTRACTED in known else FORMAT)
    if EXTRACTED in known:
        _check_whole(table)
        notes += [f"{table.name}: {note[:_NOTE_LENGTH]}" for note in table.distinct("note")[:10]]
    if SIMULATED in known:
        return known[SIMULATED]
    if asked and asked.source == SIMULATED:
        return asked
    known.pop(PLAIN.source, None)
    if table.layout.own:
        return OWN_SIGNALS
    if table.layout.tracker is not PLAIN:
        known = {table.layout.tracker.source: table.layout.tracker}
    if len(known) > 1:
        raise InputError(
            f"{table.name}: its source column names {' and '.join(known)}, but a file holds one "
            "recording. Save each in its own file."
        )
    own = next(iter(known.values()), None)
    if own and asked and asked.source != own.source:
        raise InputError(
            f"{table.name} was written by {own.source}, but source is {asked.source}. "
            "Correct source, or leave it empty."
        )
    if not (own or asked) and not all(map(named_tracker, written)):
        notes.append(f"{table.name}: its source column names no known tracker, so 0–5 is assumed.")
    return own or asked or PLAIN


def find_scale(table: Table, source: Tracker) -> Scale:
    """Return the scale of a table's action units, which their size never decides."""
    if table.layout.own:
        return Scale.OWN
    for name in table.distinct("scale"):
        if name.upper() not in Scale.__members__:
            choices = [scale.name.lower() for scale in Scale]
            raise InputError(f"{table.name}: au_scale is {shown(name)}. {suggest(name, choices)}")
        return Scale[name.upper()]
    tracker = table.layout.tracker
    if tracker is PLAIN:
        return source.scale
    return Scale.FACS if table.graded else tracker.scale


def check_range(
    table: Table,
    units: Floats,
    rows: NDArray[np.intp],
    source: Tracker,
    scale: Scale,
    notes: list[str],
) -> None:
    """Refuse values that are neither a tracker's nor a code for "missing", and clip overshoot."""
    if scale is Scale.OWN:
        return
    lowest, highest = np.fmin.reduce(units, axis=None), np.fmax.reduce(units, axis=None)

    def refuse(wrong: Mask, why: str) -> None:
        for row, channel in np.argwhere((wrong & ~np.isin(np.abs(units), _NINES)).T)[:1]:
            name, value = table.layout.labels[channel], units[channel, row]
            raise InputError(f"{table.place(rows[row])}: {name} is {value:g}, {why}")

    if lowest <= _TOO_LOW or highest >= _TOO_HIGH:
        refuse(
            (units <= _TOO_LOW) | (units >= _TOO_HIGH),
            f"far outside its scale ({scale}). Correct it, or leave the cell empty for no face.",
        )
    if table.layout.tracker is FACEREADER and scale.top and highest > scale.top:
        refuse(
            units > scale.top,
            "but FaceReader writes numbers from 0 to 1, or the letters A–E. Use its original "
            "file. If letters were recoded as 0–5, name the columns time, AU01, AU02…, as in a "
            "plain table.",
        )
    if source.clips and scale is Scale.FACS and (lowest < 0 or highest > 5):
        _clip_overshoot(table, units, notes)


def _clip_overshoot(table: Table, units: Floats, notes: list[str]) -> None:
    """Clip units to 0–5 in place, leaving the codes for "missing" for `measured_only`."""
    beyond = ((units < 0) | (units > 5)) & (np.abs(units) < 9)
    if (units[beyond] % 1).any():
        beyond &= (units != units[0]).any(axis=0) | (units % 1 > 0)
        units[beyond] = units[beyond].clip(0, 5)
        notes.append(f"{table.name}: values beyond 0–5 ({beyond.sum()}) were clipped to it.")


def doubts_of_scale(units: Floats, source: str, scale: Scale) -> list[str]:
    """Return a note if the values suggest another scale than the one that they were taken on."""
    if source == SIMULATED or not scale.top:
        return []
    lowest, highest = np.fmin.reduce(units, axis=None), np.fmax.reduce(units, axis=None)
    if highest > 2 * scale.top or lowest <= -scale.top / 5:
        reach = highest if highest > 2 * scale.top else lowest
        doubt, remedy = f"reach {reach:g}", "Check the values and source."
    elif scale is Scale.PERCENT and highest == 1 and np.isin(units[units > 0], 1).all():
        doubt, remedy = "are all 0 or 1, as after a threshold", "Export the scores themselves."
    elif source == PLAIN.source and 0 < highest <= 1:
        doubt = "stay within 0–1"
        remedy = "If a tracker with a 0–1 scale wrote them, name it in source."
    else:
        return []
    return [f"action units {doubt}, but were taken as {scale}. {remedy}"]


def _check_whole(table: Table) -> None:
    """Refuse an extracted table that ends inside a row, or before the frame that it should."""
    frames = table.roles.get("frame")
    reached = table.numbers.shape[1] if frames is None else np.fmax.reduce(frames) + 1
    stated = [float(n) for n in table.distinct("length") if n.removesuffix(".0").isdecimal()]
    # A table's only note is that its last row is cut off.
    if table.notes or reached < max(stated, default=0):
        expected = f"of its {stated[0]:,.0f} frames" if stated else "frames"
        raise InputError(
            f"{table.name} is cut short: it ends after {reached:,.0f} {expected}. Run facepain "
            "extract on its video again. To use only a part, give start and end in the sheet."
        )


def _check_format(table: Table, newest: int) -> None:
    for version in table.distinct("format"):
        if version.isdecimal() and float(version) > newest:
            raise InputError(
                f"{table.name} is in format {version[:9]}, but this release reads up to {newest}. "
                "Upgrade facepain."
            )
