import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from statsmodels.stats.proportion import proportions_ztest

from analysis import cross_validate, permutation_test
from analysis.models import HardMarginSVM
from analysis.protocols.classifier import contrast_design
from analysis.protocols.contrast import Contrast
from analysis.protocols.settings import ClassifierSettings
from analysis.splits import Method
from analysis.stats import auc, auc_interval, percent_correct
from analysis.stats.permutation import Exchangeability
from analysis.stats.significance import proportions_test
from tests.deception import literal
from tests.deception.studies import recording, study_of


def design(both=0, positive=0, negative=0, each=1):
    people = [[True, False]] * both + [[True]] * positive + [[False]] * negative
    groups = np.arange(len(people)).repeat([len(labels) * each for labels in people])
    return np.concatenate(people).repeat(each), groups


def protocol_design(truth, groups, **parameters):
    """The folds that the two-condition analyses choose for these labels."""
    recordings = [recording([row]) for row in range(len(truth))]
    names = [f"P{person:03d}" for person in groups]
    study = study_of(recordings, names, np.where(truth, "genuine", "faked"))
    settings = ClassifierSettings(**parameters)
    return contrast_design(Contrast(study, settings), settings)


def noise(truth, shift=0.0, seed=0):
    return np.random.default_rng(seed).normal(size=(len(truth), 4)) + shift * truth[:, None]


def test_auc_agrees_with_scikit_learn_on_ties():
    truth, score = np.resize([1, 0, 0], 40), np.random.default_rng(0).integers(5, size=40)
    assert auc(truth, score) == pytest.approx(roc_auc_score(truth, score))


def test_percent_correct_has_the_published_values():
    assert [percent_correct(a) for a in (0.5, 0.91, 0.929, 1)] == pytest.approx(
        [0.5, 0.828, 0.85, 1], abs=1e-3
    )


@pytest.mark.parametrize(("area", "m", "n"), [(0.5, 25, 25), (0.9, 6, 24), (1, 5, 5), (0, 9, 9)])
def test_the_interval_is_every_value_that_the_formula_admits(area, m, n):
    theta = np.linspace(0, 1, 100_001)
    shared = (1 - theta) / (2 - theta) + theta / (1 + theta)
    variance = theta * (1 - theta) * (1 + ((m + n) / 2 - 1) * shared) / (m * n)
    admitted = theta[np.abs(area - theta) <= 1.96 * np.sqrt(2 * variance)]
    assert auc_interval(area, m, n) == pytest.approx(admitted[[0, -1]], abs=1e-4)


def test_z_tests_agree_with_statsmodels():
    two_tailed = proportions_test(0.8, 0.6, 50, alternative="two-sided")
    assert two_tailed == pytest.approx(proportions_ztest([40, 30], [50, 50]))
    one_tailed = proportions_ztest([40, 25], [50, 50], alternative="larger")
    assert proportions_test(0.8, 0.5, 50, alternative="larger") == pytest.approx(one_tailed)


@given(
    both=st.integers(0, 40),
    positive=st.integers(3, 25),
    negative=st.integers(3, 25),
    each=st.integers(1, 3),
)
def test_no_participant_is_on_both_sides_and_every_row_is_scored(both, positive, negative, each):
    truth, groups = design(both, positive, negative, each)
    for folds in (scheme.folds for scheme in protocol_design(truth, groups).schemes):
        assert set(np.concatenate([fold.test for fold in folds])) == set(range(len(truth)))
        for fold in folds:
            assert not set(groups[fold.train]) & set(groups[fold.test])
            assert len(fold.train) + len(fold.test) == len(truth)
            assert len(set(truth[fold.train])) == 2


@pytest.mark.parametrize(
    ("sizes", "method", "pooled"),
    [
        ({"both": 25}, Method.ONE_OUT, True),
        ({"both": 5, "each": 28}, Method.ONE_OUT, True),
        ({"both": 250}, Method.FOLDS, True),
        ({"positive": 6, "negative": 24}, Method.PAIR_OUT, False),
        ({"both": 8, "positive": 1}, Method.PAIR_OUT, False),
        ({"positive": 25, "negative": 25}, Method.FOLDS, False),
    ],
)
def test_only_paired_designs_pool(sizes, method, pooled):
    chosen = protocol_design(*design(**sizes))
    assert (chosen.scheme.method, chosen.pooled) == (method, pooled)
    assert protocol_design(*design(**sizes), exhaustive=True).scheme.method is not Method.FOLDS


def test_the_unpaired_headline_refits_without_each_pair():
    truth, groups = design(positive=5, negative=6)
    x, y = noise(truth, 0.5), np.where(truth, 1, -1)
    wins = []
    for pair in ([i, j] for i in range(5) for j in range(5, 11)):
        train = np.delete(x, pair, axis=0)
        scores = literal.svm(train, np.delete(y, pair), x[pair], literal.kernel_constant(train))
        wins.append(scores[0] > scores[1])
    scored = protocol_design(truth, groups).cross_validate(HardMarginSVM(), x)
    assert scored.score("auc").value == pytest.approx(np.mean(wins))
    assert scored.score("auc_pooled").value == pytest.approx(
        roc_auc_score(y, literal.leave_one_out(x, y, groups))
    )


def test_balanced_accuracy_agrees_with_scikit_learn():
    truth, groups = design(both=12)
    scored = cross_validate(HardMarginSVM(), noise(truth, 0.7), truth, groups=groups)
    assert scored.score("balanced_accuracy").value == pytest.approx(
        balanced_accuracy_score(truth, scored.scores > 0)
    )
    assert scored.compare(scored, "auc").value == 0


@pytest.mark.parametrize(
    ("sizes", "arrangements"),
    [
        ({"both": 5, "each": 3}, 16),
        ({"positive": 3, "negative": 3}, 10),
        ({"positive": 3, "negative": 4}, 35),
        ({"both": 3, "positive": 1}, 8),
    ],
)
def test_a_small_design_uses_each_arrangement_once(sizes, arrangements):
    truth, groups = design(**sizes)
    test = permutation_test(HardMarginSVM(), noise(truth), truth, groups=groups)
    drawn = Exchangeability(truth, groups).draw(199, seed=0)
    assert test.complete and test.smallest_p == 1 / arrangements
    distinct = {tuple(labels ^ labels[0]) for labels in [truth, *drawn]}
    assert len(distinct) == arrangements


def test_labels_are_swapped_within_or_between_whole_participants():
    truth, groups = design(both=6, positive=3, negative=5, each=2)
    labels = Exchangeability(truth, groups).draw(50, seed=0)
    swapped = labels != truth
    assert all(len(set(row[groups == person])) == 1 for row in swapped for person in range(14))
    assert (labels[:, groups >= 6].sum(axis=1) == 6).all()
    assert swapped.any(axis=0).all()


@pytest.mark.parametrize(
    "sizes", [{"both": 7}, {"positive": 4, "negative": 5}, {"positive": 14, "negative": 14}]
)
def test_each_permutation_is_a_whole_new_cross_validation(sizes):
    truth, groups = design(**sizes)
    x, chosen = noise(truth), protocol_design(truth, groups)
    scorer = chosen.scorer(HardMarginSVM(), x)
    test = chosen.permutation_test(scorer, chosen.predictions(scorer), 6)
    one_by_one = [
        protocol_design(row == 1, groups).cross_validate(HardMarginSVM(), x).score("auc").value
        for row in chosen.exchangeability.draw(6, seed=0)
    ]
    assert test.null == pytest.approx(one_by_one)


@pytest.mark.parametrize("people", [20, 140])
def test_a_strong_effect_gets_the_smallest_p_for_the_auc_that_is_reported(people):
    truth, groups = design(both=people)
    chosen = protocol_design(truth, groups)
    scorer = chosen.scorer(HardMarginSVM(), noise(truth, 3))
    scored = chosen.predictions(scorer)
    test = chosen.permutation_test(scorer, scored, 39)
    assert (test.p, test.smallest_p) == (1 / 40, 1 / 40)
    assert test.observed == scored.score("auc").value
