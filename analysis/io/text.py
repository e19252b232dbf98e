"""Bytes to text, and text to cells, for exports and sheets alike."""

import re
from contextlib import suppress
from itertools import islice

from analysis.errors import InputError

__all__ = ["decode", "find_delimiter", "find_encoding"]

# Left to choose among every code page, the detector takes Hélène for a Central European name.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251"),
]
_DELIMITERS = [",", ";", "\t", "|"]
_SAMPLE_LINES = 50
_SAMPLE_CHARACTERS = 20_000
# The detector's time grows steeply with a cell's length.
_LONG_CELL = re.compile(r'([^,;\t|"\n]{80})[^,;\t|"\n]+')
_ASCII = re.compile(rb"[ -~\t\r\n]+")
_DOS_END_OF_FILE = b"\x1a"


def find_encoding(data: bytes) -> str | None:
    """Return the encoding of some text, or None if it is in none that we read."""
    # The detector takes as long to start as a study to parse, and ASCII gives it nothing to go by.
    if _ASCII.fullmatch(data):
        return "utf-8"
    import chardet

    return chardet.detect(
        data.rstrip(_DOS_END_OF_FILE),
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        max_bytes=len(data) + 1,
    )["encoding"]


def decode(data: bytes, name: str = "The file") -> str:
    """Return a file's text, from Unicode or the Western or Cyrillic Windows code page."""
    with suppress(UnicodeDecodeError):
        if (encoding := find_encoding(data)) and "\0" not in (text := data.decode(encoding)):
            return text
    raise InputError(f"{name} is not text in an encoding that we read. Save it as CSV UTF-8.")


def find_delimiter(text: str) -> str:
    """Return the delimiter of a table, which may have a title above it and decimal commas."""
    lines = islice(re.finditer(r"[^\r\n\0]+", text[:_SAMPLE_CHARACTERS]), _SAMPLE_LINES)
    sample = _LONG_CELL.sub(r"\1", "\n".join(line[0] for line in lines))
    if not any(other in sample for other in _DELIMITERS[1:]):
        return ","
    import clevercsv  # Importing and asking it take as long as reading a study.

    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
    return (dialect and dialect.delimiter) or ","
