"""Every command and Python block that the README and the book print runs as printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from analysis._runtime.locations import project_root
from analysis.notebooks.book.contents import read_contents
from analysis.notebooks.chapters import read_chapter

ROOT = project_root()
# A command, or a whole Python block, is passed over if it holds one of these.
SKIPPED = {
    "facepain fetch": "downloads; the data come from the `shared` fixture",
    "FeatureExtraction": "OpenFace is another maker's tool",
    "from feat import": "so is py-feat",
    "SLURMCluster": "needs SLURM",
    "Sequence_Labels": "needs a licensed archive; tests/loading/test_pages.py imitates one",
    "jupyter lab": "runs until it is stopped; test_jupyterlab.py starts it",
    "conda ": "needs a shell that conda has set up; test_install.py takes this route",
    'pip install ".[video]"': "would change the environment that runs the tests",
    "pytest": "would run these tests again",
    "make test": "so would this; .ci/run runs it as printed",
    "benchmarks": "measures speed, for many minutes",
    "make validation": "simulates for over an hour",
    "-p studies 250": "is a real plan, which takes ten minutes; test_power.py runs a small one",
    "-p combinations 2000": "takes minutes too; test_multiverse.py runs a few",
}


def markdown(page):
    if page.suffix == ".md":
        return page.read_text(encoding="utf-8")
    cells = read_chapter(page).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def script(page):
    """Join a page's blocks, in order, into one shell script."""
    steps = []
    for language, block in re.findall(r"^```(bash|python)\n(.*?)^```", markdown(page), re.S | re.M):
        if language == "python":
            steps.append(f"python - <<'END'\n{block}END")
        else:
            steps += block.replace("\\\n", "").splitlines()
    return "\n".join(step for step in steps if not any(words in step for words in SKIPPED))


PAGES = [ROOT / "README.md", *(page.path for page in read_contents(ROOT).pages)]


@pytest.mark.full
@pytest.mark.parametrize("page", list(filter(script, PAGES)), ids=lambda page: page.name)
def test_a_pages_commands_run_in_a_fresh_copy(page, tmp_path, whole_run, request):
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True)
    for name in tracked.splitlines():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "FACEPAIN_CACHE": str(whole_run / "cache")}
    if re.search(r"^facepain fetch \w", markdown(page), re.M):
        environment["FACEPAIN_DATA"] = str(request.getfixturevalue("shared") / "data")
    subprocess.run(["bash", "-exc", script(page)], cwd=tmp_path, env=environment, check=True)
