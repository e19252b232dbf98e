"""Permute labels within exchangeable blocks, and find the p-value that the permutations give."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import factorial, prod

import numpy as np
from numpy.typing import ArrayLike, NDArray

# So many people who give several classes allow a million arrangements on their own.
_ENOUGH_WITHIN = 20
# A few lost trials leave a design even.
_EVEN_RATIO = 1.2


def permutation_p(observed: float, null: ArrayLike) -> float:
    """Return the one-tailed p-value, counting the observed statistic as one of the permutations."""
    null = np.asarray(null, dtype=float)
    return float((1 + (~(null < observed - 1e-12)).sum()) / (1 + len(null)))


@dataclass(frozen=True, eq=False)
class Exchangeability:
    """Which labels could have changed places if the label did not matter.

    Rows that share a participant, a visit and a label resemble each other, so they keep one label
    between them. Those labels are permuted within each participant. Participants with equally many
    also exchange them whole, which is all that those who give one label can do.

    Attributes
    ----------
    labels, groups, visits
        Each row's label, participant and visit. Draws follow the order of the last two.
    classes
        Whether the labels are classes, and not numbers.
    refitted
        Whether a model is fitted to each permutation. Swapping two classes throughout then only
        reverses its scores, so the two arrangements count as one.
    """

    labels: NDArray
    groups: NDArray
    visits: ArrayLike = 0
    classes: bool = True
    refitted: bool = True

    @cached_property
    def _units(self) -> tuple[NDArray[np.intp], NDArray[np.intp], list[NDArray[np.intp]]]:
        """Each row's unit, each unit's label, and (participants, units) blocks of equal sizes."""
        person, visit, label = (
            np.unique(np.broadcast_to(each, len(self.labels)), return_inverse=True)[1]
            for each in (self.groups, self.visits, self.labels)
        )
        visit = np.where(_varies(label, person)[person], visit, 0)
        units, unit = np.unique([person, visit, label], axis=1, return_inverse=True)
        sizes = np.bincount(units[0])
        blocks = [np.flatnonzero(sizes[units[0]] == n).reshape(-1, n) for n in np.unique(sizes)]
        return unit.ravel(), units[2], blocks

    @cached_property
    def within(self) -> bool:
        """Whether any participant's labels are permuted among themselves."""
        return any(block.shape[1] > 1 for block in self._units[2])

    @cached_property
    def between(self) -> bool:
        """Whether participants exchange labels. Where they need not, folds serve every draw."""
        _, labels, blocks = self._units
        several = sum(len(block) for block in blocks if block.shape[1] > 1)
        if self.classes and several >= max(_ENOUGH_WITHIN, sum(map(len, blocks)) / 2):
            return False
        return any(len(_kinds(labels[block])) > 1 for block in blocks)

    @cached_property
    def uneven(self) -> bool:
        """Whether a participant's commonest label typically has far more rows than their rarest."""
        unit, _, blocks = self._units
        sizes = (np.bincount(unit)[block] for block in blocks)
        ratios = np.concatenate([each.max(axis=1) / each.min(axis=1) for each in sizes])
        return bool(ratios.mean() > _EVEN_RATIO)

    @cached_property
    def _mirrored(self) -> bool:
        _, labels, blocks = self._units
        if not self.refitted or labels.max() != 1:
            return False
        if not self.between:
            return all((2 * labels[each].sum(axis=1) == each.shape[1]).all() for each in blocks)
        return all(_kinds(labels[block]) == _kinds(1 - labels[block]) for block in blocks)

    @cached_property
    def n_arrangements(self) -> int:
        """How many different results the permutations can give, the observed one included."""
        _, labels, blocks = self._units
        count = prod(_orders(Counter(row)) for block in blocks for row in labels[block].tolist())
        if self.between:
            count *= prod(_orders(_kinds(labels[block])) for block in blocks)
        return count // (1 + self._mirrored)

    def draw(self, n_permutations: int, *, seed: int) -> NDArray:
        """Return permuted labels, shaped (permutations, rows).

        Where the design allows no more arrangements than that, each but the observed comes once.
        """
        unit, labels, _ = self._units
        rng = np.random.default_rng(seed)
        if self.n_arrangements > n_permutations + 1:
            return np.unique(self.labels)[self._shuffled(rng, n_permutations)][:, unit]
        seen = {self._identity(labels): labels}
        while len(seen) < self.n_arrangements:
            for row in self._shuffled(rng, 2 * self.n_arrangements):
                seen.setdefault(self._identity(row), row)
        return np.unique(self.labels)[np.array(list(seen.values()))[1:, unit]]

    def _identity(self, labels: NDArray[np.intp]) -> bytes:
        return (labels ^ labels[0] if self._mirrored else labels).tobytes()

    def _shuffled(self, rng: np.random.Generator, count: int) -> NDArray[np.intp]:
        _, labels, blocks = self._units
        drawn = np.empty((count, len(labels)), dtype=np.intp)
        for block in blocks:
            people = np.tile(np.arange(len(block)), (count, 1))
            people = rng.permuted(people, axis=1) if self.between else people
            drawn[:, block] = rng.permuted(labels[block][people], axis=2)
        return drawn


def _varies(label: NDArray[np.intp], person: NDArray[np.intp]) -> NDArray[np.bool_]:
    return np.bincount(np.unique([person, label], axis=1)[0]) > 1


def _kinds(labels: NDArray[np.intp]) -> Counter:
    """Count the participants who have each set of labels."""
    return Counter(map(tuple, np.sort(labels).tolist()))


def _orders(counts: Counter) -> int:
    return factorial(counts.total()) // prod(map(factorial, counts.values()))


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest:
    """A metric beside those that permuted labels give, as `permutation_test` returns it.

    Attributes
    ----------
    observed, null
        The metric for the true labels, and for each permutation.
    metric
        Its name.
    direction
        1 where a higher value is better, and -1 where a lower one is.
    complete
        Whether every arrangement that the design allows was used.
    within, between
        Whether labels were permuted within participants, and exchanged between them.

    Examples
    --------
    >>> PermutationTest(0.9, np.full(19, 0.5)).p
    0.05
    """

    observed: float
    null: NDArray[np.float64]
    metric: str = "auc"
    direction: int = 1
    complete: bool = False
    within: bool = False
    between: bool = False

    def __repr__(self) -> str:
        return (
            f"<PermutationTest: {self.metric} {self.observed:.3f}, p = {self.p:.3g}, "
            f"{len(self.null):,} permutations>"
        )

    @property
    def p(self) -> float:
        """The one-tailed p-value."""
        return permutation_p(self.direction * self.observed, self.direction * self.null)

    @property
    def smallest_p(self) -> float:
        """The lowest p-value that these permutations can give."""
        return 1 / (len(self.null) + 1)
