"""The HTML report in a real browser, and in a real Jupyter kernel."""

import re
import shutil
from importlib.util import find_spec

import pytest

import reportgen
from tests.support import GIVEN, ROOT, config_for, forecasts, needs, needs_module, wave

CHROMIUM = shutil.which("chromium")
needs_browser = needs(CHROMIUM and find_spec("axe_playwright_python"), "Chromium and axe-core")
LONG = "Conductivity_of_the_annealed_film_as_measured_by_the_four_point_probe_" * 2


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    table = wave().rename({"x": LONG})
    wide = config_for(
        table,
        {LONG: {"kind": "gp"}, "lines": {"kind": "quantile"}},
        candidates=table,
        goal="maximize",
    )
    # Twice, so that the pages show history too.
    for formats in (["json"], ["html"]):
        reportgen.run(ROOT / "configs" / "demo.yaml", folder / "demo", formats, jobs=1)
        reportgen.run(wide | {"title": LONG}, folder / "long", formats, jobs=1)
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@needs_browser
@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("name", ["demo/report.html", "long/report.html", "long/runs/index.html"])
def test_a_page_is_quiet_accessible_and_fits_the_screen(browser, reports, name, width):
    from axe_playwright_python.sync_playwright import Axe

    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        messages, requests = [], []
        page.on("console", lambda message: messages.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((reports / name).as_uri())
        assert (messages, requests) == ([], [page.url])
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        cut = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth + 1).length"
        assert page.locator("th, td").evaluate_all(cut) == 0
        violations = Axe().run(page).response["violations"]
    assert [v["id"] for v in violations if v["impact"] in ("serious", "critical")] == []


@needs_browser
def test_the_switch_and_links_work_by_mouse_and_keyboard_without_scripts(browser, reports):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto((reports / "demo" / "report.html").as_uri())
        page.keyboard.press("Tab")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "#" in url)  # A key press does not wait for the jump.
        assert page.url.endswith("#d1")
        page.get_by_role("link", name="surrogate").first.click()
        model = page.locator("#d1-m2")
        assert 0 <= model.bounding_box()["y"] < 100

        def shown():
            return [model.locator(f".{view}").first.is_visible() for view in ("raw", "calibrated")]

        assert shown() == [True, False]
        model.locator("label", has_text="Calibrated").click()
        assert shown() == [False, True]
        assert page.locator("#d1-m3 .raw").first.is_visible()
        page.keyboard.press("ArrowLeft")
        assert shown() == [True, False]


@needs_browser
@pytest.mark.parametrize("width", [360, 1280])
def test_pointing_at_a_point_names_its_row_within_the_picture(browser, reports, width):
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        page.goto((reports / "demo" / "report.html").as_uri())
        point = page.locator("#d1-m2 .plot i:last-child:visible").first
        label = "point => getComputedStyle(point, '::after').content"
        assert point.evaluate(label) == "none"
        point.hover()
        assert re.search(r"[Rr]ow \d+", point.evaluate(label))
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@needs_browser
def test_a_fix_is_selected_whole_by_a_click_or_from_the_keyboard(browser, reports):
    with browser.new_page() as page:
        page.goto((reports / "demo" / "report.html").as_uri() + "#d1-m2")
        box = page.locator("#d1-m2 pre").first
        page.keyboard.press("Tab")
        page.keyboard.press("Control+a")
        assert page.evaluate("getSelection().toString()") == box.text_content()
        page.locator("h1").click()
        box.click()
        assert page.evaluate("getSelection().toString()").rstrip() == box.text_content()
        assert box.text_content().startswith("    ")


@needs_browser
def test_the_switch_shows_its_state_in_forced_colours(browser, reports):
    with browser.new_page(forced_colors="active") as page:
        page.goto((reports / "demo" / "report.html").as_uri())
        chosen, other = page.locator("#d1-m2 input.switch").all()
        assert chosen.screenshot() != other.screenshot()


@needs_module("nbclient")
def test_reports_and_evaluations_display_in_jupyter(tmp_path):
    from nbclient import NotebookClient
    from nbformat import v4

    forecasts(stretch=2).write_csv(tmp_path / "data.csv")
    cells = [
        f"import reportgen; report = reportgen.run({config_for('data.csv', GIVEN)}); report",
        "report.evaluations[0]",
        "reportgen.assess([-9, 9, 8, -7] * 9, quantiles={0.1: -1, 0.9: 1})",
    ]
    notebook = v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    for cell in notebook.cells:
        [output] = cell.outputs
        assert all(part in output.data["text/html"] for part in ("over-confident", "image/png"))
        assert "too narrow" in output.data["text/plain"]
