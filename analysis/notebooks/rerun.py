"""An earlier run's report as the start of a new run.

A report is a chapter as it stood on the day, and imports names that may since have gone. If nobody
has changed more than its parameters, today's chapter therefore runs in its place.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from analysis._runtime.files import split_reference
from analysis._runtime.outputs import read_json
from analysis._runtime.publishing import edited_files
from analysis.errors import InputError
from analysis.notebooks.chapters import (
    find_chapter,
    has_tag,
    is_chapter,
    read_chapter,
    without_cells,
)
from analysis.notebooks.framing import ADDED_TAG
from analysis.notebooks.parameters import default_parameters, set_parameters, with_paths_from
from analysis.report.stored import changed_inputs

__all__ = ["REPORT", "Source", "find_source", "mark_origin"]

REPORT = "report.ipynb"
# In a report's metadata: its chapter, that chapter's defaults, and a digest of its cells.
_ORIGIN = "facepain_origin"


@dataclass(frozen=True)
class Source:
    """The notebook to execute, and what an earlier run of it recorded.

    Attributes
    ----------
    is_chapter
        Whether it is one of the book's, and not the user's own.
    inputs
        The hash of each file that the earlier run read. None if there was no such run.
    notes
        What the user should know of this choice.
    """

    path: Path
    notebook: NotebookNode
    is_chapter: bool
    parameters: dict[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, str] | None = None
    notes: tuple[str, ...] = ()

    def differences(self, inputs: Mapping[str, str]) -> list[str]:
        """Return the notes, and sentences that name the inputs that are not as they were."""
        kinds = {"changed": "have changed since", "added": "were not in", "removed": "were only in"}
        changes = changed_inputs(inputs if self.inputs is None else self.inputs, inputs).items()
        return [*self.notes, *(f"Inputs that {kinds[k]} the earlier run: {n}." for k, n in changes)]


def find_source(name: str) -> Source:
    """Return what to run for a chapter's name, a notebook's path or a run's folder."""
    try:
        path, is_folder = find_chapter(name), False
    except InputError:
        if not Path(name).is_dir():
            raise
        path, is_folder = Path(name, REPORT), True
        if not path.is_file():
            raise InputError(
                f"{name} has no {REPORT}, so it is not the folder of a run. To analyse a study, "
                f"name a notebook: facepain run deception --study {name}"
            ) from None
    notebook = without_cells(read_chapter(path), ADDED_TAG)
    if is_chapter(path):
        return Source(path, notebook, is_chapter=True)

    results = _results_beside(path)
    values = default_parameters(notebook)
    origins = [notebook.metadata[_ORIGIN]] if _ORIGIN in notebook.metadata else _first_release()
    origin = next((each for each in origins if _digest(notebook) in each["digests"]), None)
    notes: tuple[str, ...] = ()
    if is_folder and REPORT in edited_files(path.parent, kind="run"):
        # The folder stands for the run as it was, whatever has since become of its report.
        origin = origin or next(
            (o for o in origins if o["chapter"] == results.get("notebook")), None
        )
        recorded = results.get("parameters", {}).items()
        values |= {n: v for n, v in recorded if n in values and not split_reference(v)}
        if origin:
            notes = (
                f"The edits to the earlier {REPORT} were left out. To run them, name that file.",
            )
    paths = with_paths_from(path.parent.resolve(), values)
    if origin is None:
        moved = {name: value for name, value in paths.items() if value != values[name]}
        return Source(path, notebook, False, moved, results.get("inputs"))
    today = find_chapter(origin["chapter"])
    chapter = read_chapter(today)
    kept = _still_meant(paths, origin, chapter)
    return Source(today, chapter, True, kept, results.get("inputs"), notes)


def _results_beside(report: Path) -> dict[str, Any]:
    path = report.with_name("results.json")
    return read_json(path) if report.name == REPORT and path.exists() else {}


def _first_release() -> list[dict[str, Any]]:
    """Return the origins of release 0.1.0's reports, which do not carry their own."""
    return json.loads((files("analysis.notebooks") / "first_release.json").read_bytes())


def _digest(notebook: NotebookNode) -> str:
    cells = (cell for cell in notebook.cells if not has_tag(cell, "parameters"))
    sources = [cell.source for cell in cells if cell.source.strip()]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]


def _still_meant(
    values: Mapping[str, Any], origin: Mapping[str, Any], chapter: NotebookNode
) -> dict[str, Any]:
    """Return the recorded values, less old defaults that today's chapter does not take."""
    kept, defaults = {}, default_parameters(chapter)
    for name, value in values.items():
        if name not in origin["defaults"] or value != origin["defaults"][name]:
            if name not in defaults:
                raise InputError(
                    f"The report sets {name} to {value!r}, but {origin['chapter']} has no such "
                    "parameter. CHANGELOG.md names what replaced any that has gone. Run "
                    f"{origin['chapter']} by its name, with the parameters that you need."
                )
            kept[name] = value
        elif value is not None and value != defaults.get(name, value):
            try:
                set_parameters(chapter, {name: value})
            except InputError:
                continue
            kept[name] = value
    return kept


def mark_origin(report: NotebookNode, source: Source) -> None:
    """Record in a chapter's report what a later release needs to rerun it."""
    if source.is_chapter:
        report.metadata[_ORIGIN] = {
            "chapter": source.path.stem,
            "digests": [_digest(report)],
            "defaults": default_parameters(source.notebook),
        }
