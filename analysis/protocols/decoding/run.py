"""The whole decoding analysis: folds, the model, its test, baselines and the verdict."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.dummy import DummyRegressor

from analysis.classes import is_balanced
from analysis.epochs import Epochs
from analysis.epochs.choosing import who_was_left_out
from analysis.epochs.ordering import row_keys
from analysis.errors import InputError
from analysis.evaluation.adapters import OneAgainstRest
from analysis.evaluation.confounds import find_confounds
from analysis.evaluation.design import Design, inflation_of
from analysis.evaluation.fitting import has_hook, takes_several_classes
from analysis.evaluation.predictions import Predictions
from analysis.evaluation.subgroups import read_covariates, subgroup_records
from analysis.evaluation.verdict import Finding, beats_chance, decide, p_of_gain
from analysis.features import BagOfTemporalFeatures
from analysis.models import LinearClassifier, LinearRegressor
from analysis.protocols.baselines import SIMPLE
from analysis.protocols.classifier import LARGE_RECORDINGS, validate_each
from analysis.protocols.contrast import FEWEST_PARTICIPANTS
from analysis.protocols.deception import DeceptionSettings, published_model
from analysis.protocols.decoding.settings import DecodingSettings
from analysis.protocols.decoding.targets import Kind, Target, read_target, split_sets
from analysis.protocols.models import Model
from analysis.protocols.settings import other_model
from analysis.splits import N_FOLDS, Fold, Method, ParticipantSplit, Scheme
from analysis.stats.estimate import Estimate
from analysis.stats.permutation import PermutationTest
from analysis.study import Study

_OF_CLASSES = ("balanced_accuracy", "accuracy", "f1_macro", "kappa", "auc", "auc_within")
_OF_NUMBERS = ("r_overall", "r_within", "mae", "rmse", "ccc", "icc", "icc_consistency")
METRICS = {
    Kind.CLASSES: _OF_CLASSES,
    Kind.LEVELS: (*_OF_CLASSES, "kappa_quadratic", "mae"),
    Kind.RATINGS: _OF_NUMBERS,
    Kind.FRAMES: _OF_NUMBERS,
}
"""What is reported of each kind of target. The first is the headline."""

PERMUTATIONS = 199
# Above this many rows, a costly model gets ten folds, and only one that shares fits is permuted.
_LARGE = 1000
_BASELINE_PENALTY = 10


@dataclass(frozen=True, eq=False, repr=False)
class DecodingResult:
    """A model's held-out predictions of a target, and the verdict.

    Attributes
    ----------
    target, model, design
        What was predicted, by what, and who was held out.
    predictions, test
        The headline result, personalised if that was asked for, and its permutation test.
    unpersonalised
        With `personalise`, the same model without it, on the same rows and folds.
    baselines
        Simpler accounts by name, the first of which ignores the recordings.
    """

    settings: DecodingSettings
    target: Target
    model: Model
    design: Design
    predictions: Predictions
    test: PermutationTest | None
    unpersonalised: Predictions | None
    baselines: dict[str, Predictions]
    covariates: pd.DataFrame

    def __repr__(self) -> str:
        value = self.predictions.estimate(self.metric).value
        return f"<DecodingResult: {self.metric} {value:.2f}, {self.finding.verdict}>"

    @property
    def metric(self) -> str:
        """The headline's name."""
        return METRICS[self.target.kind][0]

    @property
    def chance(self) -> float:
        """What guessing gives for the headline."""
        return 1 / len(self.target.levels) if self.target.levels else 0.0

    def estimates(self, predictions: Predictions | None = None) -> dict[str, Estimate]:
        """Return every metric of this kind of target, by default for the headline result.

        The MAE of ordered levels counts steps from one to the next.
        """
        found = predictions or self.predictions
        steps = replace(found, classes=np.arange(len(found.classes)))
        names = METRICS[self.target.kind]
        return {name: (steps if name == "mae" else found).estimate(name) for name in names}

    @cached_property
    def gains(self) -> dict[str, Estimate]:
        """The headline less each baseline's."""
        return {n: self.predictions.compare(b, self.metric) for n, b in self.baselines.items()}

    @cached_property
    def finding(self) -> Finding:
        """The verdict, the confounds, and the test of a ``gain`` over every simple baseline."""
        target, labels = self.target, self.target.labels
        if target.kind is Kind.FRAMES:
            labels = np.bincount(target.positions, labels) / np.bincount(target.positions)
            arrangements = 2**self.predictions.n_participants
        else:
            arrangements = self.design.exchangeability.n_arrangements
        confounds = find_confounds(
            target.measures, labels, target.study.participants, evened_out=target.evened_out
        )
        rivals = [name for name in self.baselines if name in SIMPLE]
        return decide(
            beats_chance(self.predictions.estimate(self.metric), self.chance, self.test),
            n_arrangements=arrangements,
            confounds=confounds,
            secondary=lambda: {"gain": p_of_gain(*map(self.gains.__getitem__, rivals))},
        )

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Estimate]:
        """The AUC of every two classes, from the difference between their scores."""
        names = self.target.levels
        return {
            (names[a], names[b]): self.predictions.between(a, b).estimate("auc")
            for a, b in combinations(range(len(names)), 2)
        }

    @cached_property
    def subgroups(self) -> list[dict[str, Any]]:
        """The headline at each level of each covariate."""
        found = self.predictions
        rows = self.target.positions[found.rows]

        def estimates_on(inside: NDArray[np.intp]) -> dict[str, Estimate]:
            return {self.metric: found.where(np.isin(rows, inside)).estimate(self.metric)}

        return list(
            subgroup_records(self.target.study, self.covariates, np.unique(rows), estimates_on)
        )


def run_decoding(study: Study, settings: DecodingSettings) -> DecodingResult:
    """Predict a target in people whom the model has not seen, and judge the result.

    Parameters
    ----------
    study
        Trials, clips or summaries with a column to predict, or recordings with `codes`.
    settings
        The notebook's parameters.

    Returns
    -------
    DecodingResult
        With ``predictions`` and ``baselines`` as `Predictions`, ``estimates()`` and ``finding``.

    Examples
    --------
    >>> from analysis.simulate import heat_study
    >>> study = heat_study(participants=4, trials=2, channels=["AU04", "AU07"])
    >>> run_decoding(study, DecodingSettings(model="descriptors")).predictions
    <Predictions: 5 classes, 40 rows of 4 participants, leave-one-participant-out>
    """
    model = other_model(settings.model) or _published(0)
    read_covariates(study, settings.covariates)  # a wrong one is refused before the work
    target = read_target(study, settings, model)
    if model.regressor is None:
        model = _published(len(target.labels))
    estimator, design = _estimator(model, target, settings), _design(target, model, settings)
    X, simple, plain = target.X, target.simple, None
    target = replace(target, X=None)  # which may take gigabytes
    if settings.personalise:
        plain = design.cross_validate(estimator, X)
        X = less_own_mean(X, design.person)
        simple = {name: less_own_mean(x, design.person) for name, x in simple.items()}
    scorer = design.scorer(estimator, X)
    found = design.predictions(scorer, inflation=inflation_of(estimator))
    metric, n = METRICS[target.kind][0], settings.permutations
    if n is None:
        quick = model.shares_fits or (has_hook(estimator) and len(target.labels) <= _LARGE)
        n = PERMUTATIONS * (quick and target.kind is not Kind.FRAMES)
    test = design.permutation_test(scorer, found, n, metric)

    nothing = np.zeros((len(target.labels), 1))
    linear: Any = LinearRegressor(_BASELINE_PENALTY)
    rivals = {"mean": (DummyRegressor(), nothing)}
    if target.levels:
        linear = LinearClassifier(_BASELINE_PENALTY, equal_priors=True)
        rivals = {}
    rivals |= {name: (linear, x) for name, x in simple.items() if np.isfinite(x).all()}
    covariates = read_covariates(target.study, settings.covariates)[0]
    baselines = {"majority": _always_commonest(found)} if target.levels else {}
    baselines |= validate_each(design, rivals)
    model = replace(model, scorer=estimator)
    return DecodingResult(
        settings, target, model, design, found, test, plain, baselines, covariates
    )


def _always_commonest(found: Predictions) -> Predictions:
    """Call every row the commonest class. Each training set's own would score below chance."""
    predicted = np.full_like(found.predicted, np.bincount(found.truth).argmax())
    scores = np.zeros_like(found.scores)
    return replace(found, predicted=predicted, scores=scores, probabilities=False, once=None)


def less_own_mean(X: Any, person: NDArray[np.intp]) -> Any:
    """Subtract from each feature, or each channel of `Epochs`, the participant's mean of it."""
    x = np.array(X, dtype=float, order="C")
    for each in np.unique(person):
        x[person == each] -= x[person == each].mean(axis=tuple(range(x.ndim - 1)))
    if isinstance(X, Epochs):
        return replace(X, signals=x)
    return pd.DataFrame(x, columns=X.columns, copy=False) if isinstance(X, pd.DataFrame) else x


def _published(n_rows: int) -> Model:
    model = published_model(DeceptionSettings(), columns_per_channel=96, n_rows=n_rows)
    bags = "Following Bartlett et al. (2014), each channel was described by 96 counts of movements."
    return replace(
        model,
        title="the published model",
        methods=f"{bags} {model.methods}",
        estimator_methods=model.methods,
        takes_signals=True,
        features=BagOfTemporalFeatures(),
    )


def _estimator(model: Model, target: Target, settings: DecodingSettings) -> Any:
    if model.regressor is None and len(target.levels) != 2:
        found = f"has {len(target.levels)}" if target.levels else "is a number"
        raise InputError(
            f"The published model tells two classes apart, but {settings.target} {found}. Name two "
            "as levels, or use another model."
        )
    if model.takes_signals and model.features is None and target.epochs is None:
        raise InputError(
            f"{model.title.capitalize()} takes signals, but frames and summaries come as a row of "
            "numbers each. Use an estimator that takes those."
        )
    if not target.levels:
        return model.regressor
    classifier = model.classifier if model.scorer is None else model.scorer
    fits = len(target.levels) == 2 or takes_several_classes(classifier)
    return classifier if fits else OneAgainstRest(classifier)


def _design(target: Target, model: Model, settings: DecodingSettings) -> Design:
    study, labels, groups = target.study, target.labels, target.groups
    _require_participants(target, settings)
    keys = row_keys(study)[target.positions] + (0 if target.times is None else target.times)
    cv = ParticipantSplit(seed=settings.seed)
    design = Design(
        labels, np.array(target.levels), groups, keys, cv, settings.seed, of_trials=True
    )
    if settings.split:
        order = np.argsort(keys, kind="stable")
        trains = (split_sets(study, settings.split) == "train")[target.positions]
        if len(set(groups[trains])) < 2 or trains.all():
            raise InputError(
                f"{study.name}: {settings.split} has {len(set(groups[trains]))} participants in "
                f"train and {len(set(groups[~trains]))} in test, but needs at least 2 and 1. "
                f"Correct the column.{who_was_left_out(study)}"
            )
        for code, name in enumerate(target.levels):
            if len(set(trains[labels == code])) < 2:
                raise InputError(
                    f'{study.name}: "{name}" is on only one side of {settings.split}, but each '
                    "class must be both learnt and tested. Correct the column, or leave that class "
                    "out of levels."
                )
        fold = Fold(order[trains[order]], np.flatnonzero(~trains))
        return replace(design, cv=Scheme([fold], Method.GIVEN))
    many = len(design.participants) > N_FOLDS
    if target.levels and not is_balanced(labels, groups, roughly=True):
        return design.in_fixed_folds() if len(labels) > LARGE_RECORDINGS and many else design
    if model.costly and len(labels) > _LARGE and many and not settings.exhaustive:
        return design.in_fixed_folds()
    return replace(design, cv=cv.scheme(keys, groups, None))


def _require_participants(target: Target, settings: DecodingSettings) -> None:
    study, groups = target.study, target.groups
    counts = {"with a value": len(set(groups))} | {
        f'with "{name}"': len(set(groups[target.labels == code]))
        for code, name in enumerate(target.levels)
    }
    for which, count in counts.items():
        if count < FEWEST_PARTICIPANTS:
            raise InputError(
                f"{study.name}: too few participants: {count} {which} of {settings.target}, where "
                f"at least {FEWEST_PARTICIPANTS} are needed. Add participants, or name other "
                f"levels.{who_was_left_out(study)}"
            )
    if not np.ptp(target.labels):
        raise InputError(f"{study.name}: {settings.target} never varies. Name another target.")
