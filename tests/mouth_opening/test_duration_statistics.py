import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.regression.mixed_linear_model import MixedLM

from analysis.features.runs import find_runs
from analysis.stats.mixed import condition_effect, random_intercept_model
from analysis.stats.reml import QuickMixedLM
from analysis.stats.significance import holm
from analysis.stats.two_sample import compare_means, mean_estimate

NAN = np.nan


def test_runs_by_hand():
    runs = find_runs([0, 0, 1, 1, 1, 0, 1, 0, 0, 0, 1, 0], unseen=np.arange(12) == 7)
    assert runs["start"].tolist() == [0, 2, 5, 6, 7, 10, 11]
    assert runs["frames"].tolist() == [2, 3, 1, 1, 3, 1, 1]
    assert runs["censored"].tolist() == [True, False, False, True, True, False, True]


@given(st.lists(st.lists(st.booleans(), min_size=9, max_size=9), min_size=1, max_size=4))
def test_runs_rebuild_their_recordings(above):
    runs = find_runs(above)
    assert np.repeat(runs["above"], runs["frames"]).tolist() == np.ravel(above).tolist()
    assert (runs.groupby("recording")["frames"].sum() == 9).all()


def test_holm_agrees_with_statsmodels_and_skips_tests_not_made():
    from statsmodels.stats.multitest import multipletests

    p = [0.04, 0.01, 0.7, 0.03]
    np.testing.assert_allclose(holm([NAN, *p]), [NAN, *multipletests(p, method="holm")[1]])


def test_mean_intervals():
    values = [0.1, 0.2, 0.1, 3.0]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_estimate([*values, NAN]).ci == pytest.approx(tuple(expected))
    positive = mean_estimate(values, positive=True)
    mean, (low, high) = positive.value, positive.ci
    assert expected.low < 0 < low < mean < high


@pytest.mark.parametrize("paired", [True, False])
def test_pure_designs_agree_with_scipy(paired):
    a, b = np.random.default_rng(0).normal([[1], [0]], [[2], [1]], (2, 7))
    if paired:
        ours, theirs = compare_means(a, b, permutations=999), stats.ttest_rel(a, b)
    else:
        b = b[:4]
        ours = compare_means([*a, *[NAN] * 4], [*[NAN] * 7, *b], permutations=999)
        theirs = stats.ttest_ind(a, b, equal_var=False)
    assert (ours.t, ours.df, ours.p) == pytest.approx((theirs.statistic, theirs.df, theirs.pvalue))
    assert ours.difference_ci == pytest.approx(tuple(theirs.confidence_interval()))
    spread = np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2)
    assert ours.d == pytest.approx((a.mean() - b.mean()) / spread)
    noncentrality = np.array(ours.d_ci) * ours.t / ours.d
    assert stats.nct.cdf(ours.t, ours.df, noncentrality) == pytest.approx([0.975, 0.025])

    def size_of_t(x, y):
        test = stats.ttest_rel(x, y) if paired else stats.ttest_ind(x, y, equal_var=False)
        return abs(test.statistic)

    kind = "samples" if paired else "independent"
    exact = stats.permutation_test((a, b), size_of_t, permutation_type=kind, alternative="greater")
    assert ours.p_permutation == pytest.approx(exact.pvalue)


def test_mixed_design_by_hand():
    # Pairs differ by 1 and 3, singles by 14 - 10; both parts have weight 1.
    test = compare_means([2, 5, 13, 15, NAN, NAN], [1, 2, NAN, NAN, 9, 11])
    assert (test.test, test.n_participants, test.difference) == ("mixed", 6, 3)
    assert (test.t, test.df) == pytest.approx((3 / np.sqrt(0.75), 3))


def test_people_who_give_one_condition_are_not_compared_with_those_who_give_both():
    test = compare_means([2, 5, 4, 100, 200], [1, 2, 3, NAN, NAN])
    assert (test.test, test.n_participants) == ("paired", 3)
    assert test.difference == pytest.approx(5 / 3)


@pytest.mark.parametrize("values", [([1, NAN], [2, 3]), ([2, 3, 4], [1, 2, 3]), ([NAN], [NAN])])
def test_too_few_or_identical_differences_give_no_p(values):
    assert np.isnan(compare_means(*values).p)


def test_an_enormous_effect_keeps_its_interval():
    a = np.random.default_rng(0).normal(size=(2, 250))
    test = compare_means(a[0] + 30, a[1])
    assert test.d_ci[0] < test.d < test.d_ci[1] < 1.2 * test.d


@pytest.mark.filterwarnings("ignore:The MLE may be on the boundary")
def test_mixed_model_agrees_with_statsmodels():
    from statsmodels.formula.api import mixedlm

    rng = np.random.default_rng(0)
    person, side = rng.integers(12, size=300), rng.integers(2, size=300) - 0.5
    side[person < 2] = 0.5
    level, slope = rng.normal(size=(2, 12))
    y = level[person] + (0.5 + slope[person]) * side + rng.normal(size=300)
    data = pd.DataFrame({"y": y, "side": side, "person": person})
    model = mixedlm("y ~ side", data, groups="person", re_formula="1", vc_formula={"s": "0 + side"})
    theirs, ours = model.fit(), condition_effect(y, side > 0, person)
    assert ours.value == pytest.approx(theirs.params["side"], rel=1e-3)
    assert ours.standard_error == pytest.approx(theirs.bse["side"], rel=1e-2)
    assert ours.df == 9
    theirs = mixedlm("y ~ side", data, groups="person", re_formula="~side").fit()
    ours = random_intercept_model(y, data[["side"]], person, slope="side")["side"]
    assert ours.value == pytest.approx(theirs.params["side"], rel=1e-3)
    assert ours.standard_error == pytest.approx(theirs.bse["side"], rel=1e-2)


def test_an_unpaired_mixed_model_is_the_t_test_of_participants_means():
    rng, person = np.random.default_rng(0), np.arange(200) // 10
    y = rng.normal(size=20)[person] + rng.normal(size=200)
    expected = stats.ttest_ind(*y.reshape(2, 10, 10).mean(axis=2))
    ours = condition_effect(y, person < 10, person)
    assert ours.ci == pytest.approx(tuple(expected.confidence_interval()), abs=1e-3)


@pytest.mark.parametrize("roots", [[0.7], [30.0], [0.7, 0.2], [1e-4, 2.0]])
def test_the_quick_likelihood_is_that_of_statsmodels(roots):
    rng = np.random.default_rng(0)
    person, side = rng.integers(12, size=90), rng.integers(2, size=90) - 0.5
    y = 100 + rng.normal(size=12)[person] + rng.normal(size=90)
    model = QuickMixedLM(y, np.column_stack([np.ones(90), side]), person, slope=len(roots) == 2)
    model.fit(method="powell")
    roots = np.array(roots)
    assert model.loglike(roots) == pytest.approx(MixedLM.loglike(model, roots), rel=1e-10)


@pytest.mark.parametrize("seed", range(8))
def test_where_people_do_not_differ_at_all_the_mixed_model_is_least_squares(seed):
    rng, side = np.random.default_rng(seed), np.tile(np.repeat([True, False], 6), 10)
    noise = rng.normal(size=(20, 6))
    y = 0.3 * side + (noise - 0.9 * noise.mean(axis=1, keepdims=True)).ravel()
    expected, person = stats.linregress(side, y), np.arange(120) // 12
    predictors = pd.DataFrame({"side": side})
    for ours in (
        condition_effect(y, side, person),
        random_intercept_model(y, predictors, person)["side"],
        random_intercept_model(y, predictors, person, slope="side")["side"],
    ):
        assert ours.value == pytest.approx(expected.slope)
        assert ours.standard_error == pytest.approx(expected.stderr, rel=1e-3)


def test_a_mixed_model_that_cannot_be_fitted_gives_no_estimate(monkeypatch):
    rng = np.random.default_rng(0)
    data = rng.normal(size=40), np.tile([True, False], 20), np.repeat(range(5), 8)
    assert np.isfinite(condition_effect(*data).p)
    monkeypatch.setattr(QuickMixedLM, "fit", lambda *_, **__: np.linalg.inv(np.zeros((2, 2))))
    assert np.isnan(condition_effect(*data).value)
