"""Who is held out. Every split is of whole participants, and none is made anywhere else."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from math import ceil
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import BaseCrossValidator

from analysis.classes import class_counts, is_balanced
from analysis.epochs.ordering import number_by_content, row_keys
from analysis.errors import InputError

__all__ = ["ParticipantSplit"]

Codes = NDArray[np.intp]

N_FOLDS = 10
MOST_PAIRS = 160
# Random folds are drawn again until about this many pairs of people are compared. An AUC then
# varies by about 0.02 or less between seeds.
_ENOUGH_PAIRS, _MOST_REPEATS = 1500, 8
# Five folds give twice the pairs of ten, for half the fits.
_FOLDS_FOR_PAIRS = 5


class Fold(NamedTuple):
    """The rows that one model is fitted on, and the rows that it scores."""

    train: Codes
    test: Codes


class Method(StrEnum):
    """A way to hold participants out."""

    ONE_OUT = "leave-one-participant-out"
    PAIR_OUT = "leave-pair-out"
    FOLDS = "stratified folds of participants"
    RANDOM_FOLDS = "folds of participants"
    GIVEN = "folds as given"


@dataclass(frozen=True, eq=False, repr=False)
class Scheme:
    """The folds of one cross-validation, and how they were made."""

    folds: list[Fold]
    method: Method
    repeats: int = 1

    def __repr__(self) -> str:
        return f"<Scheme: {self.name}, {len(self.folds)} fits>"

    @property
    def name(self) -> str:
        """The scheme in words."""
        return f"repeated {self.method}" if self.repeats > 1 else str(self.method)


class ParticipantSplit(BaseCrossValidator):
    """Hold out whole participants, in the way that is unbiased for the design.

    With a number to predict, or where everyone gives every class equally often, each participant
    is held out in turn. Elsewhere only scores from one model can be compared, so every fold holds
    out at least two people: each pair with different classes where there are up to 160, and
    otherwise five stratified folds, which are drawn several times in a small study.

    Folds follow from the seed and the contents of X. The order of the rows and the names of the
    participants change nothing.

    Parameters
    ----------
    n_splits
        Use this many folds, stratified by class. There are fewer where a fold would otherwise hold
        out one person or lack a class.
    n_repeats
        How often the folds are drawn. By default once if `n_splits` is given, so that every row is
        held out once. ``"auto"`` repeats them, or holds out pairs, as described above.
    exhaustive
        Hold out every pair, however many there are.
    seed
        Seeds random folds.

    Examples
    --------
    >>> X, y = np.arange(6.0)[:, None], [0, 1, 0, 1, 0, 1]
    >>> [test.tolist() for _, test in ParticipantSplit().split(X, y, groups=list("aabbcc"))]
    [[0, 1], [2, 3], [4, 5]]
    """

    # This asks scikit-learn's metadata routing for groups.
    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(
        self,
        n_splits: int | None = None,
        *,
        n_repeats: int | Literal["auto"] | None = None,
        exhaustive: bool = False,
        seed: int = 0,
    ) -> None:
        self.n_splits = n_splits
        self.n_repeats = n_repeats
        self.exhaustive = exhaustive
        self.seed = seed

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Fold]:
        """Yield each fold's training and test rows.

        Parameters
        ----------
        X
            An array, a DataFrame or `Epochs`.
        y
            Floats with over two values are numbers to predict. Anything else is classes.
        groups
            Each row's participant. `Epochs` know their own.
        """
        groups = getattr(X, "participants", None) if groups is None else groups
        if groups is None or len(groups) != len(X):
            raise InputError("ParticipantSplit needs each row's participant. Give them as groups.")
        keys, classes = row_keys(X), None
        if y is not None:
            labels, classes = np.unique(np.asarray(y), return_inverse=True)
            classes = None if labels.dtype.kind == "f" and len(labels) > 2 else classes
        yield from self.scheme(keys, np.asarray(groups), classes).folds

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds that `split` yields for these arguments."""
        return len(list(self.split(X, y, groups)))

    def scheme(self, keys: NDArray[np.float64], groups: NDArray, classes: Codes | None) -> Scheme:
        """Return the folds, given each row's key, participant and, unless it is a number, class."""
        person = np.unique(groups, return_inverse=True)[1]
        n_people = int(person.max()) + 1
        if n_people < 2 or (self.n_splits is not None and self.n_splits < 2):
            raise InputError(
                f"There is {n_people} participant, and n_splits is {self.n_splits}, but holding "
                "people out takes at least two of each."
            )
        # Some estimators depend on the order of their training rows.
        order = np.argsort(keys, kind="stable")

        def holding_out(people: NDArray[np.bool_], method: Method, repeats: int = 1) -> Scheme:
            masks = zip(~people[:, person[order]], people[:, person], strict=True)
            folds = [Fold(order[train], np.flatnonzero(test)) for train, test in masks]
            return Scheme(folds, method, repeats)

        if self.n_splits is None and (classes is None or is_balanced(classes, person)):
            return holding_out(np.eye(n_people, dtype=bool), Method.ONE_OUT)
        automatic = self.n_repeats == "auto" or (self.n_repeats is self.n_splits is None)
        repeats = self.n_repeats if isinstance(self.n_repeats, int) else 1
        n_folds = self.n_splits or _FOLDS_FOR_PAIRS
        strata, method = np.zeros(n_people), Method.RANDOM_FOLDS
        if classes is not None:
            gives = class_counts(classes, person) > 0
            strata = gives @ np.arange(gives.shape[1]) / gives.sum(axis=1)
            n_folds = max(min(n_folds, n_people // 2, *gives.sum(axis=0)), 2)
            method = Method.FOLDS
            n_pairs = n_people * (n_people - 1) // 2 - sum(
                n * (n - 1) // 2 for n in gives[gives.sum(axis=1) == 1].sum(axis=0)
            )
            if automatic and gives.shape[1] == 2 and (self.exhaustive or n_pairs <= MOST_PAIRS):
                first, second = np.triu_indices(n_people, 1)
                differ = (gives[first] | gives[second]).all(axis=1)
                people = np.eye(n_people, dtype=bool)
                return holding_out(people[first[differ]] | people[second[differ]], Method.PAIR_OUT)
            if automatic:
                compared = gives.sum(axis=0).mean() ** 2 / n_folds
                repeats = min(ceil(_ENOUGH_PAIRS / compared), _MOST_REPEATS)
        n_folds, by_content = min(n_folds, n_people), np.empty(n_people, dtype=np.intp)
        by_content[number_by_content(keys, person)] = person
        rng = np.random.default_rng(self.seed)
        dealt = [deal(by_content, n_folds, rng, strata) for _ in range(repeats)]
        people = np.vstack([fold_of == np.arange(n_folds)[:, None] for fold_of in dealt])
        return holding_out(people, method, repeats)


def deal(
    people: Codes, n_folds: int, rng: np.random.Generator, strata: NDArray | None = None
) -> Codes:
    """Return each person's fold, after dealing them out at random and in order of stratum."""
    order = rng.permutation(people)
    if strata is not None:
        order = order[np.argsort(strata[order], kind="stable")]
    return np.argsort(order) % n_folds


def leave_one_out(groups: ArrayLike) -> list[Fold]:
    """Hold out each participant in turn, in sorted order."""
    groups = np.asarray(groups)
    return ParticipantSplit().scheme(np.zeros(len(groups)), groups, None).folds
