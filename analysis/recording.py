"""One face over time."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.facs import POSE

__all__ = [
    "SIGNALS",
    "SIMULATED",
    "Extraction",
    "Recording",
    "Scale",
    "measured_only",
    "validation_text",
]

Mask = NDArray[np.bool_]

SIMULATED = "simulated"
SIGNALS = "signals"

# With fewer channels, a real face can leave them all at 0, or all unchanged.
_MANY_UNITS = 10
_FROZEN_S = 0.5
_MOST_CODES = 3
_STRAY_SHARE = 0.01
_TRAINED_ON_THIS = "trained_on_this"


class Scale(StrEnum):
    """The range in which a tracker reports action units."""

    FACS = "0-5"
    UNIT = "0-1"
    PERCENT = "0-100"
    EVIDENCE = "evidence"
    OWN = "own units"

    @cached_property
    def top(self) -> float | None:
        """The highest value of a scale that starts at 0. None for one without bounds."""
        return {Scale.FACS: 5.0, Scale.UNIT: 1.0, Scale.PERCENT: 100.0}.get(self)

    @property
    def factor(self) -> float:
        """The multiplier that brings this scale to the one that the fixed histogram bins suit."""
        return {Scale.UNIT: 5.0, Scale.PERCENT: 0.05}.get(self, 1.0)


@dataclass(frozen=True)
class Extraction:
    """How `facepain extract` measured a recording. Values from two such ways are not comparable.

    Attributes
    ----------
    method
        A number that rises when tracking or a stand-in changes.
    detector
        The SHA-256 of the trained detector's file, if there was one.
    validation
        For each of the detector's units, its held-out ICC(3,1) and the ends of its 95% interval.
    trained_on_this
        Whether the detector was trained on this very video, where it is better than elsewhere.
    """

    method: int
    detector: str = ""
    validation: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    trained_on_this: bool = False

    @classmethod
    def parse(cls, text: str) -> "Extraction":
        """Read a table's ``settings`` and ``validation``, joined by a space."""
        method, detector = re.search(r"method=(\d{1,9})", text), re.search(r"detector=(\w+)", text)
        units = re.findall(r"(AU[\d+]+)=" + "/".join([r"(-?\d\.\d+)"] * 3), text)
        validation = {unit: tuple(map(float, numbers)) for unit, *numbers in units}
        number, sha256 = int(method[1]) if method else 1, detector[1] if detector else ""
        return cls(number, sha256, validation, _TRAINED_ON_THIS in text)


def validation_text(validation: Mapping[str, tuple[float, ...]], trained_on_this: bool) -> str:
    """Return a table's ``validation``, which starts as ``AU04=0.810/0.700/0.880 AU06=…``."""
    units = [f"{u}={icc:.3f}/{low:.3f}/{high:.3f}" for u, (icc, low, high) in validation.items()]
    return " ".join(units + [_TRAINED_ON_THIS] * trained_on_this)


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Facial signals from one tracker, on the recording's own clock.

    Attributes
    ----------
    signals
        A row a frame, indexed by increasing seconds. Columns are ``AU01``…, in the tracker's own
        scale, and ``yaw``, ``pitch`` and ``roll`` in degrees. NaN where there is no face. With
        `Scale.OWN`, columns have any names and units, and none is taken for an angle.
    source
        The tracker, such as ``"openface"``, or ``"signals"`` or ``"simulated"``.
    scale
        The range of the action units.
    stand_ins
        Whether any channels only stand in for action units, as blendshapes do.
    notes
        What the reader dropped or assumed, as sentences for a report.
    extraction
        For a table that `facepain extract` wrote, its method and any trained detector.
    """

    signals: pd.DataFrame
    source: str
    scale: Scale = Scale.FACS
    stand_ins: bool = False
    notes: tuple[str, ...] = ()
    extraction: Extraction | None = None

    def __repr__(self) -> str:
        frames, channels = self.signals.shape
        return (
            f"<Recording: {self.source}, {channels} channels ({self.scale}), {frames} frames, "
            f"{self.duration_s:.1f} s, {self.coverage:.0%} measured>"
        )

    @property
    def tracker(self) -> str:
        """The source, with all else that two recordings must share to be comparable."""
        if not (how := self.extraction) or how.method == 1:
            return self.source
        detector = f", detector {how.detector[:12]}" * bool(how.detector)
        return f"{self.source} (method {how.method}{detector})"

    @property
    def trained(self) -> Mapping[str, tuple[float, ...]]:
        """The units that come from a trained detector, each with its `Extraction.validation`."""
        return self.extraction.validation if self.extraction else {}

    @property
    def channels(self) -> list[str]:
        """The action units and pose angles that the tracker gave."""
        return self.signals.columns.tolist()

    @property
    def angles(self) -> list[str]:
        """The channels that are head pose."""
        return self.signals.columns[self._is_angle].tolist()

    @property
    def times(self) -> NDArray[np.float64]:
        """Each frame's time in seconds."""
        return self.signals.index.to_numpy(dtype=float)

    @property
    def unit_values(self) -> NDArray[np.float64]:
        """The action units without head pose, in shape (frames, units)."""
        return self.signals.to_numpy(dtype=float)[:, ~self._is_angle]

    @cached_property
    def _is_angle(self) -> Mask:
        columns = self.signals.columns
        is_angle = np.zeros(len(columns), bool)
        for name in () if self.scale is Scale.OWN else POSE:
            if name in columns:
                is_angle[columns.get_loc(name)] = True
        return is_angle

    @cached_property
    def hole_s(self) -> float:
        """The longest step of the clock that is not a hole. A variable rate is no hole."""
        steps = np.diff(self.times)
        return max(1.75 * float(np.median(steps)), 0.2) if len(steps) else float("inf")

    @cached_property
    def fps(self) -> float:
        """The mean number of frames a second, holes aside. NaN for a single frame."""
        steps = np.diff(self.times)
        return float(1 / steps[steps <= self.hole_s].mean()) if len(steps) else float("nan")

    @property
    def duration_s(self) -> float:
        """Seconds from the start of the first frame to the end of the last."""
        times = self.times
        return float(times[-1] - times[0] + 1 / self.fps) if len(times) > 1 else 0.0

    @cached_property
    def face_found(self) -> Mask:
        """Whether each frame holds a measured face."""
        return np.asarray(
            ~np.isnan(_units(self.signals.to_numpy(float), self._is_angle)).all(axis=1)
        )

    @property
    def coverage(self) -> float:
        """The share of frames with a face. Frames absent from the clock count as having none."""
        found = self.face_found
        expected = round(self.duration_s * self.fps) if len(found) > 1 else 1
        return float(found.sum() / max(expected, len(found)))

    def cut(self, start_s: float, end_s: float) -> "Recording":
        """Return the frames from `start_s` up to, but not including, `end_s`."""
        first, last = np.searchsorted(self.times, np.array([start_s, end_s]) - 1e-6)
        return replace(self, signals=self.signals.iloc[first:last])


def measured_only(recording: Recording) -> Recording:
    """Return a recording in which whatever is not a measurement is missing.

    That is a value outside the scale (such as -1, -9 or -999), a frame with a head angle beyond
    180 degrees and, from a tracker with ten or more continuous units, a row of zeros or the
    repeats of a row that stands unchanged for 0.5 s or more. Channels in their own units are left
    as they are.

    Parameters
    ----------
    recording
        It is not changed.

    Returns
    -------
    Recording
        The same object if all of it is measured. Otherwise a copy, whose notes say what went.

    Examples
    --------
    >>> signals = pd.DataFrame({"AU04": [1.5, -9, 2.0]}, index=[0.0, 0.04, 0.08])
    >>> measured_only(Recording(signals, "plain")).signals["AU04"].tolist()
    [1.5, nan, 2.0]
    """
    if recording.scale is Scale.OWN:
        return recording
    values, is_angle = recording.signals.to_numpy(dtype=float), recording._is_angle
    units = _units(values, is_angle)
    if not units.size:
        return recording

    def without(cells: Mask, what: str) -> Recording:
        note = f"{cells.any(axis=1).sum()} of {len(values)} frames {what}."
        signals = recording.signals.astype(float).mask(np.broadcast_to(cells, values.shape))
        # What is left may now meet another rule.
        return measured_only(replace(recording, signals=signals, notes=(*recording.notes, note)))

    if (outside := _outside_scale(units, recording.scale)) is not None:
        cells = np.zeros(values.shape, bool)
        cells[:, ~is_angle] = outside
        cells[(outside | np.isnan(units)).all(axis=1) & outside.any(axis=1)] = True
        what = f"hold values outside the scale ({recording.scale}), such as {units[outside][0]:g}"
        return without(cells, f"{what}, which count as missing")
    if units.size < values.size and (np.abs(values[:, is_angle]) > 180).any():
        turned = (np.abs(values) > 180) & is_angle
        # An angle that is never given says nothing of any one frame.
        never = (turned | np.isnan(values)).all(axis=0)
        lost = turned[:, ~never].any(axis=1, keepdims=True)
        what = "frames count" if lost.any() else "angles count"
        return without(turned | lost, f"have a head angle beyond 180°; those {what} as missing")
    if units.shape[1] >= _MANY_UNITS and not _is_graded(recording):
        zeros, frozen = _zero_rows(units), _frozen_rows(units, recording)
        if (zeros.any() or frozen.any()) and _is_continuous(units):
            if zeros.any():
                return without(zeros[:, None], "have 0 for every action unit, and count as missing")
            what = f"repeat one row for {_FROZEN_S} s or more, and count as missing"
            return without(frozen[:, None], what)
    return recording


def _units(values: NDArray[np.float64], is_angle: Mask) -> NDArray[np.float64]:
    """Return the columns that are not angles, with no copy where the angles come last."""
    n_units = len(is_angle) - np.count_nonzero(is_angle)
    return values[:, ~is_angle] if np.count_nonzero(is_angle[:n_units]) else values[:, :n_units]


def _outside_scale(units: NDArray[np.float64], scale: Scale) -> Mask | None:
    """Return the cells that hold a code for "missing" or a stray value, or None if none does."""
    top = scale.top
    if top and np.fmin.reduce(units, axis=None) >= 0 and np.fmax.reduce(units, axis=None) <= top:
        return None
    if top:
        # A regression, or added noise, may overshoot a little.
        margin = min(1, top / 5)
        far = (units <= -margin) | (units >= top + margin)
    else:
        far = units <= (-1 if units.shape[1] >= _MANY_UNITS else -9)
    whole = units == np.round(units)
    one_value = np.fmin.reduce(units, axis=1) == np.fmax.reduce(units, axis=1)
    codes = far & whole & one_value[:, None] & ((units < 0) | (units.shape[1] >= _MANY_UNITS))
    codes |= (units <= -99) | (units >= 999)
    # Many different values beyond the scale mean that the scale is wrong, not the frames.
    if top and (rest := far & ~codes).any():
        few_codes = whole[rest].all() and len(np.unique(units[rest])) <= _MOST_CODES
        if few_codes or rest.mean() <= _STRAY_SHARE:
            codes |= rest
    return codes if codes.any() else None


def _zero_rows(units: NDArray[np.float64]) -> Mask:
    zeros = np.asarray(np.fmax.reduce(units, axis=1) == 0)
    return zeros & ~(units < 0).any(axis=1) if zeros.any() else zeros


def _frozen_rows(units: NDArray[np.float64], recording: Recording) -> Mask:
    """Return the rows that repeat the one before, in runs that last too long to be a face."""
    repeats = np.zeros(len(units), bool)
    later, earlier = units[1:], units[:-1]
    repeats[1:] = ~((later > earlier) | (later < earlier)).any(axis=1)
    if repeats.any():
        repeats[1:] &= (later == earlier).any(axis=1)
    if not repeats.any():
        return repeats
    runs = np.cumsum(~repeats)
    return repeats & (np.bincount(runs)[runs] / recording.fps > _FROZEN_S - 1e-3)


def _is_graded(recording: Recording) -> bool:
    """Return True for grades, which rest at 0 and stay unchanged for seconds on a real face."""
    letters = recording.source == "facereader" and recording.scale is Scale.FACS
    return letters or recording.source == "facs"


def _is_continuous(units: NDArray[np.float64]) -> bool:
    """Return False for whole numbers, which may be grades under another source's name."""
    return bool((units > np.floor(units)).any() or not (np.abs(units) > 0).any())
