"""How the classes are spread over the participants."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def class_counts(classes: ArrayLike, groups: ArrayLike) -> NDArray[np.intp]:
    """Return how many rows of each class each participant gives, as (participants, classes)."""
    codes = np.asarray(classes, dtype=np.intp)
    people, person = np.unique(np.asarray(groups), return_inverse=True)
    n_classes = max(codes.max(initial=0) + 1, 2)
    counts = np.bincount(person * n_classes + codes, minlength=len(people) * n_classes)
    return counts.reshape(len(people), n_classes)


def is_balanced(classes: ArrayLike, groups: ArrayLike, *, roughly: bool = False) -> bool:
    """Return whether holding someone out leaves the classes' shares as they were.

    Two classes must be equally frequent in everyone. With more, or `roughly`, each person's shares
    must lie within a quarter of the study's.
    """
    counts = class_counts(classes, groups)
    if counts.shape[1] == 2 and not roughly:
        return bool((counts[:, 0] == counts[:, 1]).all())
    shares = counts / counts.sum(axis=1, keepdims=True)
    return np.allclose(shares, counts.sum(axis=0) / counts.sum(), rtol=0.25)
