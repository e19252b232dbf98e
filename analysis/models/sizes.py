"""How many rows the models take, and from how many on they approximate."""

from analysis.errors import InputError
from analysis.study import Study

MOST_ROWS = 40_000
# The exact fit's work grows with the cube of the training rows, and its memory with their square.
MOST_EXACT_ROWS, LANDMARKS = 2500, 600
_SVM_PART_SIZE = 250


def svm_part_size(n_rows: int) -> int | None:
    """Return the published classifier's `part_size`: None where the exact fit is practical."""
    return _SVM_PART_SIZE if n_rows > MOST_EXACT_ROWS else None


def require_size(study: Study) -> None:
    """Refuse a study with more rows than the models are made for."""
    if len(study.table) > MOST_ROWS:
        raise InputError(
            f"{study.name}: there are {len(study.table):,} rows to analyse, but the limit is "
            f"{MOST_ROWS:,}. Choose some with include."
        )
