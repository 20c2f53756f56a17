"""Runs the manual's examples. Blocks marked `text` need files or servers of the reader's own."""

import re
import shlex
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from scipy import stats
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
    for _, *arguments in filter(None, (shlex.split(line, True) for line in code.splitlines())):
        quick = ["--format", "json", "--jobs", "1"] * (arguments[0] in ("run", "check"))
        assert CliRunner().invoke(cli.app, [*arguments, *quick]).exit_code == 0


# What the prose around each page's examples leads the reader to expect.
PRINTED = {
    "python": r"range warn over-confident",
    "checks": r"fail over-confident",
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
    campaign = run("campaign")
    assert campaign.status == "inconclusive"
    assert "cannot separate" in campaign.results.datasets[0].summary
    assert "Next experiment" in campaign.results.datasets[0].summary
    planner, simple = run("backtest").evaluations
    assert (planner.status, simple.status) == ("fail", "pass")
    assert planner.actions[0].changes["recalibrate_by"] == "Weeks ahead"
    assert planner.actions[0].held_after == pytest.approx(0.89, abs=0.005)


def test_the_campaign_tutorial_starts_with_a_process_that_passes(clone):
    page = (ROOT / "docs" / "tutorials" / "campaign.md").read_text("utf-8")
    arguments = shlex.split(re.search(r"^reportgen (check .*)", page, re.MULTILINE)[1])
    printed = CliRunner().invoke(cli.app, [*arguments, "--format", "json", "--jobs", "1"]).output
    assert re.search(r"gp +pass", printed)


@pytest.fixture
def example():
    """The worked example's variables, and its prose on one line."""
    page = (ROOT / "docs" / "checks.md").read_text("utf-8")
    code, prose = re.search(r"```python\n(.*?)```(.*?)\n## ", page, re.DOTALL).groups()
    exec(code, names := {})
    return SimpleNamespace(**names, prose=" ".join(prose.replace("−", "-").split()))


def test_the_worked_example_has_the_numbers_of_the_product(example):
    narrow = example.evaluation
    wide = reportgen.assess(example.measured, mean=example.predicted, std=3.5)
    found = {finding.check: finding for finding in narrow.findings}
    held = next(interval for interval in narrow.coverage if interval.level == 0.9)
    factor = narrow.correction.apply(mean=[0.0], std=[1.0]).std[0]
    assert [finding.check for finding in narrow.findings if finding.verdict] == ["spread"]
    phrases = [
        f"Mean(z) = {narrow.metrics['mean_z']:.2f}",
        f"/ 19) = {narrow.metrics['std_z']:.2f}",
        "is {:.2f} to {:.2f}".format(*found["bias"].interval),
        *(f") = {end:.2f}." for end in found["spread"].interval),
        f"verdict is *{narrow.verdict}*",
        f"status is *{narrow.status}*",
        f"{held.held:.0%}, with",
        f"{100 * held.interval[0]:.0f} to {held.interval[1]:.0%}",
        f"is {narrow.metrics['wis']:.2f}.",
        f"multiply sigma by {factor:.2f}",
        f"Std(z) would be {wide.metrics['std_z']:.2f}",
        re.search(r"Errors are (\S+ to \S+)", wide.summary)[1],
        f"model is *{wide.status}*",
        re.search(r"\S+ times as wide", wide.next_step)[0],
        f"about {wide.rows_to_settle} more rows",
    ]
    assert [phrase for phrase in phrases if phrase not in example.prose] == []


def test_the_worked_example_follows_the_formulas_of_its_page(example):
    z = np.subtract(example.measured, example.predicted) / 2
    boundary = np.sqrt((1 + 10 / 20) * (np.log(1 + 20 / 10) - 2 * np.log(0.016)))
    clarity = np.log(np.mean(z**2)) / 2 * np.sqrt(40)
    odds = np.sqrt(0.035) / 2 * np.exp(clarity**2 / 40 / (2 * 0.035))

    def end(dof, tail):
        critical = stats.chi2.isf(tail, dof)
        return f"√({dof:.4g} / {critical:.4g}) = {z.std(ddof=1) * np.sqrt(dof / critical):.2f}"

    phrases = [
        f"Σz = {z.sum():g} and Σz² = {z @ z:g}",
        f"± {stats.t.isf(0.009 / 2, 19):.3f} ×",
        end(19, 0.018 / 2),
        end(19 / 1.1, 1 - 0.018 / 2),
        f"c = {boundary:.2f}",
        end(19, stats.norm.sf(boundary)),
        f"is {clarity:.2f} times",
        f"= {odds:.2f}. So",
        f"= {1 - 1 / 40 / (0.035 * (1 + odds)):.3f} of itself",
        *(f"√(19 / {critical:.2f})" for critical in stats.chi2.isf([0.05, 0.95], 19)),
    ]
    assert [phrase for phrase in phrases if phrase not in example.prose] == []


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
