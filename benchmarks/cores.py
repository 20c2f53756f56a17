"""Time the two numerical cores beside their peers, on one thread, and check that they agree.

python -m benchmarks.cores [--quick]

Times are CPU seconds. The comparison with R needs Rscript and its quantreg package.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from statsmodels.regression.quantile_regression import QuantReg
from threadpoolctl import threadpool_limits

from reportgen import GaussianProcess, LinearQuantiles
from reportgen.arrays import Floats
from reportgen.config.model_base import DEFAULT_LEVELS

PROCESS_SIZES = [(30, 3), (100, 1), (100, 2), (100, 6), (300, 6), (600, 6), (1000, 6)]
QUANTILE_ROWS, QUANTILE_COLUMNS = 100_000, 10


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The best of up to five runs, stopping after a second."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 1:
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def show(work: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{work:<40}{ours:8.3f} s   {peer:<14}{theirs:8.3f} s{theirs / ours:7.1f}x", flush=True)


def gaussian_process(rows: int, inputs: int) -> None:
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, inputs))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = np.sin(X * np.linspace(1.5, 0.5, inputs)).sum(axis=1) + 0.2 * random.normal(size=rows)
    kernel = ConstantKernel() * Matern(np.ones(inputs), nu=2.5) + WhiteKernel()
    theirs, peer = timed(lambda: GaussianProcessRegressor(kernel, normalize_y=True).fit(X, y))
    ours, model = timed(lambda: GaussianProcess(priors=False).fit(X, y))

    new = random.normal(size=(100, inputs))
    forecast, (mean, std) = model.predict(new), peer.predict(new, return_std=True)
    np.testing.assert_allclose(model.log_likelihood, peer.log_marginal_likelihood_value_, atol=1e-3)
    np.testing.assert_allclose((forecast.mean - mean) / std, 0, atol=0.01)
    np.testing.assert_allclose(forecast.std, std, rtol=0.01)
    show(f"Gaussian process, {rows:,} x {inputs}", ours, "scikit-learn", theirs)


def with_statsmodels(design: Floats, y: Floats, levels: list[float]) -> tuple[float, Floats]:
    return timed(lambda: np.array([QuantReg(y, design).fit(level).params for level in levels]))


def with_r(design: Floats, y: Floats, levels: list[float]) -> tuple[float, Floats]:
    script = Path(__file__).with_name("quantreg.R")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        np.column_stack([y, design]).T.tofile(path)
        command = ["Rscript", script, path, str(len(y)), *map(str, levels)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seconds, *coefficients = map(float, output.split())
    return seconds, np.reshape(coefficients, (len(levels), -1))


def linear_quantiles(levels: list[float]) -> None:
    random = np.random.default_rng(0)
    X = random.uniform(size=(QUANTILE_ROWS, QUANTILE_COLUMNS))
    y = X @ random.normal(size=QUANTILE_COLUMNS) + (0.5 + X[:, 0]) * random.normal(size=len(X))
    design = np.column_stack([np.ones(len(y)), X])

    def loss(coefficients: Floats) -> Floats:
        residuals = y[:, None] - design @ coefficients.T
        return (residuals * (np.array(levels) - (residuals < 0))).sum(axis=0)

    ours, model = timed(partial(LinearQuantiles(levels).fit, X, y))
    peers = {"statsmodels": with_statsmodels}
    if shutil.which("Rscript"):
        peers["R quantreg pfn"] = with_r
    for name, fit in peers.items():
        theirs, coefficients = fit(design, y, levels)
        # The peers stop short of the optimum, so their loss may be a little higher, never lower.
        excess = loss(coefficients) / loss(model.coefficients) - 1
        assert (excess > -1e-12).all() and (excess < 1e-6).all(), excess
        show(f"Quantiles, {len(X):,} x {X.shape[1]}, levels: {len(levels)}", ours, name, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the largest cases")
    quick = parser.parse_args().quick
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for rows, inputs in PROCESS_SIZES[: 5 if quick else None]:
            gaussian_process(rows, inputs)
        linear_quantiles([0.5])
        if not quick:
            linear_quantiles(list(DEFAULT_LEVELS))


if __name__ == "__main__":
    main()
