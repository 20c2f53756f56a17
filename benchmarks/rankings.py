"""How often rankings, sigma's ranges and the rows to look at again are right, in simulation.

python -m benchmarks.rankings [TRIALS]
"""

import sys
from functools import partial

import numpy as np
from scipy import stats

from reportgen.analysis.comparison.field import Entrant
from reportgen.analysis.comparison.ranking import compare
from reportgen.analysis.sigma_ranking import rank_sigma
from reportgen.analysis.suspects import find_suspects
from reportgen.readers.arrays import predictions_from_arrays

LEVELS = [0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95]


def ranked(observed, forecasts, **labels):
    entrants = {
        name: Entrant(predictions_from_arrays(observed, mean=mean, std=std, **labels))
        for name, (mean, std) in forecasts.items()
    }
    return compare(entrants).comparison


def equal_models(rng, rows, replicates=1, models=2, tails=100):
    units = np.arange(rows) // replicates
    observed = rng.normal(size=rows)
    forecasts = {
        str(name): (0.5 * stats.t.rvs(tails, size=rows, random_state=rng)[units], np.ones(rows))
        for name in range(models)
    }
    return ranked(observed, forecasts, **({"groups": units} if replicates > 1 else {}))


def panel(rng, series=30, steps=30, worse=(1, 1), shared=0.0, memory=0.0):
    """Series of sizes 1 to 1,000. The errors of model b are `worse` times those of a: the first
    factor in most series, and the second in the largest tenth. `shared` is the share of each
    model's error variance that a date has in common, and `memory` carries it to the next date.
    """
    sizes = np.geomspace(1, 1000, series)[:, None]
    factors = np.where(np.arange(series) < 0.9 * series, *worse)[:, None]

    def errors():
        shocks = rng.normal(size=steps)
        for step in range(1, steps):
            shocks[step] = memory * shocks[step - 1] + np.sqrt(1 - memory**2) * shocks[step]
        return np.sqrt(shared) * shocks + np.sqrt(1 - shared) * rng.normal(size=(series, steps))

    observed = sizes * (20 + errors().cumsum(axis=1))
    common = errors()
    forecasts = {
        name: (
            (observed + std * (common + errors()) / np.sqrt(2)).ravel(),
            np.repeat(std, steps),
        )
        for name, std in (("b", sizes * factors), ("a", sizes))
    }
    names, order = np.divmod(np.arange(series * steps), steps)
    return ranked(observed.ravel(), forecasts, series=names, order=order)


def perfect(rng, rows, form, stretch=1.0, slip=0.0, replicates=1):
    """A right forecast with a varying sigma, unless errors are stretched or row 0 has slipped."""
    x = rng.uniform(size=rows)[np.arange(rows) // replicates]
    mean, sigma = 10 * x, np.exp(1.5 * x)
    observed = mean + sigma * stretch * rng.normal(size=rows)
    forecast = {"mean": mean, "std": sigma}
    if form == "quantiles":
        forecast = {"quantiles": {level: stats.norm.ppf(level, mean, sigma) for level in LEVELS}}
    elif form == "skewed quantiles":
        law = stats.lognorm(0.7, scale=sigma)
        observed = law.rvs(random_state=rng)
        forecast = {"quantiles": {level: law.ppf(level) for level in LEVELS}}
    elif form == "counts":
        law = stats.poisson(4 * x + 0.2)
        observed, forecast = law.rvs(random_state=rng), {"distribution": law}
    elif form.endswith("members"):
        forecast = {"samples": rng.normal(mean, sigma, (int(form.split()[0]), rows)).T}
    if slip:
        observed[0] = mean[0] + slip * stretch * sigma[0]
    return predictions_from_arrays(observed, features={"x": x}, **forecast)


def inside_ranges(predictions):
    ranking = rank_sigma(predictions, len(predictions.keys))
    measures = ranking.spearman, ranking.ence, ranking.gain
    return [m.perfect[0] <= m.value <= m.perfect[1] for m in measures]


def lists_any(predictions):
    found = find_suspects(predictions, knows_all_inputs=True)
    return bool(found.missed or found.disagreed)


EQUAL = {
    "20 rows": partial(equal_models, rows=20),
    "200 rows": partial(equal_models, rows=200),
    "200 rows, heavy tails": partial(equal_models, rows=200, tails=2),
    "200 rows in groups of 5": partial(equal_models, rows=200, replicates=5),
    "200 rows, 8 models": partial(equal_models, rows=200, models=8),
    "30 series, 30 dates": panel,
    "4 series, 30 dates": partial(panel, series=4),
    "30 series, 4 dates, shared shocks": partial(panel, steps=4, shared=0.3),
    "30 series, 30 dates, shared shocks": partial(panel, shared=0.3),
    "The same, correlated at 0.7": partial(panel, shared=0.3, memory=0.7),
}
FORMS = ["normal", "quantiles", "skewed quantiles", "counts", "5 members", "50 members"]


def main(trials=400):
    rng = np.random.default_rng(1)

    def rate(trial):
        return np.mean([trial() for _ in range(trials)], axis=0)

    print("One of several equal models is called the winner:")
    for name, case in EQUAL.items():
        print(f"  {name}: {rate(lambda case=case: case(rng).winner is not None):.1%}")
    for shared in (0, 0.3):
        right = rate(lambda s=shared: panel(rng, worse=(1.25, 0.8), shared=s).recommended == "a")
        print(f"Better in 27 of 30 series, {shared:.0%} shared, is recommended: {right:.1%}")
    print("A perfect model: Spearman, ENCE and gain inside their ranges; any row listed")
    for form in FORMS:
        inside = rate(lambda form=form: inside_ranges(perfect(rng, 100, form)))
        listed = rate(lambda form=form: lists_any(perfect(rng, 100, form, replicates=2)))
        print(f"  {form}: {np.round(100 * inside)}; {listed:.1%}")
    for form in FORMS[:2]:
        listed = rate(lambda form=form: lists_any(perfect(rng, 100, form, 3, replicates=2)))
        print(f"Errors 3 times too large, {form}: any row listed in {listed:.1%}")
    for form, slip in (("normal", 5), ("quantiles", 8), ("50 members", 12)):
        found = rate(lambda f=form, s=slip: lists_any(perfect(rng, 100, f, slip=s)))
        print(f"A slip of {slip} sigmas, {form}: found in {found:.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
