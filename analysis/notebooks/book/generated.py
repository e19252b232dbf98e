"""The parts of Markdown pages that the build writes: parameter tables, and what is simulated."""

import json
from collections.abc import Mapping
from inspect import get_annotations
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from sphinx.pycode import ModuleAnalyzer

from analysis.notebooks.book.jobs import Job
from analysis.notebooks.chapters import read_chapter, settings_class
from analysis.protocols.settings import Settings
from analysis.report import wording

__all__ = ["data_statement", "parameter_meaning", "parameter_tables"]

REAL_DATA_PART = "real-data/"


def parameter_tables(chapters: Mapping[str, Path]) -> str:
    """Return a table for each analysis, with the defaults and docstrings of its Settings."""
    sections = []
    for name, path in chapters.items():
        if (settings := settings_class(read_chapter(path))) is None:
            continue
        rows = [
            f"| `{parameter}` | {_default(field.get_default(call_default_factory=True))} "
            f"| {_table_cell(parameter_meaning(settings, parameter))} |"
            for parameter, field in settings.model_fields.items()
        ]
        header = ["| Parameter | Default | Meaning |", "|---|---|---|"]
        sections.append("\n".join([f"## {name}", "", *header, *rows]))
    return "\n\n".join(sections)


def parameter_meaning(settings: type[Settings], name: str) -> str:
    """Return a parameter's docstring on one line, with its choices if it has any."""
    owner = next(kind for kind in settings.__mro__ if name in get_annotations(kind))
    # Pydantic can read docstrings too, but every run would then wait a tenth of a second for it.
    docstrings = ModuleAnalyzer.for_module(owner.__module__).find_attr_docs()
    words = " ".join(docstrings[owner.__name__, name]).split()
    return " ".join(words) + _choices(settings.model_fields[name].annotation)


def _default(value: Any) -> str:
    if value is None or value == ():
        return "not set"
    if isinstance(value, list | tuple):
        return ", ".join(map(_default, value))
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _choices(annotation: Any) -> str:
    if get_origin(annotation) is not Literal:
        return ""
    return f" It is {wording.listing(map(_default, get_args(annotation)), 'or')}."


def _table_cell(markdown: str) -> str:
    return markdown.replace("|", r"\|")


def data_statement(jobs: Mapping[Path, Job]) -> str:
    """Say which analyses ran on simulated data, going by the results in each job's folder."""
    analyses = {folder: job for folder, job in jobs.items() if job.takes_study}
    real = [job for folder, job in analyses.items() if _ran_on_real_study(job, folder)]
    simulated = [job for job in analyses.values() if job not in real]
    public = [job for job in jobs.values() if job.page.name.startswith(REAL_DATA_PART)]
    lines = []
    if real:
        lines.append(
            f"- **This edition's own data.** The results in {_links(real)} come from data that "
            "whoever built this copy supplied."
        )
        which = f"{_links(simulated)}, and " if simulated else ""
        scope = f"The data in {which}the teaching examples are simulated, and marked so."
    else:
        scope = "Every analysis of a face in pain here runs on simulated data, and is marked so."
    lines.append(
        f"- **Simulated.** {scope} Such a result shows that a method finds what was planted. It is "
        "no evidence about real people, and no replication."
    )
    if public:
        lines.append(
            f"- **Real.** The part that begins with {_links(public[:1])} uses open data, as do a "
            "few other passages that say so. One set is of pain, but holds skin conductance and no "
            "faces. The rest are not pain data. `facepain fetch` downloads them."
        )
    return "\n".join(lines)


def _ran_on_real_study(job: Job, results: Path) -> bool:
    # A study that is given may itself have come from `facepain simulate`.
    return bool(job.study) and not json.loads((results / "results.json").read_bytes())["simulated"]


def _links(jobs: list[Job]) -> str:
    # A link with no text takes the title of its page.
    return wording.listing(f"[](/{job.page.name}.ipynb)" for job in jobs)
