import pandas as pd
import pytest
from sklearn.metrics import mean_pinball_loss

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.readers.loading import load_datasets

JOIN = {"target_end_date": "date", "location": "location"}
TRUTH = "date,location,y\n" + "".join(f"1/14/2023,{place},{10 * place}\n" for place in range(1, 7))
HEADER = "target,location,target_end_date,output_type,output_type_id,value\n"


def forecasts(places, kind="quantile", ids=(0.1, 0.9), target="flu"):
    return "".join(
        f"{target},{place:02},2023-01-14,{kind},{one},{place + at}\n"
        for place in places
        for at, one in enumerate(ids)
    )


@pytest.fixture
def hub(load, write):
    def hub(rows, truth=TRUTH, header=HEADER, **keys):
        path = write(header + rows, "team/week.csv").with_name("*.csv")
        return load(truth, {"kind": "hub", "path": path, "join": JOIN, **keys}).given["m"]

    return hub


def test_the_published_scores_are_reproduced(load, real_data):
    folder, keys = real_data / "flu_hub", []
    for scores in pd.read_csv(folder / "scores.csv").itertuples():
        path = folder / "model-output" / scores.model_id / "*.csv"
        model = {"kind": "hub", "path": path, "join": JOIN, "where": {"target": "wk inc flu hosp"}}
        given = load(folder / "truth.csv", model, target="observation").given["m"]
        observed, quantile = given.observations.observed, given.forecast.quantile
        losses = [
            mean_pinball_loss(observed, quantile(at), alpha=at) for at in given.forecast.levels
        ]
        assert 2 * sum(losses) / len(losses) == pytest.approx(scores.wis, rel=1e-12)
        held = (quantile(0.025) <= observed) & (observed <= quantile(0.975))
        assert held.mean() == scores.interval_coverage_95
        assert [one.name for one in given.observations.features] == ["horizon", "location"]
        assert given.observations.groups is None
        keys.append(set(given.keys))
    assert keys[0] == keys[1] == keys[2]
    assert len(keys[0]) == 32


def test_dates_and_codes_join_across_spellings(hub):
    given = hub(forecasts([5, 4, 3, 2, 1, 72]) + forecasts([1], "pmf", ["high"]))
    assert given.observations.observed.tolist() == [10, 20, 30, 40, 50]
    assert given.observations.rows.tolist() == [2, 3, 4, 5, 6]
    assert given.forecast.values[:, 0].tolist() == [1, 2, 3, 4, 5]
    assert len(given.observations.series.categories) - 1 == 5
    assert given.observations.order.is_date
    assert [(one.count, one.rows) for one in given.dropped] == [(1, [12])]


def test_keys_match_the_same_task(hub):
    assert hub(forecasts([1, 2])).keys[1] == hub(forecasts([2, 3])).keys[0]


def test_uneven_levels_are_reported(hub):
    given = hub(forecasts([1, 2]) + forecasts([3], ids=(0.1, 0.5, 0.9)) + forecasts([4], ids=[0.1]))
    assert given.forecast.levels.tolist() == [0.1, 0.9]
    assert "0.5" in given.notes[0]
    assert [(one.reason, one.rows) for one in given.dropped] == [("a quantile is missing", [9])]


def test_samples_are_used_when_chosen(hub):
    rows = forecasts([1]) + forecasts([1], "sample", "abc") + forecasts([2], "sample", "def")
    assert hub(rows).forecast.form == "quantiles"
    samples = hub(rows, where={"output_type": "sample"}).forecast.samples
    assert samples.tolist() == [[1, 2, 3], [2, 3, 4]]


def test_the_older_layout(hub):
    rows = forecasts([1], target="1 wk ahead inc death") + forecasts([1], "point", ["NA"])
    header = "target,location,target_end_date,type,quantile,value\n"
    assert hub(rows, header=header, where={"target": "inc death"}).forecast.values.tolist() == [
        [1, 2]
    ]


@pytest.mark.parametrize(
    ("rows", "keys", "words"),
    [
        (forecasts([1]) * 2, {}, "row 2 and week.csv, row 4"),
        (forecasts([1]) + forecasts([1], target="covid"), {}, "where: {target: covid}"),
        (forecasts([1]), {"where": {"target": "flue"}}, "Did you mean 'flu'"),
        (forecasts([1], ids=[10, 90]), {}, "write 0.9"),
        (forecasts([1], "mean", ["NA"]), {}, "only mean"),
        (forecasts([72]), {}, "nothing matches"),
        (forecasts([1]), {"truth": TRUTH + "1/14/2023,1,11\n"}, "rows 2 and 8"),
        (forecasts([1]), {"path": "nowhere/*.csv"}, "no file matches"),
    ],
)
def test_refusals(hub, rows, keys, words):
    with pytest.raises(InputError, match=words):
        hub(rows, **keys)


def test_places_cannot_share_a_truth_but_horizons_and_scenarios_can(hub):
    keys = {"truth": "date,y\n2023-01-14,7\n", "join": {"target_end_date": "date"}}
    with pytest.raises(InputError, match=r"differ in location.*where: \{location: 01\}.*join"):
        hub(forecasts([1, 2]), **keys)
    assert len(hub(forecasts([1, 2]), where={"location": "2"}, **keys).observations) == 1
    for name in ("horizon", "scenario_id"):
        header = HEADER.replace("location", name)
        assert len(hub(forecasts([1, 2]), header=header, **keys).observations) == 2


@pytest.mark.parametrize(
    ("forecast", "measured", "fits"),
    [
        ("inc", "death", False),
        ("wk inc flu hosp", "wk inc covid hosp", False),
        ("wk inc flu hosp rate", "wk inc flu hosp", False),
        ("wk inc flu hosp", "Flu hospitalizations", True),
        ("1 wk ahead inc death", "deaths", True),
    ],
)
def test_the_truth_must_be_of_the_same_target(hub, forecast, measured, fits):
    truth = f"date,location,target,y\n2023-01-14,1,{measured},7\n"
    if fits:
        given = hub(forecasts([1], target=forecast), truth + "2023-01-14,1,cases,8\n")
        assert given.observations.observed.tolist() == [7]
    else:
        with pytest.raises(InputError, match=f"has only '{measured}'"):
            hub(forecasts([1], target=forecast), truth)


def test_where_may_list_values(hub):
    given = hub(forecasts([1, 2, 3]), where={"location": [1, 3]})
    assert given.observations.observed.tolist() == [10, 30]


def test_dropped_forecasts_are_named_in_their_own_files(hub, write):
    places = range(70, 77)
    for place in places:
        write(HEADER + forecasts([place], ids=[0.1]), f"team/{place}.csv")
    truth = TRUTH + "".join(f"1/14/2023,{place},35\n" for place in places)
    waiting, *gaps = hub(forecasts(range(1, 10)), truth).dropped
    assert waiting.in_words() == (
        "3 rows waiting for an outcome, as y is not yet in lab.csv: rows 14, 16 and 18 of week.csv."
    )
    assert [(one.file, one.rows) for one in gaps[-2:]] == [("74.csv", [2]), ("2 other files", [])]


def test_a_whole_hub_is_one_entry(write, tmp_path):
    write(HEADER + forecasts([1, 2]), "hub/model-output/a-one/2023-01-07-a-one.csv")
    write(HEADER + forecasts([2, 3]), "hub/model-output/b-two/2023-01-07-b-two.csv")
    write(HEADER + forecasts([1], target="covid"), "hub/model-output/other/week.csv")
    write(HEADER + forecasts([1], ids=[10, 90]), "hub/model-output/broken/week.csv")
    truth = write(TRUTH, "hub/target-data/truth.csv")
    for path in ("hub", "hub/model-output", "hub/model-output/*/*.csv"):
        entry = {"kind": "hub", "path": tmp_path / path, "join": JOIN, "where": {"target": "flu"}}
        config = {"datasets": {"d": {"path": truth, "target": "y"}}, "models": {"all": entry}}
        dataset = load_datasets(load_config(config))[0]
        assert list(dataset.models) == ["a-one", "b-two", "broken"]
        assert dataset.given["a-one"].keys[1] == dataset.given["b-two"].keys[0]
        assert isinstance(dataset.given["broken"], InputError)
        assert "from other" in dataset.notes[-1]


@pytest.mark.parametrize(("target", "observed"), [("cases", [8, 9]), ("wk inc cases", [14, 21])])
def test_the_target_date_is_derived_from_the_origin(hub, target, observed):
    truth = "date,y\n" + "".join(f"2023-01-{day:02},{day}\n" for day in range(1, 29))
    rows = "".join(f"{target},2023-01-07,{h},quantile,{q},1\n" for h in (1, 2) for q in (0.1, 0.9))
    header = "target,origin_date,horizon,output_type,output_type_id,value\n"
    given = hub(rows, truth, header, join={"origin_date": "date"}).observations
    assert given.observed.tolist() == observed
    assert given.horizon.values.tolist() == [1, 2]


def test_the_latest_partition_of_the_truth_counts(hub, write, tmp_path):
    write(TRUTH, "truth/as_of=2023-01-15/part.csv")
    write("date,location,y\n2023-01-14,01,11\n", "truth/as_of=2023-01-22/part.csv")
    given = hub(forecasts([1, 2]), tmp_path / "truth")
    assert given.observations.observed.tolist() == [11, 20]
    assert "as_of" in given.notes[-1]
