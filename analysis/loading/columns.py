"""The columns of a study sheet: their names, types and allowed values."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.errors import InputError, suggest
from analysis.io.numerals import NumberReader
from analysis.loading.problems import Problems, list_some, quote
from analysis.loading.sheet import Sheet, header_key
from analysis.study import label_key

__all__ = [
    "COLUMNS",
    "NUMERIC",
    "add_stray_ratings",
    "merge_spellings",
    "note_near_misses",
    "of_kind",
    "parse_pairs",
    "plain_label",
    "read_column",
    "require_headers",
    "standard_header",
    "standard_headers",
    "time_columns",
    "type_columns",
    "type_covariates",
]


class Column(NamedTuple):
    """A standard column.

    Attributes
    ----------
    kind
        A path stays as typed, a name loses a closing ".0", a label has one spelling, and a key is
        a label in lower case. Times are seconds. Positive numbers exclude 0 and amounts do not.
    units
        A pattern for what its header may add, as in "Start (s)".
    beside
        The column without which this one is only a covariate.
    """

    kind: Literal["path", "name", "label", "key", "flag", "time", "positive", "amount", "rating"]
    units: str = ""
    beside: str = ""


_SECONDS = "s|secs?|seconds|mm:ss"
_RANGE = r"0[_–]\d+"
COLUMNS = {
    "file": Column("path"),
    "participant": Column("name"),
    "condition": Column("key"),
    "visit": Column("label"),
    "probe": Column("key"),
    "start": Column("time", _SECONDS),
    "end": Column("time", _SECONDS),
    "onset": Column("time", _SECONDS),
    "duration": Column("time", _SECONDS, beside="onset"),
    "fps": Column("positive"),
    "self_report": Column("rating", _RANGE),
    "parent": Column("rating", _RANGE),
    "nurse": Column("rating", _RANGE),
    "hours_since_surgery": Column("amount", "h|hours"),
    "face": Column("name"),
    "simulated": Column("flag"),
    "source": Column("key"),
    "codes": Column("path", beside="file"),
    "coded_units": Column("name", beside="file"),
    "detector": Column("path", beside="file"),
}
NUMERIC = ("time", "positive", "amount", "rating")

# A float would spoil these: 007, a telephone number, 1E5, and more digits than it holds.
_IDENTIFIER = re.compile(r"-?0\d.*|\+\d{7,}|.*\de\d.*|\d{16,}|none", re.IGNORECASE)
_YES, _NO = (
    {"true", "yes", "y", "1", "wahr", "vrai"},
    {"", "false", "no", "n", "0", "falsch", "faux"},
)


def of_kind(headers: Collection[str], *kinds: str) -> list[str]:
    """Return the standard columns among the headers: those of some kinds, or else all."""
    return [
        name
        for name, column in COLUMNS.items()
        if name in headers and (column.beside or name) in headers
        if column.kind in kinds or not kinds
    ]


def standard_header(header: str) -> str | None:
    """Return the standard column that a header such as "Start (s)" or "Nurse (0-10)" is."""
    key = header_key(header)
    for name, column in COLUMNS.items():
        if re.fullmatch(rf"{name.replace('_', '_?')}(_?[(\[]?({column.units})[)\]]?)?", key):
            return name
    return None


def parse_pairs(typed: Mapping[str, str] | Iterable[str] | None, option: str) -> dict[str, str]:
    """Return pairs that were typed as "participant=ID", each name as a standard header has it."""
    if isinstance(typed, Mapping):
        typed = [f"{name}={value}" for name, value in typed.items()]
    elif isinstance(typed, str):
        typed = filter(None, re.split(r",(?=[^,=]*=)", typed))
    pairs: dict[str, str] = {}
    for pair in typed or ():
        name, _, value = map(str.strip, pair.partition("="))
        if not (name and value) or header_key(name) in pairs:
            example = "face=0" if option == "--fill" else "participant=ID"
            raise InputError(
                f'{option} "{pair}" cannot be used. Write it as {option} {example}, once a column.'
            )
        pairs[header_key(name)] = value
    return pairs


def standard_headers(sheet: Sheet, renames: Mapping[str, str]) -> Sheet:
    """Return the sheet with each header that means a standard column spelt as that column.

    `renames` gives the sheet's own header for some, as in ``{"participant": "ID"}``.
    """
    own = {header_key(header): header for header in sheet.table}
    given = {
        ours: own[key] for ours, theirs in renames.items() if (key := header_key(theirs)) in own
    }
    meant = {header: standard_header(header) for header in sheet.table}
    standard = of_kind({"file", *given, *filter(None, meant.values())})
    columns: dict[str, str] = {}
    for header, name in meant.items():
        if ours := [name for name, theirs in given.items() if theirs == header]:
            columns |= dict.fromkeys(ours, header)
        elif header_key(header) in given or (name == "onset" and _in_words(sheet.table[header])):
            # The lab's own "condition" steps aside for the column that they say is the condition.
            columns[f"{header}_as_typed"] = header
        else:
            is_free = name in standard and name not in (*given, *columns, *sheet.table)
            columns[name if name and is_free else header] = header
    table = sheet.table[list(columns.values())].set_axis(list(columns), axis="columns")
    renamed = {header: name for name, header in columns.items()}
    hour_cells = frozenset((row, renamed[header]) for row, header in sheet.hour_cells)
    return replace(sheet, table=table, hour_cells=hour_cells)


def _in_words(cells: pd.Series) -> bool:
    """Return whether a column is like a clinic's onset of pain, "sudden" or "gradual"."""
    return bool(cells.str.contains(r"\w").any() and not cells.str.contains(r"\d").any())


def require_headers(sheet: Sheet, renames: Mapping[str, str], option: str) -> None:
    """Refuse a header in `renames` that the sheet lacks, as a misspelt one would pass unseen."""
    for ours, theirs in renames.items():
        if header_key(theirs) not in map(header_key, sheet.table):
            raise InputError(
                f"{sheet.name} has no column {quote(theirs)}, which {option} {ours}= names. "
                f"{suggest(theirs, sheet.table)}"
            )


def note_near_misses(headers: list[str]) -> list[str]:
    """Return a note for each covariate that looks like a standard column that the sheet lacks."""
    absent = [name for name in COLUMNS if name not in headers and not COLUMNS[name].beside]
    notes = []
    for header in (header for header in headers if header not in COLUMNS):
        key = header_key(header)
        near = get_close_matches(key, absent, n=1, cutoff=0.8)
        near += [n for n in absent if COLUMNS[n].kind in NUMERIC and n in key.split("_")]
        if near:
            notes.append(
                f"Column {quote(header)} is treated as a covariate. If it is meant as "
                f"{near[0]}, give it that header."
            )
    return notes


def plain_label(cell: str) -> str:
    """Return a label less the ".0" that statistics programs add to whole numbers."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", unicodedata.normalize("NFC", " ".join(cell.split())))


def _plain_key(cell: str) -> str:
    return label_key(plain_label(cell))


def read_column(column: pd.Series, read: Callable[[str], float], problems: Problems) -> pd.Series:
    """Return a column's numbers. A cell that `read` refuses is NaN, and is recorded."""
    values, read = [], cache(read)
    for row, cell in zip(column.index.tolist(), column.tolist(), strict=True):
        try:
            values.append(read(cell))
        except ValueError as error:
            problems.add(row, f"{column.name} is {quote(cell)}, {error}")
            values.append(float("nan"))
    return pd.Series(values, column.index, dtype=float)


def type_columns(cells: pd.DataFrame, numbers: NumberReader, problems: Problems) -> pd.DataFrame:
    """Return the table with each standard column in its type, and record the cells that fail."""
    table = cells.copy()
    for name in of_kind(cells.columns):
        column, kind = cells[name], COLUMNS[name].kind
        if kind in NUMERIC:
            column = read_column(
                column, numbers.seconds if kind == "time" else numbers.number, problems
            )
        elif kind == "flag":
            column = read_column(column, _yes_or_no, problems) == 1
        elif kind != "path":
            column = column.map(cache(_plain_key if kind == "key" else plain_label))
            column = column if kind == "name" else merge_spellings(column)[0]
        table[name] = column
        if kind in ("positive", "amount"):
            rule = "must be above 0" if kind == "positive" else "cannot be negative"
            for row in table.index[column <= 0 if kind == "positive" else column < 0]:
                typed = quote(cells[name][row])
                problems.add(row, f"{name} is {typed}, but it {rule}. Correct or empty the cell.")
        if name in ("participant", "file") and len(rows := table.index[column == ""]):
            problems.add(rows, f"{name} is empty or NA. Fill it in, or remove the row.")
    return table


def time_columns(table: pd.DataFrame) -> NDArray[np.float64]:
    """Return each row's start, end, onset and duration in shape (4, rows), NaN if not given."""
    given, empty = of_kind(table.columns, "time"), np.full(len(table), np.nan)
    return np.array([table[name] if name in given else empty for name in of_kind(COLUMNS, "time")])


def type_covariates(table: pd.DataFrame, cells: Iterable[str]) -> pd.DataFrame:
    """Return the table with headers in lower case, and each covariate as numbers or as labels.

    `cells` are the sheet's other numbers, which show its decimal mark.
    """
    table = table.copy(deep=False)
    typed = {
        name: table[name].unique().tolist()
        for name in table.columns.difference(of_kind(table.columns))
    }
    read = NumberReader(chain(cells, *typed.values())).number
    for header, distinct in typed.items():
        column, numbers = table[header], _numbers(distinct, read)
        table[header] = column.map(numbers).astype(float) if numbers else merge_spellings(column)[0]
    return table.rename(columns=label_key)


def _numbers(cells: list[str], read: Callable[[str], float]) -> dict[str, float]:
    """Return each cell's number, or nothing if that would lose what a cell says."""
    try:
        numbers = {cell: read(cell) for cell in cells}
    except ValueError:
        return {}
    filled = {cell: value for cell, value in numbers.items() if not pd.isna(value)}
    # 1.10 beside 1.1 shows that these are labels.
    distinct = len(set(map(plain_label, filled))) == len(set(filled.values())) > 0
    return numbers if distinct and not any(map(_IDENTIFIER.fullmatch, cells)) else {}


def add_stray_ratings(table: pd.DataFrame, problems: Problems) -> None:
    """Add likely slips among the ratings to a message that is going out anyway.

    Only an analysis knows the scale, so these alone never stop a sheet from loading.
    """
    for name in of_kind(table.columns, "rating") if problems else ():
        ratings = table[name].dropna()
        strays = ratings[~ratings.between(0, 10)]
        for row, rating in strays.items() if 2 * len(strays) <= len(ratings) else ():
            problems.add(
                row,
                f'{name} is "{rating:g}", but ratings run from 0 to 10 unless rating_max is set. '
                "Correct it, or leave the cell empty.",
            )


def merge_spellings(names: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return names that differ only by a slip in their commonest spelling, and a note if any did.

    Slips are letter case, full-width letters and a closing full stop.
    """
    usual: dict[str, str] = {}
    spelling = {
        name: usual.setdefault(label_key(unicodedata.normalize("NFKC", name)).rstrip("."), name)
        for name, _ in Counter(names.tolist()).most_common()
    }
    pairs = {typed: kept for typed, kept in spelling.items() if typed != kept}
    if not pairs:
        return names, []
    changes = list_some([f"{quote(typed)} as {quote(kept)}" for typed, kept in pairs.items()])
    return names.map(spelling), [
        f"Names that differ only in case or a full stop are one {names.name}: read {changes}."
    ]


def _yes_or_no(cell: str) -> float:
    answer = plain_label(cell).lower()
    if answer not in _YES | _NO:
        raise ValueError("but it must be true or false. Correct it.")
    return float(answer in _YES)
