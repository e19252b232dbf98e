"""Any untidy CSV, TSV or Excel sheet as a table of text."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

import pandas as pd

from analysis.errors import InputError, suggest
from analysis.io.grid import WORKBOOK_SUFFIXES, Grid, HourCell, read_grids, tidy, without_marks
from analysis.loading.problems import Problems, quote
from analysis.study import label_key

__all__ = ["Sheet", "header_key", "read_sheet"]

MAX_CELLS = 10_000_000
_TITLE_ROWS = 50


@dataclass(frozen=True, eq=False)
class Sheet:
    """A sheet's cells as text.

    Attributes
    ----------
    name
        The file's name, for messages.
    table
        Text without padding, indexed by each row's number in the sheet. Empty cells, ``NA`` and
        ``n/a`` are ``""``. An expected header is spelt as it was asked for, and others as typed.
    hour_cells
        The row and header of each time cell that holds hours and whole minutes. Its user may
        have typed minutes and seconds.

    Examples
    --------
    >>> Sheet("lab.csv", pd.DataFrame({"participant": ["007"]}, index=[2])).table["participant"][2]
    '007'
    """

    name: str
    table: pd.DataFrame
    hour_cells: frozenset[tuple[int, str]] = frozenset()


@lru_cache(maxsize=1024)
def header_key(header: str) -> str:
    """Return the text by which headers are compared: "Self report" is "self_report"."""
    return re.sub(r"[ _.-]+", "_", label_key(header))


def read_sheet(
    path: str | Path, *, expected: Collection[str] = (), worksheet: str | None = None
) -> Sheet:
    """Read a sheet, passing over titles, comment lines and empty rows.

    Parameters
    ----------
    path
        A CSV, TSV or xlsx file.
    expected
        Headers that the sheet may have. They mark the header row and the worksheet, whatever
        their case or padding. None is required.
    worksheet
        The worksheet's name, for a workbook in which several could be meant.

    Returns
    -------
    Sheet

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "lab.csv").write_text("Ward 3\\n\\nID;Self Report\\n007;2,5")
    ...     read_sheet(Path(folder, "lab.csv"), expected=["self_report"]).table
        ID self_report
    4  007         2,5
    """
    path = Path(path)
    wanted = {header_key(name): name for name in expected}
    grids = read_grids(path)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        grid = _choose_worksheet(path.name, grids, wanted, worksheet)
        return _tabulate(path.name, grid, wanted, delimited=False)
    if worksheet is not None:
        raise InputError(f"{path.name} is not a workbook, so it has no worksheet. Name none.")
    return _tabulate(path.name, grids[""], wanted, delimited=True)


def _choose_worksheet(
    name: str, grids: dict[str, Grid], wanted: Collection[str], worksheet: str | None
) -> Grid:
    titles = {label_key(title): title for title in grids}
    if worksheet is not None:
        if label_key(worksheet) not in titles:
            raise InputError(
                f"{name} has no worksheet {quote(worksheet)}. {suggest(worksheet, grids)}"
            )
        return grids[titles[label_key(worksheet)]]
    if "study" in titles:
        return grids[titles["study"]]
    fit = {title: _find_header(grid, wanted)[1] for title, grid in grids.items() if len(grid) > 1}
    best = [title for title in fit if fit[title] == max(fit.values())]
    if len(best) > 1:
        raise InputError(
            f"{name}: worksheets {' and '.join(map(quote, best))} could each be meant. Rename "
            'the right one "study" (facepain init also takes --worksheet).'
        )
    return grids[best[0]] if best else {}


def _find_header(grid: Grid, wanted: Collection[str]) -> tuple[int, int]:
    """Return the header's row, and how many of the wanted names it has."""
    filled = ((row, cells) for row, cells in grid.items() if any(map(str.strip, cells)))
    top = {
        row: [header_key(tidy(cell)) for cell in cells if cell.strip()]
        for row, cells in islice(filled, _TITLE_ROWS)
    }
    widest = max(map(len, top.values()), default=0)

    def likeness(row: int) -> tuple[int, bool]:
        # "Participant: 7" in a title block is not a header, and nor is a lone match in the data.
        wide = 2 * len(top[row]) > widest
        matches = len(set(top[row]).intersection(wanted))
        return matches if wide or matches > 1 else 0, wide

    header = max(top, key=likeness, default=0)
    return header, likeness(header)[0] if top else 0


def _tabulate(name: str, grid: Grid, wanted: dict[str, str], *, delimited: bool) -> Sheet:
    top, _ = _find_header(grid, wanted)
    typed = [tidy(cell) for cell in grid.get(top, [])]
    columns = {i: wanted.get(header_key(text), text) for i, text in enumerate(typed) if text}
    if len(grid) * len(columns) > MAX_CELLS:
        raise InputError(f"{name} has over {MAX_CELLS:,} cells. Remove the columns not needed.")
    problems = Problems(name)
    keys = pd.Index([header_key(header) for header in columns.values()])
    for key in keys[keys.duplicated()].unique():
        problems.add(top, f"two columns are called {quote(key)}. Rename or remove one.")

    rows, hour_cells, tidied = {}, set(), cache(tidy)
    for row, raw in grid.items():
        cells = list(map(tidied, raw)) if row > top else []
        is_comment = bool(cells) and cells[0].startswith("#") and not any(cells[1:])
        if is_comment or cells == typed:
            continue
        if delimited and len(cells) > len(typed) and any(cells[max(columns) + 1 :]):
            problems.add(
                row,
                f"there are {len(cells)} cells under {len(typed)} headers. Put quotation marks "
                "round a cell that holds the separator (such as a decimal comma), or add a header.",
            )
        values = without_marks([cells[i] if i < len(cells) else "" for i in columns])
        if any(values):
            rows[row] = values
        if not delimited and cells:
            hour_cells |= {
                (row, columns[i])
                for i, cell in enumerate(raw)
                if isinstance(cell, HourCell) and i in columns
            }
    if not rows:
        problems.add([], "there is no row under a header row. Add a row for each entry.")
    problems.raise_any()
    table = pd.DataFrame(list(rows.values()), list(rows), list(columns.values()), dtype=str)
    return Sheet(name, table, frozenset(hour_cells))
