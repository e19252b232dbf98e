"""The analysis of responses, beside direct calculations."""

import json
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.multitest import multipletests

from analysis import load_study
from analysis.epochs.choosing import cut_trials
from analysis.errors import InputError
from analysis.notebooks.run import run_chapter
from analysis.protocols import ResponsesSettings, run_responses
from analysis.report import responses as findings
from analysis.simulate import heat_study, write_study
from analysis.stats import cluster_test
from tests.responses.studies import between

UNITS = ["AU04", "AU06", "AU07", "AU09", "AU15", "AU43"]
LEVELS = ["BL1", "PA1", "PA2", "PA3", "PA4"]


@pytest.fixture(scope="module")
def study():
    return heat_study(participants=16, trials=4, effect=3, channels=UNITS)


def run(study, **settings):
    return run_responses(study, ResponsesSettings(**settings))


@pytest.fixture(scope="module")
def result(study):
    return run(study)


@pytest.fixture(scope="module")
def direct(result):
    """Each trial's change, straight from its recording."""
    kept, rows = result.trials.study, []
    for recording, onset in zip(kept.recordings, kept.table["onset"], strict=True):
        x, at = recording.signals, round(onset * 30)
        x = x.assign(PSPI=x.AU04 + np.maximum(x.AU06, x.AU07) + x.AU09 + x.AU43 / 5)
        rows.append(x.iloc[at : at + 165].mean() - x.iloc[at - 60 : at].mean())
    return kept.table.join(pd.DataFrame(rows))


def in_trials(study, rows, change):
    """Return the study with the frames of some trials changed."""
    copies = {each: replace(each, signals=each.signals.copy()) for each in set(study.recordings)}
    for row in np.flatnonzero(rows):
        signals, onset = copies[study.recordings[row]].signals, study.table["onset"][row]
        signals.loc[onset : onset + 5.5] = change(signals.loc[onset : onset + 5.5])
    return replace(study, recordings=[copies[each] for each in study.recordings])


@pytest.mark.parametrize("channel", ["AU04", "PSPI"])
def test_effects_and_trends_are_those_of_scipy(result, direct, channel):
    means = direct.pivot_table(channel, "participant", "condition")
    change = means["PA3"] - means["BL1"]
    test = stats.ttest_1samp(change, 0)
    row = result.effects.set_index(["channel", "level"]).loc[channel, "PA3"]
    assert [row["difference"], row["dz"], row["p"], *row["difference_ci"]] == pytest.approx(
        [change.mean(), change.mean() / change.std(), test.pvalue, *test.confidence_interval()]
    )
    slopes = np.polyfit(range(5), means.T, 1)[0]
    row = result.trends.set_index("channel").loc[channel]
    assert [row["slope"], row["p"]] == pytest.approx(
        [slopes.mean(), stats.ttest_1samp(slopes, 0).pvalue]
    )


def test_holm_covers_every_channel_and_level(result):
    assert len(result.effects) == 7 * 4
    expected = multipletests(result.effects["p"], method="holm")[1]
    np.testing.assert_allclose(result.effects["p_holm"], expected)


def test_the_planted_response_is_found_where_and_when_it_is(result):
    found = result.clusters.query("p <= 0.05")
    assert result.finding.verdict == "supported"
    assert "AU15" not in set(found["channel"])  # no pain face has it
    assert 0.7 < found.query("level == 'PA4'")["start_s"].median() < 2.5


def test_clusters_share_one_null_over_levels(result):
    curves = result.averages.curves[..., :6]
    x = np.concatenate([curves[:, level] - curves[:, 0] for level in range(1, 5)], axis=2)
    best = cluster_test(x).sort_values("mass", key=abs).iloc[-1]
    level, channel = divmod(int(best["channel"]), 6)
    ends = [best["first"] / 30, (best["last"] + 1) / 30]
    expected = [UNITS[channel], LEVELS[level + 1], *ends, best["mass"], best["p"]]
    assert result.clusters.iloc[0].tolist() == pytest.approx(expected)


def test_each_person_is_tested_on_their_own_trials(result, direct):
    own = direct.query("participant == 'P003'").set_index("condition")["PSPI"]
    test = stats.ttest_ind(own["PA4"], own["BL1"], equal_var=False)
    row = result.people.set_index("participant").loc["P003"]
    assert row["difference_ci"] == pytest.approx(tuple(test.confidence_interval()))
    assert row["responds"] == (test.pvalue < 0.05)


def test_a_planted_moderator_is_that_of_statsmodels(study):
    rows = study.matches("sex", "male") & study.matches("condition", "PA4")
    found = run(in_trials(study, rows, lambda x: x + 2), focus="au15")
    table = found.trials.study.table.assign(
        y=found.averages.by_trial["AU15"], x=found.trials.codes - 2
    )
    with warnings.catch_warnings(action="ignore"):
        fit = smf.mixedlm("y ~ x * sex", table, groups="participant", re_formula="~x")
        fit = fit.fit(method="nm", maxiter=2000)
    _, sex = found.moderators.to_dict("records")
    assert sex["interaction"] == pytest.approx(fit.params["x:sex[T.male]"], rel=1e-3)
    margin = fit.bse["x:sex[T.male]"] * stats.t.ppf(0.975, 12)
    assert np.ptp(sex["interaction_ci"]) / 2 == pytest.approx(margin, rel=0.02)
    assert sex["p_holm"] < 0.05


def test_numeric_levels_count_as_their_values(study, result):
    degrees = study.table["condition"].map(dict(zip(LEVELS, range(40, 50, 2), strict=True)))
    found = run(replace(study, table=study.table.assign(heat=degrees * 1.0)), label="heat")
    np.testing.assert_allclose(found.trends["slope"] * 2, result.trends["slope"])


def test_words_have_a_trend_only_in_a_typed_order(study):
    words = study.table["condition"].map({"BL1": "none", "PA2": "low", "PA4": "high"}).fillna("")
    worded = replace(study, table=study.table.assign(condition=words))
    assert run(worded).trends.empty
    assert run(worded, levels="none,low,high").trends["slope"][0] > 0


def test_levels_between_people_take_welchs_test(study, direct):
    found = run(between(study, ["BL1", "PA4"]), focus="AU04")
    means = direct.pivot_table("AU04", "participant", "condition")
    test = stats.ttest_ind(means["PA4"][1::2], means["BL1"][::2], equal_var=False)
    assert [found.effects["p"][0], found.trends["p"][0]] == pytest.approx([test.pvalue] * 2)
    assert np.isnan(found.effects["dz"][0]) and found.people.empty
    assert found.t.shape == (1, 165, 6)


def test_whole_clips_equal_trials_without_a_baseline(study):
    clips, trials = run(cut_trials(study)), run(study, baseline_s="none")
    assert clips.trials.baseline_s is None
    np.testing.assert_allclose(clips.effects["difference"], trials.effects["difference"])


def test_a_sheet_with_a_row_a_trial_gives_the_same_effects(result, direct, tmp_path):
    sheet = direct[["participant", "condition"]].assign(EMG=direct["AU04"].round(9))
    sheet.loc[len(sheet)] = ["P001", "PA1", np.nan]
    sheet.to_csv(tmp_path / "study.csv", index=False)
    loaded = load_study(tmp_path, channels=["EMG"])
    found = run(loaded)
    np.testing.assert_allclose(found.effects["dz"], result.effects["dz"][:4], rtol=1e-6)
    assert len(found.trials.study.left_out) == 1
    assert found.clusters.empty and found.finding.verdict == "supported"
    with pytest.raises(InputError, match="no time to cut"):
        run(loaded, baseline_s="-2,0")


def test_the_order_of_the_sheet_changes_nothing(study, result):
    table = study.table[::-1].reset_index(drop=True)
    table["participant"] = table["participant"].str[::-1]
    found = run(replace(study, table=table, recordings=study.recordings[::-1]))
    pd.testing.assert_frame_equal(found.clusters, result.clusters)


def test_a_level_that_was_tracked_differently_is_confounded(study):
    found = run(in_trials(study, study.matches("condition", "PA4"), lambda x: x.round(1)))
    assert found.finding.verdict == "confounded"
    assert "rounding" in findings.results(found)["confounds"]
    assert (
        "10.0 times as large in PA4 as in" in findings.summary(found).warnings["Recordings differ"]
    )


def test_levels_in_a_fixed_order_are_named(study, result):
    blocks = np.where(study.table["trial"] > 10, "late", "early")
    assert run(replace(study, table=study.table.assign(condition=blocks))).out_of_order == [
        "early",
        "late",
    ]
    assert result.out_of_order == []


def test_five_people_are_too_few(study):
    found = run(study, include="participant=P001,P002,P003,P004,P005")
    assert found.finding.verdict == "too few"


def test_with_no_effect_the_face_is_the_same_whatever_the_heat():
    null, real = (heat_study(participants=3, trials=2, effect=x, channels=UNITS) for x in (0, 1))
    moved = (real.recordings[-1].signals - null.recordings[-1].signals).abs()
    assert moved["AU15"].max() == 0 < moved.max().max()
    assert null.table.equals(real.table)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"focus": "AU12"}, "not among the channels"),
        ({"label": "onset"}, "the limit is 20"),
        ({"include": "participant=P001"}, "too few participants"),
    ],
)
def test_what_cannot_be_analysed_is_refused(study, settings, message):
    with pytest.raises(InputError, match=message):
        run(study, **settings)


@pytest.mark.parametrize("design", ["within", "between"])
def test_a_run_saves_the_documented_keys(study, tmp_path, design):
    write_study(study if design == "within" else between(study, LEVELS[::4]), tmp_path / "study")
    parameters = {"levels": "BL1,PA4", "baseline_s": "-1,0", "start_s": "-1", "end_s": "7"}
    run_chapter("responses", tmp_path / "out", study=tmp_path / "study", parameters=parameters)
    saved = json.loads((tmp_path / "out/results.json").read_bytes())
    used = [saved[key] for key in ("design", "start_s", "end_s", "baseline_s")]
    assert used == [design, -1, 7, [-1, 0]]
    assert saved["effects"][0].keys() >= {"channel", "level", "difference", "dz", "p_holm"}
    assert saved["trends"][0].keys() >= {"channel", "slope", "slope_ci", "p_holm"}
    assert saved["clusters"][0].keys() >= {"channel", "level", "start_s", "end_s", "p"}
