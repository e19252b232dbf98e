import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from analysis import InputError, load_study
from analysis.evaluation import nested_forward_selection
from analysis.models import HardMarginSVM, Margin
from analysis.models.inverse import positive_inverse
from analysis.models.margin import SVMScorer, squared_distances
from analysis.models.selection import ForwardSelection
from analysis.protocols.deception import DeceptionSettings, prepare_deception
from analysis.splits import leave_one_out
from tests.deception import literal


def counts(seed, people=6, each=2, channels=4, values=5):
    """Shuffled rows of small counts, with duplicates, a flat channel and a nearly flat one."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(people * each)
    y, groups = np.resize([1, -1], people * each)[order], np.arange(people).repeat(each)[order]
    features = rng.poisson(1 + 0.5 * (y > 0)[:, None, None], (len(y), channels, values))
    features[:, 1] = 3
    features[groups > 1, 2] = 0
    features[0] = features[-1]
    return features, y, groups


@parametrize_with_checks([HardMarginSVM()])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_two_points_worked_by_hand():
    model = HardMarginSVM().fit([[0], [2]], ["faked", "genuine"])
    alpha = 1 / (1.01 - np.exp(-1))
    assert model.c_ == 0.25
    assert model.decision_function([[2], [1]]) == pytest.approx([alpha * (1 - np.exp(-1)), 0])


def test_constant_features_score_zero():
    model = HardMarginSVM().fit(np.full((5, 3), 0.1), [0, 0, 0, 1, 1])
    assert model.decision_function([[0.1] * 3, [2] * 3]).tolist() == [0, 0]


@given(seed=st.integers(0, 10**6), n=st.integers(4, 120), values=st.integers(1, 8))
def test_scores_equal_non_negative_least_squares(seed, n, values):
    rng = np.random.default_rng(seed)
    y = np.resize([1, -1], n)
    x, new = rng.normal(size=(n, values)) + y[:, None] / 2, rng.normal(size=(5, values))
    expected = literal.svm(x, y, new, literal.kernel_constant(x))
    np.testing.assert_allclose(
        HardMarginSVM().fit(x, y).decision_function(new), expected, atol=1e-7
    )


@settings(max_examples=20)
@given(seed=st.integers(0, 10**6), people=st.integers(4, 7), each=st.integers(1, 3))
def test_nested_selection_equals_the_literal_method(seed, people, each):
    features, y, groups = counts(seed, people, each)
    found = nested_forward_selection(features, y, groups, n_channels=3)
    scores, selected = literal.nested(features, y, groups, 3)
    assert found.selected == selected
    np.testing.assert_allclose(found.scores, scores, atol=1e-7)


@pytest.mark.parametrize("options", [{"ridge": 1e-6}, {"ridge": 1.0}, {"bias": True}])
def test_other_readings_equal_the_literal_method(options):
    features, y, groups = counts(5, people=8)
    found = nested_forward_selection(features, y, groups, 2, margin=Margin(**options))
    scores, selected = literal.nested(features, y, groups, 2, **options)
    assert found.selected == selected
    np.testing.assert_allclose(found.scores, scores, atol=1e-5)


def test_large_training_sets_equal_the_literal_method():
    features, y, groups = counts(2, people=4, each=60, values=3)
    found = nested_forward_selection(features, y, groups, 2)
    scores, selected = literal.nested(features, y, groups, 2)
    assert found.selected == selected
    np.testing.assert_allclose(found.scores, scores, atol=1e-6)


def test_nested_selection_equals_the_literal_method_on_real_signals(shared):
    chosen = DeceptionSettings(positive="angry", negative="fearful", include="intensity=strong")
    prepared = prepare_deception(load_study(shared / "data/ravdess"), chosen)
    y, groups = np.where(prepared.contrast.truth, 1, -1), prepared.contrast.groups
    found = nested_forward_selection(prepared.features, y, groups)
    scores, selected = literal.nested(prepared.features, y, groups, 5)
    assert found.selected == selected
    np.testing.assert_allclose(found.scores, scores, atol=1e-7)


def test_many_labellings_at_once_equal_each_alone():
    features, y, groups = counts(1, people=8, channels=6)
    selection = ForwardSelection(squared_distances(features.swapaxes(0, 1)), groups, 3)
    labels = np.random.default_rng(0).permuted(np.tile(y > 0, (20, 1)), axis=1)
    fold = leave_one_out(groups)[0]
    alone = [selection(fold, row[None])[0] for row in labels]
    np.testing.assert_array_equal(selection(fold, labels), alone)


def test_a_tie_goes_to_the_earlier_channel_and_is_marked():
    features, y, groups = counts(1)
    twins = squared_distances(features[:, [1, 0, 0]].swapaxes(0, 1))
    picks = ForwardSelection(twins, groups, 5).pick(leave_one_out(groups)[0], (y > 0)[None])
    assert picks.channels.tolist() == [[1, 2]]
    assert picks.tied.tolist() == [[True, False]]


def test_held_out_rows_change_nothing_that_is_fitted():
    features, y, groups = counts(4, people=8, channels=6)
    before = nested_forward_selection(features, y, groups, 3)
    flipped = nested_forward_selection(features, np.where(groups == 0, -y, y), groups, 3)
    features[groups == 0] += 50
    moved = nested_forward_selection(features, y, groups, 3)
    assert before.selected[0] == flipped.selected[0] == moved.selected[0]
    np.testing.assert_array_equal(before.scores[groups == 0], flipped.scores[groups == 0])


@pytest.mark.parametrize("outlier", [1, 40])
def test_sharing_an_inverse_between_folds_changes_no_score(outlier):
    rng = np.random.default_rng(0)
    y, groups = np.resize([1, -1], 320), np.arange(8).repeat(40)
    x = rng.normal(size=(320, 30)) + y[:, None] / 4
    x[groups == 0] *= outlier
    scorer = SVMScorer(x)
    scores = np.concatenate([scorer(fold, (y > 0)[None])[0] for fold in leave_one_out(groups)])
    assert scorer.near_inverse is not None
    np.testing.assert_allclose(scores, literal.leave_one_out(x, y, groups), atol=1e-7)


@pytest.mark.parametrize("fault", ["one label", "two people", "NaN", "lengths"])
def test_bad_arrays_are_refused(fault):
    features, y, groups = counts(0)
    arguments = {
        "one label": (features, y * 0, groups),
        "two people": (features, y, groups % 2),
        "NaN": (features * np.nan, y, groups),
        "lengths": (features, y[1:], groups),
    }
    with pytest.raises(InputError):
        nested_forward_selection(*arguments[fault])


@pytest.mark.parametrize("most", [5, 400, 100_000])
def test_distances_between_counts_of_any_size_are_exact(most):
    counts = np.random.default_rng(0).integers(-most, most, (2, 9, 50))
    expected = ((counts[:, :, None] - counts[:, None]) ** 2).sum(axis=-1)
    np.testing.assert_array_equal(squared_distances(counts), expected)
    np.testing.assert_array_equal(squared_distances(counts, counts[:, :4]), expected[..., :4])


@pytest.mark.parametrize("n", [1, 7, 130])
def test_the_positive_inverse_is_numpys_and_leaves_its_input_alone(n):
    x = np.random.default_rng(0).normal(size=(n, 2 * n))
    padded = np.hstack([x @ x.T, x])
    before = padded.copy()
    np.testing.assert_allclose(positive_inverse(padded[:, :n]), np.linalg.inv(x @ x.T), atol=1e-12)
    np.testing.assert_array_equal(padded, before)
    with pytest.raises(np.linalg.LinAlgError):
        positive_inverse(-x @ x.T)
