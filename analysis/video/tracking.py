"""Following every face in a video from frame to frame.

A track ends as soon as there is doubt that it is still on the same face. Whether two tracks are one
person is decided afterwards, from all of their looks.
"""

import math
from collections import deque
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from analysis.video.decode import Frame
from analysis.video.geometry import Points, Region
from analysis.video.networks import Detection, Networks
from analysis.video.people import SAME_FACE, Look, Looks, Person, join, numbered

__all__ = ["Sighting", "Tracker"]

# Real faces score over 15 once the mesh is centred on them. Lettering has scored 1.
_LOG_ODDS_TO_START = 4.0
_MOST_OUTSIDE = 0.25
# In face heights.
_JUMP = 0.1
_CROWDED = 1.0
_GLANCE_EVERY_S = 0.5
_SWEEP_EVERY_S = 2.0
_SWEEP_WHEN_EMPTY_S = 0.5
_PLACES_REMEMBERED = 2
# The smallest face that the detector finds is three pixels of a thumbnail wide.
_THUMBNAIL_PIXELS = 32
_NOISE_LEVELS, _NOISE_SHARE = 1, 0.02
# In log odds. Changes within that noise have raised the detector's by at most 0.62.
_CLEARLY_EMPTY = -1.0


@dataclass(frozen=True, eq=False)
class Sighting:
    """A face in one frame. `confidence` and `symmetry` are those of a `cover.View`."""

    track: int
    points: Points
    region: Region
    confidence: float
    look: Look
    symmetry: float


class Search:
    """Chooses each frame's views for the detector, which costs a quarter as much as the mesh.

    The detector finds only faces that are roughly upright and at least a tenth of its view wide.
    So a glance takes in the whole picture, and a sweep adds tiles and turned views.
    A view that was clearly empty is not searched again until something in it changes.
    """

    def __init__(self) -> None:
        self._empty: dict[Region, NDArray[np.uint8]] = {}
        self._glanced_s = self._swept_s = -math.inf
        self._most_faces = 1
        self._lost: deque[Region] = deque(maxlen=_PLACES_REMEMBERED)

    def lost(self, region: Region) -> None:
        """Note where a face was last seen, since that is where it is likeliest to return."""
        self._lost.append(replace(region, side=2 * region.side))
        # Each loss brings a new view, and those of a long video would pile up.
        self._empty.clear()

    def detect(self, networks: Networks, frame: Frame, view: Region) -> list[Detection]:
        """Return the likely faces in one view of a frame."""
        thumbnail = frame.grey(view.to_frame(_THUMBNAIL_PIXELS), (_THUMBNAIL_PIXELS,) * 2)
        # The comparison is with the frame that was searched, so that slow changes add up.
        if (empty := self._empty.get(view)) is not None and _within_noise(thumbnail, empty):
            return []
        found, log_odds = networks.detect(frame, view)
        if log_odds < _CLEARLY_EMPTY:
            self._empty[view] = thumbnail
        return found

    def views(self, time_s: float, size: tuple[int, int], *, following: int) -> list[Region]:
        """Return the views for a frame in which `following` faces are already being followed."""
        width, height = size
        whole = Region(width / 2, height / 2, max(size))
        self._most_faces = max(self._most_faces, following)
        someone_missing = following < self._most_faces
        views = list(self._lost) if someone_missing else []
        if someone_missing or time_s - self._glanced_s >= _GLANCE_EVERY_S:
            self._glanced_s = time_s
            views.append(whole)
        if time_s - self._swept_s >= (_SWEEP_EVERY_S if following else _SWEEP_WHEN_EMPTY_S):
            self._swept_s = time_s
            side = whole.side / 2
            tiles = [Region(x, y, side) for x in _steps(width, side) for y in _steps(height, side)]
            views += tiles
            # Someone lying down is on their side in the picture.
            to_turn = [whole] if following else [whole, *tiles]
            views += [replace(v, angle=k * math.pi / 2) for v in to_turn for k in (1, -1, 2)]
        return views


def _within_noise(picture: NDArray[np.uint8], other: NDArray[np.uint8]) -> bool:
    levels = other.astype(np.float32)
    return bool((np.abs(picture - levels) <= _NOISE_LEVELS + _NOISE_SHARE * levels).all())


def _steps(length: float, side: float) -> list[float]:
    """Return the centres of tiles that cover a length and overlap by at least half."""
    if length <= side:
        return [length / 2]
    return np.linspace(side / 2, length - side / 2, math.ceil(2 * length / side) - 1).tolist()


class Tracker:
    """Follows the faces in one video. Give it the frames in order, then call `finish`."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._looks = Looks(networks.reference)
        self._search = Search()
        self._numbers = count()
        self._previous: list[Sighting] = []
        self._tracks: dict[int, Person] = {}
        self._people: list[Person] = []

    def step(self, frame: Frame) -> list[Sighting]:
        """Return the faces in the next frame."""
        followed = [seen for last in self._previous if (seen := self._follow(frame, last))]
        # When two meshes land on one face, it could be either person's.
        faces = [
            s for s in followed if not any(s.region.coincides(o) for o in _others(s, followed))
        ]
        for number in sorted(self._tracks.keys() - {face.track for face in faces}):
            self._end(number)
        faces += self._find(frame, faces)
        for face in faces:
            self._record(face, frame.time_s, _others(face, faces))
        self._previous = faces
        return faces

    def finish(self) -> list[Person]:
        """Return the people seen. A face's number is its place in this list."""
        for number in list(self._tracks):
            self._end(number)
        return numbered(self._people)

    def _follow(self, frame: Frame, last: Sighting) -> Sighting | None:
        seen = self._sight(frame, last.region, last.track)
        # A mesh fitted off centre is a little distorted, which would make movement an expression.
        if seen and seen.region.distance(last.region) > _JUMP:
            seen = self._sight(frame, seen.region, last.track)
        return seen if seen and seen.look @ last.look > SAME_FACE else None

    def _find(self, frame: Frame, known: list[Sighting]) -> list[Sighting]:
        views = self._search.views(frame.time_s, frame.size, following=len(known))
        detections = [
            found for view in views for found in self._search.detect(self._networks, frame, view)
        ]
        taken = [face.region for face in known]
        tried: list[Region] = []
        new = []
        for detection in sorted(detections, key=lambda found: -found.log_odds):
            guess = detection.region
            if any(map(guess.coincides, taken)) or any(_repeats(guess, other) for other in tried):
                continue
            tried.append(guess)
            seen = self._confirm(frame, guess)
            if seen and not any(map(seen.region.coincides, taken)):
                taken.append(seen.region)
                new.append(replace(seen, track=next(self._numbers)))
        return new

    def _confirm(self, frame: Frame, guess: Region) -> Sighting | None:
        rough, confidence = self._networks.mesh(frame, guess)
        seen = self._sight(frame, Region.around(rough)) if confidence > 0 else None
        return seen if seen and seen.confidence > _LOG_ODDS_TO_START else None

    def _sight(self, frame: Frame, around: Region, track: int = -1) -> Sighting | None:
        points, confidence = self._networks.mesh(frame, around)
        # The network invents whatever part of a face is beyond the picture's edge.
        x, y, _ = points.T
        outside = np.count_nonzero((x < 0) | (y < 0) | (x > frame.size[0]) | (y > frame.size[1]))
        if confidence <= 0 or outside > _MOST_OUTSIDE * len(points):
            return None
        region = Region.around(points)
        return Sighting(track, points, region, confidence, *self._looks.of(frame, points, region))

    def _record(self, face: Sighting, time_s: float, others: list[Region]) -> None:
        if face.track not in self._tracks:
            self._tracks[face.track] = Person(
                {face.track: time_s}, face.region, face.region, time_s, looks=[face.look]
            )
        track = self._tracks[face.track]
        track.last, track.last_s = face.region, time_s
        track.frames += 1
        # Next to another face, a look may be partly theirs.
        if all(face.region.distance(other) > _CROWDED for other in others):
            track.remember(face.look)

    def _end(self, number: int) -> None:
        track = self._tracks.pop(number)
        self._search.lost(track.last)
        join(self._people, track)


def _others(face: Sighting, faces: list[Sighting]) -> list[Region]:
    return [other.region for other in faces if other is not face]


def _repeats(guess: Region, other: Region) -> bool:
    """Return whether two guesses have about the same place, size and tilt."""
    alike = math.cos(guess.angle - other.angle) > 0.7 and 0.6 < guess.side / other.side < 1.7
    return alike and guess.coincides(other)
