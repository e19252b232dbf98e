"""A figure as data: the function that draws it, its table, and its options."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from math import ceil
from pathlib import Path
from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from analysis._runtime.files import atomic_file
from analysis._runtime.outputs import plain_data
from analysis.errors import InputError
from analysis.plots.files import for_print, mark_simulated, save_figure
from analysis.plots.style import legend_columns, plain

__all__ = ["Chart", "figure_of"]

_PAGE_INCHES, _NARROW_MM = 7.2, 120


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
    """What a report's figure was drawn from, so that it can be drawn again without refitting.

    Attributes
    ----------
    plot
        A function of `analysis.plots`, which takes `data` and `options`.
    data
        One row for each mark. A column ``panel`` divides the figure.
    options
        The function's keywords and, for panels, ``panel_height`` in inches, ``panel_columns``,
        ``sharex`` and ``sharey``.
    simulated
        Whether the figure says that its data are simulated.

    Examples
    --------
    >>> from analysis.plots import plot_estimates
    >>> rows = pd.DataFrame({"label": ["Face"], "value": [0.8], "low": [0.7], "high": [0.9]})
    >>> Chart(plot_estimates, rows, {"xlabel": "AUC"}).draw(xlabel="Area").axes[0].get_xlabel()
    'Area'
    """

    plot: Callable[..., Any]
    data: pd.DataFrame
    options: Mapping[str, Any] = field(default_factory=dict)
    simulated: bool = False

    def __repr__(self) -> str:
        return f"<Chart: {self.plot.__name__}, {len(self.data):,} rows>"

    def draw(self, **changes: Any) -> Figure:
        """Draw the figure in the current style.

        Parameters
        ----------
        **changes
            Options to change, such as ``xlabel``. A figure of one panel also takes ``ax``.

        Returns
        -------
        Figure
        """
        figure = self._drawn({**self.options, **changes})
        if self.simulated:
            mark_simulated(figure)
        return figure

    def save(self, path: str | Path, *, width_mm: float | None = None, **changes: Any) -> None:
        """Draw the figure into a file, with nothing clipped.

        Parameters
        ----------
        path
            Ending in .svg or .pdf, which keep text editable, or in .png, at 600 dots an inch.
        width_mm
            Lay it out at this width, with type of 7 points under 120 mm, and otherwise 8.
        **changes
            As for `draw`.
        """
        narrow = width_mm is not None and width_mm < _NARROW_MM
        with plt.rc_context(for_print(width_mm, points=7 if narrow else 8)):
            figure = self.draw(**({"panel_columns": 1} if narrow else {}) | changes)
            figure.draw_without_rendering()
            whole = Bbox.union([figure.bbox_inches, figure.get_tightbbox()])
            figure.set_layout_engine("none")
            with atomic_file(path) as temporary:
                kind = Path(path).suffix[1:]
                save_figure(figure, temporary, format=kind, dpi=600, bbox_inches=whole)
        plt.close(figure)

    def _drawn(self, options: dict[str, Any]) -> Figure:
        height, columns = options.pop("panel_height", 3.0), options.pop("panel_columns", 2)
        shared = {name: options.pop(name, True) for name in ("sharex", "sharey")}
        panels = self.data.groupby("panel", sort=False) if "panel" in self.data else ()
        if "ax" in options and len(panels) > 1:
            raise InputError(
                f"This figure has {len(panels)} panels, so it cannot go into one axes. Give its "
                "plot the rows of its data for one panel."
            )
        if "ax" in options or not len(panels):
            return figure_of(self.plot(self.data, **options))
        columns = min(columns, len(panels))
        rows = ceil(len(panels) / columns)
        size = (_PAGE_INCHES if columns > 1 else 0.75 * _PAGE_INCHES, rows * height)
        figure, grid = plt.subplots(rows, columns, figsize=size, squeeze=False, **shared)
        for ax, (name, data) in zip(grid.flat, panels, strict=False):
            self.plot(data, ax=ax, **options)
            ax.set_title(plain(name))
        for ax in grid.flat[len(panels) :]:
            ax.remove()
        _share_legend(figure)
        return figure

    def to_json(self) -> dict[str, Any]:
        """Return the chart in JSON's own types.

        Returns
        -------
        dict
        """
        module = self.plot.__module__.removeprefix("analysis.plots.")
        return plain_data(
            {
                "plot": f"{module}.{self.plot.__name__}",
                "options": self.options,
                "simulated": self.simulated,
                "data": self.data.to_dict("list"),
            }
        )

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """Return the chart that `to_json` described.

        Parameters
        ----------
        saved
            It can name only one of this package's plots.

        Returns
        -------
        Chart
        """
        module, _, name = saved["plot"].rpartition(".")
        try:
            plot = getattr(import_module(f"analysis.plots.{module}"), name)
        except (ImportError, AttributeError):
            plot = None
        if not (name.startswith("plot_") and callable(plot)):
            raise InputError(
                f'This release has no plot "{saved["plot"]}". Rerun the analysis: facepain run '
                "RUN_FOLDER --out DIR"
            )
        data = pd.DataFrame(saved["data"])
        empty = data.columns[data.isna().all()]
        return cls(
            plot, data.astype(dict.fromkeys(empty, float)), saved["options"], saved["simulated"]
        )


def figure_of(drawn: Any) -> Figure:
    """Return the figure of whatever a plot returned: itself, its axes, or several of them."""
    if isinstance(drawn, np.ndarray | list | tuple):
        return figure_of(drawn[0])
    return drawn if isinstance(drawn, Figure) else figure_of(drawn.figure)


def _share_legend(figure: Figure) -> None:
    """Replace the panels' legends by one, which has each entry once."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        if legend := ax.get_legend():
            for words, handle in zip(legend.get_texts(), legend.legend_handles, strict=True):
                entries[words.get_text()] = handle
            legend.remove()
    if entries:
        columns = legend_columns(entries, figure.get_figwidth())
        figure.legend(entries.values(), entries, loc="outside upper left", ncols=columns)
