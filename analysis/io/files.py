"""A text export as a stream of whole lines, in blocks of bounded size."""

import gzip
import io
import os
import zlib
from codecs import BOM_UTF8
from collections.abc import Generator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, AnyStr

import pyarrow as pa

from analysis.errors import InputError
from analysis.io import limits
from analysis.io.text import find_encoding

__all__ = ["SUFFIXES", "is_parquet", "read_blocks"]

SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz", ".parquet")

BLOCK_BYTES = 2**23
_SAMPLE_BYTES = 2**16
_ENCODING_SAMPLE_BYTES = 64
_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A short clip with no face compresses very well, and harms nobody.
_HARMLESS_BYTES = 2**26
# A study's files all start alike.
_encoding = lru_cache(maxsize=64)(find_encoding)


def is_parquet(path: Path) -> bool:
    """Return whether a file is named as Parquet."""
    return path.name.lower().endswith((".parquet", ".pq"))


def read_blocks(path: Path, block_bytes: int | None = None) -> Generator[pa.Buffer]:
    """Yield a file's content, unzipped, in blocks that end where a line does.

    Whatever the file's encoding, digits, delimiters and English letters arrive as ASCII.
    """
    try:
        with io.BufferedReader(io.FileIO(path), _SAMPLE_BYTES) as file:
            size = os.fstat(file.fileno()).st_size
            _check_size(path.name, size, size)
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
            total = 0
            for block in _blocks(stream, block_bytes or BLOCK_BYTES, path.name):
                total += len(block)
                _check_size(path.name, total, file.tell())
                yield block
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path.name} is a damaged or incomplete gzip file. Copy or compress it again."
        ) from error
    except OSError as error:
        raise InputError(
            f"{path.name} cannot be opened ({error.strerror}). Check its name and folder."
        ) from error


def _blocks(stream: Any, size: int, name: str) -> Generator[pa.Buffer]:
    start = stream.peek(_SAMPLE_BYTES)
    if start.startswith(_WORKBOOKS):
        raise InputError(
            f"{name} is a workbook or a zip archive, not a tracker's export. Use the file that "
            "the tracker wrote, or save the worksheet as CSV."
        )
    sample = start[:_ENCODING_SAMPLE_BYTES]
    if not (encoding := _encoding(sample)) or "\0" in sample.decode(encoding, "ignore"):
        raise InputError(
            f"{name} is not text in an encoding that we read. An export is a CSV, "
            "tab-separated or .parquet file; if this is one, save it as CSV UTF-8."
        )
    # Arrow needs one byte a digit, and only a text stream finds lines that end in CR alone.
    if "0".encode(encoding).lstrip(BOM_UTF8) != b"0" or b"\n" not in start:
        yield from _decoded_blocks(stream, encoding, size, name)
    else:
        while stream.peek(1):
            # Arrow's pool reuses memory, whereas fresh pages cost half as much as parsing them.
            block = pa.allocate_buffer(size + limits.MAX_LINE_BYTES)
            view = memoryview(block).cast("B")
            filled = stream.readinto(view[:size])
            rest = _rest_of_line(stream, name)
            view[filled : filled + len(rest)] = rest
            yield block[: filled + len(rest)]


def _decoded_blocks(stream: Any, encoding: str, size: int, name: str) -> Generator[pa.Buffer]:
    # A file that starts as ASCII may go on in a code page, which its header's reader will find.
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    with io.TextIOWrapper(stream, encoding, errors) as text:
        while lines := text.read(size):
            block = pa.BufferOutputStream()
            block.write((lines + _rest_of_line(text, name)).encode(errors=errors))
            yield block.getvalue()


def _rest_of_line(stream: IO[AnyStr], name: str) -> AnyStr:
    rest = stream.readline(limits.MAX_LINE_BYTES)
    if len(rest) == limits.MAX_LINE_BYTES:
        raise InputError(
            f"{name} has a line of over {limits.MAX_LINE_BYTES // 2**20} MB, which no tracker "
            "writes. Check that it is the right file."
        )
    return rest


def _check_size(name: str, size: int, stored: int) -> None:
    if size > limits.MAX_BYTES:
        raise InputError(
            f"{name} holds over {limits.MAX_BYTES // 2**30} GB, the limit for one recording. "
            "Split it, or export fewer columns."
        )
    if size > max(_HARMLESS_BYTES, limits.MAX_EXPANSION * stored):
        raise InputError(
            f"{name} unzips to over {limits.MAX_EXPANSION} times its size, the limit. "
            "If it really is an export, unzip it first."
        )
