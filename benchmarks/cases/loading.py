"""Loading a whole study, drafting its sheet and checking it."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import Study, load_study, simulate
from analysis.protocols.check import CheckSettings, run_check
from analysis.report.check_page import check_html
from benchmarks.harness import MORE_PEOPLE, PAPER, SEED, Comparison, Size, case, facepain

_LANDMARK_COLUMNS = 670
_TRIALS = 400


def _simulated(size: Size) -> Study:
    return simulate.deception_study(
        seed=SEED, participants=25 * size.participants, duration_s=60.0 * size.length
    )


def _written(size: Size) -> Path:
    return simulate.write_study(_simulated(size), Path("study").absolute()).parent


def _pandas_loop(folder: Path, wanted: str) -> list[np.ndarray]:
    """What a careful user writes: only the needed columns, but no checks and no hashes."""
    files = pd.read_csv(folder / "study.csv")["file"]
    tables = (
        pd.read_csv(folder / file, usecols=lambda name: name.startswith(wanted)) for file in files
    )
    return [table.to_numpy() for table in tables]


def _same_units(study: Study, arrays: list[np.ndarray]) -> bool:
    ours = (recording.signals.filter(like="AU").to_numpy() for recording in study.recordings)
    return all(np.allclose(a, b, equal_nan=True) for a, b in zip(ours, arrays, strict=True))


@case()
def plain_study(size: Size) -> Comparison:
    folder = _written(size)
    return Comparison(
        lambda: load_study(folder),
        lambda: _pandas_loop(folder, "AU"),
        "a loop of pandas.read_csv(usecols)",
        _same_units,
        note="ours also checks and hashes",
    )


@case(PAPER)
def openface_study(size: Size) -> Comparison:
    study, folder = _simulated(size), Path.cwd()
    n_frames = len(study.recordings[0].signals)
    points = np.random.default_rng(SEED).uniform(0, 640, (n_frames, _LANDMARK_COLUMNS)).round(1)
    landmarks = [",".join(map(str, row)) for row in points.tolist()]
    landmarks.insert(0, ",".join(f"x_{i}" for i in range(_LANDMARK_COLUMNS)))
    for file, recording in zip(study.table["file"], study.recordings, strict=True):
        # Rows of zeros would load as missing, and so differ from what pandas reads.
        whole = recording.signals.filter(like="AU").interpolate(limit_direction="both")
        units = whole.round(2).add_suffix("_r")
        lines = units.assign(success=1).rename_axis("timestamp").to_csv().splitlines()
        (folder / file).write_text("".join(map("{},{}\n".format, landmarks, lines)))
    study.table.to_csv(folder / "study.csv", index=False)
    return Comparison(
        lambda: load_study(folder),
        lambda: _pandas_loop(folder, "AU"),
        "a loop of pandas.read_csv(usecols)",
        _same_units,
        note="files as wide as OpenFace's; ours also checks and hashes",
    )


@case(PAPER, MORE_PEOPLE)
def trial_study(size: Size) -> Comparison:
    folder = _written(size)
    files = pd.read_csv(folder / "study.csv")
    onsets = pd.DataFrame({"onset": np.linspace(0, 55, _TRIALS).round(3), "duration": 2})
    files.merge(onsets, how="cross").to_csv(folder / "trials.csv", index=False)
    return Comparison(
        lambda: load_study(folder / "trials.csv"),
        lambda: _pandas_loop(folder, "AU"),
        "a loop of pandas.read_csv(usecols)",
        lambda study, arrays: len(set(study.recordings)) == len(arrays),
        note=f"{_TRIALS} trials a file, which ours checks; agreement is on the recordings held",
    )


@case(PAPER, MORE_PEOPLE)
def check_page(size: Size) -> Comparison:
    study = _simulated(size)

    def draw_each() -> int:
        import matplotlib.pyplot as plt

        for recording in study.recordings:
            units = recording.signals.filter(like="AU")
            figure, ax = plt.subplots(figsize=(4, 2.5))
            ax.imshow(units.T, aspect="auto")
            ax.set_yticks(range(units.shape[1]), units.columns)
            figure.savefig(BytesIO(), format="png")
            plt.close(figure)
        return len(study.recordings)

    return Comparison(
        lambda: check_html(run_check(study, CheckSettings()), "A study"),
        draw_each,
        "matplotlib's imshow, heat maps only",
        lambda page, n_maps: page.count('<figure id="row-') == n_maps,
        note="agreement is on the number of heat maps",
    )


@case(PAPER, MORE_PEOPLE)
def init_command(size: Size) -> Comparison:
    folder = _written(size)
    ratings = (folder / "study.csv").rename(folder / "ratings.csv")

    def draft() -> str:
        (folder / "study.csv").unlink(missing_ok=True)
        return facepain("init", folder, "--ratings", ratings)

    return Comparison(draft)


@case()
def check_command(size: Size) -> Comparison:
    folder = _written(size)
    return Comparison(lambda: facepain("check", folder, "--html", "check.html"))
