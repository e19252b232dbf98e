"""The one object through which a chapter shows and saves what it finds."""

import html
import os
import platform
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from analysis._runtime.files import atomic_file, file_hash, split_reference
from analysis._runtime.locations import RUN_FOLDER_VARIABLE
from analysis._runtime.outputs import write_csv, write_json
from analysis.plots.chart import Chart, figure_of
from analysis.plots.files import mark_simulated, save_figure
from analysis.plots.style import use_style
from analysis.protocols.settings import Settings
from analysis.report.columns import describe_column
from analysis.report.escaping import text
from analysis.report.flow import flow_table, left_out_table
from analysis.report.misspelling import refuse_unknown_parameters
from analysis.report.prose import Prose
from analysis.report.quiz import quiz_bundle
from analysis.report.references import cited_in
from analysis.report.stored import RESULTS_FORMAT
from analysis.report.summary import Summary, summary_markdown, warning_lines
from analysis.report.tables import flat_table, markdown_table, with_labels
from analysis.report.units import detector_results
from analysis.study import Study

__all__ = ["Report"]

_LIBRARIES = ("facepain", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels", "numba")
_MOST_NOTES_SHOWN = 12
_DOTS_PER_INCH = 160
_SCREEN_PIXELS_PER_INCH = 100
_SIMULATED = " *Simulated data.*"
_says = Prose("shared")


class Report:
    """Shows a chapter's sentences, tables and figures, and saves them under `facepain run`.

    Parameters
    ----------
    name
        The chapter's name, such as ``"deception"``.
    settings
        Its parameters, for results.json.
    simulated
        Whether its data are simulated. A simulated `study` counts whatever this says.
    study
        What it analyses, for the counts and input hashes in results.json.
    """

    def __init__(
        self,
        name: str,
        settings: Settings | None = None,
        *,
        simulated: bool = False,
        study: Study | None = None,
    ) -> None:
        if settings is not None:
            refuse_unknown_parameters(settings)
        self.name = name
        self.settings = settings
        self.study = study
        self.simulated = bool(simulated or (study is not None and study.simulated))
        self._folder = os.environ.get(RUN_FOLDER_VARIABLE)
        self._shown = {"Figure": 0, "Table": 0}
        self._tables: dict[str, pd.DataFrame] = {}
        self._charts: dict[str, dict[str, Any]] = {}
        # The summary takes these. Without one, they come before whatever is shown first.
        self._warnings = {"Simulated data": _says.simulated()} if self.simulated else {}
        if study is not None and study.recordings and self._stand_ins:
            first = study.recordings[0]
            self._warnings["Trained detector" if first.trained else "Stand-ins"] = _says.units(
                first
            )
        use_style()

    @property
    def _stand_ins(self) -> bool:
        return self.study is not None and any(each.stand_ins for each in self.study.recordings)

    def say(self, markdown: str) -> None:
        """Show computed Markdown. Pass users' words through `text` first."""
        self._say(markdown)

    def summary(self, summary: Summary | str) -> None:
        """Show the answer with which the page opens, with every warning as a badge."""
        summary = Summary(summary) if isinstance(summary, str) else summary
        found, self._warnings = self._warnings | dict(summary.warnings), {}
        if summary.study is not None and summary.study.left_out:
            found["Rows left out"] = _says.left_out(flow_table(summary.study))
        self._say(summary_markdown(summary, found))

    def flow(self, study: Study, notes: Iterable[str] = ()) -> None:
        """Show who was left out and why, then the study's notes and any others, all plain text.

        `study` is what remains after every exclusion, and results.json counts it.
        """
        self.study, steps = study, flow_table(study)
        self.say(_says.flow(steps))
        caption = "Participant flow. A person is lost at the step that takes their last recording."
        self.table(steps, "flow", caption=caption, show=bool(study.left_out), key=-1)
        if study.left_out:
            self.table(left_out_table(study), "left_out")
        if every_note := list(dict.fromkeys([*study.notes, *notes])):
            self.table(pd.DataFrame({"note": every_note}), "notes")
            lines = [f"- {text(note)}" for note in every_note[:_MOST_NOTES_SHOWN]]
            if more := len(every_note) - len(lines):
                lines.append(f"- A run's `tables/notes.csv` has {more:,} more.")
            self.say("\n".join(lines))

    def table(
        self,
        frame: pd.DataFrame,
        name: str | None,
        *,
        caption: str = "",
        show: bool | Sequence[str] = True,
        words: Mapping[Any, str] | None = None,
        key: int | ArrayLike | None = None,
        digits: int | Mapping[str, int] = 3,
        simulated: bool | None = None,
    ) -> None:
        """Show a table under a numbered caption, and save it unrounded as tables/NAME.csv.

        Parameters
        ----------
        frame
            Its cells and headers are plain text. A cell that holds two floats is an interval.
        name
            With none, the table is not saved.
        caption
            In Markdown. With none, the table is not shown.
        show
            The columns to show, each with its interval. By default, all.
        words
            What to show in place of the code names in its cells.
        key
            The place of the row that matters most, or a mask of such rows.
        digits
            Decimal places shown. A mapping gives them by column, and others get 3.
        simulated
            For a table whose data are not the chapter's own.
        """
        simulated = self.simulated if simulated is None else simulated
        frame = with_labels(frame)
        if caption and show:
            wanted = frame if show is True else [n for each in show for n in (each, f"{each}_ci")]
            shown = frame.filter(items=list(wanted))
            rows = markdown_table(
                shown.replace(dict(words)) if words else shown,
                digits=digits,
                heading=lambda n: describe_column(n, analysis=self.name, table=name or "").heading,
                key=() if key is None or frame.empty else np.arange(len(frame))[key].flatten(),  # type: ignore[index]
            )
            self._say(f"{self._caption('Table', caption, simulated)}\n\n{rows}", role="table")
        if self._folder and name:
            flat, path = flat_table(frame), self._path("tables", name, ".csv")
            self._tables[path.stem] = flat.assign(simulated=True) if simulated else flat
            write_csv(self._tables[path.stem], path)

    def plot(
        self,
        plot: Callable[..., Any],
        data: pd.DataFrame,
        name: str,
        *,
        caption: str,
        simulated: bool | None = None,
        as_drawn: bool = False,
        **options: Any,
    ) -> None:
        """Show and save a figure as `figure` does, with what `load_run` needs to draw it again.

        `plot` is a function of `analysis.plots`. It takes `data`, and `options` that JSON can hold.
        """
        simulated = self.simulated if simulated is None else simulated
        saved = Chart(plot, data, options, simulated).to_json()
        self._charts[self._path("figures", name, "").name] = saved
        # From the saved form, so that a figure that could not be redrawn fails here.
        drawn = Chart.from_json(saved).draw()
        self.figure(drawn, name, caption=caption, simulated=simulated, as_drawn=as_drawn)

    def figure(
        self,
        drawn: Any,
        name: str,
        *,
        caption: str = "",
        alt: str = "",
        simulated: bool | None = None,
        as_drawn: bool = False,
    ) -> None:
        """Show a figure over a numbered caption, save it as figures/NAME.svg, and close it.

        Parameters
        ----------
        drawn
            The figure or any of its axes.
        name
            Of its file.
        caption
            In Markdown.
        alt
            Plain words for a screen reader. By default, the caption's.
        simulated
            For a figure whose data are not the chapter's own.
        as_drawn
            Keep its colours on a dark page, as a face or a photograph needs.
        """
        figure, simulated = figure_of(drawn), self.simulated if simulated is None else simulated
        alt = alt or html.unescape(re.sub(r"[*`]|</?span>", "", caption))
        if simulated:
            mark_simulated(figure)
            alt = f"{alt} (simulated data)"
        png = BytesIO()
        figure.set_dpi(_DOTS_PER_INCH)
        complete = save_figure(figure, png, format="png", dpi=_DOTS_PER_INCH)
        width = round(figure.get_figwidth() * _SCREEN_PIXELS_PER_INCH)
        caption = caption and self._caption("Figure", caption, simulated)
        about = {"alt": alt, "width": width, "as_drawn": as_drawn, "caption": caption}
        bundle = {"image/png": b64encode(png.getvalue()).decode(), "text/plain": alt}
        self._show(bundle, {"image/png": about})
        self._say(caption, role="caption")
        if not complete:
            self.say(_says.missing_characters())
        if self._folder:
            with atomic_file(self._path("figures", name, ".svg")) as path:
                save_figure(figure, path, metadata={"Title": alt, "Date": None})
        plt.close(figure)

    def interactive(self, figure: Any, *, caption: str) -> None:
        """Show one of `analysis.plots.interactive`'s figures over a numbered caption."""
        self._show(*figure._repr_mimebundle_())
        self.say(self._caption("Figure", caption, self.simulated))

    def caption(self, name: str, caption: str, **options: Any) -> None:
        """Give the next figure that a cell draws to `figure`, so that the cell need only draw."""
        if (shell := get_ipython()) is None:
            return
        formatter = shell.display_formatter.ipython_display_formatter

        def show(figure: Figure) -> None:
            formatter.pop(Figure)
            self.figure(figure, name, caption=caption, **options)

        formatter.for_type(Figure, show)

    def agreement(self, what: str, steps: float, protocol: float) -> None:
        """Say whether a chapter's visible steps gave the same `what` as the package's protocol."""
        self.say(_says.agreement(what, steps, protocol, bool(np.isclose(steps, protocol))))

    def methods(self, markdown: str) -> None:
        """Show paragraphs for a manuscript, and the bibliography's entries for what they cite."""
        parts = [markdown, _says.software(version("facepain"))]
        if entries := cited_in(markdown):
            parts += ["**References**", "\n".join(f"- {entry}" for entry in entries)]
        self._say("\n\n".join(['<div class="methods">', *parts, "</div>"]))

    def quiz(self, questions: str) -> None:
        """Show a quiz that marks itself.

        A blank line parts the questions. Each choice has a line that starts with ``+`` if it is
        the right one and ``-`` if not, and has ``|`` before the reason.
        """
        self._show(quiz_bundle(questions, self.name), {})

    def finish(self, results: Mapping[str, Any]) -> None:
        """Save the workbook, the figures' data, and results.json with the run's provenance.

        A chapter without a `Study` gives ``n_participants``, ``n_recordings`` and ``inputs``
        in `results`.
        """
        if not self._folder:
            return
        study = self.study
        summary = {
            "format": RESULTS_FORMAT,
            "notebook": self.name,
            "simulated": self.simulated,
            "stand_ins": self._stand_ins,
            **(detector_results(study.recordings[0]) if study and study.recordings else {}),
            "n_participants": None if study is None else len(set(study.participants)),
            "n_recordings": None if study is None else len(study.table),
        }
        parameters = {} if self.settings is None else self.settings.model_dump()
        inputs = dict(results.get("inputs", {} if study is None else study.hashes))
        if reference := split_reference(parameters.get("model")):
            inputs[reference[0].name] = file_hash(reference[0].expanduser())
        provenance = {
            "parameters": parameters,
            "versions": {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
            "inputs": inputs,
        }
        write_json({**summary, **results, **provenance}, Path(self._folder, "results.json"))
        if self._charts:
            write_json(self._charts, Path(self._folder, "figures.json"), indent=None)
        if self._tables:
            from analysis.report.workbook import write_workbook  # which only a run needs

            write_workbook(self._tables, Path(self._folder, "tables.xlsx"), analysis=self.name)

    def _caption(self, kind: str, caption: str, simulated: bool) -> str:
        self._shown[kind] += 1
        words = f"**{kind} {self._shown[kind]}.** {caption}{_SIMULATED * simulated}"
        return f'<span class="caption">{words}</span>'

    def _say(self, markdown: str, **about: str) -> None:
        # IPython's Markdown class would fetch text that starts like an address or a file's name.
        if markdown:
            self._show({"text/markdown": markdown, "text/plain": markdown}, about)

    def _show(self, bundle: Mapping[str, Any], metadata: Mapping[str, Any]) -> None:
        waiting, self._warnings = self._warnings, {}
        self._say("\n\n".join(warning_lines(waiting)))
        display(bundle, metadata=metadata, raw=True)

    def _path(self, kind: str, name: str, suffix: str) -> Path:
        # A name may hold a user's label, which must not lead out of the folder.
        return Path(str(self._folder), kind, re.sub(r"[^\w-]", "_", name) + suffix)
