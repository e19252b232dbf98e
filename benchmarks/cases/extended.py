"""The extended model beside aeon's MiniROCKET, from signals to held-out scores.

`python -m benchmarks.cases.extended` rewrites data/minirocket.csv, which the book reads.
"""

import pickle
import subprocess
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from analysis import datasets, simulate
from analysis._runtime.locations import project_root
from analysis._runtime.outputs import write_csv
from analysis._runtime.pools import cores
from analysis.evaluation.extended import extended_scores
from analysis.features.extended import extended_features
from analysis.protocols.classifier import contrast_design
from analysis.protocols.contrast import Contrast, prepare_contrast
from analysis.protocols.settings import ClassifierSettings, ContrastSettings
from analysis.splits import Fold, leave_one_out
from analysis.stats.permutation import Exchangeability
from analysis.stats.roc import auc
from benchmarks.harness import PAPER, SEED, Comparison, Size, Skip, Timed, case, isolated_python

AEON = "aeon==1.6.0"
TEST_CONTRASTS = [
    ContrastSettings(
        label="intensity", positive="strong", negative="normal", exclude="condition=neutral"
    ),
    ContrastSettings(positive="angry", negative="fearful"),
    ContrastSettings(positive="happy", negative="sad"),
    ContrastSettings(label="statement", positive="kids", negative="dogs"),
]
_EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")
_STORED_SEEDS = (0, 1, 2)
_TOLERANCE = 0.02

Job = tuple[Contrast, list[Fold]]


def _extended(contrast: Contrast, folds: list[Fold], labels: np.ndarray | None = None) -> list:
    features = extended_features(contrast.signals, contrast.channels)
    labels = contrast.truth if labels is None else labels
    return extended_scores(features, labels, contrast.groups, folds)


def _minirocket(jobs: list[Job], *, seed: int = SEED, refit: bool = True) -> Timed:
    """Without `refit`, MiniROCKET takes its thresholds once, from held-out recordings too."""
    options = {"seed": seed, "cores": cores(), "refit": refit}
    plain = [
        {"signals": c.signals, "truth": c.truth, "folds": list(map(tuple, folds)), **options}
        for c, folds in jobs
    ]
    script = Path(__file__).parents[1] / "minirocket.py"
    with TemporaryDirectory() as folder:
        asked, answered = Path(folder, "jobs.pickle"), Path(folder, "answers.pickle")
        asked.write_bytes(pickle.dumps(plain))
        subprocess.run([isolated_python(AEON), script, asked, answered], check=True)
        return Timed(*pickle.loads(answered.read_bytes()))


def _aucs(jobs: list[Job], scores: list) -> np.ndarray:
    truths = (np.concatenate([c.truth[fold.test] for fold in folds]) for c, folds in jobs)
    return np.array([auc(t, np.concatenate(s)) for t, s in zip(truths, scores, strict=True)])


def _ravdess(settings: list[ContrastSettings]) -> list[Job]:
    if not datasets.is_available("ravdess"):
        raise Skip("needs facepain fetch ravdess")
    study = datasets.load_ravdess()
    contrasts = [prepare_contrast(study, each) for each in settings]
    return [(contrast, leave_one_out(contrast.groups)) for contrast in contrasts]


def _simulated(size: Size) -> Job:
    study = simulate.deception_study(
        seed=SEED, participants=25 * size.participants, duration_s=60.0 * size.length
    )
    contrast = prepare_contrast(study, ContrastSettings())
    return contrast, contrast_design(contrast, ClassifierSettings(seed=SEED)).scheme.folds


@case(PAPER)
def ravdess(size: Size) -> Comparison:
    jobs = _ravdess(TEST_CONTRASTS)
    return Comparison(
        ours=lambda: [_extended(*job) for job in jobs],
        baseline=lambda: _minirocket(jobs),
        baseline_name="aeon's MiniROCKET",
        agree=lambda ours, theirs: all(_aucs(jobs, ours) >= _aucs(jobs, theirs) - _TOLERANCE),
        note=f"four real contrasts; agreement is an AUC at most {_TOLERANCE} lower on each",
    )


@case()
def simulated(size: Size) -> Comparison:
    contrast, folds = _simulated(size)
    return Comparison(
        ours=lambda: _extended(contrast, folds),
        baseline=lambda: _minirocket([(contrast, folds[:1])]),
        baseline_name="aeon's MiniROCKET",
        baseline_scale=len(folds),
    )


@case(PAPER)
def transformed_once(size: Size) -> Comparison:
    jobs = [_simulated(size)]
    return Comparison(
        ours=lambda: [_extended(*jobs[0])],
        baseline=lambda: _minirocket(jobs, refit=False),
        baseline_name="aeon's MiniROCKET, with thresholds taken once from all recordings",
        agree=lambda ours, theirs: all(_aucs(jobs, ours) >= _aucs(jobs, theirs) - _TOLERANCE),
        note=f"agreement is an AUC at most {_TOLERANCE} lower",
    )


@case()
def permutations(size: Size) -> Comparison:
    contrast, folds = _simulated(size)
    labels = np.vstack(
        [contrast.truth, Exchangeability(contrast.truth, contrast.groups).draw(199, seed=SEED)]
    )
    return Comparison(lambda: _extended(contrast, folds, labels), note="199 permutations")


def store_minirocket() -> None:
    """Write MiniROCKET's AUC on the four test contrasts and every other pair of emotions."""
    pairs = [ContrastSettings(positive=a, negative=b) for a, b in combinations(_EMOTIONS, 2)]
    settings = TEST_CONTRASTS + [pair for pair in pairs if pair not in TEST_CONTRASTS]
    jobs = _ravdess(settings)
    table = pd.DataFrame(
        [s.model_dump(include={"label", "positive", "negative"}) for s in settings]
    )
    table["exclude"] = [";".join(each.exclude or ()) for each in settings]
    table["role"] = ["test" if each in TEST_CONTRASTS else "design" for each in settings]
    for seed in _STORED_SEEDS:
        table[f"auc_seed_{seed}"] = _aucs(jobs, _minirocket(jobs, seed=seed).value).round(4)
    table["software"] = AEON
    table["command"] = "python -m benchmarks.cases.extended"
    write_csv(table, project_root() / "data" / "minirocket.csv")


if __name__ == "__main__":
    store_minirocket()
