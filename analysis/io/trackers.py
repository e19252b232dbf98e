"""Every tracker, as data. To add one, describe it here and list it in TRACKERS.

Column names are written as `layout.column_key` gives them: lower case, without spaces, dots,
hyphens or underscores. Pose factors lead to degrees in one convention, OpenFace's: pitch is
positive downwards, yaw towards the picture's left, and roll clockwise in the picture.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from analysis.recording import SIGNALS, SIMULATED, Scale

__all__ = [
    "EXTRACTED",
    "FACEREADER",
    "FOUND",
    "HUME",
    "LOST",
    "OPENFACE",
    "OWN_SIGNALS",
    "PLAIN",
    "SOURCES",
    "TRACKERS",
    "named_tracker",
]

Pose = dict[str, tuple[str, float]]

_UNKNOWN_POSE = {
    "(head)?(yaw|pitch|roll)|[xyz]headorientation": (
        "head pose was left out, because this tracker's signs or units are not established."
    )
}


def _pose(*, yaw: float = 1, pitch: float = 1, roll: float = 1, name: str = "{}") -> Pose:
    """Describe three columns named after their angles, with the factor that converts each."""
    factors = {"yaw": yaw, "pitch": pitch, "roll": roll}
    return {name.format(angle): (angle, factor) for angle, factor in factors.items()}


@dataclass(frozen=True, eq=False)
class Tracker:
    """How one tracker lays out its export.

    Attributes
    ----------
    source, scale, stand_ins
        What the recording is labelled with.
    units
        A pattern for action-unit columns, whose first group is the unit's number.
    named_units
        For trackers that give names and no numbers: each unit's columns, which are averaged.
    marks
        Patterns that must each match some column, where the units' names alone prove nothing.
    pose
        Column -> the angle that it holds, and the factor that converts it.
    landmarks
        The x and y of the outer eye corners and the nose tip, where they must settle the pose.
    unread
        A pattern for columns whose meaning is not established -> the note that says so.
    clips
        Whether the tracker's programs clip to the scale, although its models may overshoot.
    time
        Column -> seconds in one of its units. Here and below, the first that is present is used.
    either_unit
        The time columns that hold seconds from some programs and milliseconds from others.
    frame, first_frame
        The columns that number frames, and the number of the video's first frame.
    timecode
        The columns that hold hh:mm:ss:ff.
    found
        The columns that are 0 where there is no face.
    omits_rows
        Whether a frame with no face has no row.
    smoothing_frames
        How many frames either side of a failure the tracker's smoothing spoils.
    face_id, box
        The columns that tell faces apart: a number, or else the left, top and width of a box.
    renumbers
        Whether a face that is found again gets a new number.
    module
        A pattern for the face module's rows in `EventSource`, where sensors share the file.
        Such a file may repeat a unit's name over a thresholded copy, which is ignored.
    words
        What text in a signal's cell stands for. Grades are on the 0–5 scale, whatever `scale` is.
    short_rows
        Whether a row with no face may stop before its signals, or lack a cell.
    """

    source: str
    scale: Scale
    units: str = ""
    named_units: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    marks: tuple[str, ...] = ()
    stand_ins: bool = False
    pose: Pose = field(default_factory=dict)
    landmarks: tuple[str, ...] = ()
    unread: Mapping[str, str] = field(default_factory=lambda: _UNKNOWN_POSE)
    clips: bool = False
    time: Mapping[str, float] = field(default_factory=dict)
    either_unit: tuple[str, ...] = ()
    frame: tuple[str, ...] = ()
    first_frame: int | None = 0
    timecode: tuple[str, ...] = ()
    found: tuple[str, ...] = ()
    omits_rows: bool = False
    smoothing_frames: int = 0
    face_id: tuple[str, ...] = ()
    box: tuple[str, ...] = ()
    renumbers: bool = False
    module: str = ""
    words: Mapping[str, float] = field(default_factory=dict)
    short_rows: bool = False


EXTRACTED = "facepain-video"

_RADIANS = 180 / math.pi
_MS = 1e-3

_UNITS_OF_TIME = dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0)
_UNITS_OF_TIME |= dict.fromkeys(("ms", "msec", "milliseconds"), _MS)
_TIME = dict.fromkeys(("time", "seconds", "timestamp"), 1.0) | {
    clock + form.format(unit): seconds
    for clock in ("time", "timestamp", "frametime", "videotime")
    for form in ("{}", "in{}", "({})", "[{}]")
    for unit, seconds in _UNITS_OF_TIME.items()
}
_FRAME = ("frame", "framenumber", "frameno", "frameidx", "frameindex", "frameid", "framenum")
_SEEN = ("found", "detected", "present", "visible", "tracked", "valid", "success", "ok")
_UNSEEN = ("lost", "missing", "failed", "failure", "fail", "invalid", "notfound")
_SUBJECTS = ("", "is", "face", "isface", "tracking", "track", "detection", "frame")
FOUND = (
    *(subject + word for subject in _SUBJECTS for word in _SEEN),
    *("hasface", "validface", "validframe", "confidence", "faceconfidence"),
    *("nfaces", "numfaces", "numberoffaces", "facecount", "facesdetected", "facesfound"),
)
LOST = ("noface", *(subject + word for subject in _SUBJECTS for word in _UNSEEN))
# Baby FACS scores the brow's units 3 and 4 together.
_NUMBER = r"(0?3\+0?4|\d\d?)"
_NUMBERED = f"au{_NUMBER}"
_FAILURES = dict.fromkeys(
    ("find_failed", "fit_failed", "missing", "not analyzed", "unknown"), math.nan
)

PLAIN = Tracker(
    "plain",
    Scale.FACS,
    units=_NUMBERED,
    pose=_pose(),
    time=_TIME,
    frame=_FRAME,
    first_frame=None,
    face_id=("faceid",),
)
OWN_SIGNALS = Tracker(
    SIGNALS,
    Scale.OWN,
    # Unasked, these are read only from a table that says what it holds.
    marks=("source", "format", "times?"),
    time=_TIME | {"videotime": 1.0, "t": 1.0} | _UNITS_OF_TIME,
    frame=(*_FRAME, "sample", "samplenumber", "sampleindex"),
    first_frame=None,
    face_id=("faceid",),
    timecode=("timecode",),
    found=("nooffaces", "facescore"),
    words=_FAILURES,
    # A model that was given these would learn the design, not the person's response.
    unread={
        "(participant|subject|trial|session|condition|class|label|stimulus)(id|no|number)?"
        r"|id|identity\d*|age|sex|gender|trigger|marker|event": (
            "left out because they describe the study or the person, and are not signals: {names}."
        )
    },
)
OPENFACE = Tracker(
    "openface",
    Scale.FACS,
    units=r"au(\d\d?)r",
    clips=True,
    pose={
        "posery": ("yaw", _RADIANS),
        "poserx": ("pitch", _RADIANS),
        "poserz": ("roll", _RADIANS),
    },
    time={"timestamp": 1.0} | _TIME,
    frame=_FRAME,
    first_frame=1,
    smoothing_frames=1,
    face_id=("faceid", "face"),
)
PYFEAT = Tracker(
    "py-feat",
    Scale.UNIT,
    units=_NUMBERED,
    marks=("facerectx|facescore|approxtime|input", "facerectx|facescore|approxtime|au11"),
    pose=_pose(),
    landmarks=("x36", "y36", "x45", "y45", "x30", "y30"),
    time=_TIME,
    frame=("frame",),
    found=("facescore",),
    box=("facerectx", "facerecty", "facerectwidth"),
)
CERT = Tracker(
    "cert",
    Scale.EVIDENCE,
    units=r"\(au(\d\d?)\).*",
    frame=("file", *_FRAME),
    first_frame=1,
    short_rows=True,
)
# iMotions numbers frames afresh for each stimulus, so only its times are used.
IMOTIONS_FACET = Tracker(
    "facet",
    Scale.EVIDENCE,
    units=r"au(\d\d?)evidence",
    pose=_pose(yaw=-1, roll=-1, name="{}degrees"),
    time={"timestamp": _MS, "frametime": _MS, "mediatime": _MS},
    found=("nooffaces",),
    module="facet|emotient",
    short_rows=True,
)
# py-feat saves an iMotions export again without the word "Evidence".
FACET_RENAMED = replace(IMOTIONS_FACET, units=_NUMBERED, marks=("nooffaces",))
FACET_SDK = Tracker(
    "facet",
    Scale.EVIDENCE,
    units=_NUMBERED,
    marks=("facebox[xywh]|framerows",),
    pose=_pose(yaw=-1, roll=-1),
    time=_TIME,
    frame=("framenumber",),
    first_frame=1,
    found=("faceboxw",),
    short_rows=True,
)
_AFFDEX = "browfurrow|(inner)?browraise|nosewrinkle|lidtighten|cheekraise|upperlipraise"
IMOTIONS_AFFDEX = Tracker(
    "affdex",
    Scale.PERCENT,
    named_units={
        "AU01": ("innerbrowraise",),
        "AU02": ("browraise",),
        "AU04": ("browfurrow",),
        "AU05": ("eyewiden",),
        "AU06": ("cheekraise",),
        "AU07": ("lidtighten",),
        "AU09": ("nosewrinkle",),
        "AU10": ("upperlipraise",),
        "AU12": ("smile",),
        "AU14": ("dimpler",),
        "AU15": ("lipcornerdepressor",),
        "AU17": ("chinraise",),
        "AU18": ("lippucker",),
        "AU20": ("lipstretch",),
        "AU24": ("lippress",),
        "AU25": ("mouthopen",),
        "AU26": ("jawdrop",),
        "AU28": ("lipsuck",),
        "AU43": ("eyeclosure",),
    },
    marks=(_AFFDEX, "eventsource|numberoffaces|mediatime"),
    time={"timestamp": _MS, "mediatime": _MS},
    found=("numberoffaces",),
    module="aff",
    short_rows=True,
)
AFFDEX_SDK = replace(
    IMOTIONS_AFFDEX,
    marks=(_AFFDEX, "faceid|time|seconds|frame"),
    time=_TIME,
    either_unit=("time", "timestamp"),
    frame=_FRAME,
    face_id=("faceid",),
    renumbers=True,
    module="",
)
# With a timestamp and nothing else to go by, it may be either program's.
AFFDEX = replace(AFFDEX_SDK, marks=(_AFFDEX,), frame=(), module=IMOTIONS_AFFDEX.module)
FACEREADER = Tracker(
    "facereader",
    Scale.UNIT,
    units=rf"actionunit{_NUMBER}(?:[a-z(].*)?",
    time={"videotime": 1.0},
    words={"notactive": 0, "a": 1, "b": 2, "c": 3, "d": 4, "e": 5} | _FAILURES,
    short_rows=True,
)
LIBREFACE = Tracker(
    "libreface",
    Scale.FACS,
    units=r"au(\d\d?)intensity",
    time={"frametimeinms": 1.0},
    either_unit=("frametimeinms",),
    frame=("frameidx",),
    omits_rows=True,
)
PYAFAR_OCCURRENCE = Tracker(
    "pyafar",
    Scale.UNIT,
    units=r"occau(\d\d?)",
    time=_TIME,
    frame=("frame",),
    # Some of its programs fill a row with 0 where there is no face.
    found=("eyeaspectratio",),
    omits_rows=True,
    face_id=("personid", "faceindex"),
)
PYAFAR = replace(
    PYAFAR_OCCURRENCE,
    scale=Scale.FACS,
    units=r"intau(\d\d?)",
    clips=True,
    unread=_UNKNOWN_POSE
    | {r"occau\d+": "intensities were read, and likelihoods (Occ_au_4) were left out."},
)
HUME = Tracker(
    "hume",
    Scale.UNIT,
    units=r"au(\d\d?)[a-z]{3,}",
    marks=("facex0|au7lidstight",),
    time=_TIME,
    frame=("frame",),
    face_id=("id",),
    box=("facex0", "facey0", "facewidth"),
)


def _both(name: str) -> tuple[str, ...]:
    return tuple(name + side for side in ("left", "right", "l", "r"))


_BLENDSHAPES = {
    "AU01": ("browinnerup",),
    "AU02": _both("browouterup"),
    "AU04": _both("browdown"),
    "AU05": _both("eyewide"),
    "AU06": _both("cheeksquint"),
    "AU07": _both("eyesquint"),
    "AU09": _both("nosesneer"),
    "AU10": _both("mouthupperup"),
    "AU12": _both("mouthsmile"),
    "AU14": _both("mouthdimple"),
    "AU15": _both("mouthfrown"),
    "AU16": _both("mouthlowerdown"),
    "AU17": ("mouthshruglower",),
    "AU18": ("mouthpucker",),
    "AU20": _both("mouthstretch"),
    "AU22": ("mouthfunnel",),
    "AU24": _both("mouthpress"),
    "AU26": ("jawopen",),
    "AU28": ("mouthrolllower", "mouthrollupper"),
    "AU43": _both("eyeblink"),
}
LIVE_LINK = replace(
    PLAIN,
    source="livelink",
    scale=Scale.UNIT,
    units="",
    named_units=_BLENDSHAPES,
    marks=("timecode|blendshapecount",),
    stand_ins=True,
    pose={},
    timecode=("timecode",),
    found=("blendshapecount",),
    face_id=("faceid", "faceindex", "faceidx"),
    short_rows=True,
)
# MediaPipe's other blendshapes never move, or do not follow their units: see the page on video.
MEDIAPIPE = replace(
    LIVE_LINK,
    source="mediapipe",
    named_units={unit: _BLENDSHAPES[unit] for unit in ("AU01", "AU12", "AU26", "AU43")},
    marks=(),
    unread=_UNKNOWN_POSE
    | {
        ".*(browdown|cheeksquint|eyesquint|nosesneer|mouthupperup).*": (
            "only browInnerUp, mouthSmile, jawOpen and eyeBlink were read, because MediaPipe's "
            "other blendshapes do not follow their action units."
        )
    },
    timecode=(),
    short_rows=False,
)

# The first that fits a header reads it, so the particular come before the general.
TRACKERS = (
    OPENFACE,
    CERT,
    IMOTIONS_FACET,
    FACEREADER,
    LIBREFACE,
    PYAFAR,
    PYAFAR_OCCURRENCE,
    HUME,
    FACET_RENAMED,
    FACET_SDK,
    PYFEAT,
    PLAIN,
    IMOTIONS_AFFDEX,
    AFFDEX_SDK,
    AFFDEX,
    LIVE_LINK,
    MEDIAPIPE,
    OWN_SIGNALS,
)
_OURS = (
    replace(PLAIN, source="facs"),
    replace(PLAIN, source=SIMULATED),
    replace(PLAIN, source=EXTRACTED, stand_ins=True),
)
SOURCES = tuple(sorted({tracker.source for tracker in TRACKERS + _OURS}))


def _letters(name: str) -> str:
    return re.sub("^imotions|sdk$|(?<=livelink)face$", "", re.sub("[^a-z]", "", name.lower()))


_BY_NAME = {_letters(tracker.source): tracker for tracker in reversed(TRACKERS + _OURS)}


@lru_cache(maxsize=64)
def named_tracker(source: str) -> Tracker | None:
    """Return the tracker that a name means ("OpenFace 2.2", "pyfeat"), or None."""
    return _BY_NAME.get(_letters(source))
