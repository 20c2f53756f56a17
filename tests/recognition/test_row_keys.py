"""Which rows `check` judges, and how it takes them to hang together."""

import numpy as np
import pandas as pd
import pytest

from reportgen import InputError

RNG = np.random.default_rng(0)
ROWS = 60
X = RNG.uniform(size=ROWS)
Y = 10 * X + RNG.normal(size=ROWS)
GIVEN = {"y": Y, "y_pred": 10 * X, "y_std": np.ones(ROWS)}
DAYS = pd.date_range("2026-01-01", periods=ROWS)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("Teil", ["Training", "validation", "Test"]),
        ("sample", ["in-sample", "in-sample", "new"]),
        ("is_train", [True, True, False]),
        ("is_test", [0, 0, 1]),
    ],
)
def test_training_rows_are_not_judged(checked, name, labels):
    dataset = checked({name: np.repeat(labels, 20), **GIVEN})
    assert dataset.given["predictions"].observations.observed == pytest.approx(Y[40:])


def test_where_overrides_the_choice_of_rows(checked):
    dataset = checked({"set": ["train", "test"] * 30, **GIVEN}, where={"set": "train"})
    assert dataset.given["predictions"].observations.observed == pytest.approx(Y[::2])


def test_abandoned_trials_and_their_status_are_not_fitted(checked):
    done = np.arange(ROWS) % 10 > 0
    columns = {
        "trial_index": range(ROWS),
        "arm_name": [f"{at}_0" for at in range(ROWS)],
        "trial_status": np.where(done, "COMPLETED", "ABANDONED"),
        "generation_node": ["Sobol"] * 10 + ["MBM"] * 50,
    }
    observations = checked({**columns, "y": Y * done, "x": X}).training.observations
    assert observations.observed == pytest.approx(Y[done])
    assert [feature.name for feature in observations.features] == ["x"]


def test_baybes_batches_are_the_order_and_the_newest_is_kept(checked):
    batch = np.arange(ROWS) // 10 + 1
    columns = {"x": X, "y": Y, "BatchNr": batch, "FitNr": np.where(batch < 6, batch, np.nan)}
    observations = checked(columns).training.observations
    assert (len(observations), observations.order.name) == (ROWS, "BatchNr")


@pytest.mark.parametrize(
    "options", [{}, {"features": ["Verfahren"]}, {"mean": "y_pred", "std": "y_std"}]
)
def test_stacked_models_are_judged_one_by_one(checked, options):
    models = [pd.DataFrame(GIVEN).assign(Verfahren=name) for name in ("alt", "neu")]
    given = checked(pd.concat(models).iloc[1:], **options).given
    assert {name: len(one.observations) for name, one in given.items()} == {"alt": 59, "neu": 60}


def test_models_of_car_are_not_stacked(checked):
    assert list(checked({"model": ["coupe", "van"] * 30, **GIVEN}).given) == ["predictions"]


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"Tag": DAYS}, {"order": "Tag"}),
        (
            {"week": DAYS[:20].repeat(3), "shop": [4, 7, 9] * 20},
            {"order": "week", "series": "shop"},
        ),
        (
            {"issue_date": DAYS[:30].repeat(2), "day": DAYS, "lead": [1, 2] * 30},
            {"order": "day", "horizon": "lead"},
        ),
        ({"made": DAYS, "sold": DAYS[::-1]}, {}),
        ({"day": [None, *DAYS[1:]]}, {}),
    ],
)
def test_an_obvious_date_is_the_order(suggest, columns, keys):
    dataset = suggest(columns | GIVEN)["datasets"]["lab"]
    assert {key: dataset[key] for key in dataset.keys() - {"path", "target"}} == keys


def test_failed_runs_with_one_value_are_asked_about(checked):
    done = np.arange(ROWS) % 10 > 0
    columns = {"job": np.where(done, "ok", "crashed"), "x": X, "y": Y * done}
    with pytest.raises(InputError, match=r"--where job=ok\. .* --where job=ok,job=crashed"):
        checked(columns)
    assert len(checked(columns, where={"job": "ok"}).training.observations) == 54


@pytest.mark.parametrize("labels", [["history", "maths"], ["sales", "training"]])
def test_a_label_that_only_sounds_like_training_drops_no_row(checked, labels):
    assert len(checked({"unit": labels * 30, **GIVEN}).given["predictions"].observations) == ROWS


def test_dates_that_could_be_read_in_two_ways_are_asked_about(suggest):
    months = pd.date_range("2020-01-01", periods=ROWS, freq="MS").strftime("%d/%m/%Y")
    with pytest.raises(InputError, match="--dates"):
        suggest({"month": months, **GIVEN})
    assert suggest({"month": months, **GIVEN}, dates="day-first")["datasets"]["lab"]["order"]


@pytest.mark.parametrize("days", [DAYS, 46023 + np.arange(ROWS), DAYS.strftime("%Y%m%d")])
@pytest.mark.parametrize("remark", [[], [{"Shop": "provisional"}]])
def test_a_panel_is_found_despite_numbered_dates_and_a_remark(checked, days, remark):
    panel = {"Shop": ["a", "b"] * 30, "Date": np.repeat(days[:30], 2), **GIVEN}
    table = pd.concat([pd.DataFrame(panel), pd.DataFrame(remark)])
    rows = checked(table).given["predictions"].observations
    assert (len(rows), rows.order.name, rows.series.name) == (ROWS, "Date", "Shop")


def test_months_that_start_again_are_no_order(checked):
    rows = checked({"Month": np.arange(ROWS) % 12 + 1, **GIVEN}).given["predictions"].observations
    assert rows.order is None
