"""report.html as a reader uses it, in the system's Chromium."""

import os
import re
import shutil

import pytest
from test_report_html import odd_folder as odd_folder
from test_report_html import run_folder as run_folder


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("no chromium on the PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with api.sync_playwright() as playwright:
        # Playwright passes --no-sandbox unless it is told to keep the sandbox.
        launched = playwright.chromium.launch(executable_path=path, chromium_sandbox=not is_root)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a report. No console message, error, dialog or further request may come of it."""
    pages, noise = [], []

    def opened(folder, width=1280, **options):
        address = (folder / "report.html").as_uri()
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(str(what)))
        page.on("request", lambda request: request.url == address or noise.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert not noise


def test_the_bugs_come_first_and_the_nan_table_soon_after(visit, run_folder):
    page = visit(run_folder)
    sections = page.eval_on_selector_all("main > section", "nodes => nodes.map(node => node.id)")
    assert sections[:3] == ["bugs", "overview", "nans"]
    assert page.locator("#nans").bounding_box()["y"] < 900
    for backend, words in (
        ("fastdeploy", "keeps signalling NaNs signalling"),
        ("tensorrt-sample", "drops the payload"),
    ):
        assert words in page.locator("#nans tr", has_text=backend).inner_text()


def test_every_cell_leads_to_its_findings(visit, run_folder):
    page = visit(run_folder)
    targets = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(node => '#' + node.id)")
    assert set(targets) <= set(ids)
    assert len(ids) == len(set(ids))
    page.locator("#overview tr", has_text="tensorrt-sample").locator("td a").first.click()
    assert "nan-canonicalized" in page.locator(":target").inner_text()


@pytest.mark.parametrize("folder", ["run_folder", "odd_folder"])
def test_a_phone_needs_no_sideways_scrolling(visit, folder, request):
    page = visit(request.getfixturevalue(folder), width=360)
    page.evaluate("document.querySelectorAll('details').forEach(node => node.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("img").count() == 0


def luminance(colour):
    channels = (int(value) / 255 for value in re.findall(r"\d+", colour)[:3])
    linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return sum(c * weight for c, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_in_light_and_dark(visit, run_folder, scheme):
    page = visit(run_folder, color_scheme=scheme)
    styles = "(nodes, name) => nodes.map(node => getComputedStyle(node)[name])"
    inks = page.eval_on_selector_all("svg text", styles, "fill")
    inks += page.eval_on_selector_all("p, .mark, .differs", styles, "color")
    paper = luminance(page.eval_on_selector_all(".card", styles, "backgroundColor")[0])
    assert (paper < 0.5) == (scheme == "dark")
    for ink in set(inks):
        darker, lighter = sorted((luminance(ink), paper))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, ink  # WCAG AA
