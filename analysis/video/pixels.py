"""A stored picture, turned into RGB and averaged down only where patches are taken from it."""

import math
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

__all__ = ["Pixels", "converted"]

# Patches are too small to gain from OpenCV's own threads, and batches already fill the cores.
cv2.setNumThreads(1)
# PyAV has this option from version 17, which needs macOS 14. Before that it uses one thread anyway.
_ONE_THREAD: dict[str, Any] = {"threads": 1} if int(av.__version__.split(".")[0]) >= 17 else {}
# A face's other patches lie a little beside its first, and should find their pixels ready.
_MARGIN = 16


class _Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def holds(self, other: "_Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom

    def slices(self, factor: int = 1, origin: tuple[int, int] = (0, 0)) -> tuple[slice, slice]:
        """Return its rows and columns in an array that starts at `origin`, shrunk by `factor`."""
        x, y = origin
        return (
            slice((self.top - y) // factor, (self.bottom - y) // factor),
            slice((self.left - x) // factor, (self.right - x) // factor),
        )


class Pixels:
    """One picture as it is stored, from an RGB array or a decoder. It serves one thread at a time.

    A patch is the same as if the whole picture had been converted and averaged.
    """

    def __init__(self, picture: NDArray[np.uint8] | av.VideoFrame) -> None:
        if isinstance(picture, av.VideoFrame) and not _converts_in_parts(picture):
            picture = _rgb(picture)
        self._picture = picture
        if isinstance(picture, av.VideoFrame):
            self._size = picture.width, picture.height
        else:
            self._size = picture.shape[1], picture.shape[0]
        # The part that was last needed, and its pixels after no halving, one, two and so on.
        self._part = _Box(0, 0, 0, 0)
        self._halved: list[NDArray[np.uint8]] = []

    @property
    def whole(self) -> NDArray[np.uint8]:
        """All of it, in RGB."""
        if isinstance(self._picture, av.VideoFrame):
            self._picture = _rgb(self._picture)
        return self._picture

    def patch(self, matrix: NDArray[np.float64], size: tuple[int, int]) -> NDArray[np.uint8]:
        """Return an RGB patch, given the 2 × 3 matrix from a position in it to one here."""
        step = math.sqrt(abs(cv2.determinant(matrix[:, :2])))
        # Skipping pixels, instead of averaging them, would turn noise into texture.
        halvings = int(math.log2(max(step, 1)))
        is_ready = not halvings and isinstance(self._picture, np.ndarray)
        box = None if is_ready else self._under(matrix, size, 2**halvings)
        if box and halvings:
            pixels = self._averaged(box, halvings)
            matrix = (matrix - [[0, 0, box.left], [0, 0, box.top]]) / 2**halvings
        elif box:
            # The part stays in its place, since OpenCV would round other positions differently.
            pixels = np.empty((*self._size[::-1], 3), np.uint8)
            pixels[box.slices()] = self._averaged(box, 0)
        else:
            pixels = self.whole
        # OpenCV counts from the centre of the first pixel, not from its corner.
        matrix = matrix.copy()
        matrix[:, 2] += (matrix[:, 0] + matrix[:, 1] - 1) / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(pixels, matrix, size, flags=flags))

    def _under(
        self, matrix: NDArray[np.float64], size: tuple[int, int], factor: int
    ) -> _Box | None:
        """Return the squares of side `factor` that a patch needs; None if it misses the picture."""
        spans = []
        for (across, down, offset), limit in zip(matrix.tolist(), self._size, strict=True):
            corners = [offset + across * x + down * y for x in (0, size[0]) for y in (0, size[1])]
            low = max(int(min(corners)) // factor - 1, 0)
            high = min(int(max(corners)) // factor + 2, limit // factor)
            if high <= low:
                return None
            spans.append((low * factor, high * factor))
        (left, right), (top, bottom) = spans
        return _Box(left, top, right, bottom)

    def _averaged(self, box: _Box, halvings: int) -> NDArray[np.uint8]:
        factor = 2**halvings
        if not self._part.holds(box) or self._part.left % factor or self._part.top % factor:
            grid = max(_MARGIN, factor)
            left, top = (max(edge - _MARGIN, 0) // grid * grid for edge in box[:2])
            right, bottom = (
                min((edge // _MARGIN + 2) * _MARGIN, limit)
                for edge, limit in zip(box[2:], self._size, strict=True)
            )
            self._part = _Box(left, top, right, bottom)
            self._halved = [self._cut(self._part)]
        while len(self._halved) <= halvings:
            last = self._halved[-1]
            even = last[: last.shape[0] // 2 * 2, : last.shape[1] // 2 * 2]
            half = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self._halved.append(np.asarray(half))
        return self._halved[halvings][box.slices(factor, self._part[:2])]

    def _cut(self, box: _Box) -> NDArray[np.uint8]:
        picture, width, height = self._picture, box.right - box.left, box.bottom - box.top
        # Copying out a large part would cost more than converting the rest.
        if isinstance(picture, np.ndarray) or 2 * width * height > math.prod(self._size):
            return self.whole[box.slices()]
        part = av.VideoFrame(width, height, picture.format.name)
        part.colorspace, part.color_range = picture.colorspace, picture.color_range
        for target, source, factor in zip(part.planes, picture.planes, (1, 2, 2), strict=True):
            _values(target)[:] = _values(source)[box.slices(factor)]
        return _rgb(part)


def _converts_in_parts(picture: av.VideoFrame) -> bool:
    """Return whether it is large, and of the usual kind, in which no pixel colours another."""
    return (
        picture.format.name in ("yuv420p", "yuvj420p")
        and not picture.interlaced_frame
        and picture.width % 8 == picture.height % 2 == 0
        and min(picture.width, picture.height) >= 720
    )


def _values(plane: av.video.plane.VideoPlane) -> NDArray[np.uint8]:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


def _rgb(picture: av.VideoFrame) -> NDArray[np.uint8]:
    return np.asarray(converted(picture, "rgb24").to_ndarray(), np.uint8)


def converted(picture: av.VideoFrame, pixel_format: str) -> av.VideoFrame:
    """Return a picture in another of FFmpeg's pixel formats."""
    return VideoReformatter().reformat(picture, format=pixel_format, **_ONE_THREAD)
