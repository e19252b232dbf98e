"""Compiled solvers for L1-penalised least squares and logistic regression.

A channel's mean and quartiles are nearly collinear, which makes coordinate descent crawl. An
active-set method is exact in a few small linear solves, and each strength starts from the last.

Throughout, a design has a row a feature and a column a sample. Row 0 is all ones: the intercept,
which is not penalised. All folds share one design, and a mask of 1 and 0 marks a fold's samples.
A feature's *pull* is the slope of the loss against its weight, downhill.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis._runtime.compiling import helper, inlined, kernel
from analysis._runtime.lanes import (
    WIDTH,
    exp,
    largest,
    load,
    padded,
    padded_zeros,
    product_of,
    spread,
    store,
    total,
)

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_TOLERANCE = 1e-6
_RIDGE = 1e-10  # Keeps duplicate features solvable.
_SAFE_PIVOT = 1e-6  # An inverse that took in a smaller one has lost too many digits to be updated.
_MAX_STEPS = 1000
# Held-out log loss does not come down again from this share above its lowest, or this much in sum.
_PAST_THE_BEST, _PAST_THE_BEST_SUMMED = 0.15, 4.0
# A fit that cannot be chosen is made to this share of its strength: most often, one Newton step.
_ROUGH = 0.3
_SAFE_MOVE = 1.75  # A Newton step that moves no log-odds further than this always descends.


class _Fit(NamedTuple):
    """One training set's solution so far. In least squares, `pulls` stay those of zero weights."""

    mask: Floats
    weights: Floats
    pulls: Floats
    linear: Floats
    curvature: Floats
    gram: Floats


class _Work(NamedTuple):
    """Scratch space.

    `_minimise_quadratic` has the inverse, three rows by feature and the first row of places. Newton
    steps have the next three and the second. The third row of places always lists every feature.
    """

    inverse: Floats
    by_feature: Floats
    places: Integers
    by_sample: Floats


def tuned_weights(
    design: Floats, labels: Floats, fold_of: Integers, strengths: Floats, logistic: bool
) -> tuple[Floats, Floats]:
    """Return the weights and the strength that inner folds choose, for each row of `labels`.

    The weights minimise mean loss + strength × L1 norm. The loss is log loss, for which a row must
    hold both 0 and 1, or half the squared error. `strengths` must fall.
    """
    p, n = design.shape
    training = fold_of != np.arange(fold_of.max() + 2)[:, None]  # The last holds nothing out.
    samples, features = padded_zeros(len(training), 4, n), padded_zeros(len(training), 2, p)
    samples[:, 0, :n], samples[:, 1, :n] = training, ~training
    # This is the curvature of least squares. Log loss writes its own.
    samples[:, 3, :n] = training / np.maximum(training.sum(axis=1, keepdims=True), 1)
    grams = padded_zeros(1 if logistic else len(training), p, p)
    places = np.tile(np.arange(p + 3) % p, (3, 1))
    work = _Work(padded_zeros(p, p), padded_zeros(6, p), places, padded_zeros(2, n))
    weights, best = np.empty((len(labels), p)), np.empty(len(labels), np.int64)
    state = samples, features, grams, work
    _tune(padded(design), padded(labels), strengths, logistic, *state, weights, best)
    return weights, strengths[best]


@inlined
def _dot(a: Floats, b: Floats, length: int) -> float:
    sums = spread(0.0)
    for i in range(0, length, WIDTH):
        sums += load(a, i) * load(b, i)
    return total(sums)


@inlined
def _dots(vector: Floats, matrix: Floats, rows: Integers, out: Floats) -> None:
    """Write a vector's products with some rows, four at a time. `rows` has three spare entries."""
    for at in range(0, len(rows) - 3, 4):
        first, second = matrix[rows[at]], matrix[rows[at + 1]]
        third, fourth = matrix[rows[at + 2]], matrix[rows[at + 3]]
        a = b = c = d = spread(0.0)
        for i in range(0, len(vector), WIDTH):
            shared = load(vector, i)
            a, b = a + shared * load(first, i), b + shared * load(second, i)
            c, d = c + shared * load(third, i), d + shared * load(fourth, i)
        out[at], out[at + 1], out[at + 2], out[at + 3] = total(a), total(b), total(c), total(d)


@inlined
def _combine(matrix: Floats, rows: Integers, factors: Floats, length: int, out: Floats) -> None:
    """Write the sum of some rows of a matrix, each times its own place in `factors`."""
    for i in range(0, length, WIDTH):
        sums = spread(0.0)
        for row in rows:
            sums += factors[row] * load(matrix[row], i)
        store(out, i, sums)


@inlined
def _add_outer(matrix: Floats, rows: Integers, vector: Floats, factor: float, length: int) -> None:
    for row in rows:
        scale, out = factor * vector[row], matrix[row]
        for i in range(0, length, WIDTH):
            store(out, i, load(out, i) + scale * load(vector, i))


@helper
def _minimise_quadratic(
    gram: Floats, target: Floats, strength: float, weights: Floats, p: int, work: _Work
) -> None:
    """Minimise ``w'Gw/2 - target'w + strength * |w[1:]|`` in place, starting from `weights`.

    It keeps the inverse of the active features' part of G, with zeros for the other features.
    """
    inverse, active = work.inverse, work.places[0]
    signs, pulls, step = work.by_feature[0], work.by_feature[1], work.by_feature[2]
    active[0], signs[0] = 0, 0.0
    size, inverted, fragile, moved = 1, 0, False, False
    for j in range(1, p):
        signs[j] = (weights[j] > 0) - (weights[j] < 0)
        active[size] = j
        size += weights[j] != 0
    for _ in range(_MAX_STEPS):
        _combine(gram, active[:size], weights, p, pulls)
        unsettled = 0.0
        for j in active[:size]:
            pulls[j] = target[j] - pulls[j] - strength * signs[j]
            unsettled = max(unsettled, abs(pulls[j]))
        if moved and unsettled < _TOLERANCE / 10:
            steepest, entering = strength + _TOLERANCE / 10, 0
            for j in range(1, p):
                if signs[j] == 0 and abs(target[j] - pulls[j]) > steepest + _RIDGE:
                    steepest, entering = abs(target[j] - pulls[j]), j
            if entering == 0:
                return
            pull = target[entering] - pulls[entering]
            active[size], signs[entering] = entering, 1.0 if pull > 0 else -1.0
            pulls[entering] = pull - strength * signs[entering]
            size += 1

        for a in range(inverted, size):
            j = active[a]
            _combine(inverse, active[:a], gram[j], p, step)
            pivot = max(gram[j, j] - _dot(gram[j], step, p), _RIDGE)
            step[j], fragile = -1.0, fragile or pivot < _SAFE_PIVOT
            for i in range(0, p, WIDTH):
                store(inverse[j], i, spread(0.0))
            _add_outer(inverse, active[: a + 1], step, 1 / pivot, p)
        inverted = size
        _combine(inverse, active[:size], pulls, p, step)

        # Go as far as the first weight that would change sign, and drop it.
        reach, leaving = 1.0, 0
        for a in range(1, size):
            j = active[a]
            if (weights[j] + reach * step[j]) * signs[j] < 0:
                reach, leaving = -weights[j] / step[j], a
        for j in active[:size]:
            weights[j] += reach * step[j]
        moved = leaving == 0
        if leaving:
            j = active[leaving]
            size -= 1
            weights[j], signs[j], active[leaving] = 0.0, 0.0, active[size]
            _add_outer(inverse, active[:size], inverse[j], -1 / inverse[j, j], p)
            for row in active[:size]:
                inverse[row, j] = 0.0
            inverted, fragile = 0 if fragile else size, False


@helper
def _loss(linear: Floats, y: Floats, mask: Floats, logistic: bool) -> float:
    loss = 0.0
    for i in range(0, len(y), WIDTH):
        z, truth, used = load(linear, i), load(y, i), load(mask, i)
        if logistic:
            loss += total(((z + abs(z)) * 0.5 - truth * z) * used)
            loss += math.log(product_of(1.0 + exp(0.0 - abs(z)) * used))
        else:
            loss += total((z - truth) * (z - truth) * used)
    return loss / _dot(mask, mask, len(y))


@helper
def _predict(design: Floats, weights: Floats, linear: Floats, work: _Work) -> float:
    """Write each sample's linear score, and return the L1 norm of the weights."""
    used, size, norm = work.places[0], 0, -abs(weights[0])
    for j in range(len(design)):
        used[size] = j
        size += weights[j] != 0
        norm += abs(weights[j])
    _combine(design, used[:size], weights, len(linear), linear)
    return norm


@helper
def _differentiate(design: Floats, y: Floats, fit: _Fit, logistic: bool, work: _Work) -> None:
    """Write the pulls and, for log loss, each sample's share of the curvature."""
    residual, each = work.by_sample[0], 1 / _dot(fit.mask, fit.mask, len(y))
    for i in range(0, len(y), WIDTH):
        share, expected = each * load(fit.mask, i), spread(0.0)
        if logistic:
            expected = 1.0 / (1.0 + exp(0.0 - load(fit.linear, i)))
            store(fit.curvature, i, expected * (1.0 - expected) * share)
        store(residual, i, (load(y, i) - expected) * share)
    _dots(residual, design, work.places[2], fit.pulls)


@inlined
def _fill_gram(design: Floats, rows: Integers, fit: _Fit, work: _Work) -> None:
    """Write the loss's second derivatives for some features. `rows` has three spare entries."""
    weighted, gram = work.by_sample[0], fit.gram
    for a in range(len(rows) - 3):
        for i in range(0, len(weighted), WIDTH):
            store(weighted, i, load(design[rows[a]], i) * load(fit.curvature, i))
        _dots(weighted, design, rows[: a + 4], gram[a])
        for b in range(a):
            gram[b, a] = gram[a, b]


@helper
def _newton_step(
    design: Floats, y: Floats, fit: _Fit, strength: float, rough: bool, work: _Work
) -> bool:
    """Take a proximal step on the features that are in use or want to be, if one is needed."""
    (p, n), (mask, weights, pulls, linear, _, gram) = design.shape, fit
    target, working, before = work.by_feature[3], work.by_feature[4], work.by_feature[5]
    rows, moved = work.places[1], work.by_sample[1]
    size, worst, norm_before = 1, abs(pulls[0]), 0.0
    for j in range(1, p):
        in_use = weights[j] != 0
        wanted = in_use | (abs(pulls[j]) > strength)
        excess = abs(pulls[j] - math.copysign(strength, weights[j] if in_use else pulls[j]))
        rows[size] = j
        size, worst = size + wanted, max(worst, excess * wanted)
        norm_before += abs(weights[j])
    if worst < max(_TOLERANCE, rough * _ROUGH * strength):
        return False

    _fill_gram(design, rows[: size + 3], fit, work)
    for a in range(size):
        working[a] = before[a] = weights[rows[a]]
    _combine(gram, work.places[2][:size], working, size, target)
    for a in range(size):
        target[a] += pulls[rows[a]]
    _minimise_quadratic(gram, target, strength, working, size, work)

    while True:
        for a in range(size):
            weights[rows[a]], working[a] = working[a], (working[a] + before[a]) / 2
        growth, move = _predict(design, weights, moved, work) - norm_before, 0.0
        for i in range(0, n, WIDTH):
            move = max(move, largest(abs(load(moved, i) - load(linear, i)) * load(mask, i)))
        if move < _SAFE_MOVE or (
            _loss(linear, y, mask, True) - _loss(moved, y, mask, True) > strength * growth
        ):
            break
    for i in range(0, n, WIDTH):
        store(linear, i, load(moved, i))
    _differentiate(design, y, fit, True, work)
    return True


@helper
def _descend(
    design: Floats,
    y: Floats,
    fit: _Fit,
    strength: float,
    logistic: bool,
    first: bool,
    rough: bool,
    work: _Work,
) -> bool:
    """Solve for one strength, from the last unless it is the `first`. Return whether it can be."""
    n, count = len(y), _dot(fit.mask, fit.mask, len(y))
    mean = _dot(y, fit.mask, n) / count
    if count == 0 or (logistic and not 0 < mean < 1):
        return False
    if first:
        for j in range(0, len(design), WIDTH):
            store(fit.weights, j, spread(0.0))
        fit.weights[0] = math.log(mean / (1 - mean)) if logistic else mean
        _predict(design, fit.weights, fit.linear, work)
        _differentiate(design, y, fit, logistic, work)
    if logistic:
        # Like scikit-learn's C, a logistic strength is weighed against the summed loss.
        strength = strength * _dot(design[0], design[0], n) / count
        for _ in range(_MAX_STEPS):
            if not _newton_step(design, y, fit, strength, rough, work):
                break
    else:
        _minimise_quadratic(fit.gram, fit.pulls, strength, fit.weights, len(design), work)
        _predict(design, fit.weights, fit.linear, work)
    return True


@inlined
def _fit_at(place: int, samples: Floats, features: Floats, grams: Floats) -> _Fit:
    rows, columns = samples[place], features[place]
    return _Fit(rows[0], columns[0], columns[1], rows[2], rows[3], grams[place % len(grams)])


@kernel
def _tune(
    design: Floats,
    labels: Floats,
    strengths: Floats,
    logistic: bool,
    samples: Floats,
    features: Floats,
    grams: Floats,
    work: _Work,
    weights: Floats,
    chosen: Integers,
) -> None:
    """Write the place of the strength with the least loss, the first if tied, and its weights."""
    for place in range(0 if logistic else len(samples)):
        _fill_gram(design, work.places[2], _fit_at(place, samples, features, grams), work)
    fold_size = _dot(design[0], design[0], design.shape[1]) / (len(samples) - 1)
    for row in range(len(labels)):
        y, best, lowest = labels[row], 0, np.inf
        for k in range(len(strengths)):
            rough = logistic and k > 0
            margin = min(_PAST_THE_BEST * lowest, _PAST_THE_BEST_SUMMED / fold_size)
            while True:
                loss = 0.0
                for fold in range(len(samples) - 1):
                    fit = _fit_at(fold, samples, features, grams)
                    if _descend(design, y, fit, strengths[k], logistic, k == 0, rough, work):
                        loss += _loss(fit.linear, y, samples[fold, 1], logistic)
                if not rough or loss > lowest + margin / 2:
                    break
                rough = False
            if loss < lowest - 1e-12:
                best, lowest = k, loss
            elif logistic and loss > lowest + margin:
                break
        fit = _fit_at(len(samples) - 1, samples, features, grams)
        solved = False
        for k in range(best + 1):
            solved = _descend(design, y, fit, strengths[k], logistic, k == 0, k < best, work)
        for j in range(len(design)):
            weights[row, j] = fit.weights[j] if solved else np.nan
        chosen[row] = best
