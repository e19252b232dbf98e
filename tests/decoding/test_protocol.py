"""Decoding, from a study to its verdict and results."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

from analysis import cross_validate, load_study, make_epochs
from analysis.errors import InputError
from analysis.features import ActivityDescriptors
from analysis.models import LinearClassifier
from analysis.notebooks.run import run_chapter
from analysis.protocols import (
    DeceptionSettings,
    DecodingSettings,
    PediatricSettings,
    run_deception,
    run_decoding,
    run_pediatric,
)
from analysis.report import decoding as findings
from analysis.simulate import deception_study, heat_study, pediatric_study

LEVELS = ["BL1", "PA1", "PA2", "PA3", "PA4"]
CHANNELS = ["AU04", "AU06", "AU09", "AU12", "AU43"]


@cache
def heat(step=0.5):
    """A study with no response but for ours: AU4 rises by `step` for each level."""
    study = heat_study(participants=8, trials=4, effect=0, channels=CHANNELS)
    tables = {each: each.signals.copy() for each in study.recordings}
    for recording, row in zip(study.recordings, study.table.itertuples(), strict=True):
        during, level = slice(row.onset + 1, row.onset + 4), LEVELS.index(row.condition)
        signals = tables[recording]
        signals.loc[during, "AU04"] = (signals.loc[during, "AU04"] + step * level).clip(upper=5)
    changed = {each: replace(each, signals=signals) for each, signals in tables.items()}
    return replace(study, recordings=[changed[each] for each in study.recordings])


def decode(study=None, **parameters):
    quick = {"model": "descriptors", "permutations": 39}
    return run_decoding(study or heat(), DecodingSettings(**quick | parameters))


def with_columns(study, **columns):
    return replace(study, table=study.table.assign(**columns))


def test_the_protocol_is_the_public_steps():
    epochs = make_epochs(heat(), baseline_s=(-2, 0))
    X, model = (
        ActivityDescriptors().fit_transform(epochs),
        LinearClassifier(1000, equal_priors=True),
    )
    centred = X - pd.DataFrame(X).groupby(epochs.participants).transform("mean").to_numpy()
    result = decode(personalise=True)
    for x, found in ((X, result.unpersonalised), (centred, result.predictions)):
        y, groups = epochs.table["condition"], epochs.participants
        expected = cross_validate(model, x, y, groups=groups, cv=found.folds)
        np.testing.assert_allclose(found.scores, expected.scores, atol=1e-9)


def test_ordered_levels_keep_their_order_and_add_metrics():
    result = decode(levels="PA4,pa2,BL1")
    saved, table = findings.results(result), result.predictions.table
    assert saved["levels"] == ["PA4", "PA2", "BL1"] and saved["verdict"] == "supported"
    assert saved["scheme"] == "leave-one-participant-out"
    counts = confusion_matrix(table["truth"], table["predicted"], labels=saved["levels"])
    assert saved["confusion"] == counts.tolist()
    steps = abs(np.subtract.outer(range(3), range(3)))
    assert saved["metrics"]["mae"] == pytest.approx((counts * steps).sum() / counts.sum())
    assert saved["baselines"]["majority"]["balanced_accuracy"] == pytest.approx(1 / 3)
    assert result.test.observed == saved["metrics"]["balanced_accuracy"]
    two = table[table["truth"] != "PA2"]
    expected = roc_auc_score(two["truth"] == "BL1", two["score_BL1"] - two["score_PA4"])
    assert result.pairs["PA4", "BL1"].value == pytest.approx(expected)
    assert "mae" not in decode().estimates()


@pytest.mark.parametrize("model", ["extended", "descriptors", "forest", "summaries", "published"])
@pytest.mark.parametrize("task", [{}, {"levels": "BL1,PA4"}, {"target": "self_report"}], ids=str)
def test_every_model_finds_a_strong_response(model, task):
    if model == "published" and "levels" not in task:
        with pytest.raises(InputError, match="tells two classes apart"):
            decode(model=model, **task)
        return
    result = decode(model=model, permutations=0, **task)
    assert result.predictions.score(result.metric).value > result.chance + 0.05
    assert result.model.methods in findings.methods(result)
    assert findings.results(result)["model"] == model


@pytest.mark.parametrize("model", ["descriptors", "summaries"])
def test_the_named_models_serve_the_papers_analyses(model):
    study = deception_study(participants=6, duration_s=4, channels=CHANNELS)
    result = run_deception(study, DeceptionSettings(model=model, permutations=0))
    assert not np.allclose(result.models["selected"].scores, result.baselines["published"].scores)
    study = pediatric_study(participants=8, ongoing_s=4)
    probes = run_pediatric(study, PediatricSettings(model=model, permutations=0)).probes
    assert probes["transient"].models["face"].score("mae").n_participants == 8


def test_a_users_model_is_permuted_only_when_asked():
    own = {"model": "sklearn.naive_bayes:GaussianNB"}
    assert decode(**own, permutations=None).test is None
    assert len(decode(**own, permutations=3).test.null) == 3


def test_sorting_the_sheet_changes_nothing():
    study = heat()
    turned = replace(
        study,
        table=study.table[::-1].reset_index(drop=True),
        recordings=study.recordings[::-1],
        rows=study.rows[::-1],
    )
    np.testing.assert_allclose(decode(study).test.null, decode(turned).test.null)


def test_a_fixed_split_scores_only_its_test_set():
    person = pd.factorize(heat().participants)[0]
    sets = np.array(["Train"] * 4 + ["val"] + ["test"] * 3)[person]
    result = decode(with_columns(heat(), part=sets), split="part")
    assert set(result.predictions.groups) == set(heat().participants[person > 4])
    assert len(set(result.target.groups)) == 7 and len(result.predictions.folds) == 1
    lopsided = heat().without((person > 4) & heat().matches("condition", "PA1"), "for the test")
    with pytest.raises(InputError, match='"PA1" is on only one side'):
        decode(with_columns(lopsided, part=sets[np.isin(heat().rows, lopsided.rows)]), split="part")
    for wrong, message in (("test", "in both train and test"), ("tset", 'row 2: part is "tset"')):
        sets[0] = wrong
        with pytest.raises(InputError, match=message):
            decode(with_columns(heat(), part=sets), split="part")


def test_personalising_needs_several_levels_a_person():
    study, person = heat(), pd.factorize(heat().participants)[0]
    one = study.without((person == 0) & ~study.matches("condition", "PA4"), "for the test")
    result = decode(one, personalise=True)
    assert result.predictions.n_participants == result.unpersonalised.n_participants == 7
    assert "one level only" in result.target.study.left_out[-1].reason
    with pytest.raises(InputError, match="8 of 8 participants give one value"):
        decode(
            with_columns(study, group=np.where(person % 2, "a", "b")),
            target="group",
            personalise=True,
        )


def spoilt(change):
    """Clips in which only the strongest level was tracked differently."""
    study = heat(0)
    clips = [r.cut(t, t + 5) for r, t in zip(study.recordings, study.table["onset"], strict=True)]
    strongest = study.matches("condition", "PA4")
    clips = [
        replace(c, signals=change(c.signals)) if s else c
        for c, s in zip(clips, strongest, strict=True)
    ]
    table = study.table.drop(columns=["onset", "duration"])
    return replace(
        study,
        table=table.assign(
            dose=table["condition"].str[2].astype(float) * strongest
            + np.arange(len(table)) % 3 / 10
        ),
        recordings=clips,
    )


@pytest.mark.parametrize("target", ["condition", "dose"])
def test_a_noisier_level_is_a_confound(target):
    rng = np.random.default_rng(0)
    study = spoilt(lambda x: x + abs(rng.normal(0, 0.5, x.shape)) * (x < 3))
    result = decode(study, target=target)
    assert (
        result.finding.verdict == "confounded" and "noise" in findings.results(result)["confounds"]
    )
    worst = "PA4" if target == "condition" else "the highest ratings"
    assert f"as large in {worst} as" in findings.summary(result).warnings["Recordings differ"]


def test_lost_frames_count_only_where_they_were_not_shared():
    study = spoilt(lambda x: x.mask(pd.Series(np.arange(len(x)) % 100 < 25, x.index), axis=0))
    assert "missingness" in findings.results(decode(study))["confounds"]
    assert "missingness" not in findings.results(decode(study, levels="BL1,PA4"))["confounds"]


def test_wrong_targets_are_refused(monkeypatch):
    typed = heat().table["self_report"].astype(str).mask(lambda x: x.index == 3, "5a")
    with pytest.raises(InputError, match='row 5: pain is "5a"'):
        decode(with_columns(heat(), pain=typed), target="pain")
    with pytest.raises(InputError, match="limit is 30"):
        decode(with_columns(heat(), name=[f"n{i}" for i in range(160)]), target="name")
    monkeypatch.setattr("analysis.models.sizes.MOST_ROWS", 100)
    with pytest.raises(InputError, match="160 rows to analyse, but the limit is 100"):
        decode()


def test_a_sheet_of_trials_is_decoded_with_subgroups(tmp_path):
    rng, level = np.random.default_rng(0), np.arange(180) % 3
    sheet = {"participant": np.arange(180) // 9, "condition": np.array(list("abc"))[level]}
    sheet |= {"sex": np.where(np.arange(180) < 90, "f", "m"), "emg": rng.normal(size=180)}
    sheet["emg"] += 5 * level * (sheet["sex"] == "f")
    pd.DataFrame(sheet).to_csv(tmp_path / "study.csv", index=False)
    settings = DecodingSettings(channels="emg", permutations=19)
    women, men = run_decoding(settings.load_study(tmp_path), settings).subgroups
    assert women["balanced_accuracy"] > men["balanced_accuracy"] + 0.2


def framed(folder, labels):
    """Six people whose frames are labelled by a table that `labels` makes from the true AU4."""
    rng, time, lines = np.random.default_rng(0), np.arange(100) / 25, ["file,participant,codes"]
    for n in range(6):
        true = (2 + 2 * np.sin(time * (2 + n))).round().astype(int)
        seen = {"AU04": true + rng.uniform(0, 0.9, 100), "AU12": rng.uniform(0, 1, 100)}
        pd.DataFrame({"time": time, **seen}).to_csv(folder / f"{n}.csv", index=False)
        pd.DataFrame({"frame": range(1, 101), **labels(true)}).to_csv(
            folder / f"c{n}.csv", index=False
        )
        lines.append(f"{n}.csv,P{n},c{n}.csv")
    (folder / "study.csv").write_text("\n".join(lines))
    return load_study(folder)


def facs(true):
    return {"AU4": true, "AU6": 1, "AU7": 2, "AU9": 0, "AU43": np.where(true > 2, "x", "0")}


@pytest.mark.parametrize(
    ("labels", "target", "expected"),
    [
        (facs, "au4", lambda x: x),
        (facs, "pspi", lambda x: x + 2 + (x > 2)),
        (lambda x: {"Dial": 30.5 * x - 31.5, "note": "ok"}, "dial", lambda x: 30.5 * x - 31.5),
    ],
)
def test_frames_are_decoded_from_a_unit_the_pspi_or_any_number(tmp_path, labels, target, expected):
    study = framed(tmp_path, labels)
    result = decode(study, target=target, model="extended", permutations=None)
    true = np.concatenate([np.floor(each.signals["AU04"]) for each in study.recordings])
    np.testing.assert_array_equal(result.predictions.truth, expected(true))
    assert result.estimates()["icc"].value > 0.9 and result.finding.verdict == "supported"
    assert result.test is None
    with pytest.raises(InputError, match="its codes do not give it"):
        decode(study, target="AU20", permutations=0)


def test_a_damaged_label_names_its_row(tmp_path):
    with pytest.raises(InputError, match='row 4: dial is "3o"'):
        framed(tmp_path, lambda x: {"dial": np.where(np.arange(100) == 2, "3o", x.astype(str))})


def test_frames_run_to_the_report(tmp_path):
    framed(tmp_path, facs)
    parameters = {"target": "PSPI", "personalise": "true", "end_s": "2"}
    run_chapter("decoding", tmp_path / "run", study=tmp_path, parameters=parameters)
    saved = json.loads((tmp_path / "run/results.json").read_text())
    assert (
        saved["n_scored"] == 300
        and saved["unpersonalised"]["mae"] < saved["baselines"]["mean"]["mae"]
    )
    assert pd.read_csv(tmp_path / "run/tables/predictions.csv")["time"].max() == pytest.approx(1.96)


def test_uneven_labels_are_also_permuted_singly():
    study = heat(0)
    rare = study.without(study.matches("condition", "PA4") & (study.table["trial"] > 8), "test")
    for each, uneven in ((study, False), (rare, True)):
        result = decode(each, levels="BL1,PA4")
        assert ("larger of two" in findings.methods(result)) == uneven


def test_ratings_keep_their_values():
    result = decode(target="self_report")
    assert result.predictions.truth.tolist() == result.target.study.table["self_report"].tolist()
    assert result.estimates()["r_within"].ci[0] > 0
