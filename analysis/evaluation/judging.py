"""Accuracy, sensitivity and bias of judgements, with observers and videos both as samples.

Functions take rows of judgements that have ``observer``, ``video``, ``positive`` and ``correct``;
``paired`` for a choice between two videos; and the codes ``observer_code`` and ``video_code``.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from analysis.epochs.ordering import number_by_content
from analysis.stats.crossed import FIXED, crossed_jackknife
from analysis.stats.estimate import Estimate, t_estimate, wilson_interval
from analysis.stats.permutation import Exchangeability, permutation_p

Floats = NDArray[np.float64]
Statistic = Callable[[Floats], Floats]


def describe_group(rows: pd.DataFrame) -> dict[str, Any]:
    """Return counts, accuracy, balanced accuracy with its p against chance, d′ and bias."""
    terms, paired = _terms(rows), bool(rows["paired"].all())
    figures: dict[str, Any] = {
        "paired_choice": paired,
        "n_observers": rows["observer"].nunique(),
        "n_videos": len(rows[["video", "positive"]].drop_duplicates()),
        "n_judgements": len(rows),
    }
    shares = {"accuracy": terms[:, 0].mean(), "balanced_accuracy": 0.5}
    for name, share in shares.items():
        estimate = _estimate(partial(_accuracy, positive_share=share), rows)
        size, df = _effective_size(estimate, rows)
        figures |= {name: estimate.value, f"{name}_ci": wilson_interval(estimate.value, size, df)}
    # Chance is tested on the last estimate: bias alone moves plain accuracy where classes differ.
    figures["p"] = t_estimate(estimate.value - 0.5, np.sqrt(0.25 / size), df).p
    for name, statistic in (("d_prime", _d_prime), ("bias", _bias)):
        estimate = _estimate(partial(statistic, paired=paired), rows)
        figures |= {name: estimate.value, f"{name}_ci": estimate.ci}
    return figures


def describe_observers(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each observer's accuracy, with an interval over videos, and their d′ and bias."""
    sums = pd.DataFrame(_terms(rows)).groupby(rows["observer"].to_numpy(), sort=False).sum()
    totals, paired = sums.to_numpy(), bool(rows["paired"].all())
    counts = totals[:, 0] + totals[:, 2]
    accuracy = (totals[:, 1] + totals[:, 3]) / counts
    videos = rows.groupby("observer", sort=False)["video"].nunique()
    return pd.DataFrame(
        {
            "observer": sums.index,
            "n_judgements": counts.astype(int),
            "accuracy": accuracy,
            "accuracy_ci": list(map(cache(wilson_interval), accuracy, videos)),
            "d_prime": _d_prime(totals, paired=paired),
            "bias": _bias(totals, paired=paired),
        }
    )


def compare_groups(first: pd.DataFrame, second: pd.DataFrame) -> dict[str, Any]:
    """Return the first group's balanced accuracy and d′ less the second's.

    The groups may share observers, videos, both or neither. The first may be a system's.
    """
    accuracy = _estimate(lambda t: _accuracy(t[..., :4]) - _accuracy(t[..., 4:]), first, second)
    one, other = (partial(_d_prime, paired=rows["paired"].all()) for rows in (first, second))
    d_prime = _estimate(lambda t: one(t[..., :4]) - other(t[..., 4:]), first, second)
    if (first["observer_code"] == FIXED).all():
        # Cross-validated answers share their training sets, which can double their variance.
        alone = _estimate(_accuracy, first)
        # Few mistakes show little spread, and none shows none, however few the videos.
        least = _system_variance(alone.value, len(first)) - alone.variance
        accuracy = replace(accuracy, variance=accuracy.variance + max(alone.variance, least))
        d_prime = replace(d_prime, variance=d_prime.variance + _estimate(one, first).variance)
    return _difference(accuracy, d_prime)


def compare_with_accuracy(accuracy: float, n_videos: int, rows: pd.DataFrame) -> dict[str, Any]:
    """Return a system's cross-validated accuracy on other videos, less a group's balanced one."""
    group = _estimate(_accuracy, rows)
    variance = group.variance + _system_variance(accuracy, n_videos)
    df = np.minimum(group.df, n_videos - 1)
    return _difference(t_estimate(accuracy - group.value, np.sqrt(variance), df), Estimate(np.nan))


def _system_variance(accuracy: float, n_videos: int) -> float:
    """Return twice the binomial variance. Two more right and two more wrong keep it above 0."""
    share = (accuracy * n_videos + 2) / (n_videos + 4)
    return 2 * share * (1 - share) / n_videos


def shuffled_videos_p(rows: pd.DataFrame, permutations: int, *, seed: int) -> float:
    """Return the two-sided p of balanced accuracy when truths are shuffled among whole videos."""
    if not permutations or rows["paired"].any() or rows["positive"].nunique() < 2:
        return np.nan
    said_positive = rows["correct"] == rows["positive"]
    videos = said_positive.groupby([rows["video_code"], rows["positive"]]).agg(["sum", "size"])
    truth = videos.index.get_level_values("positive").to_numpy(dtype=bool)
    units = videos.index.get_level_values("video_code")
    units = number_by_content((videos["sum"] / videos["size"] + truth).to_numpy(), units)
    drawn = Exchangeability(truth, units, refitted=False).draw(permutations, seed=seed)
    labels = np.vstack([truth, drawn])
    hits, false_alarms = (
        side @ videos["sum"] / (side @ videos["size"]) for side in (labels, ~labels)
    )
    distance = np.abs(hits - false_alarms)
    return permutation_p(distance[0], distance[1:])


def _terms(rows: pd.DataFrame) -> Floats:
    """Return positive videos, hits, negative videos and correct rejections, a row a judgement."""
    # A pair holds one video of each condition, whichever of them the row names.
    positive = np.where(rows["paired"], 0.5, rows["positive"])
    correct = rows["correct"].to_numpy()
    return np.column_stack([positive, positive * correct, 1 - positive, (1 - positive) * correct])


def _accuracy(totals: Floats, positive_share: float = 0.5) -> Floats:
    """Return accuracy with the classes in fixed shares, since a design fixes them."""
    weights = np.array([positive_share, 1 - positive_share])
    rates = totals[..., 1::2] / totals[..., ::2]
    return rates[..., weights > 0] @ weights[weights > 0]


def _z_scores(totals: Floats) -> Floats:
    """Return z of the hit and correct-rejection rates. Half a count keeps 0 and 1 finite."""
    rates = (totals[..., 1::2] + 0.5) / (totals[..., ::2] + 1)
    return np.where(totals[..., ::2] > 0, ndtri(rates), np.nan)


def _d_prime(totals: Floats, *, paired: bool) -> Floats:
    return _z_scores(totals).sum(axis=-1) / (np.sqrt(2) if paired else 1)


def _bias(totals: Floats, *, paired: bool) -> Floats:
    return _z_scores(totals) @ [-0.5, 0.5] * (np.nan if paired else 1)


def _estimate(statistic: Statistic, *groups: pd.DataFrame) -> Estimate:
    """Return a statistic of the groups' totals, which stand side by side."""
    terms = np.vstack(
        [
            np.kron(place, _terms(rows))
            for place, rows in zip(np.eye(len(groups)), groups, strict=True)
        ]
    )
    observers = [rows["observer_code"].to_numpy() for rows in groups]
    videos = [rows["video_code"].to_numpy() for rows in groups]
    sampled = [len(np.unique(codes)) for codes in observers if codes[0] != FIXED]
    return crossed_jackknife(
        statistic,
        terms,
        np.concatenate(observers),
        np.concatenate(videos),
        observer_df=min(sampled, default=np.inf) - 1,
        video_df=min(len(np.unique(codes)) for codes in videos) - 2,
    )


def _effective_size(accuracy: Estimate, rows: pd.DataFrame) -> tuple[float, float]:
    """Return how many independent judgements an accuracy is worth, and its degrees of freedom."""
    if np.isnan(accuracy.variance):
        return np.nan, np.nan
    if np.isnan(accuracy.standard_error):
        # Answers that never vary show nothing of how observers or videos differ.
        return rows[["observer_code", "video_code"]].nunique().min(), accuracy.df
    return min(accuracy.value * (1 - accuracy.value) / accuracy.variance, len(rows)), accuracy.df


def _difference(accuracy: Estimate, d_prime: Estimate) -> dict[str, Any]:
    return {
        "difference": accuracy.value,
        "difference_ci": tuple(np.clip(accuracy.ci, -1, 1).tolist()),
        "p": accuracy.p,
        "d_prime_difference": d_prime.value,
        "d_prime_difference_ci": d_prime.ci,
    }
