"""Joining unbroken tracks into people, and choosing whose face is measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from analysis.errors import InputError
from analysis.video.decode import Frame
from analysis.video.geometry import Points, ReferenceFace, Region

__all__ = [
    "SAME_FACE",
    "Look",
    "Looks",
    "Person",
    "choose",
    "describe",
    "join",
    "notes_on",
    "numbered",
]

_TOO_CLOSE_TO_CALL = 0.05
_NEW_LOOK = 0.92
_MOST_LOOKS = 48
# Shares of the frames in which the main face is seen.
_FLEETING = 0.1
_RIVAL = 0.75
_MOST_LISTED = 6
_GLIMPSE_FRAMES = 10
Look = NDArray[np.float64]
"""A vector of length 1. The dot product of two is their likeness, a correlation."""

SAME_FACE = 0.75
"""The best likeness was at most 0.62 between five people, and 0.88 or more within one."""

_PIXELS = 96
_BELOW_NOSE_CM, _CHEEK_CM, _BROWS_CM = -2.5, 5, 4


class Looks:
    """Samples brightness in the mesh's triangles, to tell whose face it is and if it is clear."""

    def __init__(self, reference: ReferenceFace) -> None:
        centres = reference.points[reference.triangles].mean(axis=1)
        x, y, _ = centres.T
        on_eye = np.hypot((np.abs(x) - 3.2) / 1.7, (y - 2.6) / 0.9) < 1
        steady = (y > _BELOW_NOSE_CM) & ~on_eye
        right = (x > 0.5) & (x < _CHEEK_CM) & (y < _BROWS_CM)
        apart = reference.points[:, None] - reference.points * [-1, 1, 1]
        mirrored = np.einsum("ijk,ijk->ij", apart, apart).argmin(axis=1)
        triangles = reference.triangles
        self._corners = np.vstack(
            [triangles[steady], triangles[right], mirrored[triangles[right]]]
        ).T
        self._n_steady = int(steady.sum())
        # Exposure, and light from one side, say nothing of whose face it is.
        self._lighting, self._half_lighting = (
            np.linalg.qr(np.insert(centres[part], 0, 1, axis=1))[0] for part in (steady, right)
        )

    def of(self, frame: Frame, points: Points, region: Region) -> tuple[Look, float]:
        """Return a face's look, less the eyes and mouth, and the likeness of its two halves."""
        to_frame = region.to_frame(_PIXELS)
        grey = frame.grey(to_frame, (_PIXELS, _PIXELS))
        in_frame = points.take(self._corners, axis=0).sum(axis=0)[:, None, :2] / 3
        centres = cv2.transform(in_frame, cv2.invertAffineTransform(to_frame[:2])) - 0.5
        smooth = cv2.GaussianBlur(grey, (5, 5), 0.8)
        x, y = np.ascontiguousarray(centres.T, np.float32)
        samples = cv2.remap(smooth, x, y, cv2.INTER_LINEAR)
        # The offset keeps noise in deep shadow from counting for much.
        brightness = np.log(samples[0] + 8.0)
        right, left = _pattern(brightness[self._n_steady :].reshape(2, -1), self._half_lighting)
        return _pattern(brightness[: self._n_steady], self._lighting), float(right @ left)


def _pattern(brightness: NDArray, lighting: NDArray[np.float64]) -> Look:
    pattern = brightness - brightness @ lighting @ lighting.T
    return pattern / (np.linalg.norm(pattern, axis=-1, keepdims=True) + 1e-9)


@dataclass(eq=False)
class Person:
    """One face in a video: a single unbroken track, or several that have been joined.

    Attributes
    ----------
    tracks
        The time in seconds at which each track starts, by the track's number.
    first, last
        Where the face was first and last seen.
    last_s
        When it was last seen.
    frames
        In how many frames it was seen.
    looks
        A few of its looks, all different.
    """

    tracks: dict[int, float]
    first: Region
    last: Region
    last_s: float
    frames: int = 0
    looks: list[Look] = field(default_factory=list)

    @property
    def first_s(self) -> float:
        """When the face was first seen."""
        return next(iter(self.tracks.values()))

    @property
    def is_glimpse(self) -> bool:
        """Whether it was seen only for a moment, as a half-hidden face on its way in or out is."""
        return self.frames < _GLIMPSE_FRAMES

    def remember(self, look: Look) -> None:
        """Keep a look if it is new. When there are too many, the oldest half stay."""
        if not self.looks or (np.array(self.looks) @ look).max() < _NEW_LOOK:
            self.looks.append(look)
            if len(self.looks) > _MOST_LOOKS:
                del self.looks[_MOST_LOOKS // 2]

    def likeness(self, other: "Person") -> float:
        """Return the likeness of the two most similar looks."""
        return float((np.array(self.looks) @ np.array(other.looks).T).max())


def join(people: list[Person], track: Person) -> None:
    """Add a finished track to the absent person whom it resembles, or else as a new person."""
    absent = {each: each.likeness(track) for each in people if each.last_s < track.first_s}
    alike = [each for each, likeness in absent.items() if likeness >= SAME_FACE]
    if not alike:
        people.append(track)
        return
    # A face that returns looks most like its own first glimpse, which must not win.
    alike = [each for each in alike if not each.is_glimpse] or alike
    enough = max(absent[each] for each in alike) - _TOO_CLOSE_TO_CALL
    best = [each for each in alike if absent[each] >= enough]
    person = min(best, key=lambda each: each.last.distance(track.first))
    person.tracks |= track.tracks
    person.last, person.last_s = track.last, track.last_s
    person.frames += track.frames
    for look in track.looks:
        person.remember(look)


def numbered(people: Sequence[Person]) -> list[Person]:
    """Return people in order of first appearance and then from the left, with glimpses last."""
    return sorted(people, key=lambda each: (each.is_glimpse, each.first_s, each.first.x))


def choose(
    people: Sequence[Person], asked: Sequence[int], *, name: str, size: tuple[int, int]
) -> list[int]:
    """Return the numbers of the faces to measure: those asked for, or else the obvious one.

    A face is the obvious one if, fleeting faces aside, it came first and is seen clearly longest.

    Raises
    ------
    InputError
        If no face is obvious, or one that is asked for does not exist.
    """
    if unknown := [number for number in asked if number >= len(people)]:
        found = describe(people, range(len(people)), size) or "no face"
        raise InputError(
            f"{name}: face {unknown[0]} was asked for, but the video has {found}. "
            "Faces are numbered from 0."
        )
    if asked or not people:
        return list(asked)
    most = max(person.frames for person in people)
    lasting = [number for number, each in enumerate(people) if each.frames >= _FLEETING * most]
    first, *others = (people[number] for number in lasting)
    if all(
        other.first_s > first.first_s and other.frames < _RIVAL * first.frames for other in others
    ):
        return lasting[:1]
    raise InputError(
        f"{name}: expected one main face, but found {describe(people, lasting, size)}. Choose one "
        "with --face, or in the sheet's face column; if two numbers are one person, give both "
        f"({lasting[0]},{lasting[1]}). `facepain extract --preview` shows who has which number."
    )


def describe(people: Sequence[Person], numbers: Sequence[int], size: tuple[int, int]) -> str:
    """Return where and when some faces are seen, in a picture of `size` (width, height)."""
    longest = sorted(sorted(numbers, key=lambda number: -people[number].frames)[:_MOST_LISTED])
    parts = [
        f"face {number} (from {people[number].first_s:.1f} s, "
        f"{people[number].first.x / size[0]:.0%} across and "
        f"{people[number].first.y / size[1]:.0%} down, in {people[number].frames} frames)"
        for number in longest
    ]
    if more := len(numbers) - len(longest):
        parts.append(f"{more} more")
    return "; ".join(parts)


def notes_on(people: Sequence[Person], chosen: Sequence[int], size: tuple[int, int]) -> list[str]:
    """Return sentences on whatever a reader should know about whose face was measured."""
    if not people:
        return ["No face was found. It may be too small, too dark or turned away."]
    notes = []
    left_out = [number for number in range(len(people)) if number not in chosen]
    glimpses = [n for n in left_out if people[n].is_glimpse and not people[0].is_glimpse]
    if others := [number for number in left_out if number not in glimpses]:
        notes.append(
            f"Measured {describe(people, chosen, size)}. Left out {describe(people, others, size)}."
        )
    if glimpses:
        frames = sum(people[number].frames for number in glimpses)
        notes.append(f"Left out glimpses of other or half-hidden faces (frames: {frames}).")
    returns = sorted(time for number in chosen for time in list(people[number].tracks.values())[1:])
    if returns:
        times = ", ".join(f"{time:.1f}" for time in returns[:_MOST_LISTED])
        more = f" and {len(returns) - _MOST_LISTED} more times" if returns[_MOST_LISTED:] else ""
        notes.append(f"The face was lost, and taken up again by its likeness, at {times} s{more}.")
    return notes
