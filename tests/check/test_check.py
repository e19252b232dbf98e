"""facepain check: measures with known answers, the analyses' own exclusions, and the page."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from analysis import Recording, simulate
from analysis.plots.check import heat_map
from analysis.protocols.check import CheckSettings, run_check
from analysis.protocols.contrast import prepare_contrast
from analysis.protocols.quality import describe_recordings, longest_gap_s, off_frontal
from analysis.protocols.settings import ContrastSettings
from analysis.report.check import check_text, check_verdict, concerns
from analysis.report.check_page import check_html
from tests.loading.making import exports, sheet, signals
from tests.runner.pages import misfits

GREY = (190, 190, 190)


def recording(seconds=10, **columns):
    return Recording(signals("a", seconds).assign(**columns).set_index("time"), "plain")


def changed(study, change):
    recordings = [change(position, each) for position, each in enumerate(study.recordings)]
    return replace(study, recordings=recordings)


@pytest.fixture(scope="module")
def study():
    return simulate.deception_study(participants=6, duration_s=10)


@pytest.mark.parametrize("frames", [range(0), range(20), range(30, 55), range(90, 100), range(100)])
def test_the_longest_gap(frames):
    whole = recording()
    whole.signals.iloc[list(frames)] = np.nan
    assert longest_gap_s(whole) == pytest.approx(len(frames) / 10)


def test_absent_rows_are_a_gap_in_figures_and_in_the_heat_map():
    table = recording(AU04=1.0).signals
    holed = Recording(table.drop(table.index[30:70]), "plain")
    assert longest_gap_s(holed) == pytest.approx(4)
    pixels = np.array(heat_map(holed, ["AU12", "AU04"], (0, 1)).convert("RGB"))
    grey = (pixels == GREY).all(axis=2)
    assert grey[0].all() and grey[1, 32:70].all()
    assert not grey[1, :30].any() and not grey[1, 70:].any()
    assert tuple(pixels[1, 0]) == (253, 231, 36)


def test_the_share_beyond_frontal_counts_any_angle_among_measured_frames():
    yaw = np.repeat([-16, 15, 0, 0, np.nan], 20)
    roll = np.repeat([20, 0, 30, 0, np.nan], 20)
    assert off_frontal(recording(yaw=yaw, roll=roll)) == 0.5
    assert np.isnan(off_frontal(recording()))


def test_flat_and_absent_channels(study):
    def change(position, each):
        table = each.signals.assign(AU04=2.0).drop(columns="AU26")
        return replace(each, signals=table) if position == 3 else each

    table = describe_recordings(changed(study, change))
    assert [i for i, names in enumerate(table["absent"]) if names == ["AU26"]] == [3]
    assert "AU04" in table["flat"][3] and "yaw" not in table["flat"][3]


def test_exclusions_are_those_of_the_analysis(study):
    def change(position, each):
        if position == 5:
            return replace(each, signals=each.signals[:3.0].reindex(each.signals.index))
        return each.cut(0, 2) if position == 0 else each

    damaged = changed(study, change)
    (preview,) = run_check(damaged, CheckSettings(exclude="participant=P006")).previews
    expected = prepare_contrast(
        damaged, ContrastSettings(exclude="participant=P006")
    ).study.left_out
    assert preview.study.left_out == expected
    assert [each.row for each in expected] == [12, 13, 7, 2]


def test_the_other_condition_is_guessed_among_numbers_however_the_first_is_typed(study):
    coded = replace(study, table=study.table.assign(dose=np.resize([1.5, 3.0], 12)))
    (preview,) = run_check(coded, CheckSettings(label="dose", positive="1.50")).previews
    assert (preview.labels, preview.refusal) == (("1.50", "3"), "")


def test_no_pair_is_picked_from_many_conditions(study):
    many = replace(study, table=study.table.assign(condition=np.resize(list("abc"), 12)))
    result = run_check(many, CheckSettings())
    assert (result.previews, result.unchosen, concerns(result)) == ([], list("abc"), {})
    assert "eft out" not in check_text(result)
    assert not run_check(many, CheckSettings(positive="a")).previews
    for parameters in ({"positive": "a", "negative": "b"}, {"include": "condition=a,b"}):
        result = run_check(many, CheckSettings(**parameters))
        assert result.previews[0].labels == ("a", "b")
        # The third condition's rows are left out by choice, and so need no look.
        assert len(result.previews[0].study.left_out) == 4 and not concerns(result)


def damage(position, each):
    signals = each.signals.copy()
    if position == 3:
        signals.loc[4.0:6.5] = np.nan
    return replace(each, signals=signals.drop(columns=["AU26"] * (position == 8)))


def test_the_verdict_points_to_the_recordings_that_need_a_look(study):
    assert check_verdict(run_check(study, CheckSettings())).kind == "ready"
    result = run_check(changed(study, damage), CheckSettings())
    assert check_verdict(result).kind == "look"
    assert concerns(result) == {
        5: ["a face in under 80% of frames", "a long gap"],
        10: ["channels are absent"],
    }
    assert check_verdict(run_check(study, CheckSettings(include="participant=P001"))).kind == "stop"


@pytest.mark.full
def test_the_page_of_a_large_study_is_short_and_can_be_filtered(browser, tmp_path):
    large = changed(simulate.deception_study(participants=150, duration_s=10), damage)
    path = tmp_path / "check.html"
    path.write_text(check_html(run_check(large, CheckSettings()), "Large"), encoding="utf-8")
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(path.as_uri())
    rows, maps = page.locator(".each tbody tr:visible"), page.locator(".maps figure:not([hidden])")
    assert rows.count() == maps.count() < 30
    assert rows.first.bounding_box()["y"] < 720 and "long gap" in rows.first.inner_text()
    page.uncheck("#concerns")
    assert rows.count() == 300
    assert page.evaluate("document.documentElement.scrollHeight") < 4000
    page.fill("#search", "p007 FAKED")
    assert rows.count() == maps.count() == 1
    page.fill("#search", "")
    assert not misfits(page)


def lengths(study):
    (groups,) = run_check(study, CheckSettings()).groups
    return next(each for each in groups.balances if each.measure == "duration")


def test_lengths_are_compared_within_participants(study):
    ends = [10, 6, 9, 7, 10, 8, 8, 7, 10, 5, 9, 6]
    cut = changed(study, lambda position, each: each.cut(0, ends[position]))
    length = lengths(cut)
    assert length.test.p == pytest.approx(ttest_rel(np.log(ends[1::2]), np.log(ends[::2])).pvalue)
    assert length.differs


@pytest.mark.parametrize(("step", "answer"), [(0, "no clear difference"), (1, "DIFFERS")])
def test_one_difference_in_everyone_counts_and_none_does_not(
    study, facepain, tmp_path, step, answer
):
    cut = changed(study, lambda position, each: each.cut(0, 7 + step * (position % 2)))
    out = facepain("check", simulate.write_study(cut, tmp_path)).out
    assert re.search(rf"Length\W+{answer}", out)


def test_a_pediatric_study(facepain, tmp_path):
    made = simulate.pediatric_study(participants=5, ongoing_s=3, transient_s=1)
    made.table.loc[0, "self_report"] = np.nan
    made = changed(made, lambda i, x: replace(x, signals=x.signals * np.nan) if i == 1 else x)
    out = facepain("check", simulate.write_study(made, tmp_path)).out
    assert "(simulated data)" in out
    assert not any("length" in str(x) for x in concerns(run_check(made, CheckSettings())).values())
    assert "no self-report; row 2 (C001)" in out
    assert re.search(r"a face in under 10% of frames.*rows? 3\b", out)


def test_a_rating_out_of_range_is_bad_input_until_the_scale_is_given(facepain, tmp_path):
    exports(tmp_path, "a.csv")
    path = sheet(tmp_path, "file,participant,visit,probe,self_report", "a.csv,A,1,ongoing,11")
    outcome = facepain("check", path)
    assert outcome.status == 2 and 'row 2: self_report is "11"' in outcome.err
    outcome = facepain("check", path, "-p", "rating_max", 100)
    assert outcome.status == 0 and "Would stop" in outcome.out and "Next" not in outcome.out
    assert "rating_max" in facepain("check", path, "-p", "rating_mx", 100).err


def test_a_sheet_of_summaries(facepain, tmp_path):
    lines = [f"P{i // 2},{'xy'[i % 2]},{i}" for i in range(6)]
    path = sheet(tmp_path, "participant,condition,AU04", *lines)
    outcome = facepain("check", path, "--html", tmp_path / "check.html")
    assert "-p positive x -p negative y" in outcome.out
    assert "summaries in the sheet" in (tmp_path / "check.html").read_text()


def test_the_page_keeps_text_as_text_and_holds_no_path(facepain, tmp_path):
    names = [f"{i}.csv" for i in range(6)]
    exports(tmp_path, *names[1:], Name="Ann Example")
    exports(tmp_path, names[0], seconds=0.1)
    labels = ["<b>x</b>", r"$\frac$"]
    lines = [f"{tmp_path / x},<script>{i // 2},{labels[i % 2]}" for i, x in enumerate(names)]
    path = sheet(tmp_path, "file,participant,condition", *lines)
    assert facepain("check", path, "--html", tmp_path / "out/check.html").status == 0
    page = (tmp_path / "out/check.html").read_text(encoding="utf-8")
    assert page.count('<figure id="row-') == 6 and "&lt;script&gt;0" in page
    assert not any(x in page for x in ("<script>0", "<b>x", str(tmp_path), "Ann Example", "http:"))


def test_the_page_never_replaces_a_sheet(facepain, tmp_path):
    path = sheet(tmp_path, "participant,AU04", "A,1")
    assert facepain("check", path, "--html", path).status == 2
    assert facepain("check", path, "--html", tmp_path / "out/check.html").status == 0
    (tmp_path / "mine.html").write_text("my own page")
    assert facepain("check", path, "--html", tmp_path / "mine.html").status == 2
    assert (tmp_path / "mine.html").read_text() == "my own page"
    assert pd.read_csv(path).shape == (1, 2)


def test_the_summary_needs_no_plotting_library_model_or_notebook():
    code = (
        "import sys, analysis.loading, analysis.protocols.check, analysis.report.check\n"
        "print(sorted({'IPython', 'matplotlib', 'seaborn', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
