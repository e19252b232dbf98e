"""A figure on its way into a file."""

import warnings
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from analysis.plots.style import EDITABLE_TEXT, GREY

__all__ = ["for_print", "mark_simulated", "save_figure"]

_MARK, _MARK_INCHES = "Simulated data", 0.15
_MM_PER_INCH, _SCREEN_POINTS = 25.4, 10
_NO_LAYOUT: dict[Any, Any] = {"figure.constrained_layout.use": False, "figure.autolayout": False}


def mark_simulated(figure: Figure) -> None:
    """Say in a strip at the figure's foot that its data are simulated."""
    if any(words.get_text() == _MARK for words in figure.texts):
        return
    strip = _MARK_INCHES / figure.get_figheight()
    if isinstance(engine := figure.get_layout_engine(), ConstrainedLayoutEngine):
        engine.set(rect=(0, strip, 1, 1 - strip))
    else:  # seaborn's grids lay themselves out.
        figure.subplots_adjust(bottom=figure.subplotpars.bottom + strip)
    look: dict[str, Any] = {"ha": "right", "va": "bottom", "size": "small", "style": "italic"}
    figure.text(0.995, 0.1 * strip, _MARK, color=GREY, **look)


def for_print(width_mm: float | None, *, points: float) -> dict[Any, Any]:
    """Return the settings under which every new figure has this width, and editable text."""
    if width_mm is None:
        return EDITABLE_TEXT
    return EDITABLE_TEXT | {
        "figure.constrained_layout.use": True,
        "figure.figsize": (width_mm / _MM_PER_INCH, 3),
        # Plots choose their own sizes, and their legends must know the width while they are drawn.
        "figure.hooks": [f"{__name__}:{_take_width.__name__}"],
        "font.size": points,
        "lines.linewidth": 1.1,
        "lines.markersize": 4,
    }


def _take_width(figure: Figure) -> None:
    height = figure.get_figheight() * (mpl.rcParams["font.size"] + 0.5) / _SCREEN_POINTS
    figure.set_size_inches(mpl.rcParams["figure.figsize"][0], height)


def save_figure(figure: Figure, target: Any, **options: Any) -> bool:
    """Save a figure, and return whether the fonts had every character, in place of warnings.

    Its layout then stays as it is.
    """
    with warnings.catch_warnings(record=True) as caught, mpl.rc_context(_NO_LAYOUT):
        warnings.filterwarnings("always", "Glyph")
        # With any engine, even "none", matplotlib would draw the figure twice for each file.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(target, **options)
    others = [each for each in caught if not str(each.message).startswith("Glyph")]
    for each in others:
        warnings.warn(each.message, stacklevel=2)
    return len(others) == len(caught)
