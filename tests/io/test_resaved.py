import re
import subprocess
import sys

import pytest

from analysis.errors import InputError
from analysis.io import files
from analysis.io.text import decode, find_delimiter
from tests.io import exports
from tests.io.exports import EXPORTS, assert_signals, signals


def delimiter_of(content):
    return "\t" if "\t" in content else ","


def european(content):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", content.replace(delimiter_of(content), ";"))


def quoted(content):
    sep = delimiter_of(content)
    rows = (line.split(sep) for line in content.removeprefix("\ufeff").splitlines())
    return "".join(sep.join(f'"{cell}"' for cell in row) + "\n" for row in rows)


def with_empty_rows(content):
    lines = content.splitlines(True)
    empty = delimiter_of(content) * lines[-1].count(delimiter_of(content)) + "\n"
    return "".join([*lines[:-5], "\n", empty, " \n", *lines[-5:], empty, "\n"])


SAVES = {
    "semicolons and decimal commas": european,
    "byte-order mark": lambda content: content.removeprefix("\ufeff").encode("utf-8-sig"),
    "utf-16": lambda content: content.removeprefix("\ufeff").encode("utf-16"),
    "windows title": lambda content: f"Étude, café\n\n{content.lstrip(chr(0xFEFF))}".encode(
        "cp1252"
    ),
    "cr": lambda content: content.replace("\n", "\r"),
    "crlf": lambda content: content.replace("\n", "\r\n"),
    "quotes": quoted,
    "empty rows": with_empty_rows,
    "no last line end": lambda content: content.removesuffix("\n"),
    "padded rows": lambda content: content.replace("\n", delimiter_of(content) * 2 + "\n"),
}


@pytest.mark.parametrize("layout", EXPORTS)
def test_a_resaved_export_reads_as_the_clean_one(read, layout):
    export = EXPORTS[layout]
    content = export.write(signals(top=export.top, lost=[6]))
    clean = read(content, fps=25)
    for name, save in SAVES.items():
        recording = read(save(content), f"{name}.csv", fps=25)
        assert_signals(recording, clean.signals)
        assert (recording.source, recording.scale) == (clean.source, clean.scale)


@pytest.mark.parametrize("save", ["crlf", "cr", "utf-16", "empty rows"])
def test_a_file_of_many_blocks_reads_as_one_of_a_single_block(read, monkeypatch, save):
    monkeypatch.setattr(files, "BLOCK_BYTES", 700)
    content = exports.plain(signals())
    assert_signals(read(SAVES[save](content)), signals())
    with pytest.raises(InputError, match='row 42: AU04 is "x"'):
        read(SAVES["crlf"](content + "2,x,1,1,1,1,1\n"))


def test_a_wide_empty_row_above_the_header_is_still_text(read):
    assert_signals(read("," * 80 + "\n" + exports.plain(signals())), signals())


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_a_header_that_starts_as_ascii_may_go_on_in_any_encoding(read, encoding, line_end):
    names = ["a" * 70, "Corrugateur du côté lésé (µV)"]
    content = line_end.join([",".join(["time", *names]), "0,1,2", "0.1,3,4"])
    assert read(content.encode(encoding), source="signals").channels == names


def test_an_ordinary_study_loads_without_the_detectors(tmp_path):
    (tmp_path / "a.csv").write_text(exports.plain(signals()))
    (tmp_path / "study.csv").write_text("file,participant\na.csv,P1\n")
    code = (
        "import sys, analysis; analysis.load_study(sys.argv[1]);"
        "print(*{'chardet', 'clevercsv', 'openpyxl', 'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "\n"


@pytest.mark.parametrize("cell", ["high", "01. Jan", "#VALUE!", "1.2.3", "TRUE", "1_0", "A", "-"])
def test_text_in_a_units_cell_is_refused_by_row(read, cell):
    with pytest.raises(InputError, match=re.escape(f'row 5: AU04_r is "{cell}"')):
        read(f"A title\ntimestamp;AU04_r\n0;1\n\n0.1;{cell}\n0.2;1\n")


@pytest.mark.parametrize("cell", ["inf", "-1621", "162111"])
def test_a_number_that_no_tracker_gives_is_refused(read, cell):
    with pytest.raises(InputError, match="row 3: AU04 is"):
        read(f"time,AU04\n0,1\n0.1,{cell}\n")


def test_two_decimal_marks_in_one_file_are_refused(read):
    with pytest.raises(InputError, match="decimal mark"):
        read("time;AU04\n0;0,5\n0,1;1.234\n")


def test_the_comma_as_both_decimal_mark_and_separator_is_refused(read):
    with pytest.raises(InputError, match=r"row 2 has \d+ fields.*decimal mark"):
        read(exports.openface(signals()).replace(".", ","))


@pytest.mark.parametrize("layout", ["openface", "imotions_affdex", "facet_sdk"])
def test_a_file_cut_off_in_its_last_row_keeps_the_whole_rows(read, layout):
    content = EXPORTS[layout].write(signals())
    recording = read(content + content.splitlines()[-1][:14], fps=25)
    assert_signals(recording, signals()[EXPORTS[layout].channels])
    assert "cut off" in recording.notes[0]


def test_a_short_row_in_the_middle_is_refused(read):
    with pytest.raises(InputError, match="row 3 has 2 fields, but the header has 3"):
        read("time,AU04,AU06\n0,1,2\n0.1,2\n0.2,1,2\n")


def test_a_stray_quotation_mark_does_not_swallow_rows(read):
    with pytest.raises(InputError, match="quotation mark"):
        read('time,AU04,remark\n0,1,\n0.1,2,"ouch\n0.2,1,\n0.3,1,\n')


def test_a_quoted_cell_may_hold_delimiters_and_line_ends(read):
    recording = read('time,remark,AU04\n0,"a, b\nc",2\n0.1,,3\n')
    assert recording.signals.AU04.tolist() == [2, 3]


def test_without_a_clock_empty_cells_keep_time_and_blank_lines_do_not(read):
    recording = read("AU04,AU06\n1,2\n\n,\n3,4\n,\n,\n", fps=10)
    assert recording.face_found.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("name", "code_page"),
    [
        *((name, "cp1252") for name in ("Zoë", "José", "Müller", "Hélène", "Åsa – 5°")),
        *((name, "utf-8") for name in ("Łukasz", "−10", "李明")),
    ],
)
@pytest.mark.parametrize("rows_before", [0, 30_000])
def test_decode(name, code_page, rows_before):
    content = "participant,yaw\n" + "Ann,1.5\n" * rows_before + f"1,{name}\n"
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", code_page):
        assert decode(content.encode(encoding)) == content


def test_a_cyrillic_code_page_is_told_from_the_western():
    content = "file,participant\na.csv,Иван\n"
    assert decode(content.encode("cp1251")) == content


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a,b".encode("utf-16")[:-1]])
def test_bytes_that_are_not_text_are_refused(data):
    with pytest.raises(InputError, match="not text"):
        decode(data)


def test_an_export_in_utf_16_needs_no_byte_order_mark(read):
    assert read("time,AU04\n0,1\n0.1,2\n".encode("utf-16-le")).signals.AU04.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("content", "delimiter"),
    [
        ("Pain study, 2024\nfile;start\na;1,5\nb;2,5\n", ";"),
        ("file,notes\na,one; two; three\nb,\nc,\n", ","),
        ("file\tnotes\na\tcried, then slept\nb\t\n", "\t"),
        ("file\na\n", ","),
        pytest.param("Title\nfile;notes\na;" + "a." * 9000 + "!\n", ";", id="long cell"),
    ],
)
def test_find_delimiter(content, delimiter):
    assert find_delimiter(content) == delimiter


def test_a_mark_for_missing_in_a_frame_with_a_face_is_a_noted_gap(read):
    recording = read("time,AU04,AU06\n0,1,2\n0.1,n/a,2\n")
    assert recording.signals.AU04.isna().tolist() == [False, True]
    assert "no number in frames with a face (1)" in recording.notes[0]


def test_a_name_that_has_shifted_into_a_signal_is_not_quoted(read):
    with pytest.raises(InputError, match="row 3: AU04 is text,"):
        read("time,AU04,Name\n0,1,Zebedee\n0.1,Zebedee,\n")
