"""Labels, participants and folds: all that a validation needs besides a model and its features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from analysis._runtime.pools import parallel_map, workers
from analysis.classes import is_balanced
from analysis.epochs.ordering import number_by_content
from analysis.errors import InputError
from analysis.evaluation.fitting import Cloned, Scorer, make_scorer
from analysis.evaluation.predictions import Predictions
from analysis.splits import N_FOLDS, Fold, ParticipantSplit, Scheme
from analysis.stats.estimate import REFIT_INFLATION
from analysis.stats.permutation import Exchangeability, PermutationTest

Floats = NDArray[np.float64]

_LABELLINGS_AT_ONCE, _LABELS_AT_ONCE = 1000, 2_000_000
# Starting other processes costs about as much as this many fits of a small model.
_FITS_WORTH_PROCESSES = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """What is to be predicted, of whom, and who is held out. Every model of it shares its folds.

    Attributes
    ----------
    labels, classes
        Each row's place in `classes` or, where those are empty, its number.
    groups
        Each row's participant.
    keys
        A number from each row's contents, in whose order random draws are made.
    cv
        The splitter, or fixed folds.
    visits
        Each row's visit, where those of one visit resemble each other.
    rows
        The rows of X that take part. By default, all.
    may_pool
        Whether scores are pooled where the design is balanced.
    of_trials
        Treat two classes as more are treated: they need only be about balanced, and intervals are
        those of `Predictions.of_trials`.
    also_once
        Where folds are repeated, also hold out each participant once, for the pooled figures.
    """

    labels: NDArray
    classes: NDArray
    groups: NDArray
    keys: Floats
    cv: ParticipantSplit | Callable[[NDArray], Scheme] | Scheme
    seed: int = 0
    visits: NDArray | None = None
    rows: NDArray[np.intp] | None = None
    may_pool: bool = True
    also_once: bool = False
    of_trials: bool = False

    @cached_property
    def scheme(self) -> Scheme:
        """The folds for the true labels."""
        scheme = self.scheme_for(self.labels)
        for number, (train, test) in enumerate(scheme.folds):
            if np.isin(self.person[test], self.person[train], kind="table").any():
                both = np.intersect1d(self.groups[train], self.groups[test])[0]
                raise InputError(
                    f'Fold {number} has participant "{both}" on both sides, so the model would be '
                    "tested on a face that it has seen. Use a splitter of groups, or the default."
                )
            if len(self.classes) and len(test) and not np.ptp(self.labels[train]):
                raise InputError(
                    f"Fold {number} leaves one class to train on. Add participants to the other."
                )
        return scheme

    @cached_property
    def schemes(self) -> list[Scheme]:
        """`scheme` and, where `also_once` calls for it, one that holds out each participant."""
        if self.scores_once or not self.also_once:
            return [self.scheme]
        return [self.scheme, ParticipantSplit().scheme(self.keys, self.person, None)]

    def scheme_for(self, labels: NDArray) -> Scheme:
        """Return the folds for these labels, which may be permuted ones."""
        if isinstance(self.cv, ParticipantSplit):
            return self.cv.scheme(self.keys, self.person, labels if len(self.classes) else None)
        return self.cv if isinstance(self.cv, Scheme) else self.cv(labels)

    @cached_property
    def participants(self) -> NDArray:
        """The participants' sorted names."""
        return np.unique(self.groups)

    @cached_property
    def person(self) -> NDArray[np.intp]:
        """Each row's place in `participants`."""
        return np.searchsorted(self.participants, self.groups)

    @cached_property
    def scores_once(self) -> bool:
        """Whether every row is held out exactly once."""
        tested = np.sort(np.concatenate([fold.test for fold in self.scheme.folds]))
        return np.array_equal(tested, np.arange(len(self.labels)))

    @cached_property
    def pooled(self) -> bool:
        """Whether scores from different models may be ranked together without bias."""
        balanced = len(self.classes) > 0 and is_balanced(
            self.labels, self.person, roughly=self.of_trials
        )
        return self.may_pool and balanced and self.scores_once

    @cached_property
    def exchangeability(self) -> Exchangeability:
        """Which labels may change places."""
        person, visits = number_by_content(self.keys, self.person), np.zeros_like(self.person)
        if self.visits is not None:
            visit = np.unique(self.visits, return_inverse=True)[1]
            visits = number_by_content(self.keys, visit * len(self.participants) + person)
        return Exchangeability(self.labels, person, visits, classes=len(self.classes) > 0)

    def on(self, wanted: NDArray[np.bool_]) -> Self:
        """Return the design of some rows, in the same folds. One that cannot be fitted is empty."""
        if wanted.all():
            return self
        place, folds = np.cumsum(wanted) - 1, []
        for train, test in self.scheme.folds:
            train, test = train[wanted[train]], test[wanted[test]]
            enough = len(set(self.person[train])) > 1 and np.ptp(self.labels[train])
            folds.append(Fold(place[train], place[test] if enough else test[:0]))
        return replace(
            self,
            labels=self.labels[wanted],
            groups=self.groups[wanted],
            keys=self.keys[wanted],
            cv=replace(self.scheme, folds=folds),
            visits=None if self.visits is None else self.visits[wanted],
            rows=np.flatnonzero(wanted) if self.rows is None else self.rows[wanted],
        )

    def in_fixed_folds(self) -> Self:
        """Return the design in up to ten folds that ignore the labels, so serving permuted ones."""
        n_folds = max(min(N_FOLDS, len(self.participants) // 2), 2)
        cv = ParticipantSplit(n_folds, seed=self.seed)
        return replace(self, cv=cv.scheme(self.keys, self.person, None))

    def scorer(self, estimator: Any, X: Any) -> Scorer:
        """Return a scorer of this design's folds."""
        return make_scorer(estimator, *self._data(X))

    def _data(self, X: Any) -> tuple[Any, NDArray, NDArray]:
        if self.rows is not None:
            X = X.iloc[self.rows] if hasattr(X, "iloc") else X[self.rows]
        # Our own folds owe nothing to names, and so must an estimator's.
        ours = isinstance(self.cv, ParticipantSplit)
        return X, number_by_content(self.keys, self.person) if ours else self.person, self.classes

    def cross_validate(self, estimator: Any, X: Any) -> Predictions:
        """Return an estimator's held-out predictions."""
        return self.predictions(self.scorer(estimator, X), inflation=inflation_of(estimator))

    def coefficients(self, lasso: Any, X: NDArray) -> list[Floats]:
        """Return a lasso's ``coef_`` in each fold."""
        x, groups, _ = self._data(X)
        return parallel_map(
            lambda rows: lasso.coefficients(x[rows], self.labels[rows], groups[rows]),
            [fold.train for fold in self.scheme.folds if len(fold.test)],
            description="Fitting",
            local=True,
        )

    def predictions(self, scorer: Scorer, *, inflation: float = REFIT_INFLATION) -> Predictions:
        """Return the held-out predictions that a scorer gives."""
        labellings = np.tile(self.labels, (len(self.schemes), 1))
        found, *once = (
            replace(each, inflation=inflation).where(np.argsort(each.rows, kind="stable"))
            for each in self._predict(scorer, labellings, self.schemes, "Cross-validating")
        )
        return replace(found, once=once[0]) if once else found

    def predictions_of(self, scorer: Scorer, targets: NDArray) -> list[Predictions]:
        """Return held-out predictions of each row of `targets`, fitted together in these folds."""
        found = self._predict(scorer, targets, [self.scheme] * len(targets), "Cross-validating")
        return [replace(each, inflation=REFIT_INFLATION) for each in found]

    def permutation_test(
        self, scorer: Scorer, observed: Predictions, n_permutations: int, metric: str = "auc"
    ) -> PermutationTest | None:
        """Repeat the whole validation, its folds included, on permuted labels. None for 0."""
        if not n_permutations:
            return None
        designs = [self]
        # Swapping a common label for a rare one evens out the classes, and so narrows the null.
        # Moving single rows does not, but takes them to be independent. Both tests must reject.
        if len(self.classes) and self.visits is None and self.exchangeability.uneven:
            designs.append(replace(self, visits=np.arange(len(self.labels))))
        tests = (each._test(scorer, observed, n_permutations, metric) for each in designs)
        return max(tests, key=lambda test: test.p)

    def _test(
        self, scorer: Scorer, observed: Predictions, n_permutations: int, metric: str
    ) -> PermutationTest:
        exchange, null = self.exchangeability, []
        drawn = exchange.draw(n_permutations, seed=self.seed)
        size = int(np.clip(_LABELS_AT_ONCE // len(self.labels), 200, _LABELLINGS_AT_ONCE))
        for start in range(0, len(drawn), size):
            labels = drawn[start : start + size]
            found = self._predict(scorer, labels, self._schemes(labels), "Permuting")
            null += [each.estimate(metric).value for each in found]
        return PermutationTest(
            observed.estimate(metric).value,
            np.array(null),
            metric,
            observed.metric(metric).direction,
            complete=exchange.n_arrangements <= n_permutations + 1,
            within=exchange.within,
            between=exchange.between,
        )

    def _schemes(self, labellings: NDArray) -> list[Scheme]:
        # Our folds depend only on who gives which classes.
        unchanged = not (len(self.classes) and self.exchangeability.between)
        if isinstance(self.cv, ParticipantSplit) and unchanged:
            return [self.scheme] * len(labellings)
        return list(map(self.scheme_for, labellings))

    def _predict(
        self, scorer: Scorer, labellings: NDArray, schemes: Sequence[Scheme], description: str
    ) -> list[Predictions]:
        """Fit together the labellings that call for one fold, since they share its kernel."""
        users: dict[bytes, tuple[Fold, list[int], list[int]]] = {}
        for row, scheme in enumerate(schemes):
            for number, fold in enumerate(scheme.folds):
                if len(fold.test):
                    key = fold.test.tobytes() + len(fold.train).to_bytes(8)
                    _, rows, numbers = users.setdefault(key, (fold, [], []))
                    rows.append(row)
                    numbers.append(number)
        if 0 < len(self.classes) < 128:  # every fold passes over all of them
            labellings = labellings.astype(np.int8)
        tasks = [
            (fold, labellings if rows == list(range(len(schemes))) else labellings[rows])
            for fold, rows, _ in users.values()
        ]
        n_fits = sum(len(labels) for _, labels in tasks)
        slow = isinstance(scorer, Cloned) and n_fits > _FITS_WORTH_PROCESSES
        prefer: Literal["threads", "processes"] = "processes" if slow else "threads"
        size = max(len(tasks) // (16 * workers()), 1)
        batches = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        done = parallel_map(
            partial(_score, scorer), batches, description=description, prefer=prefer
        )
        parts: list[list] = [[] for _ in schemes]
        results = (result for batch in done for result in batch)
        for (fold, rows, numbers), result in zip(users.values(), results, strict=True):
            for row, number, *found in zip(rows, numbers, *result, strict=True):
                parts[row].append((number, fold.test, *found))
        gather = partial(self._gather, scorer.probabilities)
        return list(map(gather, labellings, schemes, parts))

    def _gather(
        self, probabilities: bool, labels: NDArray, scheme: Scheme, parts: list
    ) -> Predictions:
        nothing = (0, self.person[:0], np.zeros(0), labels[:0], 0.0)
        numbers, tests, scores, predicted, means = zip(*(parts or [nothing]), strict=True)
        sizes, rows = list(map(len, tests)), np.concatenate(tests)
        return Predictions(
            rows=rows if self.rows is None else self.rows[rows],
            person=self.person[rows],
            fold=np.repeat(numbers, sizes),
            truth=labels[rows].astype(self.labels.dtype),
            predicted=np.concatenate(predicted),
            scores=np.concatenate(scores),
            training_mean=np.repeat(means, sizes),
            participants=self.participants,
            classes=self.classes,
            scheme=scheme,
            pooled=self.pooled,
            probabilities=probabilities,
            of_trials=self.of_trials or len(self.classes) > 2,
        )


def _score(scorer: Scorer, tasks: list[tuple[Fold, NDArray]]) -> list[tuple[NDArray, ...]]:
    return [(*scorer(fold, y), y.take(fold.train, axis=1).mean(axis=1)) for fold, y in tasks]


def inflation_of(estimator: Any) -> float:
    """Return what a variance is multiplied by: the most that the estimator or any step asks for."""
    parts = [
        estimator,
        *(estimator.get_params().values() if hasattr(estimator, "get_params") else ()),
    ]
    return max(getattr(part, "variance_inflation", REFIT_INFLATION) for part in parts)
