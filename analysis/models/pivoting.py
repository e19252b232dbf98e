"""The SVM's exact solver, which gets every inner fold of a training set from one inverse.

With β = αy and A = K + εI, the fit is the β for which each point either supports the boundary
(``Aβ = y`` there, and ``yβ ≥ 0``) or lies beyond it (``β = 0``, and its slack λ = Aβ - y has
``yλ ≥ 0``). So each point has one free number, β or λ, and the other is 0.

A *tableau* belongs to one guess of which points support. ``values`` holds each point's free
number, and row i says how they all move when point i's other number leaves 0. The tableau of "no
point supports" is A with values -y; that of "all do" is A⁻¹ with values A⁻¹y. From any tableau, a
guess that differs in d points costs one d × d solve. Holding a participant out changes few points,
so an inner fold takes a microsecond.

Numba's cache does not notice edits to a function in another file, so all of these stay together.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit, objmode
from numpy.typing import NDArray

from analysis._runtime.compiling import helper, inlined, kernel
from analysis._runtime.lanes import (
    WIDTH,
    exp,
    first_lane,
    load,
    negatives,
    padded,
    padded_zeros,
    spread,
    store,
    total,
)
from analysis.models.inverse import positive_inverse

__all__ = ["SCORE_DECIMALS", "fit_weights", "inner_wins", "refine_weights", "weights_from_inverse"]

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

# Scores that are equal on paper differ in their last digits, and must count as ties.
SCORE_DECIMALS = 9
_TOLERANCE = 1e-10
# From these sizes on, LAPACK is quicker.
_LARGE_SOLVE, _LARGE_INVERSE = 80, 280


class _Work(NamedTuple):
    """Scratch space. The first of `points` are those that differ from the tableau's guess."""

    settled: Floats
    moves: Floats
    block: Floats
    points: Integers
    wrong: Integers


def _workspace(n: int) -> _Work:
    size, rows, places = min(n, _LARGE_SOLVE), padded_zeros(2, n), np.empty((2, n), np.intp)
    return _Work(rows[0], rows[1], padded_zeros(size, size + 1), places[0], places[1])


def fit_weights(system: Floats, signs: Floats) -> Floats:
    """Return β = αy for the matrix A = K + εI, a row for each row of labels (±1) in `signs`."""
    support = np.ones(signs.shape, bool)
    return _settled(padded(system), -signs, signs, support) * support


def weights_from_inverse(inverse: Floats, signs: Floats) -> Floats:
    """Return what `fit_weights` does, from A⁻¹. That is quicker where most points support."""
    beyond = np.zeros(signs.shape, bool)
    return _settled(padded(inverse), signs @ inverse, signs, beyond) * ~beyond


def refine_weights(system: Floats, near_inverse: Floats, signs: Floats, weights: Floats) -> bool:
    """Write the β that `fit_weights` gives, from the `padded` inverse of a matrix close to A.

    Points whose sign is 0 are held out. Each round solves the nearby problem for what the last one
    left over. Return False, early, where the matrices are too far apart for that to converge.
    """
    beyond, left_over, last_step = signs[None] == 0, signs, np.inf
    weights[:] = 0
    while True:
        values = weights + near_inverse[:, : len(signs)] @ left_over
        (settled,) = _settled(near_inverse, values[None], signs[None], beyond) * ~beyond
        step = np.abs(settled - weights).max()
        weights[:] = settled
        if step < 1e-11 * np.abs(weights).max():
            return True
        if not step < last_step / 3:
            return False
        left_over, last_step = (signs - system @ weights) * (signs != 0), step


def _settled(tableau: Floats, values: Floats, signs: Floats, changed: NDArray[np.bool_]) -> Floats:
    """Return each row's settled values. `changed` marks the first guess, and then the last."""
    _settle_each(
        tableau, values := padded(values), padded(signs), changed, _workspace(len(tableau))
    )
    return values[:, : len(tableau)]


def inner_wins(
    distances: Floats,
    sets: Integers,
    labellings: Integers,
    all_signs: Floats,
    bounds: Integers,
    margin: tuple[float, float, float],
) -> NDArray[np.int64]:
    """Count the pairs that leave-one-participant-out puts in order, for many trials at once.

    Trial t uses the channels ``sets[t]`` and the labels ``all_signs[labellings[t]]``. Consecutive
    trials with the same channels share an inverse. `distances` is (channels, n, n); participant p
    has rows ``bounds[p]`` to ``bounds[p + 1]``; `margin` is (ridge, width, bias). A pair in order
    counts 2 and a tie 1.
    """
    n, wins = distances.shape[1], np.empty(len(sets), np.int64)
    is_new = np.append(True, np.diff(sets, axis=0).any(axis=1))
    trials = np.ascontiguousarray(sets), is_new, labellings
    space = padded_zeros(2, n, n), padded_zeros(4, n), _workspace(n)
    _count_wins(padded(distances), *trials, padded(all_signs), bounds, margin, *space, wins)
    return wins


# Without its reference count, a view would reach Python as the whole array.
@njit(_nrt=True)  # type: ignore[call-overload]
def _by_lapack(matrix: Floats, points: Integers, x: Floats) -> None:
    # Numba's own route to LAPACK takes seconds to compile. Python's lock is free while it works.
    with objmode():
        _solve_or_invert(matrix, points, x)


def _solve_or_invert(matrix: Floats, points: Integers, x: Floats) -> None:
    """Do as `_solve` does or, given no points, invert the matrix in place."""
    if len(points):
        block = matrix.take(points, axis=0).take(points, axis=1)
        x[: len(points)] = np.linalg.solve(block.T, x[: len(points)])
    else:
        matrix[:, : len(matrix)] = positive_inverse(matrix[:, : len(matrix)])


@inlined
def _solve(tableau: Floats, points: Integers, x: Floats, block: Floats) -> None:
    """Overwrite the start of x with the moves of `points` that change their own values by it."""
    d = len(points)
    if d >= _LARGE_SOLVE:
        _by_lapack(tableau, points, x)
        return
    for i in range(d):
        for j in range(d):
            block[i, j] = tableau[points[j], points[i]]
        block[i, d] = x[i]
    # The block is positive definite, so it needs no row exchanges.
    for k in range(d):
        x[k] = inverse = 1 / block[k, k]
        for i in range(d):
            if i != k:
                row, factor = block[i], block[i, k] * inverse
                for j in range(k - k % WIDTH, d + 1, WIDTH):
                    store(row, j, load(row, j) - factor * load(block[k], j))
    for k in range(d):
        x[k] *= block[k, d]


@helper
def _settle(tableau: Floats, values: Floats, signs: Floats, d: int, work: _Work) -> int:
    """Change the guess until every value in `work.settled` has its sign.

    The first `d` of `work.points` differ from the tableau's guess. Return how many do in the end. A
    point whose sign is 0 is held out, and is left as it is. All wrong points change at once; should
    that stop helping, they change one at a time, which always ends.
    """
    settled, moves, block, points, wrong = work
    n = len(tableau)
    fewest, patience = n + 1, 0
    for _ in range(100 * n):
        for k in range(d):
            moves[k] = -values[points[k]]
        _solve(tableau, points[:d], moves, block)
        for i in range(0, n, WIDTH):
            sums = load(values, i)
            for k in range(d):
                sums += moves[k] * load(tableau[points[k]], i)
            store(settled, i, sums)
        for k in range(d):
            settled[points[k]] = moves[k]

        n_wrong = 0
        for i in range(0, n, WIDTH):
            bits = negatives(load(signs, i) * load(settled, i) + _TOLERANCE)
            while bits:
                wrong[n_wrong] = i + first_lane(bits)
                n_wrong, bits = n_wrong + 1, bits & (bits - 1)
        if n_wrong == 0:
            return d
        fewest, patience = (n_wrong, 8) if n_wrong < fewest else (fewest, patience - 1)
        for k in range(1 if patience < 0 else n_wrong):
            place = 0
            while place < d and points[place] != wrong[k]:
                place += 1
            if place < d:
                points[place], d = points[d - 1], d - 1
            else:
                points[d], d = wrong[k], d + 1
    raise ArithmeticError("The SVM's solver did not converge. Raise the ridge.")


@kernel
def _settle_each(
    tableau: Floats, values: Floats, signs: Floats, changed: NDArray, work: _Work
) -> None:
    for row in range(len(values)):
        d = 0
        for i in range(len(tableau)):
            work.points[d] = i
            d += changed[row, i]
            changed[row, i] = False
        for k in range(_settle(tableau, values[row], signs[row], d, work)):
            changed[row, work.points[k]] = True
        for i in range(0, len(tableau), WIDTH):
            store(values[row], i, load(work.settled, i))


@helper
def _pivot(tableau: Floats, k: int, row: Floats) -> None:
    """Turn a tableau into that of the guess in which point k has changed sides."""
    n = len(tableau)
    inverse = 1 / tableau[k, k]
    for j in range(0, n, WIDTH):
        store(row, j, load(tableau[k], j) * inverse)
    for i in range(n):
        out, factor = tableau[i], tableau[i, k]
        for j in range(0, n, WIDTH):
            store(out, j, load(out, j) - factor * load(row, j))
        out[k] = -factor * inverse
    for j in range(0, n, WIDTH):
        store(tableau[k], j, load(row, j))
    tableau[k, k] = inverse


@helper
def _invert_system(
    distances: Floats, channels: Integers, margin: tuple, out: Floats, row: Floats, work: _Work
) -> None:
    """Write (K + εI)⁻¹ for the sum of some channels' squared distances."""
    ridge, width, bias = margin
    n, everything = len(out), spread(0.0)
    for i in range(n):
        for j in range(0, n, WIDTH):
            sums = spread(0.0)
            for channel in channels:
                sums += load(distances[channel, i], j)
            store(out[i], j, sums)
            everything += sums
    rate = n * (n - 1) / (total(everything) * width * width)
    for i in range(n):
        for j in range(0, n, WIDTH):
            store(out[i], j, exp(-rate * load(out[i], j)) + bias)
        out[i, i] = 1 + bias + ridge
    if n >= _LARGE_INVERSE:
        _by_lapack(out, work.points[:0], row)
    else:
        for k in range(n):
            _pivot(out, k, row)


@kernel
def _count_wins(
    distances: Floats,
    sets: Integers,
    is_new: NDArray[np.bool_],
    labellings: Integers,
    all_signs: Floats,
    bounds: Integers,
    margin: tuple,
    squares: Floats,
    rows: Floats,
    work: _Work,
    wins: NDArray[np.int64],
) -> None:
    n, inverse, tableau = distances.shape[1], squares[0], squares[1]
    values, scores, signs, row = rows[0], rows[1], rows[2], rows[3]
    for trial in range(len(sets)):
        if is_new[trial]:
            _invert_system(distances, sets[trial], margin, inverse, row, work)
        y = all_signs[labellings[trial]]
        for i in range(n):
            sums = spread(0.0)
            for j in range(0, n, WIDTH):
                store(tableau[i], j, load(inverse[i], j))
                sums += load(inverse[i], j) * load(y, j)
            values[i], signs[i], scores[i] = total(sums), y[i], 0.0

        # Until a point has its score, 1 there marks that it lies beyond the boundary.
        for k in range(_settle(inverse, values, signs, 0, work)):
            _pivot(tableau, work.points[k], row)
            scores[work.points[k]] = 1.0
        for j in range(0, n, WIDTH):
            store(values, j, load(work.settled, j))

        for person in range(len(bounds) - 1):
            d = 0
            for i in range(bounds[person], bounds[person + 1]):
                signs[i], work.points[d] = 0.0, i
                d += scores[i] == 0
            _settle(tableau, values, signs, d, work)
            for i in range(bounds[person], bounds[person + 1]):
                signs[i], scores[i] = y[i], np.rint((y[i] + work.settled[i]) * 10.0**SCORE_DECIMALS)

        for j in range(n):
            row[j] = scores[j] if y[j] < 0 else math.inf
        count = 0
        for i in range(n):
            if y[i] > 0:
                for j in range(n):
                    count += (scores[i] > row[j]) + (scores[i] >= row[j])
        wins[trial] = count
