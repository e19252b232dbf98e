"""What a trained detector sees of a face: histograms of oriented gradients, and the mesh's shape.

A stored detector's weights belong to these features, so any change needs a new detector format.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from analysis.video.decode import Frame
from analysis.video.geometry import Points, ReferenceFace
from analysis.video.networks import EXPRESSIVE_POINTS

__all__ = ["appearance", "gradient_histograms"]

_WIDTH, _HEIGHT, _CELL, _ORIENTATIONS = 96, 112, 8, 9
_PIXELS_PER_CM = 7
_PATCH_TOP_CM = 6.75
# The irises follow the gaze, which is no action of the face.
_SHAPE_POINTS = EXPRESSIVE_POINTS[EXPRESSIVE_POINTS < 468]
# The weakest gradient that is not taken for noise, as a share of the face's mean gradient.
_NOISE = 0.5


def appearance(
    reference: ReferenceFace, frame: Frame, points: Points, shape: Points
) -> NDArray[np.float16]:
    """Return one face's features, given its mesh in the frame and that mesh's `Head.shape`."""
    on_face = shape[reference.anchors, :2] - [0, _PATCH_TOP_CM]
    in_patch = np.insert(
        on_face * [_PIXELS_PER_CM, -_PIXELS_PER_CM] + [_WIDTH / 2, 0], 2, 1, axis=1
    )
    weighted = in_patch.T * reference.weights
    fitted = np.linalg.solve(weighted @ in_patch, weighted @ points[reference.anchors, :2])
    grey = frame.grey(np.vstack([fitted.T, [0, 0, 1]]), (_WIDTH, _HEIGHT))
    texture = gradient_histograms(grey)
    moved = shape[_SHAPE_POINTS, :2] - reference.points[_SHAPE_POINTS, :2]
    return np.concatenate([texture.ravel(), moved.ravel()], dtype=np.float16)


def gradient_histograms(grey: NDArray) -> NDArray[np.float32]:
    """Return the strength of edges by cell and orientation, in shape (rows, columns, 9).

    A pixel is shared between the nearest cells and orientations, so that the tracker's jitter
    changes little. Each cell is scaled by the contrast around it, so that lighting changes little.
    """
    height, width = grey.shape
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    strength, angle = (each.ravel() for each in cv2.cartToPolar(across, down))
    place = angle * np.float32(_ORIENTATIONS / np.pi)
    lower = place.astype(np.uint8)
    upper_share = strength * (place - lower)
    votes = np.zeros(grey.size * _ORIENTATIONS, np.float32)
    starts = np.arange(0, len(votes), _ORIENTATIONS)
    votes[starts + lower % _ORIENTATIONS] = strength - upper_share
    votes[starts + (lower + 1) % _ORIENTATIONS] = upper_share
    rows = (_pooling(height) @ votes.reshape(height, -1)).reshape(-1, width, _ORIENTATIONS)
    cells = _pooling(width) @ rows
    nearby = np.asarray(cv2.blur((cells**2).sum(axis=2), (3, 3)))
    floor = _NOISE**2 * nearby.mean() + 1e-6
    return np.sqrt(cells / np.sqrt(nearby + floor)[..., None])


@cache
def _pooling(pixels: int) -> NDArray[np.float32]:
    """Return each pixel's share in each cell along one side, in shape (cells, pixels)."""
    centres = np.arange(_CELL / 2, pixels, _CELL)[:, None]
    return np.maximum(1 - np.abs(np.arange(pixels) + 0.5 - centres) / _CELL, 0).astype(np.float32)
