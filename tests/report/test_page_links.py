"""Links between a report and the files beside it."""

import re
import shutil
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
from pypdf import PdfReader

import reportgen
from tests.support import forecasts, needs_pango, write_project

pytestmark = needs_pango


class Links(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.addresses, self.ids = [], []
        self.feed(page.read_text("utf-8"))

    def handle_starttag(self, _tag, attributes):
        found = dict(attributes)
        self.addresses += [found[key] for key in ("href", "src") if key in found]
        self.ids += [found[key] for key in ("id",) if key in found]


def reached_from(start):
    """Follow every link, and return the files that they lead to."""
    reached, waiting = set(), [start]
    while waiting:
        if (page := waiting.pop()) in reached:
            continue
        assert page.is_file()
        reached.add(page)
        if page.suffix != ".html":
            continue
        links = Links(page)
        assert len(links.ids) == len(set(links.ids))
        for address in links.addresses:
            if address.startswith("#"):
                assert address[1:] in links.ids
            elif not address.startswith("data:"):
                waiting.append((page.parent / unquote(address)).resolve())
    return reached


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    for rows, formats in ((60, ["json"]), (70, ["html"]), (80, ["html", "pdf"])):
        reportgen.run(write_project(folder, forecasts(rows)), folder / "out", formats, jobs=1)
    return folder / "out"


def test_every_run_is_reached_from_the_top_and_from_each_stored_page(out):
    first, second, third = sorted(path for path in (out / "runs").iterdir() if path.is_dir())
    runs = {
        first / "results.json",
        second / "report.html",
        third / "report.html",
        third / "report.pdf",
    }
    assert runs | {out / "report.pdf"} <= reached_from(out / "report.html")
    assert runs <= reached_from(second / "report.html")
    assert runs <= reached_from(out / "runs" / "index.html")


def test_runs_of_one_minute_are_told_apart(out):
    index = (out / "runs" / "index.html").read_text("utf-8")
    assert re.findall(r'data-label="Rows">(\d+)', index) == ["80", "70", "60"]
    assert len(re.findall(r"\d\d:\d\d:\d\d UTC", index)) == 3


def test_a_mailed_copy_gives_nothing_away(out, tmp_path):
    page = shutil.copy(out / "report.html", tmp_path / "mailed.html")
    leaving = {a for a in Links(page).addresses if not a.startswith(("#", "data:"))}
    assert leaving == {"report.pdf", "runs/index.html"}
    assert out.parent.name not in page.read_text("utf-8")
    links = [
        link for sheet in PdfReader(out / "report.pdf").pages for link in sheet.annotations or []
    ]
    assert links and all("/A" not in link.get_object() for link in links)
