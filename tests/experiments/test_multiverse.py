"""Each specification is the deception analysis itself, and the summaries follow from them."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis import load_study
from analysis.errors import InputError
from analysis.evaluation.verdict import Verdict
from analysis.experiments.multiverse import MultiverseSettings, run_multiverse
from analysis.features.static import static_features
from analysis.plots import plot_estimates
from analysis.plots.multiverse import plot_specifications
from analysis.protocols.deception import DeceptionSettings, PublishedSettings, prepare_deception
from analysis.protocols.settings import ClassifierSettings
from analysis.report import multiverse as findings
from tests.deception.studies import CHANNELS, changed, losing_frames, louder, small

QUICK = {"combinations": 0, "permutations": 0, "n_channels": 0}


def multiverse(study=None, **parameters):
    return run_multiverse(study or small(), MultiverseSettings(**QUICK | parameters))


def aucs(result, model="all_channels"):
    return [fit.auc(model).value for fit in result.fits]


@pytest.mark.parametrize("paired", [True, False])
def test_every_specification_is_the_deception_analysis_with_those_parameters(paired):
    study = small(paired=paired)
    common = {"n_channels": 2, "permutations": 19, "seed": 3, "exclude": "participant=P002"}
    result = multiverse(study, combinations=8, **common)
    assert ("pooled" in result.levels) != paired
    for fit in result.fits:
        readings = result.readings(fit)
        pooled = readings.pop("pooled", False)
        alone = prepare_deception(study, DeceptionSettings(**common, **readings))
        for model, estimator in (
            ("selected", alone.published.selector),
            ("all_channels", alone.published.classifier),
        ):
            scored = alone.validate(estimator)
            assert fit.auc(model).value == scored.score("auc_pooled" if pooled else "auc").value
            np.testing.assert_array_equal(fit.models[model].scores, scored.scores)
        if not pooled:
            np.testing.assert_array_equal(fit.test.null, alone.test(scored, estimator).null)


def test_every_reading_is_varied_and_moves_the_scores():
    result = multiverse(losing_frames(small(), 0))
    readings = PublishedSettings.model_fields.keys() - ClassifierSettings.model_fields.keys()
    assert result.levels.keys() == readings | {"span_s", "share_gaps"}
    default, *others = (fit.models["all_channels"].scores for fit in result.fits)
    assert not any(np.array_equal(default, scores) for scores in others)


def test_enough_combinations_give_the_whole_grid_once():
    result = multiverse(vary="ridge,bias,edges,share_gaps", combinations=1000)
    assert len({fit.specification for fit in result.curve}) == result.n_possible == 12
    assert [fit.specification.changes for fit in result.fits if fit not in result.curve] == [
        {"share_gaps": False}
    ]
    assert "at random" not in findings.size_sentence(result)


def test_the_average_change_in_a_whole_grid_is_a_difference_of_means():
    result = multiverse(vary="kernel_width,bias,edges", combinations=1000)
    means = findings.specification_table(result).groupby("kernel_width")["auc"].mean()
    widths = result.effects[result.effects["reading"] == "kernel_width"]
    expected = means[widths["level"].tolist()] - means[1.0]
    assert expected.any()
    np.testing.assert_allclose(widths["average_change"], expected, atol=1e-12)


def test_more_combinations_add_to_the_same_draw_and_the_seed_changes_it():
    def drawn(**parameters):
        result = multiverse(vary="kernel_width,ridge,bias", **parameters)
        return [fit.specification for fit in result.fits]

    assert drawn(combinations=3) == drawn(combinations=5)[:-2] != drawn(combinations=3, seed=1)


def test_a_readers_own_readings_become_the_default():
    result = multiverse(vary="ridge", ridge=0.5, edges="reflect")
    assert result.levels == {"ridge": (0.5, 0.01, 1e-6, 1.0)}
    alone = prepare_deception(small(), DeceptionSettings(ridge=0.5, edges="reflect"))
    assert aucs(result)[0] == alone.validate().score("auc").value


@pytest.mark.parametrize(
    "change",
    [
        {"label": "order", "positive": "first", "negative": "second"},
        {"positive": "faked", "negative": "genuine"},
        {"include": "participant=P001,P002,P003,P004"},
        {"exclude": "participant=P001"},
        {"span_s": 9},
        {"share_gaps": False},
        {"channels": "AU26"},
        {"n_channels": 1},
        {"normalise": "centre"},
        {"filter_sigmas": 1},
        {"unit_energy": True},
        {"edges": "reflect"},
        {"count_small_lobes": True},
        {"kernel_width": 3},
        {"ridge": 2},
        {"bias": True},
    ],
)
def test_every_parameter_of_the_analysis_changes_the_scores(change):
    study = losing_frames(small(), 0)
    study = replace(
        study, table=study.table.assign(order=["first", "second", "second", "first"] * 4)
    )

    def scores(**parameters):
        result = multiverse(study, **{"vary": "bias", "n_channels": 2} | parameters)
        return result.default.models["selected"].scores

    assert not np.array_equal(scores(), scores(**change))


def test_exhaustive_changes_the_scheme():
    study = small(participants=26, paired=False, duration_s=5)
    names = [
        multiverse(study, vary="bias", exhaustive=each).prepared.design.scheme.name
        for each in (0, 1)
    ]
    assert names == ["repeated stratified folds of participants", "leave-pair-out"]


def test_the_joint_tests_summarise_each_relabelling_without_the_checks():
    result = multiverse(permutations=39)
    counted = [fit for fit in result.fits if "share_gaps" not in fit.specification.changes]
    null = np.array([fit.test.null for fit in counted])
    for statistic in (np.median, np.max):
        observed = statistic([fit.auc("all_channels").value for fit in counted])
        as_high = sum(statistic(column) >= observed for column in null.T)
        assert result.joint_test(statistic).p == (1 + as_high) / 40
    assert multiverse(vary="bias").joint_test(np.median) is None


def test_leaking_gaps_show_in_the_check_and_not_in_the_conclusion():
    study = losing_frames(small(effect=0, participants=25, duration_s=60), 0)
    result = multiverse(study, vary="bias,share_gaps", permutations=39)
    assert result.fits[-1].auc("all_channels").ci[0] > 0.5
    effects = findings.changes(result, "all_channels").set_index("reading")
    assert effects.loc["share_gaps", "change"] > findings.NOTABLE_CHANGE
    assert not effects.loc["share_gaps", "notable"]
    assert f"{effects.loc['share_gaps', 'change']:.2f}" in findings.effects_sentence(result)
    curve = findings.curve(result, "all_channels")
    assert (curve.n_above_chance, curve.n) == (0, 2)
    assert findings.summary(result).headlines[0].verdict is Verdict.NOT_SHOWN
    unshared = findings.summary(multiverse(study, vary="bias", share_gaps=False))
    assert unshared.headlines[0].verdict is Verdict.CONFOUNDED
    assert "lost frames" in unshared.warnings["Recordings differ"]


def test_the_conclusion_says_when_a_finding_depends_on_a_reading(any_noise_passes):
    study = small(effect=0, participants=25, duration_s=30)
    larger = louder(study, 5)
    robust = multiverse(larger, vary="ridge", edges="reflect")
    assert robust.finding.verdict is Verdict.SUPPORTED
    assert "3 of 3" in findings.summary(robust).conclusion
    assert findings.weakest(robust) is None
    assert not findings.changes(robust, "all_channels")["notable"].any()
    assert "reflect" in findings.methods(robust)

    fragile = multiverse(larger, vary="normalise")
    default, _, standardised = aucs(fragile)
    weakest, conclusion = findings.weakest(fragile), findings.summary(fragile).conclusion
    assert weakest == ("Normalisation: standardise", pytest.approx(standardised - default), 2, 2)
    assert "2 of 3" in conclusion and weakest.change in conclusion
    printed = (min(aucs(fragile)), max(aucs(fragile)), default - standardised)
    assert re.findall(r"\d\.\d\d", conclusion) == [f"{each:.2f}" for each in printed]


def test_every_sentence_counts_the_single_changes_without_the_checks():
    result = multiverse(small(paired=False), vary="ridge,bias,share_gaps,pooled")
    assert len(result.effects) == 5
    for words in (findings.size_sentence, findings.effects_sentence, findings.methods):
        assert re.findall(r"(\d+) single change", words(result)) == ["3"]


def test_a_title_is_no_reading():
    plain, titled = multiverse(vary="bias"), multiverse(vary="bias", title="Ward 7")
    assert titled.levels == plain.levels
    assert aucs(titled) == aucs(plain)
    assert findings.methods(titled) == findings.methods(plain)


def test_the_curve_marks_each_specification_under_its_own_auc():
    result = multiverse(vary="kernel_width,edges", combinations=9)
    labels = list(findings.change_labels(result))
    _, grid = plot_specifications(findings.curve_rows(result, "all_channels"), changes=labels).axes
    ranked = sorted(result.fits, key=lambda fit: fit.auc("all_channels").value)
    row = labels.index("Padding: reflect")
    marked = [x for each in grid.collections for x, y in each.get_offsets() if y == row]
    reflecting = [n for n, fit in enumerate(ranked, 1) if "edges" in fit.specification.changes]
    assert marked == reflecting != []


def test_the_conclusion_says_when_there_are_too_few_people_to_test():
    result = multiverse(small(participants=5), vary="bias", permutations=199)
    (headline,) = findings.summary(result).headlines
    assert headline.verdict is Verdict.TOO_FEW
    assert "p =" not in headline.estimate


def faceless_at_first(study, rows):
    return changed(study, rows, lambda x: x.mask(pd.Series(x.index < 4, x.index), axis=0))


def test_a_shorter_span_that_loses_a_recording_is_noted_and_not_jointly_tested():
    study = faceless_at_first(small(), np.arange(16) == 0)
    result = multiverse(study, vary="span_s,bias", permutations=19)
    assert [len(fit.rows) for fit in result.fits] == [16, 15, 16]
    assert result.notes == ("1 of 3 specifications lose recordings with too little face.",)
    assert len(result.tests) == 2
    assert np.isfinite(result.effects["change_ci"].tolist()).all()


def test_a_shorter_span_lets_no_left_out_recording_back_in():
    study = changed(small(), np.arange(16) == 0, lambda x: x.iloc[:210])
    assert [len(fit.rows) for fit in multiverse(study, span_s=12, vary="span_s").fits] == [15, 15]


@pytest.mark.parametrize("vary", ["span_s", "span_s,bias"])
def test_a_span_too_short_to_halve_is_noted_and_the_rest_is_reported(vary):
    result = multiverse(span_s=0.5, vary=vary)
    assert "could not be run. " in result.notes[0]
    assert len(result.fits) == len(vary.split(","))
    assert findings.results(result)["n_specifications"] == len(result.fits)
    assert f"{len(result.fits) - 1} single change" in findings.effects_sentence(result)
    assert f"of {len(result.fits)} specification" in findings.summary(result).conclusion
    labels = list(findings.change_labels(result))
    plot_specifications(findings.curve_rows(result, "all_channels"), changes=labels)
    assert len(plot_estimates(findings.effect_rows(result)).get_yticks()) == len(result.fits) - 1


@pytest.fixture
def summaries(tmp_path):
    study = small(participants=9, paired=False)
    sheet = study.table[["participant", "condition"]].join(static_features(study, CHANNELS))
    sheet.assign(simulated="yes").to_csv(tmp_path / "study.csv", index=False)
    return tmp_path / "study.csv"


def test_a_reading_that_cannot_apply_is_refused(summaries):
    with pytest.raises(InputError, match=r"edges.*Choose from kernel_width, ridge, bias, pooled"):
        multiverse(load_study(summaries), vary="edges")
    with pytest.raises(InputError, match="pooled, which can make no difference"):
        multiverse(vary="pooled")


def test_the_notebook_runs_a_sheet_of_summaries(facepain, summaries, tmp_path):
    out = tmp_path / "out"
    outcome = facepain(
        "run", "multiverse", "--study", summaries, "--out", out, "-p", "permutations", 0
    )
    assert outcome.status == 0, outcome.err
    results = json.loads((out / "results.json").read_text())
    assert list(results["readings"]) == ["kernel_width", "ridge", "bias", "pooled"]
    assert results["n_specifications"] == results["n_possible"] == 18
    assert results["test_of_median"] == {"p_permutation": None}
    table = pd.read_csv(out / "tables/specifications.csv").query("kind != 'check'")
    for model, rows in table.groupby("model"):
        assert results[model]["median"]["auc"] == pytest.approx(rows["auc"].median())
        assert results[model]["n_above_chance"] == (rows["auc_ci_low"] > 0.5).sum()
