"""One colour-blind-safe look for every figure."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.font_manager import fontManager

__all__ = [
    "BLUE",
    "EDITABLE_TEXT",
    "GREEN",
    "GREY",
    "ORANGE",
    "PALETTE",
    "PURPLE",
    "RED",
    "ROLES",
    "axes",
    "legend_above",
    "legend_columns",
    "plain",
    "use_style",
]

# Okabe and Ito's colours. The positive condition is RED and the negative one BLUE.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
GREY = "#6E6E6E"
ROLES = {
    "model": GREEN,
    "other model": PURPLE,
    "baseline": GREY,
    "parent": ORANGE,
    "nurse": SKY,
    "observers": ORANGE,
    "positive": RED,
    "negative": BLUE,
}
"""The colour that each kind of judge, and each condition, has in every figure."""

# For Chinese, Japanese and Korean labels, which matplotlib's own font lacks.
_WIDER_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
)

EDITABLE_TEXT: dict[Any, Any] = {"pdf.fonttype": 42, "svg.fonttype": "none"}
"""The settings under which letters stay text, which an editor can change."""

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": plt.cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "figure.figsize": (6.4, 3.6),
    "font.size": 10,
    "legend.frameon": False,
    **EDITABLE_TEXT,
    # Fixed, so that two builds write the same files.
    "svg.hashsalt": "facepain",
}


def use_style() -> None:
    """Apply the book's look to every later figure.

    Examples
    --------
    >>> with plt.rc_context():
    ...     use_style()
    ...     plt.rcParams["axes.spines.top"]
    False
    """
    plt.rcParams.update(_STYLE)
    # seaborn's grids would say so each time, and lay themselves out well.
    warnings.filterwarnings("ignore", "The figure layout has changed to tight")
    installed = fontManager.get_font_names()
    plt.rcParams["font.family"] = ["sans-serif", *(f for f in _WIDER_FONTS if f in installed)]


def axes(ax: Axes | None, *, size: tuple[float, float] | None = None) -> Axes:
    """Return `ax`, or the axes of a new figure whose size is in inches."""
    return ax if ax is not None else plt.subplots(figsize=size)[1]


def legend_above(ax: Axes, handles: Sequence[Any], labels: Iterable[object]) -> None:
    """Put a legend over the axes, in as many columns as there is room for."""
    # Given explicitly, since a legend passes over any label that starts with an underscore.
    words = [plain(label) for label in labels]
    inches = ax.get_position().width * ax.get_figure(root=True).get_figwidth()  # type: ignore[union-attr]
    columns = legend_columns(words, inches)
    ax.legend(
        handles, words, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0
    )


def legend_columns(labels: Iterable[str], inches: float) -> int:
    """Return how many columns of these labels fit into a width."""
    characters = 110 * inches / plt.rcParams["font.size"]
    return int(characters // (max(map(len, labels), default=0) + 8)) or 1


def plain(text: object) -> str:
    """Return a user's text such that matplotlib draws it as typed, not as mathematics."""
    return str(text).replace("$", r"\$")
