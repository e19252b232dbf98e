"""A simulated tracker: it turns episodes into noisy, rounded signals with drop-outs."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._runtime.compiling import exact_kernel
from analysis.facs import POSE
from analysis.recording import SIMULATED, Recording
from analysis.simulate.face import CHANNELS, Episodes, Timing, at_random, by_channel

__all__ = ["FPS", "Tracker", "camera_shift"]

FPS = 30
_ONSET_S, _OFFSET_S = 0.3, 0.5
_SINGLE_FRAME_LOSSES_PER_MINUTE = 0.7
# With this many channels, a row of zeros would be read as a lost frame.
_MANY_CHANNELS = 10

# Noise is a quick jitter plus a slow drift, sized after OpenFace 2 on people in a video call.
_JITTER_MEMORY, _DRIFT_MEMORY = 0.8, 0.985
_JITTER_SD = by_channel(
    dict.fromkeys(["AU07", "AU17", "AU25", "AU26"], 0.2) | dict.fromkeys(POSE, 0.4), default=0.13
)
_DRIFT_SD = by_channel(dict.fromkeys(POSE, 3.0), default=0.12)
_SHIFT_SD = by_channel(dict.fromkeys(POSE, 3.0), default=0.08)
_LOWEST = by_channel(dict.fromkeys(POSE, -90.0), default=0.0)
_HIGHEST = by_channel(dict.fromkeys(POSE, 90.0), default=5.0)


def camera_shift(rng: np.random.Generator) -> NDArray[np.float64]:
    """Return what one sitting's lighting and camera angle add to each channel."""
    return rng.standard_normal(len(CHANNELS)) * _SHIFT_SD


class Tracker:
    """Records `length_s` seconds of action units, and then head pose, at 30 frames a second."""

    def __init__(self, channels: Sequence[str], length_s: float) -> None:
        self.length_s = length_s
        self._columns = pd.Index(channels)
        # Microseconds survive a text file exactly; thirtieths of a second do not.
        self._clock = pd.Index((np.arange(round(length_s * FPS)) / FPS).round(6), name="time")
        self._used = np.array([CHANNELS.index(channel) for channel in channels])
        self._traits = np.array([_JITTER_SD, _DRIFT_SD, _LOWEST, _HIGHEST]).take(self._used, axis=1)

    def truth(self, movements: Sequence[Episodes]) -> pd.DataFrame:
        """Return what the movements add to each channel, with no tracker's error."""
        values = self._moved(np.zeros(len(CHANNELS)), movements)
        return pd.DataFrame(values, index=self._clock, columns=self._columns)

    def _moved(self, resting: NDArray[np.float64], movements: Sequence[Episodes]) -> NDArray:
        start_s, duration_s, peaks = map(np.concatenate, zip(*movements, strict=True))
        values = np.empty((len(self._clock), len(self._used)))
        values[:] = resting[self._used]
        _add_episodes(values, start_s * FPS, duration_s * FPS, peaks.take(self._used, axis=1))
        return values

    def record(
        self,
        rng: np.random.Generator,
        resting: NDArray[np.float64],
        movements: Sequence[Episodes],
        hidden: Timing,
    ) -> Recording:
        """Return a recording of the movements, with no face while it is `hidden`."""
        lost = at_random(rng, self.length_s, per_minute=_SINGLE_FRAME_LOSSES_PER_MINUTE, mean_s=1)
        values = self._moved(resting, movements)
        settled = rng.standard_normal((2, len(self._used)))
        _measure(values, rng.random(values.shape, dtype=np.float32), settled, self._traits)
        if len(self._used) >= _MANY_CHANNELS:
            _lift_blank_rows(values[:, : -len(POSE)])
        values[(lost.start_s[lost.start_s >= 0] * FPS).astype(int) % len(values)] = np.nan
        for start, duration in zip(*hidden, strict=True):
            values[max(0, round(start * FPS)) : max(0, round((start + duration) * FPS))] = np.nan
        # Stored channel by channel, as a file's are, since every later step reads them so.
        values = np.asfortranarray(values)
        signals = pd.DataFrame(values, index=self._clock, columns=self._columns, copy=False)
        return Recording(signals, source=SIMULATED)


@exact_kernel
def _add_episodes(
    values: NDArray[np.float64],
    starts: NDArray[np.float64],
    durations: NDArray[np.float64],
    peaks: NDArray[np.float64],
) -> None:
    """Add episodes that rise and fall smoothly. Times are in frames, taken at half height."""
    for episode in range(len(starts)):
        onset = min(_ONSET_S * FPS, durations[episode]) + 1e-9
        offset = onset * _OFFSET_S / _ONSET_S
        first = starts[episode] - onset / 2
        last = starts[episode] + durations[episode] + offset / 2
        if last <= 0:
            continue
        for frame in range(max(0, math.ceil(first)), min(len(values), math.ceil(last))):
            ramp = min((frame - first) / onset, (last - frame) / offset, 1.0)
            height = ramp * ramp * (3 - 2 * ramp)
            for channel in range(values.shape[1]):
                values[frame, channel] += height * peaks[episode, channel]


@exact_kernel
def _measure(
    values: NDArray[np.float64],
    uniform: NDArray[np.float32],
    settled: NDArray[np.float64],
    traits: NDArray[np.float64],
) -> None:
    """Add noise, then clip to the tracker's range and round to its two decimals."""
    jitter_sd, drift_sd, lowest, highest = traits[0], traits[1], traits[2], traits[3]
    jitter, drift = settled[0], settled[1]
    # Averaging two frames' shocks smooths the jitter, as the tracker does. Their sum has SD 1/√6.
    jitter_gain = np.sqrt(6 * (1 - _JITTER_MEMORY))
    drift_gain = np.sqrt(6 * (1 - _DRIFT_MEMORY))
    for frame in range(len(values)):
        now, before, row = uniform[frame], uniform[frame - 1], values[frame]
        for channel in range(len(row)):
            shock = now[channel] + before[channel] - 1.0
            jitter[channel] = _JITTER_MEMORY * jitter[channel] + jitter_gain * shock
            drift[channel] = _DRIFT_MEMORY * drift[channel] + drift_gain * shock
            noise = jitter_sd[channel] * jitter[channel] + drift_sd[channel] * drift[channel]
            clipped = min(max(row[channel] + noise, lowest[channel]), highest[channel])
            row[channel] = np.rint(clipped * 100) / 100


@exact_kernel
def _lift_blank_rows(action_units: NDArray[np.float64]) -> None:
    """Raise one unit by a rounding step where all are zero, another in each frame."""
    frames, units = action_units.shape
    for frame in range(frames):
        for unit in range(units):
            if action_units[frame, unit]:
                break
        else:
            action_units[frame, frame % units] = 0.01
