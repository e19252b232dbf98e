"""Where a face is in the picture, how the head is turned, and its shape with the turn undone."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from numpy.typing import ArrayLike, NDArray

__all__ = ["Head", "Points", "ReferenceFace", "Region", "levelling"]

Points = NDArray[np.float64]

_OUTER_EYE_CORNERS = (33, 263)
# Videos do not record their lens. This is the angle that MediaPipe assumes, across the short side.
_FIELD_OF_VIEW = math.radians(63)


def levelling(points: Points) -> NDArray[np.float64]:
    """Return the 2 × 2 matrix that turns a mesh in the picture until its eyes are level."""
    across, down, _ = (points[_OUTER_EYE_CORNERS[1]] - points[_OUTER_EYE_CORNERS[0]]).tolist()
    return np.array([[across, down], [-down, across]]) / math.hypot(across, down)


@dataclass(frozen=True)
class Region:
    """A square of the picture: its centre and side in pixels, and its clockwise tilt in radians."""

    MARGIN: ClassVar[float] = 1.5
    """The mesh network expects a square this many times the size of the face."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def around(cls, points: Points) -> "Region":
        """Return the square that holds a mesh with its eyes level."""
        turn = levelling(points)
        angle = math.atan2(turn[0, 1], turn[0, 0])
        level = turn @ points[:, :2].T
        low, high = level.min(axis=1), level.max(axis=1)
        x, y = ((low + high) / 2 @ turn).tolist()
        return cls(x, y, cls.MARGIN * float((high - low).max()), angle)

    def to_frame(self, pixels: int) -> NDArray[np.float64]:
        """Return the affine matrix from a patch of this square, `pixels` wide, to the frame."""
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        return np.array(
            [
                [cos / pixels, -sin / pixels, self.x - (cos - sin) / 2],
                [sin / pixels, cos / pixels, self.y - (sin + cos) / 2],
                [0, 0, 1],
            ]
        )

    def distance(self, other: "Region") -> float:
        """Return how far apart two centres are, in heights of the larger face."""
        apart = math.hypot(self.x - other.x, self.y - other.y)
        return apart * self.MARGIN / max(self.side, other.side)

    def coincides(self, other: "Region") -> bool:
        """Return whether two regions are too close to hold different faces."""
        return self.distance(other) < 0.4


@dataclass(frozen=True, eq=False)
class Head:
    """A mesh, or a stack of them, split into the head's turn and the face's shape.

    Axes point to the picture's right, upward, and towards the camera.

    Attributes
    ----------
    rotation
        The matrix that turns a head from facing the camera to how it is held.
    shape
        The points turned back to face the camera, in centimetres on a head of average size.
    """

    rotation: NDArray[np.float64]
    shape: Points

    @property
    def angles(self) -> NDArray[np.float64]:
        """Yaw (to the picture's left), pitch (down) and roll (clockwise), in degrees."""
        r = self.rotation
        # Roll is undone first, so that a camera on its side leaves yaw and pitch as they were.
        yaw = np.arcsin(r[..., 2, 0].clip(-1, 1))
        pitch = np.arctan2(r[..., 2, 1], r[..., 2, 2])
        roll = -np.arctan2(r[..., 1, 0], r[..., 0, 0])
        return np.degrees([yaw, pitch, roll])


@dataclass(frozen=True, eq=False)
class ReferenceFace:
    """The model's average face.

    Attributes
    ----------
    points
        468 points, in centimetres.
    triangles
        The mesh's triangles, as rows of three point numbers.
    anchors, weights
        The points that expressions move least, and their weights, which sum to 1.
    """

    points: Points
    triangles: NDArray[np.int64]
    anchors: NDArray[np.int64]
    weights: NDArray[np.float64]

    @classmethod
    def parse(cls, message: bytes) -> "ReferenceFace":
        """Read the protocol buffer in the model's bundle, by its field numbers."""
        (mesh,) = _field(message, 1)
        basis = _field(message, 2)
        # A vertex is x, y and z, then two texture coordinates.
        points = _floats(_field(mesh, 3)).reshape(-1, 5)[:, :3]
        anchors = np.array([_field(anchor, 1)[0] for anchor in basis])
        weights = _floats([_field(anchor, 2)[0] for anchor in basis])
        return cls(points, np.reshape(_field(mesh, 4), (-1, 3)), anchors, weights / weights.sum())

    def fit(self, points: Points, frame_size: ArrayLike) -> Head:
        """Return the turn and shape of a mesh in pixels, given its picture's width and height.

        Both may be stacks. Perspective is undone first. Without that, a face beside the picture's
        centre would seem to be turned.
        """
        half = np.divide(frame_size, 2)[..., None]
        focal = half.min(axis=-2, keepdims=True) / math.tan(_FIELD_OF_VIEW / 2)
        # NumPy is far quicker along rows of 478 numbers than along rows of 3.
        seen = points.mT.copy()
        flat, depth = seen[..., :2, :], seen[..., 2:, :]
        flat -= half
        depth -= depth[..., :468].mean(axis=-1, keepdims=True)
        flat *= 1 + depth / focal
        seen[..., 1:, :] *= -1
        # Weighted Procrustes: the turn and size that best lay the average face on this one.
        anchors_centre = self.weights @ self.points[self.anchors]
        anchors = self.points[self.anchors] - anchors_centre
        weighted = self.weights[:, None] * anchors
        seen -= seen[..., self.anchors] @ self.weights[:, None]
        left, spread, right = np.linalg.svd(seen[..., self.anchors] @ weighted)
        handedness = np.sign(np.linalg.det(left @ right))
        left[..., 2] *= handedness[..., None]
        spread[..., 2] *= handedness
        rotation = left @ right
        size = spread.sum(axis=-1)[..., None, None] / np.vdot(weighted, anchors)
        return Head(rotation, ((rotation / size).mT @ seen + anchors_centre[:, None]).mT)


def _field(message: bytes, number: int) -> list[Any]:
    fields = UnknownFieldSet(Empty.FromString(message))
    return [field.data for field in fields if field.field_number == number]


def _floats(bits: list[int]) -> NDArray[np.float64]:
    return np.array(bits, np.uint32).view(np.float32).astype(float)
