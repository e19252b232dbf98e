"""Measuring every face in one video, in memory that hardly grows with its length."""

import math
import pickle
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis._runtime.pools import serial_blas
from analysis.facs import POSE
from analysis.video.channels import Faces, UnitScorer, channels_with
from analysis.video.cover import View, is_covered
from analysis.video.decode import Frame, read_frames
from analysis.video.detector import N_FEATURES
from analysis.video.networks import Networks
from analysis.video.people import Person
from analysis.video.threads import map_alongside
from analysis.video.tracking import Sighting, Tracker

__all__ = ["Face", "Measurements", "measure_video", "read_appearance", "write_appearance"]

_YAW, _ROLL = (POSE.index(angle) - len(POSE) for angle in ("yaw", "roll"))
_APPEARANCE = np.dtype([("time", float), ("features", np.float16, N_FEATURES)])
_RUN_BYTES = 12 * 2**20
# Once it has freed a block this large, glibc keeps a run's memory for the next. Fresh pages would
# cost a tenth of the time at 1080p.
np.empty(30 * 2**20, np.uint8)


class Face(NamedTuple):
    """One face in one frame: its channels and, if they were kept, its mesh and its appearance."""

    values: list[float]
    view: View
    mesh: NDArray[np.float16] | None
    appearance: NDArray[np.float16] | None


@dataclass(frozen=True)
class Measurements:
    """All the faces of a video. They wait on disk, since whose they are is known only at the end.

    Attributes
    ----------
    people
        A face's number is its place in this list.
    size
        The picture's width and height.
    n_frames
        The number of frames.
    channels
        The names of a face's values.
    """

    people: list[Person]
    size: tuple[int, int]
    n_frames: int
    channels: tuple[str, ...]
    _spool: IO[bytes]

    @cached_property
    def covered(self) -> list[NDArray[np.bool_]]:
        """For each person, whether their face is covered in each frame that shows it."""
        views = [array("f") for _ in self.people]
        for _, faces in self._read():
            for number, face in faces.items():
                views[number].extend(face.view)
        return list(map(is_covered, views))

    def frames(self) -> Iterator[tuple[float, dict[int, Face]]]:
        """Yield each frame's time and its uncovered faces by number, in one pass at a time."""
        covered = list(map(iter, self.covered))
        for time_s, faces in self._read():
            yield time_s, {n: face for n, face in faces.items() if not next(covered[n])}

    def _read(self) -> Iterator[tuple[float, dict[int, Face]]]:
        owner = {track: n for n, person in enumerate(self.people) for track in person.tracks}
        self._spool.seek(0)
        for _ in range(self.n_frames):
            time_s, faces = pickle.load(self._spool)
            yield time_s, {owner[track]: face for track, face in faces.items()}

    def rows(self, chosen: Sequence[int]) -> Iterator[tuple[float, Face | None]]:
        """Yield each frame's time and the chosen person's face, or None if they are not seen."""
        roll = None
        for time_s, faces in self.frames():
            present = [faces[number] for number in chosen if number in faces]
            if len(present) != 1:
                yield time_s, None
                continue
            values = present[0].values
            # A face that is upside down would otherwise leap between 180° and −180°.
            if roll is not None and min(abs(roll), abs(values[_ROLL])) > 90:
                values[_ROLL] = math.copysign(180, roll) + values[_ROLL] % 360 - 180
            roll = values[_ROLL]
            yield time_s, present[0]


@contextmanager
def measure_video(
    video: Path,
    networks: Networks,
    *,
    fps: float | None = None,
    detector: UnitScorer | None = None,
    keep_meshes: bool = False,
    keep_appearance: bool = False,
    on_second: Callable[[int], None] = lambda seconds: None,
) -> Iterator[Measurements]:
    """Follow and measure every face. `on_second` is told how many seconds are done."""
    tracker = Tracker(networks)

    def track(run: list[Frame]) -> list[tuple[Frame, list[Sighting]]]:
        return [(frame, tracker.step(frame)) for frame in run]

    def measure(run: list[tuple[Frame, list[Sighting]]]) -> Iterator[tuple[Frame, dict[int, Face]]]:
        frames = [frame for frame, sightings in run for _ in sightings]
        faces = Faces(networks, frames, np.array([s.points for _, seen in run for s in seen]))
        measured = enumerate(faces.measure(detector) if frames else [])
        for frame, sightings in run:
            by_track = {}
            for seen, (at, values) in zip(sightings, measured, strict=False):
                by_track[seen.track] = Face(
                    values,
                    View(seen.confidence, seen.symmetry, values[_YAW]),
                    seen.points[:468, :2].astype(np.float16) if keep_meshes else None,
                    faces.appearance[at] if keep_appearance else None,
                )
            yield frame, by_track

    with TemporaryFile() as spool:
        n_frames = seconds = 0
        runs = in_runs(read_frames(video, fps))
        with serial_blas(), closing(map_alongside(track, runs)) as tracked:
            for frame, faces in chain.from_iterable(map(measure, tracked)):
                pickle.dump((frame.time_s, faces), spool)
                n_frames += 1
                if int(frame.time_s) > seconds:
                    on_second(seconds := int(frame.time_s))
        yield Measurements(tracker.finish(), frame.size, n_frames, channels_with(detector), spool)


def write_appearance(path: Path, rows: Iterable[tuple[float, Face | None]]) -> None:
    """Write the time and appearance of each frame that has a face."""
    with path.open("wb") as file:
        for time_s, face in rows:
            if face:
                file.write(np.array((time_s, face.appearance), _APPEARANCE).tobytes())


def read_appearance(path: Path) -> tuple[NDArray[np.float64], NDArray[np.float16]]:
    """Return the times and features that `write_appearance` wrote. Features stay on the disk."""
    stored = np.memmap(path, _APPEARANCE, "r") if path.stat().st_size else np.empty(0, _APPEARANCE)
    return np.array(stored["time"]), stored["features"]


def in_runs(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    """Yield a few frames at a time.

    The mesh network empties the processor's cache, so the other steps are quicker between runs of
    frames than between single ones.
    """
    run: list[Frame] = []
    for frame in frames:
        run.append(frame)
        if len(run) * 3 * math.prod(frame.size) >= _RUN_BYTES:
            yield run
            run = []
    if run:
        yield run
