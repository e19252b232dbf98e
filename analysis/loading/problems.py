"""Everything that is wrong with a sheet, gathered so that one message lists it all."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from typing import TypeVar

from analysis.errors import InputError

__all__ = ["Problems", "list_some", "name_rows", "quote", "rows_by"]

Key = TypeVar("Key", bound=Hashable)

_MOST_LINES = 200
_MOST_FILES_APART = 5


def quote(text: object) -> str:
    """Return a cell's text in quotation marks, on one line and not too long for a message."""
    words = " ".join(str(text).split())
    return f'"{words}"' if len(words) <= 120 else f'"{words[:120]}…"'


def list_some(items: Sequence[str], most: int = 3) -> str:
    """Return the first few items, and how many more there are."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def name_rows(rows: Iterable[int], *, most: int = 100) -> str:
    """Return "row 4", or "rows 2, 3, 7–12"."""
    ordered = sorted(set(rows))
    spans: list[str] = []
    for _, numbered in groupby(enumerate(ordered), key=lambda pair: pair[1] - pair[0]):
        run = [str(row) for _, row in numbered]
        spans += run if len(run) < 3 else [f"{run[0]}–{run[-1]}"]
    return f"row{'s' if len(ordered) > 1 else ''} {list_some(spans, most)}"


def rows_by(keyed: Iterable[tuple[int, Key]]) -> dict[Key, list[int]]:
    """Return the rows that have each key, so that what trials share is checked once."""
    groups = defaultdict(list)
    for row, key in keyed:
        groups[key].append(row)
    return groups


class Problems:
    """The problems of one sheet. Rows that have the same problem share a line.

    Parameters
    ----------
    name
        The sheet's file name.

    Examples
    --------
    >>> problems = Problems("study.csv")
    >>> problems.add([2, 3, 4], "age is empty.")
    >>> problems.raise_any()
    Traceback (most recent call last):
    analysis.errors.InputError: study.csv, rows 2–4: age is empty.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._rows: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))

    def __bool__(self) -> bool:
        return bool(self._rows)

    def add(self, rows: int | Iterable[int], text: str, *, file: str = "") -> None:
        """Record a problem of some rows, or of the file that they name."""
        self._rows[text][file].extend(rows if isinstance(rows, Iterable) else [rows])

    def raise_any(self, *, by_row: bool = True) -> None:
        """Raise an InputError that lists every problem, if there is one."""
        lines = [line for _, line in sorted(self._lines(by_row), key=lambda found: found[0])]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:] = [f"… and {len(lines) - _MOST_LINES} more problems."]
        if lines:
            raise InputError("\n".join(lines))

    def _lines(self, by_row: bool) -> Iterable[tuple[int, str]]:
        for text, by_file in self._rows.items():
            if len(by_file) > _MOST_FILES_APART:
                every_row = [row for rows in by_file.values() for row in rows]
                by_file = {list_some(list(by_file), 2): every_row}
            for file, rows in by_file.items():
                place = f"{self.name}, {name_rows(rows)}" if rows and by_row else self.name
                yield min(rows, default=0), ": ".join(filter(None, [place, file, text]))
