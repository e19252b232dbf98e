"""A face's channels: a trained detector's action units, stand-ins for others, and head pose.

Each is a fixed function of one frame. None is scaled by the rest of the video, which would erase a
held grimace and make a still face look lively. The manual gives the evidence for each stand-in.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from analysis.facs import POSE
from analysis.video.appearance import appearance
from analysis.video.decode import Frame
from analysis.video.geometry import Head, Points
from analysis.video.networks import Networks

__all__ = [
    "CHANNELS",
    "Faces",
    "StandIns",
    "UnitScorer",
    "brow_patch",
    "channels_with",
    "furrow_contrast",
    "measure",
]

# What counts as a full action, which scores 5. These are round figures, not calibrations.
_FULL_FURROW_CONTRAST = 0.05
_FULL_LIP_GAP_CM = 2.0

_INNER_EYE_CORNERS, _OUTER_EYE_CORNERS = [133, 362], [33, 263]
_UPPER_LIDS, _LOWER_LIDS = [159, 386], [145, 374]
_UPPER_LIP, _LOWER_LIP = [13, 82, 312], [14, 87, 317]
_BETWEEN_BROWS = 9
_AROUND_BROW_GAP = [9, 8, 107, 336, 55, 285, 151, 108, 337]
_BROW_PATCH_MM = (22, 20)
_WIDEST_FURROW_MM = 5


@dataclass(frozen=True, eq=False)
class Faces:
    """Some faces, each a frame and a mesh in it. They take less time together than one by one."""

    networks: Networks
    frames: Sequence[Frame]
    points: Points

    @cached_property
    def head(self) -> Head:
        """Their turns and shapes."""
        return self.networks.reference.fit(self.points, [frame.size for frame in self.frames])

    @cached_property
    def appearance(self) -> NDArray[np.float16]:
        """What a trained detector sees, in shape (faces, features)."""
        each = zip(self.frames, self.points, self.head.shape, strict=True)
        return np.array([appearance(self.networks.reference, *face) for face in each])

    def measure(self, detector: "UnitScorer | None" = None) -> list[list[float]]:
        """Return each face's `channels_with` a detector: units from 0 to 5, and pose in degrees."""
        values = dict(zip(POSE, self.head.angles, strict=True))
        for scorer in filter(None, (StandIns(), detector)):
            values |= zip(scorer.units, scorer.score(self).T, strict=True)
        return np.transpose([values[name] for name in channels_with(detector)]).tolist()


class UnitScorer(Protocol):
    """A source of action units: the stand-ins, or a trained detector."""

    @property
    def units(self) -> tuple[str, ...]:
        """The units that it scores."""

    def score(self, faces: Faces) -> NDArray[np.float64]:
        """Return intensities from 0 to 5, in shape (faces, units)."""


class StandIns:
    """Uncalibrated stand-ins, from the mesh, its blendshapes and the skin."""

    units = ("AU04", "AU12", "AU25", "AU26", "AU43")

    def score(self, faces: Faces) -> NDArray[np.float64]:
        """Return intensities from 0 to 5, in shape (faces, units)."""
        blendshapes = list(map(faces.networks.blendshapes, faces.points))

        def weight(name: str) -> NDArray[np.float64]:
            return np.array([weights[name] for weights in blendshapes])

        shape, average = faces.head.shape, faces.networks.reference.points
        brows = list(map(_brightness, faces.frames, _brow_to_frame(faces.points, faces.head)))
        shares = [
            furrow_contrast(np.array(brows)) / _FULL_FURROW_CONTRAST,
            (weight("mouthSmileLeft") + weight("mouthSmileRight")) / 2,
            _height(shape, _UPPER_LIP, above=_LOWER_LIP) / _FULL_LIP_GAP_CM,
            weight("jawOpen"),
            1 - _eye_opening(shape) / _eye_opening(average),
        ]
        return 5 * np.clip(shares, 0, 1).T


def channels_with(detector: UnitScorer | None) -> tuple[str, ...]:
    """Return a table's channels: the detector's units, stand-ins where it has none, and pose."""
    return (*sorted({*StandIns.units, *(detector.units if detector else ())}), *POSE)


CHANNELS = channels_with(None)


def measure(networks: Networks, frame: Frame, points: Points) -> list[float]:
    """Return one face's `CHANNELS`."""
    return Faces(networks, [frame], points[None]).measure()[0]


def brow_patch(frame: Frame, points: Points, head: Head) -> NDArray[np.float32]:
    """Return the brightness of the skin between the brows, face on, at a pixel a millimetre."""
    return _brightness(frame, _brow_to_frame(points, head)).astype(np.float32)


def furrow_contrast(patch: NDArray) -> NDArray[np.float64]:
    """Return the root mean square depth of dark upright lines in a patch, or in each of a stack.

    Depth is relative to the skin beside the line, so that exposure cancels. Bright lines do not
    count: they are shine, which stands out more on dark skin.
    """
    height, width = patch.shape[-2:]
    smooth = _blur(height, sigma=2).T @ patch @ _blur(width, sigma=0.8)
    across = np.ones((1, _WIDEST_FURROW_MM), np.uint8)
    filled = cv2.morphologyEx(smooth.reshape(-1, width), cv2.MORPH_CLOSE, across)
    skin = filled.reshape(smooth.shape)
    # The edges hold the ends of the brows.
    depth = ((skin - smooth) / (skin + 1))[..., 3:-3]
    return np.sqrt(np.mean(depth**2, axis=(-2, -1)))


@cache
def _blur(length: int, *, sigma: float) -> NDArray[np.float64]:
    """Return a Gaussian blur along rows as a matrix, which blurs a whole stack at once."""
    return np.asarray(cv2.GaussianBlur(np.eye(length), (0, 1), sigmaX=sigma))


def _brow_to_frame(points: Points, head: Head) -> NDArray[np.float64]:
    """Return the affine matrix that best lays the brow patch on the points around it."""
    on_face = head.shape[..., _AROUND_BROW_GAP, :2] - head.shape[..., [_BETWEEN_BROWS], :2]
    in_patch = np.insert(on_face * [10, -10] + np.divide(_BROW_PATCH_MM, 2), 2, 1, axis=-1)
    fitted = (np.linalg.pinv(in_patch) @ points[..., _AROUND_BROW_GAP, :2]).mT
    return np.insert(fitted, 2, [0, 0, 1], axis=-2)


def _brightness(frame: Frame, to_frame: NDArray[np.float64]) -> NDArray:
    return frame.grey(to_frame, _BROW_PATCH_MM)


def _height(shape: Points, points: list[int], *, above: list[int]) -> NDArray[np.float64]:
    return (shape[..., points, 1] - shape[..., above, 1]).mean(axis=-1)


def _eye_opening(shape: Points) -> NDArray[np.float64]:
    """Return the gap between the lids as a share of the eye's width."""
    widths = np.abs(shape[..., _OUTER_EYE_CORNERS, 0] - shape[..., _INNER_EYE_CORNERS, 0])
    return _height(shape, _UPPER_LIDS, above=_LOWER_LIDS) / widths.mean(axis=-1)
