"""From a recording's own clock to 30 frames a second, and what is done about gaps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis.errors import InputError
from analysis.facs import POSE
from analysis.recording import Recording

FPS = 30
BRIDGE_FRAMES = FPS // 2
# The fastest filter, centred on 0.66 Hz, responds up to about 2 Hz.
LOWEST_FPS = 4.0
# Trackers round their clocks to milliseconds.
CLOCK_TOLERANCE_S = 0.001
# Up to here it is video, which holds little above 15 Hz. Beyond, mains hum would alias.
_FILTER_ABOVE_FPS = 75
_CUTOFF_HZ = 12


def require_temporal_rate(recording: Recording, place: str) -> None:
    """Refuse a recording whose frames are too far apart to show how a movement unfolds."""
    if recording.fps < LOWEST_FPS:
        raise InputError(
            f"{place}: the rate is {recording.fps:.3g} frames a second, which is too low for the "
            f"0.66 Hz filter; temporal features need at least {LOWEST_FPS:g}. Export every frame. "
            "Means and quartiles still work at this rate."
        )


def n_frames(recording: Recording) -> int:
    """Return a recording's length at 30 frames a second."""
    return max(round(recording.duration_s * FPS), 1)


def common_rate(recordings: Sequence[Recording], span_s: float) -> float | None:
    """Return the slowest recording's rate, at most 30, or None where all have one rate.

    Rates count as one while they drift under a quarter of a frame apart in `span_s`.
    """
    rates = np.array([recording.fps for recording in recordings])
    return min(float(rates.min()), FPS) if np.ptp(rates) * span_s > 0.25 else None


def at_rate(recording: Recording, fps: float) -> Recording:
    """Return the frames nearest to a steady, slower clock, and NaN inside a hole.

    Interpolation smooths a tracker's noise by an amount that shows the original rate, even 29.97
    against 30. Recordings that are first brought to one rate are all smoothed alike.
    """
    times = recording.times
    clock = times[0] + np.arange(round(recording.duration_s * fps)) / fps
    nearest = np.interp(clock, times, np.arange(len(times))).round().astype(int)
    signals = recording.signals.iloc[nearest].set_axis(clock).astype(float)
    signals.loc[np.abs(times[nearest] - clock) > recording.hole_s / 2] = np.nan
    return replace(recording, signals=signals)


def is_filtered(recording: Recording) -> bool:
    """Return whether a recording is so fast that it is filtered before it is thinned."""
    return recording.fps > _FILTER_ABOVE_FPS


def low_pass(recording: Recording) -> Recording:
    """Return a fast recording without what 30 frames a second cannot hold; any other as it is."""
    if not is_filtered(recording):
        return recording
    from scipy.signal import butter, sosfiltfilt

    signals = recording.signals
    bridged = signals.interpolate(limit_direction="both").to_numpy(dtype=float)
    sections = butter(4, _CUTOFF_HZ, fs=recording.fps, output="sos")
    padding = min(round(recording.fps / 2), len(bridged) - 1)
    smooth = sosfiltfilt(sections, bridged, axis=0, padtype="even", padlen=padding)
    smooth = pd.DataFrame(smooth, signals.index, signals.columns)
    return replace(recording, signals=smooth.mask(signals.isna()))


def interpolate(
    recording: Recording, channels: Sequence[str], start_s: float, frames: int
) -> NDArray[np.float64]:
    """Return `frames` of `resample`'s signal from a moment on. NaN outside the recording."""
    times = recording.times
    grid = start_s + np.arange(frames) / FPS
    before = np.searchsorted(times, grid + CLOCK_TOLERANCE_S) - 1
    reach = 1 / min(recording.fps, FPS) if len(times) > 1 else CLOCK_TOLERANCE_S
    outside = (grid < times[0] - reach + CLOCK_TOLERANCE_S / 2) | (grid > times[-1] + reach)
    before = np.maximum(before, 0)
    after = np.minimum(before + 1, len(times) - 1)
    first, columns = before[0], list(map(recording.channels.index, channels))
    values = recording.signals.to_numpy(dtype=float)[first : after[-1] + 1, columns]
    resampled = values[before - first]

    between = np.flatnonzero((grid - times[before] > CLOCK_TOLERANCE_S) & (after > before))
    before, after = before[between], after[between]
    steps = times[after] - times[before]
    weights = np.where(steps > recording.hole_s, np.nan, (grid[between] - times[before]) / steps)
    resampled[between] += weights[:, None] * (values[after - first] - values[before - first])
    resampled[outside] = np.nan
    return resampled * [1.0 if name in POSE else recording.scale.factor for name in channels]


def resample(
    recording: Recording, channels: Sequence[str], *, frames: int | None = None
) -> NDArray[np.float64]:
    """Return channels at 30 frames a second, with action units on the 0–5 scale.

    Values are interpolated linearly on the recording's own clock. Above 75 samples a second, they
    first pass through a 12 Hz low-pass filter.

    Parameters
    ----------
    recording
        Its first frame is the result's first.
    channels
        Their names.
    frames
        How many to return. By default, the whole recording.

    Returns
    -------
    ndarray
        Shaped (frames, channels). NaN next to a frame with no face, and in a hole in the clock.

    Examples
    --------
    >>> signals = pd.DataFrame({"AU04": [0.0, 3.0, 0.0]}, index=[0.0, 0.1, 0.2])
    >>> resample(Recording(signals, "plain"), ["AU04"], frames=4).round(2).ravel()
    array([0., 1., 2., 3.])
    """
    frames = frames or n_frames(recording)
    return interpolate(low_pass(recording), channels, recording.times[0], frames)


def long_gaps(missing: ArrayLike) -> NDArray[np.bool_]:
    """Return which of one recording's missing frames lie in a gap of more than half a second."""
    missing = np.asarray(missing, dtype=bool)
    gap = np.cumsum(~missing)
    return missing & (np.bincount(gap, missing)[gap] > BRIDGE_FRAMES)


def fill_gaps(x: ArrayLike) -> NDArray[np.float64]:
    """Fill a signal's gaps, for filtering.

    Gaps of up to half a second are bridged linearly, and longer ones take the channel's median.

    Parameters
    ----------
    x
        Shaped (frames, channels), at 30 frames a second, with NaN in the gaps.

    Returns
    -------
    ndarray
        A filled copy. A channel that was never measured stays NaN.

    Examples
    --------
    >>> fill_gaps([[0.0], [np.nan], [2.0]]).ravel()
    array([0., 1., 2.])
    """
    filled = np.array(x, dtype=float)
    # A lost face takes every channel at once, so those with the same gaps are filled together.
    alike: dict[bytes, list[int]] = {}
    for channel, missing in enumerate(np.isnan(filled.T, order="C")):
        if missing.any() and not missing.all():
            alike.setdefault(missing.tobytes(), []).append(channel)
    for channels in alike.values():
        missing = np.isnan(filled[:, channels[0]])
        gaps, known = np.flatnonzero(missing)[:, None], np.flatnonzero(~missing)
        following = np.searchsorted(known, gaps)
        before, after = known.take([following - 1, following], mode="clip")
        first, last = filled[before, channels], filled[after, channels]
        values = (last - first) / np.maximum(after - before, 1) * (gaps - before) + first
        if (long := long_gaps(missing)[missing]).any():
            middle = [(len(known) - 1) // 2, len(known) // 2]
            values[long] = np.sort(filled.T[channels])[:, middle].mean(axis=1)
        filled[gaps, channels] = values
    return filled


def shared_gaps(
    missing: NDArray[np.bool_], sides: NDArray[np.bool_], groups: NDArray, *, seed: int, shift: bool
) -> NDArray[np.bool_]:
    """Give each recording also the gaps of one on the other side, so that gaps tell nothing.

    That is its participant's recording where there is exactly one. The rest are dealt out at
    random, and shifted circularly. `missing` has shape (recordings, frames). A model that sees
    *when* things happen needs `shift` off, since people tend to turn away at the same moment.
    """
    rng = np.random.default_rng(seed)
    shared = missing.copy()
    for side in (sides == sides[0], sides != sides[0]):
        own, others = np.flatnonzero(side), np.flatnonzero(~side)
        partners: dict[object, list[np.intp]] = {}
        for row in others:
            partners.setdefault(groups[row], []).append(row)
        for row, drawn in zip(own, np.resize(rng.permutation(others), len(own)), strict=True):
            if len(partner := partners.get(groups[row], [])) == 1:
                shared[row] |= missing[partner[0]]
            else:
                shared[row] |= np.roll(missing[drawn], rng.integers(missing.shape[1]) * shift)
    return shared


def own_scaling(recordings: Sequence[Recording]) -> pd.DataFrame:
    """Return each channel's ``offset`` and ``factor``, from a sample of all the frames."""
    sample = pd.concat(each.signals.iloc[:: len(each.signals) // 500 + 1] for each in recordings)
    scaling = intensity_scaling(sample.fillna(sample.median()).fillna(0).to_numpy(dtype=float))
    return pd.DataFrame(scaling, ["offset", "factor"], sample.columns)


def intensity_scaling(values: NDArray[np.float64]) -> tuple[NDArray, NDArray]:
    """Return the offset and factor that put each column's 1st and 99th percentiles at 0 and 5."""
    lowest, low, high, highest = np.nanpercentile(values, [0, 1, 99, 100], axis=0)
    spread = np.where(high > low, high - low, highest - lowest)
    return low, 5 / np.where(spread > 0, spread, 5)
