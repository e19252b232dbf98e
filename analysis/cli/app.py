"""Gathers the subcommands, and turns errors into messages and exit statuses."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from analysis._runtime.files import tells_of_full_disk
from analysis.errors import InputError
from analysis.notebooks import ChapterError

__all__ = ["app", "main"]

_COMMANDS = (
    "init",
    "check",
    "run",
    "compare",
    "figures",
    "simulate",
    "features",
    "extract",
    "train",
    "train_detector",
    "predict",
    "fetch",
    "cache",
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
    app.command()(getattr(import_module(f"analysis.cli.{_name}"), _name))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, and exit with 0, with 2 for bad input, or with 1 for any other failure."""
    # Python would otherwise spend tenths of a second collecting garbage as it imports and exits.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # A job scheduler's polite stop should tidy up as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(args=arguments, prog_name="facepain")
    except (InputError, ChapterError, OSError) as error:
        status, message = _explained(error)
        typer.echo(message, err=True)
        sys.exit(status)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _explained(error: Exception) -> tuple[int, str]:
    # The disk may fill in a chapter's kernel or under Sphinx, which hand on only their words.
    if tells_of_full_disk(str(error)):
        return 1, (
            "A disk is full, or your quota on it is used up, so the work could not be saved. "
            "Earlier results are as they were. Free some space where the output, the cache and "
            "temporary files (TMPDIR) go, and run the command again."
        )
    if not isinstance(error, OSError):
        return 2 if isinstance(error, InputError) else 1, str(error)
    if error.filename is None:
        raise error
    return 2, f"{error.filename}: {error.strerror}. Check the path and its permissions."
