"""Cutting unwanted columns out of wide text, which is far quicker than parsing past them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

__all__ = ["keep_columns"]

_WORD = 64
# A piece this small stays in the processor's cache while it is searched.
_PIECE_BYTES = 2**18

Integers = NDArray[np.int64]


def keep_columns(
    block: pa.Buffer, delimiter: str, width: int, columns: Sequence[int]
) -> pa.Buffer | None:
    """Return lines with only some of their cells.

    Parameters
    ----------
    columns
        In increasing order. They include the last, which carries the line's end.

    Returns
    -------
    Buffer or None
        None unless the block has no quotation mark, and `width` cells on every line.
    """
    data = np.frombuffer(block, np.uint8)
    bits = np.zeros((2, len(data) // _WORD + 1), "<u8")
    for at in range(0, len(data), _PIECE_BYTES):
        piece = data[at : at + _PIECE_BYTES]
        if (piece == ord('"')).any():
            return None
        for marks, character in zip(bits.view(np.uint8), delimiter + "\n", strict=True):
            packed = np.packbits(piece == ord(character), bitorder="little")
            marks[at // 8 :][: len(packed)] = packed
    delimiters, lines = _Marks(bits[0]), np.append(0, _listed(bits[1]) + 1)
    before = delimiters.count_before(lines)
    if lines[-1] != len(data) or (np.diff(before) != width - 1).any():
        return None

    # Each line is cut where a run of wanted cells starts or stops.
    wanted = np.zeros(width, bool)
    wanted[list(columns)] = True
    turns = np.flatnonzero(np.diff(wanted)) + 1
    cuts = delimiters.position(before[:-1, None] + turns - 1) + 1
    offsets = np.append(np.column_stack([lines[:-1], cuts]), len(data))
    runs = pa.Array.from_buffers(
        pa.large_binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), block]
    )
    return runs.filter(pa.array(np.tile(wanted[[0, *turns]], len(cuts)))).buffers()[2]


def _listed(bits: NDArray[np.uint64]) -> Integers:
    """Return the places of bits that are few and far between."""
    words = np.flatnonzero(bits != 0)
    found = np.flatnonzero(np.unpackbits(bits[words].view(np.uint8), bitorder="little").view(bool))
    return words[found // _WORD] * _WORD + found % _WORD


class _Marks:
    """Places in a text, held as one bit a byte, since listing a million of them is slow."""

    def __init__(self, bits: NDArray[np.uint64]) -> None:
        self.bits = bits
        # In place, because fresh memory costs more than the sum.
        self.before_word = np.zeros(len(bits), np.int64)
        np.bitwise_count(bits[:-1], out=self.before_word[1:])
        self.before_word.cumsum(out=self.before_word)

    def count_before(self, positions: Integers) -> Integers:
        words, places = np.divmod(positions, _WORD)
        return self.before_word[words] + _count_below(self.bits[words], places)

    def position(self, numbers: Integers) -> Integers:
        """Return where the marks with these numbers, counted from 0, stand."""
        words = np.searchsorted(self.before_word, numbers, side="right") - 1
        bits, within = self.bits[words], numbers - self.before_word[words]
        places = np.zeros_like(numbers)
        for step in (32, 16, 8, 4, 2, 1):
            places += step * (_count_below(bits, places + step) <= within)
        return words * _WORD + places


def _count_below(bits: NDArray[np.uint64], places: Integers) -> NDArray[np.uint8]:
    return np.bitwise_count(bits & ((np.uint64(1) << places.astype(np.uint64)) - np.uint64(1)))
