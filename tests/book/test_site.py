"""The whole book, opened from file:// in a real browser."""

import io
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit
from urllib.request import url2pathname
from zipfile import ZipFile

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import expect

from analysis._runtime.locations import project_root
from analysis.notebooks.book.contents import read_contents
from analysis.notebooks.chapters import study_chapters
from tests.book.tiny_book import contents_of

pytestmark = pytest.mark.full

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 900}
PAGES = read_contents(project_root()).pages
every_page = pytest.mark.parametrize("name", [page.name for page in PAGES])


@pytest.fixture
def tab(browser):
    """A phone's browser tab. The test fails at any console error or outside request."""
    context = browser.new_context(viewport=PHONE, has_touch=True, offline=True)
    tab, faults = context.new_page(), []
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("request", lambda request: re.match("http|ws", request.url) and faults.append(request))
    yield tab
    context.close()
    assert not faults


@cache
def parsed(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


@every_page
def test_the_page_loads_and_fits_a_phone_and_a_desktop(site, tab, name):
    tab.goto((site / f"{name}.html").as_uri())
    tab.evaluate("window.MathJax?.startup?.promise")
    tab.evaluate("document.querySelectorAll('details.solution').forEach(d => d.open = true)")
    for size in (PHONE, DESKTOP):
        tab.set_viewport_size(size)
        tab.wait_for_function("document.documentElement.scrollWidth <= innerWidth", timeout=5000)
    assert tab.evaluate("[...document.images].filter(i => !i.naturalWidth || !i.alt).length") == 0
    assert tab.locator("article .math:not(:has(mjx-container)), [data-mjx-error]").count() == 0
    assert tab.locator("article .stderr").all_text_contents() == []


@every_page
def test_every_link_within_the_site_leads_somewhere(site, name):
    path = site / f"{name}.html"
    for link in parsed(path).select("a[href]"):
        target = urlsplit(urljoin(path.as_uri(), link["href"]))
        if target.scheme == "file":
            file = Path(url2pathname(target.path))
            assert file.is_file() and file.is_relative_to(site), link
            assert not target.fragment or parsed(file).find(id=unquote(target.fragment)), link


def test_every_chapter_can_be_downloaded(site):
    for chapter in (page for page in PAGES if page.is_chapter):
        assert parsed(site / f"{chapter.name}.html").select('a[href$=".ipynb"]')
        nbformat.validate(nbformat.read(site / "_sources" / f"{chapter.name}.ipynb", as_version=4))


def test_no_file_says_where_it_was_built(site):
    for name, content in contents_of(site.parent).items():
        for path in (project_root(), site.parent):
            assert f"{path}/".encode() not in content, name


def test_the_phone_menu_opens_and_leads_to_a_page(site, tab):
    tab.goto((site / "index.html").as_uri())
    link = tab.get_by_role("navigation").get_by_role("link", name="Filters and lobes").first
    expect(link).not_to_be_in_viewport()
    tab.locator("button.primary-toggle:visible").tap()
    expect(link).to_be_in_viewport()
    link.tap()
    expect(tab.locator("article h1")).to_contain_text("Filters and lobes")


@every_page
def test_a_phone_shows_whole_equations_and_tables_and_legible_figures(site, tab, name):
    tab.goto((site / f"{name}.html").as_uri())
    tab.evaluate("window.MathJax?.startup?.promise")
    tab.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    tab.wait_for_function(
        """parts => [...document.querySelectorAll(parts)]
            .map(each => each.getBoundingClientRect())
            .every(box => box.left >= 0 && box.right <= innerWidth)""",
        arg="article :is(table.table td, div.math mjx-container > svg)",
        timeout=5000,
    )
    scales = tab.locator(".cell_output img[style*=width]").evaluate_all(
        "images => images.map(image => image.width / parseFloat(image.style.width))"
    )
    # Labels are drawn at 10 points, which is 14 pixels at full size.
    assert all(14 * scale >= 9 for scale in scales)


def test_a_table_that_is_too_wide_keeps_each_cell_with_its_header(site, tab):
    tab.goto((site / "studies/papers.html").as_uri())
    table = tab.locator("article table").last
    expect(table).to_have_class(re.compile("cards"))
    label = "cell => getComputedStyle(cell, '::before').content"
    assert table.locator("td").nth(2).evaluate(label) == '"Here, simulated: ongoing"'
    assert "not in this copy" not in table.inner_text()
    tab.set_viewport_size(DESKTOP)
    expect(table).not_to_have_class(re.compile("cards"))


@pytest.mark.parametrize("size", [PHONE, DESKTOP])
def test_the_first_screen_has_the_picture_and_next_leads_to_the_first_chapter(site, tab, size):
    tab.set_viewport_size(size)
    tab.goto((site / "index.html").as_uri())
    expect(tab.locator("article img").first).to_be_in_viewport(ratio=1)
    expect(tab.locator("a.right-next")).to_have_attribute("href", "foundations/facs.html")


def test_no_chapter_opens_with_its_parameters(site):
    for chapter in (page for page in PAGES if page.is_chapter):
        article = parsed(site / f"{chapter.name}.html").article
        assert not article.select(".tag_parameters"), chapter.name
        assert "seed = 0" in article.select_one("details.parameters:not([open])").text


def greys(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("L")).astype(int)


def test_in_the_dark_a_chart_has_the_pages_background_and_a_face_is_as_drawn(site, tab):
    tab.set_viewport_size(DESKTOP)
    tab.emulate_media(color_scheme="dark")
    tab.goto((site / "foundations/filters.html").as_uri())
    background = np.median(greys(tab.locator("article h1")))
    chart = greys(tab.locator("img.chart").first)
    assert abs(np.median(chart) - background) <= 2 and abs(chart[3, 3] - background) <= 2
    assert chart.max() > 200 > 50 > background
    tab.goto((site / "index.html").as_uri())
    assert greys(tab.locator("article img"))[12, 12] == 255


def test_print_is_black_on_white_with_open_folds_even_from_the_dark(site, tab):
    tab.emulate_media(color_scheme="dark")
    tab.goto((site / "foundations/filters.html").as_uri())
    fold, root = tab.locator("details.solution").first, tab.locator("html")
    tab.emulate_media(media="print")
    expect(root).to_have_attribute("data-theme", "light")
    expect(tab.locator("article section > p").first).to_have_css("color", "rgb(0, 0, 0)")
    expect(tab.locator("img.chart").first).to_have_css("filter", "none")
    expect(fold).to_have_attribute("open", "")
    tab.emulate_media(media="screen")
    expect(root).to_have_attribute("data-theme", "dark")
    expect(fold).not_to_have_attribute("open", "")


def search(site, tab, query):
    tab.goto(f"{(site / 'search.html').as_uri()}?q={quote(query)}")
    tab.locator("#search-results [role=status]").wait_for()
    links = tab.locator("#search-results li > a")
    return links.evaluate_all("links => links.map(link => link.getAttribute('href'))")


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("deception", "studies/deception.html"),
        ("paediatric", "studies/pediatric.html"),
        ("lobes", "foundations/filters.html"),
        ("BioVid", "your-study/archives.html"),
        ("load_study", "reference/api.html#analysis.load_study"),
    ],
)
def test_search_puts_the_page_on_a_subject_first(site, tab, query, first):
    assert search(site, tab, query)[0] == first


def test_search_knows_a_unit_by_any_spelling_and_shows_it_in_each_summary(site, tab):
    found = search(site, tab, "AU4")
    assert any(link.startswith("foundations/facs") for link in found[:5])
    marked = tab.locator("#search-results li:has(p.context mark)")
    assert marked.count() == len(found)
    assert search(site, tab, "au04") == search(site, tab, "AU 4") == found


def test_search_says_when_it_finds_nothing_and_takes_markup_as_text(site, tab):
    assert search(site, tab, "<img src=x> zyzzyva") == []
    expect(tab.locator("#search-results")).to_contain_text("No page")


def test_a_chapter_is_saved_as_a_file_and_not_shown(site, tab):
    tab.set_viewport_size(DESKTOP)
    tab.goto(address := (site / "foundations/filters.html").as_uri())
    tab.get_by_role("button", name="Download this page").click()
    with tab.expect_download() as download:
        tab.locator("a.btn-download-source-button").click()
    assert download.value.suggested_filename == "filters.ipynb"
    saved = download.value.path().read_bytes()
    assert saved == (site / "_sources/foundations/filters.ipynb").read_bytes()
    assert [page.url for page in tab.context.pages] == [address]


def test_the_first_page_offers_the_source(site, tab):
    tab.goto((site / "index.html").as_uri())
    with tab.expect_download() as download:
        tab.get_by_role("link", name="facepain-source.zip").click()
    assert "facepain/Makefile" in ZipFile(download.value.path()).namelist()


@pytest.mark.parametrize("name", study_chapters())
def test_a_chapters_steps_give_what_its_protocol_does(site, name):
    page = parsed(site / f"studies/{name}.html")
    checks = [each.parent.text for each in page.find_all("strong", string="Check.")]
    assert checks and all(len(re.findall(r"\d\.\d{4}", each)) == 1 for each in checks)
    assert not page.select(".stderr")


@pytest.mark.parametrize("name", [page.name for page in PAGES if page.is_chapter])
def test_a_chapter_opens_with_its_answer_and_a_picture(site, name):
    opening = str(parsed(site / f"{name}.html").article).partition("<h2")[0]
    if "built without the data" in opening:
        pytest.skip("needs the chapter's data")
    assert re.search(r'class="answer".*<img.*Figure 1\.', opening, re.DOTALL)


def test_a_quiz_marks_itself(site, tab):
    tab.goto((site / "studies/deception.html").as_uri())
    question = tab.locator(".quiz fieldset").first
    marks = question.locator(":is(.right, .wrong):visible")
    assert marks.count() == 0
    for kind in ("wrong", "right"):
        question.locator(f"label:has(.{kind})").first.tap()
        expect(marks).to_have_class(kind)


def test_a_solution_unfolds(site, tab):
    tab.goto((site / "foundations/filters.html").as_uri())
    fold = tab.locator("details.solution:has(.cell_output)").first
    expect(fold.locator(".cell_output")).to_be_hidden()
    fold.locator("summary").tap()
    expect(fold.locator(".cell_output")).to_be_visible()


def test_an_interactive_figure_answers_its_controls_in_the_site(site, tab):
    tab.goto((site / "foundations/filters.html").as_uri())
    figure = tab.locator("facepain-filters")
    before = figure.locator("td").all_text_contents()
    figure.get_by_role("slider", name="Size").press("End")
    assert figure.locator("td").all_text_contents() != before


def test_the_observer_game_plays_in_the_site(site, tab):
    tab.goto((site / "foundations/be-the-observer.html").as_uri())
    figure = tab.locator("facepain-observer").first
    figure.get_by_role("button", name="Play").tap()
    expect(figure.get_by_role("slider")).not_to_have_value("0")


@pytest.mark.skipif(not shutil.which("latexmk"), reason="needs TeX")
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_the_pdf_has_every_page_and_stands_in_for_the_interactive_figures(site):
    printed = subprocess.check_output(["pdftotext", site / "facepain.pdf", "-"], encoding="utf-8")
    game = str(1 + printed[: printed.index("Round one. After ten answers")].count("\f"))
    pictures = ["pdfimages", "-list", "-f", game, "-l", game, site / "facepain.pdf"]
    assert re.search(rf"^ *{game} +0 image", subprocess.check_output(pictures, text=True), re.M)
    printed = " ".join(printed.split()).lower()
    for page in PAGES[1:]:
        title = parsed(site / f"{page.name}.html").select_one("article h1").text.rstrip("#")
        assert title.lower() in printed
    assert "customelements" not in printed
    assert parsed(site / "index.html").select('a[href="facepain.pdf"]')
