import threading
from fractions import Fraction

import av
import numpy as np
import pytest

from analysis.errors import InputError
from analysis.video import pixels as stored
from analysis.video.decode import read_frames
from analysis.video.geometry import Region
from analysis.video.threads import stoppable, stopping_workers_on_error
from tests.video.clips import clip, encoded, frame_of

# No turn or flip of this picture equals another.
MARKED = np.zeros((64, 96, 3), np.uint8)
MARKED[:32, :32, 0] = MARKED[:16, 64:, 1] = 255


def ramp(count):
    return [np.full((64, 96, 3), 20 + 6 * number, np.uint8) for number in range(count)]


def noise(count):
    return list(np.random.default_rng(0).integers(0, 255, (count, 64, 96, 3), np.uint8))


def test_uneven_frames_keep_their_own_times(tmp_path):
    times = [0, 0.03, 0.05, 0.4, 0.41, 3.0, 3.1]
    frames = read_frames(clip(tmp_path / "a.mp4", ramp(7), times=times))
    assert [frame.time_s for frame in frames] == pytest.approx(times, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.avi", "libx264", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("a.mkv", "libx264", "yuv420p"),
        ("a.mov", "libx265", "yuv420p10le"),
        ("a.mts", "libx264", "yuv420p"),
        ("a.webm", "libvpx", "yuv420p"),
    ],
)
def test_every_format_gives_its_frames_in_order_from_zero(tmp_path, name, codec, pixels):
    frames = list(read_frames(encoded(tmp_path / name, ramp(20), codec=codec, pixels=pixels)))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(20) / 30, abs=1e-3)
    assert [frame.pixels.mean() for frame in frames] == pytest.approx(20 + 6 * np.arange(20), abs=4)


def test_a_repeated_time_is_shown_once(tmp_path):
    path = clip(tmp_path / "a.mkv", ramp(4), times=[0, 0.1, 0.1001, 0.2])
    assert [frame.time_s for frame in read_frames(path)] == pytest.approx([0, 0.1, 0.2])


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_phone_s_rotation_is_applied(tmp_path, turns, mirrored):
    stored = np.rot90(MARKED[:, ::-1] if mirrored else MARKED, -turns)
    path = encoded(tmp_path / "a.mp4", [stored] * 2)
    # The track's header holds the matrix, 40 bytes in. An older PyAV cannot write it.
    cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][turns]
    flip = -1 if mirrored else 1
    matrix = np.array([flip * cos, -sin, 0, flip * sin, cos]) << 16
    content = bytearray(path.read_bytes())
    start = content.rindex(b"tkhd") + 44
    content[start : start + 20] = matrix.astype(">i4").tobytes()
    path.write_bytes(content)
    *_, frame = read_frames(path)
    assert frame.size == (96, 64)
    assert np.abs(frame.upright().astype(int) - MARKED).mean() < 4


def test_squeezed_pixels_are_widened(tmp_path):
    def squeeze(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    (frame,) = read_frames(encoded(tmp_path / "a.mp4", [MARKED[:, ::2]], prepare=squeeze))
    assert np.abs(frame.upright().astype(int) - MARKED).mean() < 8


def test_shrinking_averages_pixels_and_keeps_places():
    stripes = np.zeros((256, 256, 3), np.uint8)
    stripes[:128, ::4] = 200
    small = frame_of(stripes).upright(32)
    assert (small[:16] == 50).all()
    assert (small[16:] == 0).all()


@pytest.mark.parametrize(
    ("size", "pixels", "colours"),
    [
        ((1280, 720), "yuv420p", {}),
        ((1280, 720), "yuv420p", {"colorspace": 1, "color_range": 2}),
        ((1280, 720), "yuv420p10le", {"colorspace": 9, "color_primaries": 9, "color_trc": 18}),
        ((728, 1282), "yuvj420p", {}),
        ((1282, 722), "yuv420p", {}),
        ((1280, 720), "yuv444p", {}),
    ],
)
def test_a_patch_is_the_same_from_part_of_a_picture_as_from_all(tmp_path, size, pixels, colours):
    def tag(stream):
        for name, value in colours.items():
            setattr(stream.codec_context, name, value)

    rng = np.random.default_rng(0)
    picture = rng.integers(0, 255, (*size[::-1], 3), np.uint8)
    path = encoded(tmp_path / "a.mkv", [picture], pixels=pixels, prepare=tag)
    (frame,), (other,) = read_frames(path), read_frames(path)
    # Small squares come first, since a large one converts the whole picture.
    for side in np.geomspace(20, 2000, 40):
        region = Region(*rng.uniform(0, size), side, rng.uniform(0, 6))
        for width in (64, 24, 4):
            patch = region.to_frame(width), (width, width)
            np.testing.assert_array_equal(frame.patch(*patch), frame_of(other.pixels).patch(*patch))


def test_a_small_patch_does_not_convert_a_large_picture(tmp_path, monkeypatch):
    path = clip(tmp_path / "a.mp4", [np.zeros((720, 1280, 3), np.uint8)])
    areas, convert = [], stored.converted
    monkeypatch.setattr(
        stored, "converted", lambda p, to: areas.append(p.width * p.height) or convert(p, to)
    )
    (frame,) = read_frames(path)
    for width in (256, 96, 22):
        frame.patch(Region(600, 300, 200).to_frame(width), (width, width))
    assert len(areas) == 1
    assert areas[0] < 300**2


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})]
)
def test_a_video_that_is_cut_off_is_refused(tmp_path, name, options):
    path = encoded(tmp_path / name, noise(60), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=rf"{name}: .*(cut off|damaged).*ffmpeg"):
        list(read_frames(path))


@pytest.mark.parametrize("contents", [b"", b"participant,file\n"])
def test_a_file_that_is_no_video_is_refused_by_name(tmp_path, contents):
    (tmp_path / "a.mp4").write_bytes(contents)
    with pytest.raises(InputError, match=r"^a\.mp4: expected a video") as refusal:
        list(read_frames(tmp_path / "a.mp4"))
    assert str(tmp_path) not in str(refusal.value)


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("aac", rate=8000, layout="mono")
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), "fltp", "mono")
        sound.sample_rate = 8000
        container.mux([*stream.encode(sound), *stream.encode()])
    with pytest.raises(InputError, match="no pictures"):
        list(read_frames(tmp_path / "a.mp4"))


def test_frames_without_times_are_not_given_a_rate(tmp_path):
    with pytest.raises(InputError, match="no times"):
        list(read_frames(encoded(tmp_path / "a.h264", ramp(5))))


def test_an_interruption_stops_other_threads_and_waits_for_them(tmp_path):
    path, started, stopped = clip(tmp_path / "a.mp4", ramp(5)), threading.Event(), []

    def read_on():
        with stoppable():
            started.set()
            try:
                for _ in range(2000):
                    list(read_frames(path))
            except KeyboardInterrupt:
                stopped.append(True)

    threading.Thread(target=read_on).start()
    with pytest.raises(KeyboardInterrupt), stopping_workers_on_error():
        started.wait()
        raise KeyboardInterrupt
    assert stopped
