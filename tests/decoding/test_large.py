"""The extended model with several classes, and the approximations for large studies."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from analysis import cross_validate, permutation_test
from analysis.errors import InputError
from analysis.features import with_covariate
from analysis.models import (
    ExtendedClassifier,
    ExtendedRegressor,
    ForwardSelectionSVM,
    HardMarginSVM,
    kernel_views,
    sizes,
)
from analysis.protocols import DeceptionSettings, run_deception
from analysis.protocols.deception import rows
from analysis.report.deception import says
from analysis.simulate import deception_study


def planted(n_classes, n=120, each=12):
    rng, y = np.random.default_rng(0), np.arange(n) % n_classes
    x = rng.normal(size=(n, 8))
    x[:, 2:4] += np.column_stack([y, y % 2])
    names = [f"{block}__x{i}" for block in ("energy", "order") for i in range(4)]
    return pd.DataFrame(x, columns=names), y, np.arange(n) // each


@pytest.mark.parametrize("exact_rows", [2500, 10])
@pytest.mark.parametrize("probability", [False, True])
def test_hook_and_clone_agree_on_several_classes(probability, exact_rows, monkeypatch):
    monkeypatch.setattr(kernel_views, "MOST_EXACT_ROWS", exact_rows)
    monkeypatch.setattr(kernel_views, "LANDMARKS", 40)
    monkeypatch.setattr("analysis.models.extended._MOST_LABELS", 600)
    X, y, groups = planted(3)
    model = ExtendedClassifier(probability=probability)
    routes = model, make_pipeline(model)
    hooked, cloned = (cross_validate(each, X, y, groups=groups, cv=3) for each in routes)
    np.testing.assert_allclose(hooked.scores, cloned.scores, atol=1e-6)
    np.testing.assert_array_equal(hooked.predicted, cloned.predicted)
    assert hooked.score("balanced_accuracy").ci[0] > 1 / 3
    nulls = [permutation_test(m, X, y, groups=groups, cv=3, n_permutations=5).null for m in routes]
    np.testing.assert_allclose(*nulls)


def test_with_every_row_a_landmark_the_fit_is_the_exact_one(monkeypatch):
    X, y, groups = planted(5)
    X = with_covariate(X, "time", y + np.random.default_rng(1).normal(0, 3, len(y)))
    exact = ExtendedRegressor().fit(X[:96], y[:96], groups[:96])
    monkeypatch.setattr(kernel_views, "MOST_EXACT_ROWS", 10)
    near = ExtendedRegressor().fit(X[:96], y[:96], groups[:96])
    assert isinstance(near.ridges_, kernel_views.LandmarkRidges)
    np.testing.assert_allclose(near.predict(X[96:]), exact.predict(X[96:]), atol=1e-3)


@pytest.mark.parametrize("size", [4, 20])
def test_held_out_errors_equal_refitting_for_few_or_many_rows_a_person(size):
    rng = np.random.default_rng(0)
    basis, y = rng.normal(size=(60, 8)), rng.normal(size=(60, 2))
    people = [slice(start, start + size) for start in range(0, 60, size)]
    errors = kernel_views._HeldOutRidge(basis, np.eye(8), people).solve(y)[1]
    x = basis[size:]
    weights = np.linalg.solve(x.T @ x + np.eye(8), x.T @ y[size:])
    np.testing.assert_allclose(errors[:size], y[:size] - basis[:size] @ weights, atol=1e-5)


@pytest.mark.parametrize(
    "model", [HardMarginSVM(), ForwardSelectionSVM(2, columns_per_channel=2)], ids=repr
)
def test_one_part_is_the_exact_machine_and_several_serve_as_well(model):
    X, y, groups = planted(2, 480, 40)

    def scores(rows, part_size, route=lambda each: each):
        chosen = route(model.set_params(part_size=part_size))
        return cross_validate(chosen, X[:rows], y[:rows], groups=groups[:rows], cv=4)

    np.testing.assert_allclose(scores(160, 500).scores, scores(160, None).scores, atol=1e-7)
    in_parts = scores(480, 90)
    np.testing.assert_allclose(in_parts.scores, scores(480, 90, make_pipeline).scores, atol=1e-7)
    assert in_parts.score("auc").value > scores(480, None).score("auc").value - 0.01


def test_deception_says_when_it_fits_in_parts(monkeypatch):
    study = deception_study(participants=8, duration_s=4, channels=["AU04", "AU26"])
    assert "random parts" not in says.methods(
        run_deception(study, DeceptionSettings(permutations=0))
    )
    for module in (sizes, rows):
        monkeypatch.setattr(module, "MOST_EXACT_ROWS", 10)
    assert "random parts" in says.methods(run_deception(study, DeceptionSettings(permutations=9)))
    with pytest.raises(InputError, match="with exhaustive the limit is 10"):
        run_deception(study, DeceptionSettings(exhaustive=True))
