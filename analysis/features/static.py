"""Features that ignore timing: each channel's mean and quartiles, and the PSPI pain score."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis._runtime.pools import parallel_map
from analysis.facs import POSE, STAND_INS
from analysis.recording import Recording
from analysis.study import Study

__all__ = [
    "STATISTICS",
    "pspi",
    "pspi_channels",
    "scaled_signals",
    "static_features",
    "summary_statistics",
]

STATISTICS = ("mean", "p75", "p25")
_FRAMES_A_PART = 2**15
_PSPI_TERMS = (("AU04",), ("AU06", "AU07"), ("AU09", "AU10"))
_EYE_CLOSURE = ("AU43", STAND_INS["AU43"])


def summary_statistics(x: ArrayLike) -> NDArray[np.float64]:
    """Return each channel's mean, 75th and 25th percentile over its measured frames.

    Parameters
    ----------
    x
        Signals, shaped (..., frames, channels). NaN frames are passed over.

    Returns
    -------
    ndarray
        Shaped (..., channels, 3). NaN for a channel without a measured frame.

    Examples
    --------
    >>> summary_statistics([[1.0], [np.nan], [3.0]])
    array([[2. , 2.5, 1.5]])
    """
    # One sort puts NaN last and serves both quartiles; np.nanpercentile loops in Python.
    ordered = np.array(np.swapaxes(np.asarray(x), -1, -2), dtype=float, order="C")
    if not ordered.shape[-1]:
        return np.full((*ordered.shape[:-1], len(STATISTICS)), np.nan)
    ordered.sort(axis=-1)
    measured = ~np.isnan(ordered)
    count = np.where(measured[..., -1:], ordered.shape[-1], measured.argmin(-1, keepdims=True))
    mean = ordered.sum(axis=-1, keepdims=True, where=measured) / np.where(count, count, np.nan)
    position = np.maximum(count - 1, 0) * np.array([0.75, 0.25])
    below = np.take_along_axis(ordered, np.floor(position).astype(int), axis=-1)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=-1)
    return np.concatenate([mean, below + (above - below) * (position % 1)], axis=-1)


def static_features(study: Study, channels: Sequence[str]) -> pd.DataFrame:
    """Return a row for each row of the study, with columns ``AU04_mean``, ``AU04_p75``…

    Action units are brought to the 0–5 scale; pose stays in degrees. A sheet of summaries gives
    the statistics that it has, as typed.

    Parameters
    ----------
    study
        Each recording is summarised whole, over its measured frames.
    channels
        Their names.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> from analysis.simulate import deception_study
    >>> list(static_features(deception_study(participants=3, duration_s=2), ["AU04"]))
    ['AU04_mean', 'AU04_p75', 'AU04_p25']
    """
    names = [f"{channel}_{statistic}" for channel in channels for statistic in STATISTICS]
    if study.summaries is not None:
        return study.summaries[[name for name in names if name in study.summaries]].astype(float)
    work = partial(_summaries, channels=channels)
    parts = parallel_map(work, _parts(study.recordings), description="Summarising", local=True)
    rows = list(chain.from_iterable(parts))
    return pd.DataFrame(np.reshape(rows, (len(rows), len(names))), columns=names)


def _parts(recordings: Sequence[Recording]) -> list[Sequence[Recording]]:
    """Split recordings, in order, into parts that are each worth a thread's while."""
    n_parts = sum(len(each.signals) for each in recordings) // _FRAMES_A_PART + 1
    step = max(math.ceil(len(recordings) / n_parts), 1)
    return [recordings[start : start + step] for start in range(0, len(recordings), step)]


def _summaries(recordings: Sequence[Recording], channels: Sequence[str]) -> list[NDArray]:
    return [summary_statistics(scaled_signals(each, channels)) for each in recordings]


def scaled_signals(recording: Recording, channels: Sequence[str]) -> NDArray[np.float64]:
    """Return a recording's frames as (frames, channels), with action units on the 0–5 scale."""
    # By position, since pandas takes longer to look names up than a short event takes to sort.
    positions = list(map(recording.channels.index, channels))
    values = recording.signals.to_numpy(dtype=float)[:, positions]
    if recording.scale.factor != 1:
        values *= [1.0 if channel in POSE else recording.scale.factor for channel in channels]
    return values


def pspi_channels(channels: Sequence[str]) -> list[str]:
    """Return the channels that the PSPI would use, or none where one of its terms is absent."""
    terms = [[name for name in term if name in channels] for term in _PSPI_TERMS]
    terms.append([name for name in _EYE_CLOSURE if name in channels][:1])
    return [name for term in terms for name in term] if all(terms) else []


def pspi(x: ArrayLike, channels: Sequence[str]) -> NDArray[np.float64]:
    """Return the Prkachin–Solomon pain intensity: AU4 + max(AU6, AU7) + max(AU9, AU10) + AU43.

    Eye closure counts from 0 to 1, so it is divided by 5. AU45 stands in for a missing AU43.

    Parameters
    ----------
    x
        Action units on the 0–5 scale, shaped (..., channels).
    channels
        The names along the last axis. `pspi_channels` says whether they suffice.

    Returns
    -------
    ndarray
        Shaped (...), from 0 to 16. NaN where an action unit is NaN.

    Examples
    --------
    >>> pspi([[2, 1, 3, 5]], ["AU04", "AU06", "AU09", "AU43"])
    array([7.])
    """
    if not (used := pspi_channels(channels)):
        raise ValueError("The PSPI needs AU04, AU06 or AU07, AU09 or AU10, and AU43 or AU45.")
    values = np.asarray(x, dtype=float)
    total = values[..., channels.index(used[-1])] / 5
    for term in _PSPI_TERMS:
        total = total + values[..., [channels.index(n) for n in term if n in used]].max(axis=-1)
    return total
