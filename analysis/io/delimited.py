"""The one reader of delimited text. It holds a block at a time, and keeps only what is needed."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from analysis.errors import InputError
from analysis.io import limits
from analysis.io.files import read_blocks
from analysis.io.layout import Layout, match_layout, why_no_units
from analysis.io.narrowing import keep_columns
from analysis.io.table import MISSING, Table, TableBuilder
from analysis.io.text import find_delimiter, find_encoding
from analysis.recording import SIGNALS

__all__ = ["read_delimited", "text_layout"]

_LINE = re.compile(rb"([^\r\n]*)(?:\r?\n|\r|$)")
_ROW = re.compile(rb"[^\r\n]+")
_FRAME_RATE = re.compile(rb'(?i)frame rate[\s:;,"]+(\d+(?:[.,]\d+)?)')
_TEXT = re.compile(rb"(?i)(?!.*(nan|failed))(.*:|[\s\"]*[a-z])")
_CHANNEL_WORD = re.compile("(?i)au|action|brow|eye|lid|nose|cheek|lip|jaw|mouth|source")
_NUMERIC = re.compile(r"(?i)[-+]?[.,]?\d[-+\d.,:e/ ]*|nan")
_CLOCK_WORD = re.compile(r"(?i)\W*time[^:]*$")
_STARTS_WITH_NUMBER = re.compile(rb'[ "]*-?\d')
_NUMERALS = b"0123456789.,;-\t "
_LETTERS = re.compile(rb"NotActive")
_HEADER_BYTES = 2**18
_SAMPLE_BYTES = 2**16
_DELIMITER_SAMPLE = 1000
_PARSE_BYTES = 2**20
_NARROWED_FROM_BYTES = 2**19
_WORTH_NARROWING = 4
_STRAY_QUOTE = "has a quotation mark that opens a cell and does not close it. Delete the mark."


def read_delimited(path: Path, prefer: str | None = None) -> Table:
    """Read a text export. `prefer` chooses between two trackers in one file."""
    with closing(read_blocks(path)) as blocks:
        first = next(blocks, b"")
        reader = _Reader(path, _find_header(memoryview(first), path.name, prefer))
        for block in chain([first[reader.header.end :]], blocks):
            reader.add(block)
    cut_off = (f"{path.name} is cut off in its last row, which was left out.",)
    return reader.builder.table(reader.header.fps, cut_off if reader.short_row else ())


def text_layout(path: Path) -> Layout:
    """Return the layout of a text export's header."""
    with closing(read_blocks(path, _HEADER_BYTES)) as blocks:
        return _find_header(memoryview(next(blocks, b"")), path.name).layout


class _Header(NamedTuple):
    """A header's layout and delimiter, its row number, where it ends, and any rate stated above."""

    layout: Layout
    delimiter: str
    row: int
    end: int
    fps: float | None


def _find_header(block: memoryview, name: str, prefer: str | None = None) -> _Header:
    """Return the first line of a file's first block that names its channels."""
    reserve = None
    lines = islice(_LINE.finditer(block), limits.MAX_PREAMBLE_LINES)
    for row, line in enumerate(lines, start=1):
        if len(line[1]) > limits.MAX_LINE_BYTES:
            break
        if found := _read_line(line[1], prefer):
            rate = _FRAME_RATE.search(block, 0, line.start())
            fps = float(rate[1].replace(b",", b".")) if rate else 0
            header = _Header(*found, row, line.end(), fps if 0 < fps <= limits.MAX_FPS else None)
            # iMotions describes its columns in comments, but NumPy comments out the header itself.
            commented = line[1].lstrip(BOM_UTF8 + b'"').startswith(b"#")
            # Any words can name signals, so without a clock they must stand just above the numbers.
            if not commented and (header.layout.has_clock or not header.layout.own):
                return header
            reserve = header
        elif reserve and _STARTS_WITH_NUMBER.match(line[1]):
            break
    if reserve:
        return reserve
    start = bytes(block[:_SAMPLE_BYTES]).decode("utf-8-sig", errors="replace")
    if not start.strip():
        raise InputError(f"{name} is empty. Export it again.")
    raise InputError(f"{name} {why_no_units(start, prefer)}")


# A study's files share one header, and matching it costs more than parsing a short clip.
@lru_cache(maxsize=256)
def _read_line(line: bytes, prefer: str | None) -> tuple[Layout, str] | None:
    text = line.decode("utf-8-sig", errors="replace")
    if prefer != SIGNALS and not _CHANNEL_WORD.search(text):
        return None
    if "\ufffd" in text:
        text = line.decode(find_encoding(line) or "utf-8", errors="replace")
    delimiter = find_delimiter(text[:_DELIMITER_SAMPLE])
    try:
        names = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return None
    if prefer == SIGNALS and any(map(_NUMERIC.fullmatch, names)) and not _CLOCK_WORD.match(text):
        return None
    layout = match_layout(names, prefer) if len(names) <= limits.MAX_COLUMNS else None
    return (layout, delimiter) if layout else None


class _Reader:
    def __init__(self, path: Path, header: _Header) -> None:
        self.path, self.header, self.layout = path, header, header.layout
        self.builder = TableBuilder(path.name, header.layout, self.place)
        self.short_row: str | None = None

    def add(self, block: pa.Buffer) -> None:
        """Add whole lines."""
        if not (row := _ROW.search(memoryview(block))):
            return
        self._refuse_short_row()
        try:
            parsed, text, block = self._parse_regular(block, row[0])
        except pa.ArrowInvalid:
            parsed, text = self._parse_irregular(block), self.layout.number_columns
        self.builder.add(parsed, text)
        self._check_quotes(block, parsed.num_rows)

    def place(self, index: int) -> str:
        """Name a row. Only messages need its number, so it is found by reading the file again."""
        with closing(read_blocks(self.path)) as blocks:
            first = next(blocks)[self.header.end :]
            records = chain.from_iterable(map(self._records, chain([first], blocks)))
            rows = enumerate(records, start=self.header.row + 1)
            kept = (row for row, cells in rows if not self._is_blank(cells))
            return f"{self.path.name}, row {next(islice(kept, index, None), 'at the end')}"

    def _parse_regular(
        self, block: pa.Buffer, row: bytes
    ) -> tuple[pa.Table, Sequence[int], pa.Buffer]:
        """Parse rows that are all like the first. Also return the text columns, and the lines."""
        layout, delimiter = self.layout, self.header.delimiter
        cells = row.split(delimiter.encode())
        width = len(layout.names) if b'"' in row else len(cells)
        if not layout.width <= width <= min(len(cells), 2 * len(layout.names)):
            raise pa.ArrowInvalid
        graded = layout.tracker.words and _LETTERS.search(memoryview(block))
        worded = layout.number_columns if graded or row.translate(None, _NUMERALS) else ()
        text = tuple(at for at in worded if graded or _TEXT.match(cells[at]))
        start = block[: _SAMPLE_BYTES // 16].to_pybytes()
        commas = delimiter != "," and b"," in start
        mark = "," if commas and start.count(b",") > start.count(b".") else "."

        present = None
        if len(block) > _NARROWED_FROM_BYTES and _WORTH_NARROWING * len(layout.columns) < width:
            kept = tuple(sorted({*layout.columns, *range(len(layout.names), width), width - 1}))
            if narrow := keep_columns(block, delimiter, width, kept):
                block, present = narrow, kept
        options = _options(layout, delimiter, mark, text, present or range(width))
        return arrow_csv.read_csv(pa.BufferReader(block), *options), text, block

    def _parse_irregular(self, block: pa.Buffer) -> pa.Table:
        """Split rows as text, refusing those whose cells may be out of place."""
        layout, width = self.layout, len(self.layout.names)
        rows: list[list[str]] = []
        records = (cells for cells in self._records(block) if not self._is_blank(cells))
        for cells, following in pairwise(chain(records, [[]])):
            self._refuse_short_row()
            index = self.builder.rows + len(rows)
            if any(cell.strip() for cell in cells[width:]):
                raise self._long_row(index, len(cells))
            if len(cells) < layout.width:
                cut = not following and block[-1] not in b"\r\n"
                if cut or not _may_stop_at(layout, cells):
                    self.short_row = f"{self.place(index)} has {len(cells)} fields"
                    continue
                cells += [""] * (width - len(cells))
            rows.append([cells[at] for at in layout.columns])
        columns = [pa.array(column, pa.binary()) for column in zip(*rows, strict=True)]
        return pa.table(columns, names=[str(at) for at in range(len(columns))])

    def _long_row(self, index: int, fields: int) -> InputError:
        remedy = "Correct the row, or use the tracker's original file."
        if self.header.delimiter == ",":
            remedy = (
                "If the comma is both its decimal mark and its separator, export it again with "
                "decimal points; otherwise correct the row."
            )
        width = len(self.layout.names)
        return InputError(
            f"{self.place(index)} has {fields} fields, but the header has {width}. {remedy}"
        )

    def _check_quotes(self, block: pa.Buffer, rows: int) -> None:
        """Refuse a stray quotation mark that has swallowed the rows below it."""
        if b'"' not in (text := block.to_pybytes()):
            return
        delimiter, least = ord(self.header.delimiter), self.layout.width - 1
        lines = _ROW.findall(text)
        if sum(line.count(delimiter) >= least for line in lines) > rows + bool(self.short_row):
            raise InputError(f"{self.path.name} {_STRAY_QUOTE}")

    def _refuse_short_row(self) -> None:
        if self.short_row:
            raise InputError(
                f"{self.short_row}, but the header has {self.layout.width}. Delete the "
                "row, or use the tracker's original file."
            )

    def _records(self, block: pa.Buffer) -> Iterator[list[str]]:
        lines = io.StringIO(block.to_pybytes().decode(errors="replace"), newline="")
        try:
            yield from csv.reader(lines, delimiter=self.header.delimiter)
        except csv.Error as error:
            raise InputError(f"{self.path.name} {_STRAY_QUOTE}") from error

    def _is_blank(self, cells: list[str]) -> bool:
        return len(cells) < self.layout.width and not "".join(cells).strip(" \t\0\x1a")


def _may_stop_at(layout: Layout, cells: list[str]) -> bool:
    """Return whether a row may be short: where it has no face, or lacks only empty markers."""
    if layout.tracker.module and len(cells) > max(layout.columns):
        return True
    rest = cells[min(layout.signal_columns) :]
    return layout.tracker.short_rows and all(cell.strip() in MISSING for cell in rest)


@lru_cache(maxsize=64)
def _options(
    layout: Layout, delimiter: str, mark: str, text: tuple[int, ...], present: Sequence[int]
) -> tuple[object, ...]:
    types = dict.fromkeys(layout.number_columns, pa.float64())
    types |= dict.fromkeys([*text, *layout.text_roles.values()], pa.binary())
    # Fields beyond the header's are harmless only while they are empty.
    types |= dict.fromkeys(range(len(layout.names), present[-1] + 1), pa.null())
    failures = [word.upper() for word, value in layout.tracker.words.items() if np.isnan(value)]
    return (
        arrow_csv.ReadOptions(column_names=list(map(str, present)), block_size=_PARSE_BYTES),
        arrow_csv.ParseOptions(delimiter=delimiter),
        arrow_csv.ConvertOptions(
            column_types={str(at): kind for at, kind in types.items()},
            include_columns=list(map(str, types)),
            null_values=MISSING + failures,
            decimal_point=mark,
        ),
    )
