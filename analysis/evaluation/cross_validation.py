"""Cross-validation and permutation tests of any scikit-learn estimator, by participant."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.utils.metadata_routing import get_routing_for_object

from analysis.epochs import Epochs
from analysis.epochs.ordering import row_keys
from analysis.errors import InputError
from analysis.evaluation.confounds import compare_measure
from analysis.evaluation.design import Design
from analysis.evaluation.predictions import Predictions
from analysis.splits import Fold, Method, ParticipantSplit, Scheme
from analysis.stats.permutation import PermutationTest
from analysis.study import label_key


def cross_validate(
    estimator: Any,
    X: Any,
    y: ArrayLike | str,
    *,
    groups: ArrayLike | None = None,
    cv: Any = None,
    seed: int = 0,
) -> Predictions:
    """Fit an estimator without some participants, and predict those, until all are held out.

    Parameters
    ----------
    estimator
        Any scikit-learn classifier, regressor or pipeline. It is cloned, and so left as it is. A
        step whose `fit` takes ``groups`` gets them, and an inner search gets folds of participants.
    X
        An array, a DataFrame or `Epochs`.
    y
        Booleans, text, classes or numbers. Of two classes, the one that sorts last is the positive
        one; a pandas Categorical sets another order. With `Epochs` it may be a column's name.
    groups
        Each row's participant. `Epochs` know their own. Without it, each row is another person.
    cv
        Any scikit-learn splitter, a number of folds, or (train, test) pairs. A participant on both
        sides is refused. By default, `ParticipantSplit`.
    seed
        Seeds the default folds.

    Returns
    -------
    Predictions

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from analysis import features, make_epochs, models, simulate
    >>> epochs = make_epochs(simulate.deception_study(participants=8, duration_s=10))
    >>> model = make_pipeline(features.BagOfTemporalFeatures(), models.HardMarginSVM())
    >>> predictions = cross_validate(model, epochs, "condition")
    >>> predictions
    <Predictions: 2 classes, 16 rows of 8 participants, leave-one-participant-out>
    >>> predictions.score("auc").n_participants
    8
    """
    return make_design(estimator, X, y, groups, cv, seed).cross_validate(estimator, X)


def permutation_test(
    estimator: Any,
    X: Any,
    y: ArrayLike | str,
    *,
    groups: ArrayLike | None = None,
    metric: str | None = None,
    n_permutations: int = 199,
    cv: Any = None,
    seed: int = 0,
) -> PermutationTest:
    """Test a cross-validated metric by repeating the whole procedure on permuted labels.

    A participant's rows that share a label keep one between them. Those labels are permuted within
    the participant, and exchanged whole between participants who have equally many. With classes
    that people give unevenly, single rows are permuted too, and the larger p is returned.

    Parameters
    ----------
    estimator, X, y, groups, cv
        As in `cross_validate`.
    metric
        By default ``auc`` for two classes, ``balanced_accuracy`` for more, and ``r_overall`` for
        numbers.
    n_permutations
        Where the design allows fewer arrangements, each is used once.
    seed
        Seeds the permutations and the default folds.

    Returns
    -------
    PermutationTest
        With ``p``, ``observed`` and ``null``.

    Examples
    --------
    >>> from analysis.models import HardMarginSVM
    >>> y, people = np.resize([0, 1], 24), np.arange(24) // 2
    >>> X = y[:, None] + np.random.default_rng(0).normal(0, 0.1, (24, 2))
    >>> permutation_test(HardMarginSVM(), X, y, groups=people, n_permutations=19)
    <PermutationTest: auc 1.000, p = 0.05, 19 permutations>
    """
    design = make_design(estimator, X, y, groups, cv, seed)
    metric = metric or {0: "r_overall", 2: "auc"}.get(len(design.classes), "balanced_accuracy")
    scorer = design.scorer(estimator, X)
    observed = design.predictions(scorer)
    if np.isnan(observed.score(metric).value) or not observed.metric(metric).direction:
        raise InputError(f"{metric} is undefined here, or has no better side. Test another metric.")
    if n_permutations < 1:
        raise InputError(f"n_permutations is {n_permutations}. Give at least 1.")
    test = design.permutation_test(scorer, observed, n_permutations, metric)
    assert test is not None
    return test


def make_design(
    estimator: Any, X: Any, y: ArrayLike | str, groups: ArrayLike | None, cv: Any, seed: int
) -> Design:
    """Check the arguments of `cross_validate`, and return their design."""
    if not is_model(estimator):
        raise InputError(
            f"Expected a scikit-learn classifier or regressor, but got {type(estimator).__name__}. "
            "Give an instance, such as LogisticRegression()."
        )
    if isinstance(X, Epochs):
        y = _column(X, y) if isinstance(y, str) else y
        groups = X.participants if groups is None else groups
    elif isinstance(y, str) or not (hasattr(X, "shape") or isinstance(X, list | tuple)):
        raise InputError(
            "Give X as an array, a DataFrame or Epochs, which make_epochs makes from a study. Only "
            "with Epochs may y be a column's name."
        )
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    groups = np.arange(n_rows) if groups is None else groups
    for name, values in (("y", y), ("groups", groups)):
        if np.shape(values) != (n_rows,):
            raise InputError(
                f"X has {n_rows} rows, but {name} has shape {np.shape(values)}. Give one value a "
                "row."
            )
        if (empty := pd.isna(np.asarray(values)) | (np.asarray(values) == "")).any():
            raise InputError(f"{name} is missing in row {empty.argmax()}. Leave such rows out.")
    labels, classes = _encode(y, as_classes=is_classifier(estimator))
    groups = np.asarray(groups)
    groups = groups.astype(str) if groups.dtype == object else groups
    if isinstance(X, Epochs) and len(classes) == 2:
        _refuse_telling_gaps(X, labels == 1, groups)
    if cv is None or isinstance(cv, int):
        cv = ParticipantSplit(cv, seed=seed)
    elif hasattr(cv, "split") and not isinstance(cv, ParticipantSplit):
        cv = partial(_split_with, cv, X, classes, groups)
    elif not isinstance(cv, ParticipantSplit):
        cv = _as_scheme(cv)
    return Design(labels, classes, groups, row_keys(X), cv, seed)


def is_model(estimator: Any) -> bool:
    """Return whether something is an instance of a scikit-learn classifier or regressor."""
    return isinstance(estimator, BaseEstimator) and (
        is_classifier(estimator) or is_regressor(estimator)
    )


def _column(epochs: Epochs, name: str) -> pd.Series:
    column = epochs.table[name if name in epochs.table else epochs.study.column(name).name]
    is_text = pd.api.types.is_string_dtype(column)
    return column.groupby(column.map(label_key)).transform("first") if is_text else column


def _encode(y: Any, *, as_classes: bool) -> tuple[NDArray, NDArray]:
    if not as_classes:
        try:
            return np.asarray(y, dtype=float), np.array([])
        except ValueError as error:
            raise InputError(
                f"A regressor needs numbers as y ({error}). Use a classifier."
            ) from None
    levels = pd.Categorical(y).remove_unused_categories()
    classes = np.array(levels.categories.tolist())
    if len(classes) < 2 or (classes.dtype.kind == "f" and (classes % 1).any()):
        raise InputError(
            f"A classifier needs two or more classes, but y has {len(classes)} different values, "
            f"such as {classes[-1]}. For numbers, use a regressor."
        )
    return levels.codes.astype(np.intp), classes


def _refuse_telling_gaps(epochs: Epochs, positive: NDArray[np.bool_], groups: NDArray) -> None:
    lost = epochs.missing.mean(axis=1)
    if (
        not epochs.own_gaps_allowed
        and compare_measure("missingness", lost, positive, groups).differs
    ):
        raise InputError(
            f"One class has lost {lost[positive].mean():.0%} of its frames and the other "
            f"{lost[~positive].mean():.0%}, so a model could read the gaps and not the face. Give "
            "make_epochs the labels as share_gaps or, to keep the gaps, share_gaps=False."
        )


def _split_with(cv: Any, X: Any, classes: NDArray, groups: NDArray, labels: NDArray) -> Scheme:
    takes_groups = get_routing_for_object(cv).consumes("split", ["groups"])
    own = not type(cv).__module__.startswith("sklearn.")  # which warns of groups that it ignores
    y = classes[labels] if len(classes) else labels
    return _as_scheme(cv.split(X, y, groups if takes_groups or own else None))


def _as_scheme(pairs: Any) -> Scheme:
    def positions(rows: ArrayLike) -> NDArray[np.intp]:
        rows = np.asarray(rows)
        return np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp)

    return Scheme([Fold(*map(positions, pair)) for pair in pairs], Method.GIVEN)
