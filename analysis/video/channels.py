"""Stand-ins for action units, from one frame's mesh, blendshapes and skin.

Each is a fixed function of one frame. None is scaled by the rest of the video, which would erase a
held grimace and make a still face look lively. The manual gives the evidence for each.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from analysis.facs import POSE
from analysis.video.decode import Frame
from analysis.video.geometry import Head, Points
from analysis.video.networks import Networks

__all__ = ["CHANNELS", "brow_patch", "furrow_contrast", "measure", "measure_many"]

CHANNELS = ("AU01", "AU04", "AU12", "AU25", "AU26", "AU43", *POSE)

# What counts as a full action, which scores 5. These are round figures, not calibrations.
_FULL_FURROW_CONTRAST = 0.05
_FULL_LIP_GAP_CM = 2.0

_INNER_EYE_CORNERS, _OUTER_EYE_CORNERS = [133, 362], [33, 263]
_UPPER_LIDS, _LOWER_LIDS = [159, 386], [145, 374]
_UPPER_LIP, _LOWER_LIP = [13, 82, 312], [14, 87, 317]
_BETWEEN_BROWS = 9
_AROUND_BROW_GAP = [9, 8, 107, 336, 55, 285, 151, 108, 337]
_BROW_PATCH_MM = (22, 20)


def measure(networks: Networks, frame: Frame, points: Points) -> list[float]:
    """Return one face's `CHANNELS`: action units from 0 to 5, and head pose in degrees."""
    return measure_many(networks, [frame], [points])[0]


def measure_many(
    networks: Networks, frames: Sequence[Frame], meshes: Sequence[Points]
) -> list[list[float]]:
    """Do as `measure` for each mesh and its frame, in less time than one by one."""
    if not meshes:
        return []
    points = np.array(meshes)
    head = networks.reference.fit(points, [frame.size for frame in frames])
    blendshapes = list(map(networks.blendshapes, meshes))

    def weight(name: str) -> NDArray[np.float64]:
        return np.array([weights[name] for weights in blendshapes])

    shape, average = head.shape, networks.reference.points
    brows = np.array(list(map(_brightness, frames, _brow_to_frame(points, head))))
    shares = {
        "AU01": weight("browInnerUp"),
        "AU04": furrow_contrast(brows) / _FULL_FURROW_CONTRAST,
        "AU12": (weight("mouthSmileLeft") + weight("mouthSmileRight")) / 2,
        "AU25": _height(shape, _UPPER_LIP, above=_LOWER_LIP) / _FULL_LIP_GAP_CM,
        "AU26": weight("jawOpen"),
        "AU43": 1 - _eye_opening(shape) / _eye_opening(average),
    }
    return np.vstack([5 * np.clip(list(shares.values()), 0, 1), head.angles]).T.tolist()


def brow_patch(frame: Frame, points: Points, head: Head) -> NDArray[np.float32]:
    """Return the brightness of the skin between the brows, face on, at a pixel a millimetre."""
    return _brightness(frame, _brow_to_frame(points, head)).astype(np.float32)


def furrow_contrast(patch: NDArray) -> NDArray[np.float64]:
    """Return the root mean square contrast of upright lines a few millimetres wide in a patch.

    Contrast is relative to the skin nearby, so that exposure cancels. `patch` may be a stack.
    """
    height, width = patch.shape[-2:]
    smooth = _blur(height, sigma=2).T @ patch
    fine, coarse = smooth @ _blur(width, sigma=1), smooth @ _blur(width, sigma=3)
    # The edges hold the ends of the brows.
    contrast = ((fine - coarse) / (coarse + 1))[..., 3:-3]
    return np.sqrt(np.mean(contrast**2, axis=(-2, -1)))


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
    return cv2.cvtColor(frame.patch(to_frame, _BROW_PATCH_MM), cv2.COLOR_RGB2GRAY)


def _height(shape: Points, points: list[int], *, above: list[int]) -> NDArray[np.float64]:
    return (shape[..., points, 1] - shape[..., above, 1]).mean(axis=-1)


def _eye_opening(shape: Points) -> NDArray[np.float64]:
    """Return the gap between the lids as a share of the eye's width."""
    widths = np.abs(shape[..., _OUTER_EYE_CORNERS, 0] - shape[..., _INNER_EYE_CORNERS, 0])
    return _height(shape, _UPPER_LIDS, above=_LOWER_LIDS) / widths.mean(axis=-1)
