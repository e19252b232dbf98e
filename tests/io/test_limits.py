import gzip
import subprocess
import sys

import numpy as np
import pytest

from analysis.errors import InputError
from analysis.io import files, limits, read_recording
from tests.io import exports
from tests.io.exports import signals, text


@pytest.mark.parametrize("wild", [5e3, 1e9, 1e300])
def test_one_wild_timestamp_is_refused_by_row(read, wild):
    with pytest.raises(InputError, match="row 42"):
        read(exports.plain(signals()) + f"{wild},1,1,1,0,0,0\n")


def test_a_recording_may_last_a_day_and_no_longer(read):
    content = text({"frame": np.arange(1000) * 2500, "AU04": np.full(1000, 2)})
    assert read(content, fps=30).duration_s == pytest.approx(1000 * 2500 / 30)
    with pytest.raises(InputError, match="limit is 24 hours"):
        read(content, fps=25)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_ROWS", 39, "over 39 rows"), ("MAX_BYTES", 500, "GB, the limit")],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_past_a_limit_is_refused(read, monkeypatch, limit, value, message, pack):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=message):
        read(pack(exports.plain(signals()).encode()))


def test_a_file_that_unzips_to_far_more_than_its_size_is_refused(read):
    blank_lines = gzip.compress(b"\n" * files.BLOCK_BYTES)
    with pytest.raises(InputError, match="200 times its size"):
        read(gzip.compress(b"time,AU04\n0,1\n") + blank_lines * 500, "clip.csv.gz")


def test_a_line_without_end_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 1000)
    with pytest.raises(InputError, match="line of over 1 MB"):
        read("time,AU04\n" + "1" * 2**21)


@pytest.mark.parametrize("name", ["absent.csv", "absent.parquet"])
def test_a_missing_file_is_named_without_its_folder(tmp_path, name):
    with pytest.raises(InputError, match=f"^{name} cannot be opened"):
        read_recording(tmp_path / name)


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_gigabyte_of_openface_reads_in_under_500_mb(tmp_path):
    units = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
    names = [f"x_{n}" for n in range(680)] + [f"AU{n:02d}_r" for n in units]
    path = tmp_path / "long.csv"
    with path.open("w") as file:
        file.write(", ".join(["timestamp", *names]) + "\n")
        cells = ", 301.7" * 680 + ", 1.25" * 17 + "\n"
        file.writelines(f"{frame / 30:.3f}{cells}" for frame in range(2**30 // len(cells)))
    script = (
        "import sys; from analysis.io import read_recording;"
        "print(len(read_recording(sys.argv[1]).signals), open('/proc/self/status').read())"
    )
    output = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    path.unlink()
    assert int(output.split()[0]) == 2**30 // len(cells)
    assert int(output.split("VmHWM:")[1].split()[0]) < 500_000
