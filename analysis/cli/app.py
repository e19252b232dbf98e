"""Gathers the subcommands, and turns errors into messages and exit statuses."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from analysis.errors import InputError
from analysis.notebooks import ChapterError

__all__ = ["app", "main"]

_COMMANDS = (
    "init",
    "check",
    "run",
    "simulate",
    "features",
    "extract",
    "train",
    "predict",
    "fetch",
    "book",
    "teach",
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    # Rich tracebacks would print local variables, which hold patients' data.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"facepain {version('facepain')}")
        raise typer.Exit


@app.callback()
def _facepain(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Read pain from the face: run published analyses on a study of facial action units."""


for _name in _COMMANDS:
    if find_spec(f"analysis.cli.{_name}"):
        app.command()(getattr(import_module(f"analysis.cli.{_name}"), _name))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, and exit with 0, with 2 for bad input, or with 1 for any other failure."""
    # Python would otherwise spend a tenth of a second collecting garbage as it exits.
    atexit.register(gc.freeze)
    # A job scheduler's polite stop should tidy up as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(args=arguments, prog_name="facepain")
    except InputError as error:
        _fail(str(error), status=2)
    except ChapterError as error:
        _fail(str(error), status=1)
    except OSError as error:
        if error.filename is None:
            raise
        _fail(f"{error.filename}: {error.strerror}. Check the path and its permissions.", status=2)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _fail(message: str, *, status: int) -> None:
    typer.echo(message, err=True)
    sys.exit(status)
