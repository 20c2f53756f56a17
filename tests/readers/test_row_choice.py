"""A config, like `check`, judges neither unfinished trials nor a model's training rows."""

import numpy as np
import pytest

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.readers.loading import load_datasets

X = np.linspace(0, 1, 40)
Y = 3 + np.sin(9 * X)
DONE = np.arange(40) % 10 > 0
TRIALS = {
    "trial_index": range(40),
    "arm_name": [f"{at}_0" for at in range(40)],
    "trial_status": np.where(DONE, "COMPLETED", "ABANDONED"),
    "x": X,
    "y": Y * DONE,
}
SPLIT = {"set": ["train", "test"] * 20, "x": X, "y": Y, "m": Y + 0.1, "s": np.ones(40)}
GIVEN = {"kind": "predictions", "mean": "m", "std": "s"}


def test_abandoned_trials_are_neither_fitted_nor_tested_on(load):
    dataset = load(TRIALS, test=TRIALS | {"x": X + 0.01})
    assert dataset.training.observations.observed == pytest.approx(Y[DONE])
    assert dataset.training.test.observed == pytest.approx(Y[DONE])
    assert "36 of 40 rows where trial_status is COMPLETED" in dataset.notes[0]


def test_where_takes_the_choice_over(load):
    dataset = load(TRIALS, where={"trial_status": ["COMPLETED", "ABANDONED"]})
    assert len(dataset.training.observations) == 40


def test_a_fit_uses_the_rows_that_given_predictions_were_learnt_from():
    models = {"theirs": GIVEN, "ours": {"kind": "gp"}}
    config = {"datasets": {"lab": {"path": SPLIT, "target": "y"}}, "models": models}
    [dataset] = load_datasets(load_config(config))
    assert dataset.given["theirs"].observations.observed == pytest.approx(Y[1::2])
    assert len(dataset.training.observations) == 40


def test_the_parts_of_a_split_can_be_judged_one_by_one():
    models = {"m": GIVEN | {"by": "set"}}
    config = {"datasets": {"lab": {"path": SPLIT, "target": "y"}}, "models": models}
    assert list(load_datasets(load_config(config))[0].given) == ["test", "train"]


def test_a_flag_that_may_mean_something_else_is_asked_about(load):
    table = {"training": [0, 1] * 20, "y": Y, "m": Y + 0.1, "s": np.ones(40)}
    with pytest.raises(InputError, match=r"--where training=0\. .* --where training=0,training=1"):
        load(table, GIVEN)
    assert len(load(table, GIVEN, where={"training": [0, 1]}).given["m"].observations) == 40


@pytest.mark.parametrize(
    "states", [("TrialStatus.COMPLETED", "TrialStatus.FAILED"), ("COMPLETED", "EARLY_STOPPED")]
)
def test_unfinished_trials_are_known_however_they_were_exported(load, states):
    table = TRIALS | {"trial_status": np.where(DONE, *states)}
    del table["arm_name"]
    assert load(table).training.observations.observed == pytest.approx(Y[DONE])


def test_several_metrics_in_one_column_are_not_fitted_as_one(load):
    table = {"metric_name": ["cost", "yield"] * 20, "x": X, "y": Y * np.tile([900, 1], 20)}
    with pytest.raises(InputError, match="--where metric_name=cost"):
        load(table)
    rows = load(table, where={"metric_name": "yield"}).training.observations
    assert rows.observed == pytest.approx(Y[1::2])
