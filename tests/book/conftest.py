import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from analysis.notebooks.book import build_book
from tests.book.tiny_book import write_tiny_book


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A tiny book, which the commands take for the project's own."""
    folder = write_tiny_book(tmp_path / "project")
    for module in ("book.build", "teaching"):
        monkeypatch.setattr(f"analysis.notebooks.{module}.project_root", lambda: folder)
    monkeypatch.setenv("FACEPAIN_DATA", str(tmp_path / "downloads"))
    monkeypatch.setenv("FACEPAIN_CACHE", str(tmp_path / "user-cache"))
    return folder


@pytest.fixture(scope="session")
def whole_run(tmp_path_factory):
    """A folder that all workers share, so that the real chapters are executed only once."""
    folder = tmp_path_factory.getbasetemp()
    return folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder


@pytest.fixture(scope="session")
def site(whole_run):
    """The html folder of the whole book, with its PDF. FACEPAIN_SITE names one already built."""
    if built := os.environ.get("FACEPAIN_SITE"):
        return Path(built).resolve()
    with FileLock(whole_run / "book.lock"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACEPAIN_CACHE", str(whole_run / "cache"))
        patch.delenv("FACEPAIN_CORES", raising=False)
        return build_book(whole_run / "book", pdf=bool(shutil.which("latexmk"))).first_page.parent
