"""report.html in a browser."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from odd_study import LABELS, TARGET
from support import browser_page


@pytest.fixture
def report_at(project, tmp_path):
    """The report alone, as if it had been sent, in a window of some size."""
    path = Path(shutil.copy(project / "run" / "report.html", tmp_path))
    with browser_page() as page:
        page.context.grant_permissions(["clipboard-read"])
        requests = []
        page.on("request", lambda request: requests.append(request.url))

        def opened(width, height=768):
            page.set_viewport_size({"width": width, "height": height})
            page.goto(path.as_uri())
            return page

        yield opened
        assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}


def test_the_first_screen_explains_the_answer_and_the_rest_is_folded(report_at):
    page = report_at(1366)
    for text in (
        "Expect accuracy",
        "stay on one side of every split",
        "higher than those on new rows",
        "kernel-study predict run",
    ):
        box = page.get_by_text(text).first.bounding_box()
        assert box["y"] + box["height"] < 768
    assert page.evaluate("document.documentElement.scrollHeight") < 3500
    page.get_by_role("link", name="Methods, for a paper").click()
    expect(page.get_by_text("We compared")).to_be_in_viewport()
    assert 0 <= page.locator("nav").bounding_box()["y"] < 20 < page.evaluate("scrollY")
    assert page.url.endswith("#methods-for-a-paper")
    page.get_by_role("link", name="The answer").click()
    page.go_back()
    expect(page.get_by_text("We compared")).to_be_in_viewport()

    page.get_by_text("Unfold all").click()
    text = page.inner_text("body")
    assert all(
        word in text for word in [*LABELS, "<i>&", TARGET, "arXiv", "reconstruction", "sin(π"]
    )
    assert page.locator("b, i, main script").count() == 0
    assert {"grouped:", "random:", "β:", "σ:", "CV:"} <= set(page.locator("dt").all_inner_texts())
    images = page.evaluate("[...document.images].map(i => [i.naturalWidth, i.alt])")
    assert len(images) > 8
    assert all(width and re.search(r"\d", alt) and len(alt) > 30 for width, alt in images)


def test_on_a_phone_a_cut_table_says_so_and_keeps_its_row_names(report_at):
    page = report_at(390)
    page.get_by_text("Unfold all").click()
    page.locator(".is-cut").nth(2).wait_for()
    scales = page.evaluate("[...document.images].map(i => i.width / (i.naturalWidth / 200))")
    assert 8 / 72 * min(scales) >= 9.5  # pixels, for the smallest text
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for table in page.locator("figure:has(table)").all():
        cut = table.locator(".scroll").evaluate("t => (t.scrollLeft = 999, t.scrollLeft > 1)")
        assert table.locator(".cue").is_visible() == cut
        assert table.locator("td").first.bounding_box()["x"] >= 0


def test_in_print_all_is_unfolded_and_figures_keep_their_text_above_7_points(report_at):
    page = report_at(718)  # A4, within its margins
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    scales = page.evaluate("[...document.images].map(i => i.width / 96 / (i.naturalWidth / 200))")
    assert 9 * min(scales) >= 7


def test_tables_are_copied_and_figures_saved_from_the_page(report_at, project):
    page = report_at(1366)
    table = page.locator("figure", has_text="All models under the grouped")
    for name, suffix in (("LaTeX", "tex"), ("CSV", "csv")):
        table.get_by_text(f"Copy {name}").click()
        expected = (project / "run" / "tables" / f"models_grouped.{suffix}").read_text()
        assert page.evaluate("navigator.clipboard.readText()") == expected
    for suffix in ("png", "pdf"):
        with page.expect_download() as saving:
            page.get_by_text(f"Save {suffix.upper()}").first.click()
        expected = (project / "run" / "figures" / f"scores.{suffix}").read_bytes()
        assert Path(saving.value.path()).read_bytes() == expected
