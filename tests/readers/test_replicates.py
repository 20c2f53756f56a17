"""Rows of given predictions that share a forecast."""

import numpy as np
import pytest

import reportgen
from reportgen.readers.arrays import predictions_from_arrays


def triplicates(seed, shared=0.8):
    """A right model, whose error has this share of its variance in common within a sample."""
    rng = np.random.default_rng(seed)
    mean = np.repeat(rng.uniform(0, 50, 40), 3)
    common, own = np.repeat(rng.normal(size=40), 3), rng.normal(size=120)
    return {"observed": mean + shared**0.5 * common + (1 - shared) ** 0.5 * own, "mean": mean}


def test_a_right_model_on_triplicates_seldom_alarms():
    statuses = [reportgen.assess(**triplicates(seed), std=1).status for seed in range(20)]
    assert sum(status in ("warn", "fail") for status in statuses) <= 2


@pytest.mark.parametrize(("size", "allowed"), [(1, range(3)), (3, range(18, 21))])
def test_a_few_samples_measured_many_times_alarm_only_if_they_are_far_off(size, allowed):
    rng, sample = np.random.default_rng(0), np.repeat(np.arange(6), 10)

    def alarms():
        mean = rng.uniform(0, 20, 6)[sample]
        errors = rng.normal(0, 0.9 * size, 6)[sample] + rng.normal(0, 0.436, 60)
        return reportgen.assess(mean + errors, mean=mean, std=1).status in ("warn", "fail")

    assert sum(alarms() for _ in range(20)) in allowed


def test_only_rows_that_share_errors_and_named_features_are_grouped():
    def groups(rows, **keys):
        return predictions_from_arrays(**rows, std=1, **keys).observations.groups

    assert np.bincount(groups(triplicates(0))).tolist() == [3] * 40
    assert groups(triplicates(0, shared=0)) is None
    assert groups(triplicates(0), features={"x": np.arange(120)}) is None


@pytest.mark.parametrize(("catalysts", "levels", "repeats"), [(2, 2, 50), (4, 6, 8)])
def test_a_fault_in_a_replicated_design_is_still_found(catalysts, levels, repeats):
    catalyst, level, _ = np.indices((catalysts, levels, repeats)).reshape(3, -1)
    mean = 10 * catalyst + 1.7 * level
    keys = {"mean": mean, "std": 1, "features": {"c": np.array(list("pqrs"))[catalyst], "t": level}}
    draws = mean + np.random.default_rng(0).normal(size=(10, len(level)))

    def alarms(offset):
        found = (reportgen.assess(one + offset, **keys) for one in draws)
        return sum(one.status in ("warn", "fail") for one in found)

    assert alarms(0) <= 2
    assert alarms(1.2 * ((catalyst == 1) - 1 / catalysts)) >= 8
