"""Data as production keeps it: many files, late outcomes, several targets."""

import gzip
import sqlite3
import time

import numpy as np
import polars as pl
import pytest

from reportgen import InputError
from reportgen.config.loading import input_files, load_config
from reportgen.readers.formats import files
from reportgen.readers.loading import load_datasets
from reportgen.recognition.suggestion import suggest_config

NORMAL = {"kind": "predictions", "mean": "m", "std": "s"}
FORECASTS = "key,m,s\n" + "".join(f"{key:02},{key},1\n" for key in range(1, 5))


def observed(dataset):
    return dataset.given["m"].observations.observed.tolist()


def test_files_of_any_form_are_one_table(load, write, tmp_path):
    write("y,m,s\n1.5,1,1\n", "days/1.csv")
    write(gzip.compress(b"S;Y;M;extra\n1;2,5;2;a\n1;;2;b\n"), "days/2.csv.gz")
    pl.DataFrame({"y": [3], "m": [3], "s": [1]}).write_parquet(tmp_path / "days/3.parquet")
    write("y,m,s\n", "days/4.csv")
    write("y,m,s\n1.5,1,1\n", "days/5 copy of 1.csv")
    for stray in ("README.txt", "_SUCCESS", ".1.csv", "~$book.xlsx"):
        write("not data", f"days/{stray}")
    dataset = load(tmp_path / "days", NORMAL)
    given = dataset.given["m"]
    assert observed(dataset) == [1.5, 2.5, 3]
    assert given.forecast.mean.tolist() == [1, 2, 3]
    assert [(one.file, one.rows) for one in given.dropped] == [("2.csv.gz", [3])]
    assert "Did not read README.txt." in dataset.notes
    ids = given.observations.ids
    assert ids.categories[int(ids.values[2])] == "3.parquet, row 2"
    assert observed(load(tmp_path / "days/*.csv*", NORMAL)) == [1.5, 2.5]


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ("y,m,s\n1,1,1\n1,oops,1\n", r"b\.csv, column 'm', row 3: 'oops'"),
        ("outcome,m,s\n1,1,1\n", r"b\.csv: there is no column 'y'"),
        ("y,m,s\n(uM),(uM),(uM)\n1,1,1\n", "is in uM"),
    ],
)
def test_a_message_names_the_file_and_its_own_row(load, write, tmp_path, second, words):
    write("y,m,s\n(mM),(mM),(mM)\n" + "1,2,3\n" * 9, "days/a.csv")
    write(second, "days/b.csv")
    with pytest.raises(InputError, match=words):
        load(tmp_path / "days/*.csv", NORMAL)


def test_partitions_are_columns(load, tmp_path):
    frame = pl.DataFrame({"site": ["north", "a/b=c", "a/b=c"], "y": [1, 2, 3], "m": 0, "s": 1})
    for (site,), part in frame.partition_by("site", as_dict=True, include_key=False).items():
        folder = tmp_path / "set" / f"site={site.replace('/', '%2F').replace('=', '%3D')}"
        folder.mkdir(parents=True)
        part.write_parquet(folder / "part-0.parquet")
    assert observed(load(tmp_path / "set", NORMAL, where={"site": "a/b=c"})) == [2, 3]


def test_a_new_file_is_an_input_but_an_earlier_report_is_not(write, tmp_path):
    outcomes = {"path": str(write("key,y\n", "seen.csv")), "join": {"key": "key"}}
    dataset = {"path": str(tmp_path / "days"), "target": "y", "outcomes": outcomes}
    config = load_config({"datasets": {"d": dataset}, "models": {"m": NORMAL}})
    write(FORECASTS, "days/1.csv")
    write(FORECASTS, "days/report/d--m.csv")
    (tmp_path / "days/report/.reportgen").mkdir()
    assert [file.name for file in input_files(config)] == ["1.csv", "seen.csv"]
    write(FORECASTS, "days/2.csv")
    assert [file.name for file in input_files(config)] == ["1.csv", "2.csv", "seen.csv"]


def test_rows_without_an_outcome_are_waiting(load, write):
    seen = write("id,y,other\n3,30,a\n1,10,b\n9,90,c\n4,,d\n1,10,e\n", "seen.csv")
    dataset = load(FORECASTS, NORMAL, outcomes={"path": seen, "join": {"key": "id"}})
    assert observed(dataset) == [10, 30]
    assert [(one.waiting, one.rows) for one in dataset.given["m"].dropped] == [(True, [3, 5])]
    assert [file.name for file in dataset.files] == ["lab.csv", "seen.csv"]


@pytest.mark.parametrize(
    ("seen", "words"),
    [
        ("key,y\n1,10\n2,20\n1,11\n", "seen.csv, rows 2 and 4 .* multiply rows"),
        ("key,y\n7,10\n", "nothing matches"),
        ("key,y\n2,20\n1,oops\n", "seen.csv, column 'y', row 3"),
        ("key,y\n2,20\n1,101\n", "seen.csv, column 'y', row 3: .*bounds"),
    ],
)
def test_outcomes_that_cannot_be_joined(load, write, seen, words):
    outcomes = {"path": write(seen, "seen.csv"), "join": {"key": "key"}}
    with pytest.raises(InputError, match=words):
        load(FORECASTS, NORMAL, outcomes=outcomes, bounds=[0, 100])


def test_keys_that_one_table_tells_apart_stay_apart(load):
    table = {"key": ["a1", "A1", "01", "1"], "m": [0] * 4, "s": [1] * 4}
    seen = {"key": ["1", "01", "A1", "a1"], "y": [4, 3, 2, 1]}
    assert observed(load(table, NORMAL, outcomes={"path": seen, "join": {"key": "key"}})) == [
        1,
        2,
        3,
        4,
    ]


def test_the_latest_version_of_an_outcome_counts(load, write):
    seen = write("key,as_of,y\n1,2026-02-01,12\n1,2026-01-01,10\n2,2026-01-01,20\n", "seen.csv")
    dataset = load(FORECASTS, NORMAL, outcomes={"path": seen, "join": {"key": "key"}})
    assert observed(dataset) == [12, 20]
    assert "latest by as_of" in dataset.notes[-1]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"site": "NORTH"}, [1, 3]),
        ({"site": ["north", "south"], "dose": 0.5}, [1, 2]),
        ({"dose": 10}, [3]),
        ({"day": "2026-01-14"}, [2, 3]),
        ({"dry": True}, [1, 2]),
    ],
)
def test_where(load, where, kept):
    rows = [
        "north,0.50,1/13/2026,TRUE,1",
        "south,0.5,1/14/2026,TRUE,2",
        "north,10,1/14/2026,FALSE,3",
        "east,1,1/15/2026,FALSE,oops",
    ]
    text = "site,dose,day,dry,y,m,s\n" + "".join(f"{row},0,1\n" for row in rows)
    assert observed(load(text, NORMAL, where=where)) == kept


def test_a_choice_that_may_mean_one_label_or_two(load):
    text = "metal,y,m,s\nCo,1,1,1\nCO,2,1,1\n"
    with pytest.raises(InputError, match="'CO' and 'Co'"):
        load(text, NORMAL, where={"metal": "Co"})
    assert observed(load(text, NORMAL, where={"metal": "Co"}, categories=["metal"])) == [1]
    assert observed(load(text, NORMAL, where={"metal": ["Co", "CO"]})) == [1, 2]


def test_a_misspelt_choice_is_offered_the_right_one(load):
    with pytest.raises(InputError, match="Did you mean 'north'"):
        load("site,y,m,s\nnorth,1,1,1\n", NORMAL, where={"site": "nroth"})


def test_each_target_is_kept_out_of_the_others_features():
    x, a, b = np.random.default_rng(0).uniform(size=(3, 20))
    table = {"x": x, "a": a, "b": [None, *b[1:]], "m": x, "s": x}
    dataset = {"path": table, "target": ["a", "b"], "goal": "maximize"}
    dataset["per_target"] = {"b": {"goal": "minimize", "bounds": [0, None]}}
    models = {"gp": {"kind": "gp"}, "m": NORMAL | {"target": "b"}}
    first, second = load_datasets(load_config({"datasets": {"d": dataset}, "models": models}))
    assert [(one.name, one.config.goal, list(one.models)) for one in (first, second)] == [
        ("d-a", "maximize", ["gp"]),
        ("d-b", "minimize", ["gp", "m"]),
    ]
    rows = [one.training.observations for one in (first, second)]
    assert [([f.name for f in one.features], len(one)) for one in rows] == [
        (["x"], 20),
        (["x"], 19),
    ]
    assert rows[1].bounds == (0, np.inf)
    with pytest.raises(InputError, match="say which target"):
        load_config({"datasets": {"d": dataset}, "models": {"m": NORMAL}})


def test_formats_that_are_not_read_are_named(load, tmp_path):
    pl.DataFrame({"y": [1]}).write_ipc(tmp_path / "lab.dat")
    database = sqlite3.connect(tmp_path / "lab")
    database.execute("create table runs (y)")
    database.close()
    for name, words in (("lab.dat", "Feather"), ("lab", "SQLite")):
        with pytest.raises(InputError, match=f"{words}.*data frame"):
            load(tmp_path / name)


def test_a_file_that_unpacks_to_too_much_is_refused_early(load, write):
    bomb = write(gzip.compress(b"1,2\n" * 5_000_000) * 1000, "lab.csv.gz")
    start = time.process_time()
    with pytest.raises(InputError, match="unpacks to more than 4,000 MB"):
        load(bomb)
    assert time.process_time() - start < 5
    with pytest.raises(InputError, match="cut off"):
        load(write(gzip.compress(b"x,y\n1,2\n" * 99)[:-9], "lab.csv.gz"))


def test_what_is_judged_is_what_was_hashed(load, write, monkeypatch):
    path, read = write("y,m,s\n1,1,1\n"), files.read_delimited
    rewritten = iter([True])

    def read_then_rewrite(*arguments):
        table = read(*arguments)
        if next(rewritten, False):
            write("y,m,s\n1,1,1\n2,2,2\n")
        return table

    monkeypatch.setattr(files, "read_delimited", read_then_rewrite)
    dataset = load(path, NORMAL)
    assert observed(dataset) == [1, 2]
    assert dataset.files == load(path, NORMAL).files


@pytest.fixture
def reads(monkeypatch):
    """The text files that are parsed from now on."""
    paths, read = [], files.read_delimited
    monkeypatch.setattr(
        files, "read_delimited", lambda path, request: paths.append(path) or read(path, request)
    )
    return paths


def long_forecasts(store):
    days = np.datetime64("2026-01-01") + np.arange(200).astype("m8[D]")
    keys = enumerate((one, day) for one in store for day in days)
    rows = [f"{one},{day},{at},{at + 0.5},1" for at, (one, day) in keys]
    return "\n".join(["store,day,y,y_pred,y_std", *rows])


def test_a_table_is_parsed_once_between_recognising_and_judging_it(write, reads):
    config = suggest_config(write(long_forecasts("ab")), "y")
    load_datasets(load_config(config))
    assert len(reads) == 1
    load_datasets(load_config(config))
    assert len(reads) == 2  # Nothing stays in memory.


def test_a_table_that_changed_after_it_was_recognised_is_read_again(write):
    config = suggest_config(write(long_forecasts("ab")), "y")
    write(long_forecasts("cd"))
    [dataset] = load_datasets(load_config(config))
    assert dataset.given["predictions"].observations.series.categories == ("c", "d")


def test_codes_that_turn_out_to_name_series_keep_their_spelling(write):
    [dataset] = load_datasets(load_config(suggest_config(write(long_forecasts(["01", "02"])), "y")))
    assert dataset.given["predictions"].observations.series.categories == ("01", "02")
