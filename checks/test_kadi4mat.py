"""report.eln and the manual's script, on a real Kadi4Mat."""

import os
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from kadi_apy import KadiManager
from playwright.sync_api import expect, sync_playwright

import reportgen
from checks.kadi_server import USER, kadi4mat
from checks.manual import run_script
from tests.support import GIVEN, forecasts, write_project

MODEL = "gp_2 *new* <b>$5$</b>"
"""Full of what Kadi4Mat would take for markup."""


@pytest.fixture(scope="module")
def kadi():
    with kadi4mat(Path(os.environ["KADI_VENV"])) as kadi:
        yield kadi


@pytest.fixture
def manager(kadi):
    with KadiManager(host=kadi.host, pat=kadi.token) as manager:
        yield manager


@pytest.fixture
def page(kadi):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=kadi.host)
        page.goto("/login")
        page.fill("input[name=username]", USER)
        page.fill("input[name=password]", kadi.password)
        with page.expect_navigation():
            page.press("input[name=password]", "Enter")
        yield page
        browser.close()


def files_of(record):
    listed = record.get_filelist(per_page=100).json()["items"]
    return {file["name"]: record.download_file(file["id"]).content for file in listed}


def test_an_imported_archive_shows_the_verdict_and_holds_every_file(manager, page, tmp_path):
    config = write_project(tmp_path, forecasts(stretch=3), {MODEL: GIVEN}, title="Yield " * 30)
    report = reportgen.run(config, tmp_path / "report", ["pdf", "eln"])
    manager.misc.import_eln(tmp_path / "report/report.eln")

    page.goto("/records/1")
    expect(page.locator("p", has_text=f"Model {MODEL}: fail, over-confident.")).to_be_visible()
    page.screenshot(path=tmp_path / "record.png")
    files = files_of(manager.record(id=1))
    with ZipFile(report.folder / "report.eln") as archive:
        members = [name for name in archive.namelist() if name.startswith("report/report/")]
        assert sorted(files.values()) == sorted(map(archive.read, members))
    assert files["report.pdf"] == (report.folder / "report.pdf").read_bytes()


def test_the_script_attaches_each_new_report_once(kadi, manager, tmp_path):
    record = manager.record(identifier="campaign", create=True)
    environment = {"KADI_HOST": kadi.host, "KADI_TOKEN": kadi.token, "KADI_RECORD": str(record.id)}
    for stretch in (1, 1, 3):
        write_project(tmp_path, forecasts(stretch=stretch))
        run_script("Kadi4Mat", tmp_path, **environment)
    reports = [path.read_bytes() for path in tmp_path.glob("report/runs/*/report.pdf")]
    assert len(reports) == 2
    assert sorted(files_of(record).values()) == sorted(reports)
