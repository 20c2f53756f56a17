"""Runs the manual's examples. Blocks marked `text` need files or servers of the reader's own."""

import re
import shlex
import shutil

import pytest
import yaml
from typer.testing import CliRunner

import reportgen
from reportgen import cli
from reportgen.analysis.checks import CHECKS
from reportgen.config.loading import load_config
from reportgen.config.schema import Config
from tests.support import ROOT, forecasts, write_project

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=page.stem)
        for page in PAGES
        for code in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("code", blocks("sh"))
def test_commands(clone, code):
    for line in code.splitlines():
        _, *arguments = shlex.split(line)
        quick = ["--format", "json", "--jobs", "1"] * (arguments[0] in ("run", "check"))
        assert CliRunner().invoke(cli.app, [*arguments, *quick]).exit_code == 0


# What the prose around each page's examples leads the reader to expect.
PRINTED = {
    "python": r"range warn over-confident",
    "figures": r"the error bars can be trusted",
    "fixes": r"\[7\.\d+\] \[14\.\d+\]",
    "own-model": r"ridge well-calibrated\nline uneven",
    "predictions": r"Widen the error bars: multiply sigma by 1\.5",
    "quantiles": r"well-calibrated 0\.8",
}


@pytest.mark.parametrize("code", blocks("python"))
def test_python(clone, capsys, request, code):
    exec(code, {})
    assert re.search(PRINTED[request.node.callspec.id], capsys.readouterr().out)


@pytest.mark.parametrize("code", [b for b in blocks("yaml") if "datasets:" in b.values[0]])
def test_configs_are_valid_and_match_the_files_that_they_quote(code):
    config = load_config(yaml.safe_load(code)).config
    if "simulated" in code:
        assert config in [load_config(path).config for path in (ROOT / "configs").glob("*.yaml")]


@pytest.mark.parametrize("code", blocks("html"))
def test_template(tmp_path, code):
    (tmp_path / "report.html").write_text(code)
    config = write_project(tmp_path, forecasts(2), templates=".", author="Flow lab")
    assert "Filed by Flow lab" in reportgen.run(config, jobs=1).html()


def test_the_tutorials_tell_what_their_examples_find():
    def run(name):
        return reportgen.run(ROOT / "configs" / f"{name}.yaml", jobs=1)

    assert [e.verdict for e in run("quantiles").evaluations] == ["well-calibrated", "uneven"]
    summary = run("campaign").results.datasets[0].summary
    assert "cannot separate" in summary
    assert "Next experiment" in summary


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_every_key_and_budget_is_documented():
    schema = Config.model_json_schema()
    keys = {
        key for part in (schema, *schema["$defs"].values()) for key in part.get("properties", ())
    }
    text = (ROOT / "docs" / "config.md").read_text("utf-8")
    assert [key for key in keys if not re.search(rf"\b{key}[`:]", text)] == []
    checks = (ROOT / "docs" / "checks.md").read_text("utf-8")
    assert all(f"| {c.name} | {c.rate:.1%} |" in checks for c in CHECKS if c.rate)
