"""Videos to facial signals, beside the mediapipe package on the same model."""

import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.video import extract_videos, what_is_missing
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


def _clips(count: int, duration_s: float) -> list[Path]:
    if missing := what_is_missing():
        raise Skip(" ".join(missing))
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
    return bool(same_frames and (np.nanmean(np.abs(ours - theirs), axis=0) < [0.15, 1]).all())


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
