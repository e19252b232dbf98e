"""A video, or pictures, as upright frames on their true clock."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from analysis.errors import InputError
from analysis.video.pictures import timed_pictures
from analysis.video.pixels import Pixels, converted
from analysis.video.threads import has_cores, stop_if_asked

__all__ = ["Frame", "length_s", "read_frames"]

_REPAIR = "Copy it again from the camera, or keep what is left with `ffmpeg -i VIDEO repaired.mp4`."
_END_TOLERANCE_S = 0.5
# Sound often starts a moment before the pictures, which should not shift their clock.
_SOUND_LEAD_S = 0.1


class Frame:
    """One picture of a video.

    Positions are in the upright picture that a player shows, in pixels from its top left corner.

    Attributes
    ----------
    time_s
        When a player shows it.
    to_stored
        The 3 × 3 matrix from an upright position to a stored one. Folding it into each patch is
        cheaper than turning whole pictures.
    size
        The upright width and height.
    """

    def __init__(
        self,
        time_s: float,
        pixels: NDArray[np.uint8] | av.VideoFrame,
        to_stored: NDArray[np.float64],
        size: tuple[int, int],
    ) -> None:
        self.time_s, self.to_stored, self.size = time_s, to_stored, size
        self._stored = Pixels(pixels)

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """RGB, as stored in the file: perhaps on its side, mirrored or squeezed."""
        return self._stored.whole

    def patch(self, to_frame: NDArray[np.float64], size: tuple[int, int]) -> NDArray[np.uint8]:
        """Return an RGB patch of `size` (width, height), black beyond the picture.

        `to_frame` is the 3 × 3 affine matrix from a position in the patch to one in the frame.
        """
        return self._stored.patch((self.to_stored @ to_frame)[:2], size)

    def grey(self, to_frame: NDArray[np.float64], size: tuple[int, int]) -> NDArray[np.uint8]:
        """Return the brightness of a `patch`."""
        return np.asarray(cv2.cvtColor(self.patch(to_frame, size), cv2.COLOR_RGB2GRAY))

    def upright(self, width: int | None = None) -> NDArray[np.uint8]:
        """Return the whole picture as a player shows it, scaled to `width` if that is given."""
        step = self.size[0] / (width or self.size[0])
        size = (round(self.size[0] / step), round(self.size[1] / step))
        return self.patch(np.diag([step, step, 1.0]), size)


def read_frames(path: Path, fps: float | None = None) -> Iterator[Frame]:
    """Yield the frames of a video, a picture or a folder of pictures at `fps`, in the order shown.

    Raises
    ------
    InputError
        If the file is no video, has no clock, is damaged or is cut off.
    """
    pictures = timed_pictures(path, fps)
    with ExitStack() as opened:
        if pictures:
            frames: Iterator[Frame] = (_still(*picture, path) for picture in pictures)
        else:
            frames = _frames(opened.enter_context(_open(path)), path.name)
        for frame in frames:
            stop_if_asked()
            yield frame


def length_s(path: Path, fps: float | None = None) -> float:
    """Return about how long a video lasts, without decoding it; 0 if the file does not say."""
    if pictures := timed_pictures(path, fps):
        return pictures[-1][0]
    with _open(path) as container:
        return (container.duration or 0) / av.time_base


def _still(time_s: float, file: Path, given: Path) -> Frame:
    content = np.fromfile(file, np.uint8)
    if not content.size or (pixels := cv2.imdecode(content, cv2.IMREAD_COLOR_RGB)) is None:
        raise InputError(
            f"{given.name}: expected a picture, but {'it' if file == given else file.name} is "
            "damaged or of another kind. Check that it opens, or copy it again."
        )
    return Frame(time_s, np.asarray(pixels), np.eye(3), (pixels.shape[1], pixels.shape[0]))


def _open(path: Path) -> InputContainer:
    try:
        # A playlist can pose as a video, and would otherwise be followed to wherever it points.
        return av.open(
            str(path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="ignore"
        )
    except av.FFmpegError as error:
        raise InputError(
            f"{path.name}: expected a video, but it cannot be opened ({error.strerror}). "
            "Check that it plays, or copy it again from the camera."
        ) from error


def _frames(container: InputContainer, name: str) -> Iterator[Frame]:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream):
        raise InputError(f"{name}: expected a video, but it holds no pictures. Check the file.")
    stream.thread_type = "AUTO"
    # More threads cost more CPU time. That pays only for large pictures, and on a core that
    # neither tracking nor measuring wants.
    stream.thread_count = 2 if min(stream.width, stream.height) >= 720 and has_cores(3) else 1
    stored_size, last_s, end_s, n_pictures = None, -np.inf, 0.0, 0
    try:
        for time_s, duration_s, picture in _timed(container, stream, name):
            if picture.is_corrupt:
                raise InputError(f"{name}: the picture is damaged at {time_s:.1f} s. {_REPAIR}")
            n_pictures += 1
            # Browsers' recorders repeat a time now and then. No player shows both pictures.
            if time_s == last_s:
                continue
            if time_s < last_s:
                raise InputError(
                    f"{name}: frame times should rise, but {time_s:.3f} s follows {last_s:.3f} s. "
                    "Rewrite its clock with `ffmpeg -i VIDEO repaired.mp4`."
                )
            if stored_size != (picture.width, picture.height):
                stored_size = (picture.width, picture.height)
                to_stored, size = _orientation(picture, float(stream.sample_aspect_ratio or 1))
            last_s, end_s = time_s, time_s + duration_s
            if picture.format.components[0].bits > 8:
                # Phones record ten bits, and going straight to RGB from those is much slower.
                picture = converted(picture, "yuv420p")
            yield Frame(time_s, picture, to_stored, size)
    except av.FFmpegError as error:
        raise InputError(
            f"{name}: the video is damaged or cut off at {end_s:.1f} s ({error.strerror}). "
            f"{_REPAIR}"
        ) from error
    if stored_size is None:
        raise InputError(f"{name}: expected a video, but it holds no frames. Check that it plays.")
    stated_s = _stated_length(container, stream)
    if n_pictures != stream.frames and end_s < stated_s - _END_TOLERANCE_S:
        raise InputError(
            f"{name}: the video should last {stated_s:.1f} s, but is cut off at {end_s:.1f} s. "
            f"{_REPAIR}"
        )


def _timed(
    container: InputContainer, stream: av.VideoStream, name: str
) -> Iterator[tuple[float, float, av.VideoFrame]]:
    """Yield each picture after its time and its duration, in seconds."""
    tick = float(stream.time_base or 0)
    # AVI stores only the times at which pictures are decoded, and none for the last few.
    is_avi = container.format.name == "avi"
    zero_s, stamp, step = None, -1, 1
    for picture in container.decode(stream):
        if is_avi:
            step = step if picture.dts is None else picture.dts - stamp
            stamp += step
        elif picture.pts is not None:
            stamp, step = picture.pts, picture.duration
        else:
            raise InputError(
                f"{name}: its frames carry no times. Give them a rate, as in "
                "`ffmpeg -r 30 -i VIDEO timed.mp4`."
            )
        if zero_s is None:
            file_start_s = (container.start_time or 0) / av.time_base
            late = not is_avi and stamp * tick - file_start_s > _SOUND_LEAD_S
            zero_s = file_start_s if late else stamp * tick
        yield stamp * tick - zero_s, step * tick, picture


def _stated_length(container: InputContainer, stream: av.VideoStream) -> float:
    """Return the seconds of video that the header promises, or 0 where it does not say."""
    if container.format.name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    # Matroska keeps a stream's length in a tag. The file's length may be that of its sound.
    if tag := stream.metadata.get("DURATION"):
        hours, minutes, seconds = map(float, tag.split(":"))
        return 3600 * hours + 60 * minutes + seconds - (container.start_time or 0) / av.time_base
    return 0.0


def _orientation(
    picture: av.VideoFrame, pixel_aspect: float
) -> tuple[NDArray[np.float64], tuple[int, int]]:
    """Return `Frame.to_stored` and `Frame.size`, from the matrix that a phone records."""
    turn = np.eye(2)
    if (display := picture.side_data.get("DISPLAYMATRIX")) is not None:
        turn = np.frombuffer(bytes(display), np.int32).reshape(3, 3)[:2, :2].T.astype(float)
        turn /= np.linalg.norm(turn, axis=0)
    to_upright = np.eye(3)
    to_upright[:2, :2] = turn @ np.diag([pixel_aspect, 1.0])
    width, height = picture.width, picture.height
    corners = to_upright[:2, :2] @ [[0, width, 0, width], [0, 0, height, height]]
    to_upright[:2, 2] = -corners.min(axis=1)
    width, height = np.ptp(corners, axis=1).round().astype(int).tolist()
    return np.linalg.inv(to_upright).astype(float), (width, height)
