"""A chapter's parameters as the site shows them: explained, folded, and near the end."""

import re

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from analysis.notebooks.book.generated import parameter_meaning
from analysis.notebooks.chapters import has_tag, settings_class
from analysis.notebooks.parameters import default_parameters
from analysis.protocols.settings import Settings
from analysis.report import text

__all__ = ["with_parameters_folded"]

_CLOSING_HEADING = re.compile(r"^## (?:Rerun|Run it|Play again)", flags=re.MULTILINE)
_STUDY = "The study to analyse, as `--study` names it. With `None`, the chapter simulates one."


def with_parameters_folded(notebook: NotebookNode) -> list[NotebookNode]:
    """Return the cells with a section on the parameters in place of the opening's code."""
    cells = [cell for cell in notebook.cells if not has_tag(cell, "parameters")]
    if not default_parameters(notebook):
        return cells
    section = new_markdown_cell(_section(notebook))
    for place, cell in reversed(list(enumerate(cells))):
        if cell.cell_type == "markdown" and (heading := _CLOSING_HEADING.search(cell.source)):
            before, after = cell.source[: heading.start()], cell.source[heading.start() :]
            halves = [new_markdown_cell(half, metadata=cell.metadata) for half in (before, after)]
            return [*cells[:place], halves[0], section, halves[1], *cells[place + 1 :]]
    return [*cells, section]


def _section(notebook: NotebookNode) -> str:
    values = default_parameters(notebook)
    settings = settings_class(notebook) or Settings
    source = next(cell.source for cell in notebook.cells if has_tag(cell, "parameters"))
    comments = dict(re.findall(r"^(\w+) = .*  # (.+)$", source, flags=re.MULTILINE))

    def meaning(name: str) -> str:
        if name in settings.model_fields:
            return parameter_meaning(settings, name)
        return _STUDY if name == "study" else text(comments.get(name, "The chapter's own."))

    return "\n\n".join(
        [
            "## The chapter's parameters",
            '<details class="parameters"><summary>Show their values and meanings</summary>',
            "Change a value in the notebook's first code cell, or with `-p NAME VALUE`.",
            *(
                f"{_code(f'{name} = {value!r}')}\n: {meaning(name)}"
                for name, value in values.items()
            ),
            "</details>",
        ]
    )


def _code(line: str) -> str:
    """Return a code span that no backtick in a user's value can close."""
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"
