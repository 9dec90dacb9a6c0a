"""report.html as a reader uses it, in the system's Chromium."""

import os
import re
import shutil

import pytest
from helpers import finding, result
from report_folders import odd_folder as odd_folder
from report_folders import run_folder as run_folder

import halfcheck

pytestmark = pytest.mark.long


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

    def opened(folder, width=1280, height=800, **options):
        address = (folder / "report.html").as_uri()
        viewport = {"width": width, "height": height}
        page = browser.new_page(viewport=viewport, offline=True, **options)
        page.set_default_timeout(10_000)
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


def top(locator):
    return locator.bounding_box()["y"]


def is_uncovered(locator):
    """On the screen, with nothing in front of it."""
    return locator.evaluate(
        """node => {
            const box = node.getClientRects()[0];
            return node.contains(document.elementFromPoint(box.x + 4, box.y + box.height / 2));
        }"""
    )


def settle(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def choose(page, **choices):
    for name, label in choices.items():
        page.get_by_role("combobox", name=name).select_option(label=label)


def shown(page, selector):
    return page.locator(f"{selector} >> visible=true").all_inner_texts()


def test_back_returns_to_the_table_where_it_was_left(visit, run_folder):
    page = visit(run_folder, height=500)
    page.locator("#matrix summary").click()
    # The second time, the place that is left has a card's address.
    for cell in (page.locator("#overview td.known a").last, page.locator("#matrix td a").first):
        cell.evaluate("node => node.scrollIntoView({block: 'center'})")
        before = top(cell)
        cell.click()
        settle(page)
        assert is_uncovered(page.locator(":target > summary"))
        page.go_back()
        settle(page)
        assert top(cell) == before
        page.go_forward()
        settle(page)
        assert is_uncovered(page.locator(":target > summary"))


def test_a_green_cell_leads_to_what_passed(visit, run_folder):
    page = visit(run_folder)
    page.locator("#overview tr", has_text="fastdeploy").locator(
        "td.pass", has_text="2 pass"
    ).click()
    settle(page)
    assert shown(page, ":target .card.pass > summary code") == ["f16_eq", "f16_lt"]
    assert page.locator(":target .card").count() == 2
    assert top(page.locator(":target")) < 120


def test_the_filter_acts_on_bugs_cards_and_rows(visit, run_folder):
    page = visit(run_folder)
    bugs = shown(page, ".bug th")
    choose(page, backend="fastdeploy", harm="slight")
    assert shown(page, ".bug th") == ["rounds-toward-zero"]
    assert shown(page, "#overview tbody th") == ["fastdeploy"]
    choose(page, operation="f16_add")
    assert shown(page, ".card > summary code") == ["f16_add"]
    assert shown(page, ".finding h4") == ["rounds-toward-zero slight in f16_add"]
    assert not shown(page, "#nothing")
    choose(page, operation="u32_div")
    assert shown(page, "main > :not(.notices)") == ["Nothing matches the filter."]
    page.get_by_role("button", name="Show all").click()
    assert shown(page, ".bug th") == bugs


def test_a_link_shows_what_the_filter_hides(visit, run_folder):
    page = visit(run_folder)
    choose(page, harm="gross")
    link = page.locator("#nans").get_by_role("link", name="tensorrt-sample")
    assert not shown(page, ".card.pass")
    link.click()
    settle(page)
    assert is_uncovered(page.locator(":target > summary"))
    assert "nan-canonicalized" in page.locator(":target").inner_text()


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_the_keyboard_copies_a_command(visit, run_folder, has_clipboard):
    page = visit(run_folder, permissions=["clipboard-read", "clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('')")
    if not has_clipboard:
        page.evaluate("delete Clipboard.prototype.writeText")
    for key in ["Tab"] * 5 + ["Enter"]:  # the three filters, the first bug, and its button
        page.keyboard.press(key)
    page.get_by_text("Copied").wait_for()
    report = halfcheck.read_report(run_folder)
    bug = report.bugs[0]
    first = finding(result(report, bug.origin, bug.backend), bug.cause)
    assert page.evaluate("navigator.clipboard.readText()") == first.worst_reproducer


def test_the_page_is_usable_without_scripts(visit, run_folder):
    page = visit(run_folder, java_script_enabled=False)
    assert not shown(page, "select, button")
    page.locator(".bug a", has_text="early-overflow").click()
    assert "halfcheck explain f32_to_f16" in page.locator(":target").inner_text()


@pytest.mark.parametrize("width", [1280, 375])
def test_versions_and_column_heads_stay_in_view(visit, run_folder, width):
    page = visit(run_folder, width=width, height=500)
    page.locator("#overview tbody tr").nth(1).evaluate("node => node.scrollIntoView()")
    settle(page)
    assert top(page.locator("#overview table")) < 0
    assert is_uncovered(page.locator("#overview thead th").first)
    assert is_uncovered(page.locator(".meta b"))


@pytest.mark.parametrize("folder", ["run_folder", "odd_folder"])
def test_a_phone_shows_failures_first_and_never_scrolls_sideways(visit, folder, request):
    page = visit(request.getfixturevalue(folder), width=375, height=667)
    for part in ("a", ".gross", "code", ".copy"):
        assert is_uncovered(page.locator(f".bug {part}").first)
    page.evaluate("document.querySelectorAll('details').forEach(node => node.open = true)")
    for width in (375, 320):
        page.set_viewport_size({"width": width, "height": 667})
        settle(page)
        settle(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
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
    inks += page.eval_on_selector_all("p, a, .mark, .differs, .tag, button", styles, "color")
    paper = luminance(page.eval_on_selector_all(".card", styles, "backgroundColor")[0])
    assert (paper < 0.5) == (scheme == "dark")
    for ink in set(inks):
        darker, lighter = sorted((luminance(ink), paper))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, ink  # WCAG AA
