"""facepain train and facepain predict, on files."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from analysis import load_study, video
from analysis._runtime.files import file_hash
from analysis.features.static import static_features
from analysis.io import write_recording
from analysis.recording import Extraction
from analysis.saved_models import save_model
from analysis.simulate import pediatric_study, write_study
from tests.saved_models.studies import from_tracker, study, train

LONG = ("long.csv", "--probe", "transient")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    write_study(study(participants=6), folder / "old")
    write_study(study(1, participants=5), folder / "new")
    long = pediatric_study(seed=2, participants=2, ongoing_s=20).recordings[0]
    write_recording(long, folder / "long.csv")
    save_model(train(load_study(folder / "old")), folder / "m.json")
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "work"))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_events_without_ratings_are_scored_without_the_slow_imports():
    code = (
        "import atexit, sys; from analysis.cli import main\n"
        "atexit.register(lambda: print(sorted({'numba', 'sklearn'} & set(sys.modules)))); main()"
    )
    command = [sys.executable, "-c", code, "predict", "m.json", *LONG, "--out", "scores.csv"]
    assert subprocess.check_output(command, encoding="utf-8").splitlines()[-1] == "[]"


def test_the_model_names_nobody_and_no_file(facepain):
    Path("old/study.csv").rename("old/ward-seven.csv")
    outcome = facepain(
        "train", "old/ward-seven.csv", "--out", "m.json", "-p", "exclude", "participant=C002"
    )
    text = Path("m.json").read_text(encoding="utf-8")
    assert outcome.status == 0 and json.loads(text)["n_participants"] == 5
    assert not re.search(r"C00\d|\.csv|ward|old/", text)
    assert file_hash("old/C001-event1-ongoing.csv")[:16] not in text
    for said in (text, outcome.out):
        assert "not a medical device" in said and "Simulated data" in said


def test_new_children_are_validated_and_training_children_are_not(facepain):
    outcome = facepain("predict", "m.json", "new", "--out", "p.csv")
    results = json.loads(Path("p.results.json").read_bytes())
    assert 'External validation of "ongoing", on 15 events of 5 children' in outcome.out
    assert results["simulated"] and len(results["validation"]["ongoing"]["mae_ci"]) == 2
    assert results["model_sha256"] == file_hash("m.json")
    for said in (outcome.out, results["notice"], *pd.read_csv("p.csv")["notice"]):
        assert "not a medical device" in said and "Simulated data" in said

    for path in Path("old").glob("C*.csv"):
        pd.read_csv(path).to_csv(path, sep=";", index=False)
    outcome = facepain("predict", "m.json", "old", "--out", "p.csv")
    assert "All the events come from children that the model was trained on" in outcome.out
    assert "External" not in outcome.out
    assert json.loads(Path("p.results.json").read_bytes())["validation"] == {}


def test_one_recording_scores_as_its_row_in_a_sheet(facepain, tmp_path):
    clip = Path("new/C001-event2-transient.csv").resolve()
    assert "ambiguous" in facepain("predict", "m.json", clip, "--out", "one.csv").err
    outcome = facepain("predict", "m.json", clip, "--probe", "transient", "--out", "one.csv")
    facepain("predict", "m.json", "new", "--out", "all.csv")
    assert pd.read_csv("one.csv")["estimate"][0] == pd.read_csv("all.csv")["estimate"][1]
    assert "90% prediction interval" in outcome.out
    assert str(tmp_path) not in Path("one.csv").read_text() + Path("one.results.json").read_text()


def test_a_recording_without_a_clock_takes_fps(facepain):
    pd.read_csv("new/C001-event2-transient.csv").drop(columns="time").to_csv("a.csv", index=False)
    words = ("predict", "m.json", "a.csv", "--probe", "transient", "--out", "p.csv")
    assert "use --fps" in facepain(*words).err
    assert "Scored 1 of 1" in facepain(*words, "--fps", 30).out
    assert "as columns" in facepain("predict", "m.json", "new", "--fps", 30, "--out", "p.csv").err


def test_a_sheet_of_summaries(facepain):
    for seed in (0, 1):
        sheet = study(seed).table.drop(columns="file").assign(simulated="yes")
        sheet = sheet.join(static_features(study(seed), ["AU04", "AU06"]))
        sheet.to_csv(f"summaries{seed}.csv", index=False)
    assert facepain("train", "summaries0.csv", "--out", "s.json").status == 0
    assert "External" in facepain("predict", "s.json", "summaries1.csv", "--out", "p.csv").out
    assert "External" not in facepain("predict", "s.json", "summaries0.csv", "--out", "p.csv").out


@pytest.mark.parametrize("figure", ["t.png", "t.svg", "t.pdf"])
def test_over_time_can_be_drawn_again(facepain, figure):
    for _ in range(2):
        outcome = facepain("predict", "m.json", *LONG, "--out", "t.csv", "--over-time", figure)
        assert outcome.status == 0 and len(pd.read_csv("t.csv")) == 57
    if figure == "t.svg":
        drawn = Path(figure).read_text(encoding="utf-8")
        assert "not a medical device" in drawn and "Simulated data" in drawn


def test_a_long_recording_is_no_single_event(facepain):
    outcome = facepain("predict", "m.json", *LONG, "--out", "p.csv")
    assert "Scored 0 of 1" in outcome.out and "--over-time" in outcome.out


@pytest.mark.parametrize(
    "words",
    [
        "train old --out old/study.csv",
        "train old --out old/C001-event1-ongoing.csv",
        "train old --out mine.json",
        "train old --out p.results.json",
        "train old --out old",
        "predict m.json new --out new/study.csv",
        "predict m.json new --out new/C001-event1-ongoing.csv",
        "predict m.json new --out m.json",
        "predict m.json new --out notes.csv",
        "predict m.json new --out annotated.csv",
        "predict m.json new/p.csv --out new/p.csv",
        "predict m.json long.csv --probe transient --out long.csv",
        "predict m.json long.csv --probe transient --out q.csv --over-time mine.png",
        "predict m.json long.csv --probe transient --out q.csv --over-time q.csv",
    ],
)
def test_nothing_else_is_overwritten(facepain, words):
    assert facepain("predict", "m.json", *LONG, "--out", "p.csv").status == 0
    shutil.copy("p.csv", "new/p.csv")
    pd.read_csv("p.csv").assign(remark="mine").to_csv("annotated.csv", index=False)
    for name in ("mine.json", "notes.results.json", "mine.png"):
        Path(name).write_text('{"mine": 1}')
    before = contents()
    outcome = facepain(*words.split())
    assert outcome.status == 2 and re.search("not overwritten|Name a file", outcome.err)
    assert contents() == before


def test_a_simulated_model_refuses_a_real_export(facepain, shared):
    real = next((shared / "data/ravdess").rglob("*.csv"))
    outcome = facepain("predict", "m.json", real, "--fps", 30, "--out", "p.csv")
    assert outcome.status == 2 and "trained on simulated data" in outcome.err


@pytest.mark.full
def test_a_video_is_scored_as_stand_ins(facepain, shared, monkeypatch):
    monkeypatch.setenv("FACEPAIN_DATA", str(shared / "data"))
    if missing := video.what_is_missing():
        pytest.skip(f"needs {missing}")
    from analysis.video.table import METHOD

    extracted = from_tracker(
        study(), "facepain-video", stand_ins=True, extraction=Extraction(METHOD)
    )
    save_model(train(extracted, channels="AU04,AU12,AU43", include="probe=transient"), "v.json")
    clip = shared / "video/crying-then-smiling.mp4"
    outcome = facepain("predict", "v.json", clip, "--over-time", "v.svg", "--out", "v.csv")
    assert outcome.status == 0 and pd.read_csv("v.csv")["estimate"].count() > 0
    for said in (outcome.out, Path("v.svg").read_text(encoding="utf-8")):
        assert "uncalibrated stand-ins" in said
