from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.report.theme import Theme
from tests.store.fake_runs import write_files
from tests.support import forecasts, write_project

SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="4"/></svg>'


def bitmap(kind):
    pixels = np.random.default_rng(0).integers(0, 256, (40, 60, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(file := BytesIO(), kind)
    return file.getvalue()


def theme_of(folder, files, **keys):
    write_files(folder, files)
    return Theme.of(load_config(write_project(folder, forecasts(), **keys)))


def own_files(theme):
    paths = [path for path in theme.files() if path.is_relative_to(theme.overrides)]
    return {path.relative_to(theme.overrides).as_posix() for path in paths if path.exists()}


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.png", bitmap("PNG")), ("a.JPG", bitmap("JPEG")), ("a.svg", SVG)],
    ids=["png", "jpeg", "svg"],
)
def test_a_whole_logo_is_taken_and_a_damaged_one_is_named(tmp_path, name, content):
    assert theme_of(tmp_path, {name: content}, logo=name).logo == tmp_path / name
    for damaged in (b"", content[: len(content) // 2], b"<html>Not found</html>"):
        with pytest.raises(InputError, match=rf"line \d+: {name} is damaged"):
            theme_of(tmp_path, {name: damaged}, logo=name)


def test_the_files_of_a_theme_are_those_that_its_pages_can_include(tmp_path):
    used = {
        "report.html": b'{% include "parts/footer.txt" %}',
        "parts/footer.txt": b'{% include ["absent", "./address"] %}{% include "report.html" %}',
        "address": b'Flow lab {% include "../outside.txt" ignore missing %}',
    }
    unused = {"out/report.html": b"{% an earlier report", "photo.jpg": b"\xff"}
    theme = theme_of(tmp_path, used | unused, templates=".")
    assert own_files(theme) == used.keys()
    assert tmp_path / "absent" in theme.files()


def test_a_name_that_is_worked_out_may_be_any_file(tmp_path):
    files = {"look/report.html": b'{% include results.status ~ ".txt" %}', "look/pass.txt": b""}
    assert own_files(theme_of(tmp_path, files, templates="look")) == {"report.html", "pass.txt"}


def test_a_slip_in_an_included_file_is_found_before_any_work(tmp_path):
    files = {"report.html": b'{% include "footer.txt" %}', "footer.txt": b"\n{% if %}"}
    with pytest.raises(InputError, match=r"footer\.txt, line 2"):
        theme_of(tmp_path, files, templates=".")
