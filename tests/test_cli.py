import json
import os
import subprocess
import sys
import time

import jsonschema
import polars as pl
import pytest
import yaml

from reportgen import InputError, cli, terminal
from reportgen.command_options import parsed_options
from tests.support import COMMAND, GIVEN, ROOT, command, forecasts, needs_pango, wave, write_project


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Run a command in this process, from an empty folder. Gives its exit code and all output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "tune_process", lambda: None)

    def call(*arguments):
        one_core = ["--jobs", "1"] * (arguments[0] in ("run", "check"))
        monkeypatch.setattr(sys, "argv", ["reportgen", *map(str, arguments), *one_core])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, "".join(capsys.readouterr())

    return call


def results_in(folder):
    def refuse(constant):
        raise AssertionError(f"{constant} is not strict JSON")

    return json.loads((folder / "results.json").read_text("utf-8"), parse_constant=refuse)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@needs_pango
def test_the_demo_works_from_anywhere_with_a_bare_environment(tmp_path):
    environment = {
        "HOME": os.devnull,
        "PYTHONIOENCODING": "ascii",
        **{k: v for k, v in os.environ.items() if k == "SYSTEMROOT"},
    }
    done = command("run", ROOT / "configs" / "demo.yaml", cwd=tmp_path, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\x1b" not in done.stdout
    folder = tmp_path / "reports" / "demo"
    verdicts = [evaluation["verdict"] for evaluation in results_in(folder)["evaluations"]]
    assert verdicts[:3] == ["well-calibrated", "over-confident", "under-predicting"]
    assert all(word in done.stdout for word in [*verdicts, "report.pdf"])
    for path in (folder / "report.html", folder / "report.pdf", folder / "results.json"):
        assert str(ROOT).encode() not in path.read_bytes()


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_imports_no_numerical_library(option):
    arguments = [sys.executable, "-X", "importtime", "-m", "reportgen", option]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "reportgen" in done.stdout
    assert not [name for name in ("numpy", "scipy", "polars", "matplotlib") if name in done.stderr]


@pytest.mark.parametrize(
    ("stretch", "limit", "code"),
    [
        (1.6, "never", 0),
        (1.6, "fail", 1),
        (1.6, "warn", 1),
        (0.6, "fail", 0),
        (0.6, "warn", 1),
        (1, "warn", 0),
    ],
)
def test_fail_on(call, tmp_path, stretch, limit, code):
    config = write_project(tmp_path, forecasts(stretch=stretch))
    assert call("run", config, "--format", "json", "--fail-on", limit, "--quiet") == (code, "")
    written = {path.name for path in (tmp_path / "reports" / "lab").iterdir()}
    assert written == {"results.json", "predictions", "corrections", "runs", ".reportgen"}


def test_bad_input_changes_nothing(call, tmp_path):
    config = write_project(tmp_path, forecasts())
    call("run", config, "--format", "json")
    before = snapshot(tmp_path / "reports")
    forecasts().with_columns(std=-1.0).write_csv(tmp_path / "data.csv")
    code, output = call("run", config, "--format", "json")
    assert code == 2
    assert "data.csv" in output
    assert snapshot(tmp_path / "reports") == before
    assert call("run", config, "--out", "new")[0] == 2
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "option", [("--format", "docx"), ("--fail-on", "often"), ("--out", "data.csv")]
)
def test_a_bad_option_is_refused(call, tmp_path, option):
    code, output = call("run", write_project(tmp_path, forecasts()), *option)
    assert code == 2
    assert option[1] in output


def test_failures_leave_the_rest_reported_on_the_first_page(call, tmp_path):
    broken = {
        "kind": "estimator",
        "class": "sklearn.linear_model.BayesianRidge",
        "params": {"tol": -1},
    }
    datasets = {name: {"path": f"{name}.csv", "target": "y"} for name in ("data", "lost")}
    config = write_project(
        tmp_path, forecasts(), {"good": GIVEN, "broken": broken}, datasets=datasets
    )
    code, output = call("run", config, "--format", "html", "--out", "out")
    statuses = [evaluation["status"] for evaluation in results_in(tmp_path / "out")["evaluations"]]
    assert (code, statuses) == (3, ["pass", "error", "error", "error"])
    first_page = (tmp_path / "out" / "report.html").read_text("utf-8").split('class="key"')[0]
    assert all(word in output and word in first_page for word in ("lost.csv", "tol"))


def test_without_pango_the_html_is_still_written(tmp_path):
    (tmp_path / "weasyprint.py").write_text("print('banner')\nraise OSError('no libpango')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = command(
        "run", write_project(tmp_path, forecasts()), "--out", tmp_path / "out", env=environment
    )
    assert done.returncode == 3
    assert "apt install" in done.stderr
    assert "banner" not in done.stdout + done.stderr
    assert "apt install" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_if_changed_repeats_the_status_without_a_run_or_numerical_imports(call, tmp_path):
    config = write_project(tmp_path, forecasts(stretch=2))
    arguments = ["run", str(config), "--format", "json", "--if-changed", "--fail-on", "fail"]

    def runs():
        return len(list((tmp_path / "reports" / "lab" / "runs").glob("20*")))

    assert call(*arguments)[0] == 1
    again = [sys.executable, "-X", "importtime", "-m", "reportgen", *arguments]
    done = subprocess.run(again, capture_output=True, text=True)
    assert (done.returncode, runs(), "numpy" in done.stderr) == (1, 1, False)
    forecasts().write_csv(tmp_path / "data.csv")
    assert (call(*arguments)[0], runs()) == (0, 2)
    (tmp_path / "look").mkdir()
    write_project(tmp_path, forecasts(), templates="look")
    assert (call(*arguments)[0], runs()) == (0, 3)
    (tmp_path / "look" / "record.html").write_text("")
    assert (call(*arguments)[0], runs()) == (0, 4)


@pytest.mark.parametrize(
    ("options", "form"),
    [
        (["--mean", "mean", "--std", "std"], "normal"),
        (["--lower", "low", "--upper", "high", "--level", "0.9"], "quantiles"),
        (["--quantiles", "0.05=low, 0.95=high"], "quantiles"),
        (["--samples", "low,mean,high"], "samples"),
    ],
)
def test_check_needs_no_config(call, tmp_path, options, form):
    forecasts().with_columns(low=pl.col("mean") - 1.6, high=pl.col("mean") + 1.6).write_csv(
        "mine.csv"
    )
    assert (
        call("check", tmp_path / "mine.csv", "--target", "y", *options, "--format", "json")[0] == 0
    )
    results = results_in(tmp_path / "reports" / "mine")
    assert results["evaluations"][0]["form"] == form
    assert results["record"]["command"].startswith("reportgen check mine.csv --target y --")


def test_init_writes_a_config_that_validates_and_runs_and_is_never_replaced(call, tmp_path):
    wave(30).with_columns(pl.when(pl.col("x") > 0.1).then("y"), lab=pl.lit("[red]")).write_csv(
        "t.csv"
    )
    assert call("init", "t.csv", "--target", "y")[0] == 0
    for arguments in (["validate", "t.yaml"], ["run", "t.yaml", "--format", "json"]):
        code, output = call(*arguments)
        assert (code, "Dropped 2 rows" in output, "Left out lab" in output) == (0, True, True)
    assert call("init", "t.csv", "--target", "y")[0] == 2


def test_validate_finds_a_model_that_cannot_run(call, tmp_path):
    code, output = call("validate", write_project(tmp_path, wave(), {"kind": "gp", "max_rows": 9}))
    assert code == 2
    assert "lab.yaml, line" in output


def test_the_schemas_describe_real_files(call, tmp_path):
    demo = ROOT / "configs" / "demo.yaml"
    call("run", demo, "--format", "json", "--out", "out")
    config_schema, results_schema = (
        json.loads(call("schema", *more)[1]) for more in ([], ["--results"])
    )
    jsonschema.validate(yaml.safe_load(demo.read_text("utf-8")), config_schema)
    jsonschema.validate(results_in(tmp_path / "out"), results_schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"datasets": {}, "modles": {}}, config_schema)


def test_names_are_not_terminal_markup(call, tmp_path):
    config = write_project(tmp_path, forecasts(), {"[bold]a[/x]": GIVEN})
    assert "[bold]a[/x]" in call("run", config, "--format", "json")[1]


def test_check_says_when_it_fits_a_model_itself(call, tmp_path):
    wave(30).write_csv("t.csv")
    output = call("check", "t.csv", "--target", "y", "--format", "html", "--format", "json")[1]
    page = (tmp_path / "reports" / "t" / "report.html").read_text("utf-8")
    assert all("No predictions were found in t.csv" in text for text in (output, page))


@pytest.mark.parametrize(
    "options", [["--features", "x", "--features", "2,6-lutidine"], ["--features", "x,2,6-lutidine"]]
)
def test_lists_add_up_and_names_keep_their_commas(call, tmp_path, options):
    wave(30).with_columns((pl.col("x") ** 2).alias("2,6-lutidine")).write_csv("t.csv")
    assert call("init", "t.csv", "--target", "y", *options, "--out", "new/t.yaml")[0] == 0
    config = yaml.safe_load((tmp_path / "new" / "t.yaml").read_text("utf-8"))
    assert config["datasets"]["t"]["features"] == ["x", "2,6-lutidine"]


def test_pairs_add_up():
    parsed = parsed_options({"where": ["h=1,place=Washington, DC", "h=2"], "quantiles": ["0.1=a"]})
    assert parsed == {
        "where": {"h": ["1", "2"], "place": "Washington, DC"},
        "quantiles": {0.1: "a"},
    }
    with pytest.raises(InputError, match=r"0\.1 twice"):
        parsed_options({"quantiles": ["0.1=a", ".1=b"]})


def test_a_correction_from_a_run_is_applied_to_new_rows(call, tmp_path):
    call("run", write_project(tmp_path, forecasts(400, stretch=2)), "--format", "json")
    pl.DataFrame({"mean": [5.0, -999], "std": [3.0, 3.0]}).write_csv("new.csv")
    arguments = ["reports/lab/corrections/d--m.json", "new.csv", "--missing", "-999"]
    code, output = call("apply", *arguments, "--out", "fixed.csv")
    assert (code, "fixed.csv" in output) == (0, True)
    assert pl.read_csv("fixed.csv")["std_calibrated"].to_list() == [pytest.approx(6, rel=0.1), None]


def test_a_pattern_of_files_with_outcomes_that_arrive_later(call, tmp_path):
    table = forecasts(120).with_row_index("key").with_columns(site=pl.col("key") % 2)
    (tmp_path / "days").mkdir()
    for day, rows in enumerate(table.drop("y").iter_slices(40)):
        rows.write_csv(f"days/{day}.csv")
    table.select("key", "y").head(100).write_csv("seen.csv")
    options = ["--outcomes", "seen.csv", "--where", "site=1", "--bounds", "-50,", "--id", "key"]
    assert call("init", "days/*.csv", "--target", "y", *options)[0] == 0
    keys = yaml.safe_load((tmp_path / "days.yaml").read_text("utf-8"))["datasets"]["days"]
    assert keys["outcomes"] == {"path": "seen.csv", "join": {"key": "key"}}
    assert (keys["path"], keys["bounds"], keys["id"]) == ("days/*.csv", [-50, None], "key")
    assert call("check", "days", "--target", "y", *options, "--format", "json")[0] == 0
    assert results_in(tmp_path / "reports" / "days")["evaluations"][0]["rows"] == 50
    assert "in quotes" in call("check", "days/0.csv", "days/1.csv", "--target", "y")[1]


def test_many_models_are_listed_by_verdict(call):
    models = (
        forecasts().with_columns(std=1 / (1 + at % 2), team=pl.lit(f"t{at}")) for at in range(20)
    )
    pl.concat(models).write_csv("teams.csv")
    output = call("check", "teams.csv", "--target", "y", "--format", "json")[1]
    assert len(output.splitlines()) < 15
    assert "t19" in next(line for line in output.splitlines() if "over-confident: " in line)


def test_a_closed_pipe_does_not_change_the_exit_code(tmp_path):
    arguments = [*COMMAND, "run", write_project(tmp_path, forecasts()), "--format", "json"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0


def test_a_log_hears_of_a_step_that_takes_long(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "SECONDS_BETWEEN_LOG_LINES", 0.01)
    with terminal.progress("Fitting") as progress:
        progress(2, 5)
        time.sleep(0.3)
    assert "Fitting: 2 of 5 steps are done." in capsys.readouterr().err
