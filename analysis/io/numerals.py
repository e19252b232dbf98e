"""Numbers and times, as people type them."""

import math
import re
import unicodedata
from collections.abc import Iterable

__all__ = ["NumberReader"]

_BLANK = frozenset({"", "-", "--", "–", "—", ".", "none", "missing"})
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# Thousands are certain where spaces part them, or where the other mark follows.
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([ ',.])\d{3}(?:\1\d{3})*((?!\1)[.,]\d+)?")
_CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,5}):([0-5]\d(?:[.,]\d+)?)")


def _is_plain(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not _MAYBE_THOUSANDS.fullmatch(cell)


class NumberReader:
    """Reads a sheet's numbers. Its other cells settle whether 1,250 is near one or a thousand.

    Parameters
    ----------
    cells
        Every cell of the sheet's numeric columns.
    """

    def __init__(self, cells: Iterable[str]) -> None:
        cells = list(cells)
        self._decimal_comma = any(_is_plain(cell) for cell in cells if "," in cell)
        self._decimal_point = any(_is_plain(cell) for cell in cells if "." in cell)

    def number(self, cell: str) -> float:
        """Return a cell's number, NaN if it is empty. A ValueError's text says what is wrong."""
        if cell.lower() in _BLANK:
            return math.nan
        text = unicodedata.normalize("NFKC", cell).replace("−", "-")
        if (grouped := _THOUSANDS.fullmatch(text)) and (grouped[2] or grouped[1] in " '"):
            return float(text.replace(grouped[1], "").replace(",", "."))
        if not _NUMBER.fullmatch(text) or math.isinf(value := float(text.replace(",", "."))):
            raise ValueError("but it must be a number. Correct it, or leave the cell empty.")
        if _MAYBE_THOUSANDS.fullmatch(text) and not self._is_decimal_mark(text[-4]):
            raise ValueError(
                f"which could be {value:g} or {value * 1000:.0f}. Write {value * 1000:.0f}, or "
                f"{text}0 for the decimal."
            )
        return value

    def seconds(self, cell: str) -> float:
        """Return a time typed as seconds, mm:ss or h:mm:ss. NaN if the cell is empty."""
        cell = unicodedata.normalize("NFKC", cell)
        if clock := _CLOCK.fullmatch(cell):
            hours, minutes, seconds = clock.groups("0")
            return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))
        text = re.sub(r"(?<=\d) ?(s|secs?|seconds)$", "", cell)
        if text.lower() not in _BLANK and not re.fullmatch(r"[+.,]?\d[\d.,'\seE+-]*", text):
            raise ValueError(
                "but it must be a time from the start of the recording. Write seconds (90), "
                "mm:ss (1:30) or h:mm:ss (0:01:30)."
            )
        return self.number(text)

    def signed_seconds(self, cell: str) -> float:
        """Return a time that may lie before the clock's start."""
        return -self.seconds(cell[1:]) if re.match(r"[-−][\d.,]", cell) else self.seconds(cell)

    def _is_decimal_mark(self, mark: str) -> bool:
        if mark == ",":
            return self._decimal_comma and not self._decimal_point
        return self._decimal_point or not self._decimal_comma
