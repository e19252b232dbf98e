"""Videos to facial signals, beside mediapipe on the same model, and training a detector."""

import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from analysis.saved_models.detector import (
    PENALTY_PER_FRAME,
    CodedFrames,
    fit_detector,
    rarity_weights,
)
from analysis.video import extract_videos, what_is_missing
from analysis.video.detector import N_FEATURES
from benchmarks.harness import (
    LONGER,
    PAPER,
    SEED,
    Comparison,
    Size,
    Skip,
    Timed,
    case,
    facepain,
    isolated_python,
)

_BASELINE = "mediapipe==0.10.21"
# Prints the CPU seconds that the videos took, start-up aside, and saves smile and roll by frame.
_SCRIPT = """
import sys, time
import cv2, mediapipe as mp, numpy as np
from mediapipe.tasks.python import BaseOptions, vision

model, *videos = sys.argv[1:]
options = vision.FaceLandmarkerOptions(
    BaseOptions(model_asset_path=model),
    running_mode=vision.RunningMode.VIDEO,
    output_face_blendshapes=True,
    output_facial_transformation_matrixes=True,
)
rows = []
start = time.process_time()
for video in videos:
    capture = cv2.VideoCapture(video)
    with vision.FaceLandmarker.create_from_options(options) as landmarker:
        while (picture := capture.read()[1]) is not None:
            image = mp.Image(mp.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
            found = landmarker.detect_for_video(image, round(capture.get(cv2.CAP_PROP_POS_MSEC)))
            if not found.face_landmarks:
                rows.append([np.nan, np.nan])
                continue
            left, right = found.face_blendshapes[0][44:46]
            turn = found.facial_transformation_matrixes[0]
            roll = -np.degrees(np.arctan2(turn[1, 0], turn[0, 0]))
            rows.append([2.5 * (left.score + right.score), roll])
print(time.process_time() - start)
np.save("mediapipe.npy", rows)
"""


def _require_video() -> None:
    if missing := what_is_missing():
        raise Skip(" ".join(missing))


def _clips(count: int, duration_s: float) -> list[Path]:
    _require_video()
    from analysis.video.demo import demo_clip

    clips = [Path(f"clip{number}.mp4") for number in range(count)]
    for number, clip in enumerate(clips):
        demo_clip(clip, seed=SEED + number, duration_s=duration_s)
    return clips


def _mediapipe(python: Path, clips: list[Path]) -> Timed:
    from analysis.video.model import model_path

    command = [python, "-c", _SCRIPT, model_path(), *clips]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return Timed(np.load("mediapipe.npy"), float(done.stdout))


def _take_tables(clips: list[Path]) -> np.ndarray:
    """Read the tables and remove them, or the next run would have nothing to do."""
    tables = pd.concat(pd.read_csv(f"out/{clip.stem}.csv") for clip in clips)
    shutil.rmtree("out")
    return tables[["AU12", "roll"]].to_numpy()


def _agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """The same frames have a face, the smile is within 0.15 of 5, and roll is within a degree."""
    same_frames = np.mean(np.isnan(ours) == np.isnan(theirs)) > 0.99
    apart = np.abs(ours - theirs)[~np.isnan(ours + theirs).any(axis=1)]
    return bool(same_frames and (not len(apart) or (apart.mean(axis=0) < [0.15, 1]).all()))


def _cpu_time(clips: list[Path], frames: str) -> Comparison:
    python = isolated_python(_BASELINE)

    def ours() -> Timed:
        start = time.process_time()
        extract_videos(clips, "out")
        seconds = time.process_time() - start
        return Timed(_take_tables(clips), seconds)

    return Comparison(
        ours,
        lambda: _mediapipe(python, clips),
        "mediapipe 0.10.21",
        _agree,
        note=f"CPU seconds for {frames}, imports aside",
    )


@case(PAPER, LONGER)
def cpu_time(size: Size) -> Comparison:
    return _cpu_time(_clips(1, 16 * size.length), f"{480 * size.length:,} frames of 640 × 360")


@case(PAPER)
def cpu_time_1080p(size: Size) -> Comparison:
    (small,) = _clips(1, 16)
    from analysis.video.decode import read_frames
    from analysis.video.encode import write_video

    large = Path("large.mp4")
    write_video(large, ((frame.time_s, frame.upright(1920)) for frame in read_frames(small)))
    return _cpu_time([large], "480 frames of 1920 × 1080")


def _without_a_face(*, pixels_per_frame: int) -> Comparison:
    """Film the demonstration's photograph below the face, with a camera's noise."""
    _require_video()
    from analysis.video.demo import portrait
    from analysis.video.encode import write_video

    rng = np.random.default_rng(SEED)

    def picture(number: int) -> np.ndarray:
        across = abs(number * pixels_per_frame % 240 - 120) / 640
        clean = portrait(zoom=2, centre=(0.4 + across, -0.6))
        return rng.normal(clean, 3).clip(0, 255).astype(np.uint8)

    clip = Path("empty.mp4")
    write_video(clip, ((number / 30, picture(number)) for number in range(480)))
    return _cpu_time([clip], "480 frames of 640 × 360 without a face")


@case(PAPER)
def cpu_time_no_face_fixed_camera(size: Size) -> Comparison:
    return _without_a_face(pixels_per_frame=0)


@case(PAPER)
def cpu_time_no_face_moving_camera(size: Size) -> Comparison:
    return _without_a_face(pixels_per_frame=2)


@case(PAPER)
def batch_command(size: Size) -> Comparison:
    clips = _clips(4, 20)
    python = isolated_python(_BASELINE)

    def ours() -> np.ndarray:
        facepain("extract", *clips, "--out", "out")
        return _take_tables(clips)

    return Comparison(
        ours,
        lambda: _mediapipe(python, clips).value,
        "mediapipe 0.10.21, one process",
        _agree,
        note="4 clips, 2,400 frames of 640 × 360, start-up included",
    )


@case(PAPER)
def extraction_with_detector(size: Size) -> Comparison:
    clips = _clips(1, 16)
    fit_detector(_coded_frames(participants=5, frames=100)).save("detector.json")

    def extract(detector: str | None) -> Timed:
        start = time.process_time()
        extract_videos(clips, "out", detector=detector)
        seconds = time.process_time() - start
        return Timed(_take_tables(clips)[:, 1], seconds)

    return Comparison(
        lambda: extract("detector.json"),
        lambda: extract(None),
        "without a detector",
        partial(np.array_equal, equal_nan=True),
        note="CPU seconds for 480 frames of 640 × 360 and 10 units",
    )


def _coded_frames(*, participants: int, frames: int) -> CodedFrames:
    """Features in which each person has a face of their own, and ten rare units add to it."""
    rng = np.random.default_rng(SEED)
    units = [f"AU{unit:02d}" for unit in (4, 6, 7, 9, 10, 12, 20, 25, 26, 43)]
    people = np.arange(participants).repeat(frames)
    codes = rng.integers(1, 6, (len(people), 10)) * (rng.random((len(people), 10)) < 0.1)
    effects = rng.normal(0, 0.2, (10, N_FEATURES))
    features = np.empty((len(people), N_FEATURES), np.float16)
    for own in people == np.arange(participants)[:, None]:
        features[own] = rng.normal(rng.normal(size=N_FEATURES) + codes[own] @ effects)
    table = pd.DataFrame(codes, columns=units, dtype=float)
    return CodedFrames(features, people, table, np.sign(table))


@case(PAPER)
def train_detector_alone(size: Size) -> Comparison:
    frames = _coded_frames(participants=25, frames=2000)
    return Comparison(lambda: fit_detector(frames), note="50,000 frames of 25 people, 10 units")


@case(PAPER)
def train_detector_against_ridge(size: Size) -> Comparison:
    frames = _coded_frames(participants=25, frames=2000)
    y = frames.intensities.to_numpy()

    def one_fit() -> np.ndarray:
        weights, scaler = rarity_weights(y), StandardScaler(copy=False)
        x = scaler.fit_transform(frames.features.astype(float), sample_weight=weights)
        ridge = Ridge(PENALTY_PER_FRAME * len(y), copy_X=False).fit(x, y, weights)
        return ridge.coef_ / scaler.scale_

    return Comparison(
        lambda: [model.weights for model in fit_detector(frames).models.values()],
        one_fit,
        "StandardScaler and Ridge, all units at once",
        partial(np.allclose, atol=1e-8),
        # 25 folds of 24 people each, and the final fit of all 25.
        baseline_scale=25,
        note="50,000 frames of 25 people, 10 units",
    )
