import pickle
import warnings

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sklearn_kernels

from reportgen import GaussianProcess, InputError
from reportgen.models.gp.kernels import KERNELS
from reportgen.models.gp.likelihood import Posterior, TrainingSet
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Feature


def simulate(rows, inputs, seed=0, noise=0.2, function=lambda X: np.sin(5 * X[:, 0]) + X[:, -1]):
    random = np.random.default_rng(seed)
    X = random.uniform(size=(rows, inputs))
    return X, function(X) + noise * random.normal(size=rows)


def z_values(forecast, y):
    return (y - forecast.mean) / forecast.std


@pytest.mark.parametrize("replicates", [1, 3])
@pytest.mark.parametrize(
    ("kernel", "inputs", "peer_kernel"),
    [
        ("matern12", 2, sklearn_kernels.Matern([0.3, 0.3], nu=0.5)),
        ("matern32", 2, sklearn_kernels.Matern([0.3, 0.3], nu=1.5)),
        ("matern52", 2, sklearn_kernels.Matern([0.3, 0.3], nu=2.5)),
        ("rbf", 2, sklearn_kernels.RBF([0.3, 0.3])),
        ("rational_quadratic", 1, sklearn_kernels.RationalQuadratic()),
    ],
)
def test_without_priors_it_agrees_with_scikit_learn(kernel, inputs, peer_kernel, replicates):
    X, y = simulate(90 // replicates, inputs, function=lambda X: np.sin(5 * X).sum(axis=1))
    X, y = (
        X.repeat(replicates, axis=0),
        y.repeat(replicates) + simulate(90, 1, 1, 1, lambda X: 0)[1] / 5,
    )
    full_kernel = sklearn_kernels.ConstantKernel() * peer_kernel + sklearn_kernels.WhiteKernel(0.1)
    with warnings.catch_warnings(action="ignore"):
        peer = GaussianProcessRegressor(full_kernel, normalize_y=True).fit(X, y)
    model = GaussianProcess(kernel, priors=False).fit(X, y)
    new, _ = simulate(600, inputs, seed=2)
    mean, std = peer.predict(new, return_std=True)
    assert model.log_likelihood == pytest.approx(peer.log_marginal_likelihood_value_, abs=1e-3)
    assert model.predict(new).mean == pytest.approx(mean, abs=2e-3)
    assert model.predict(new).std == pytest.approx(std, rel=1e-3)


@pytest.fixture
def mixed_rows():
    """A number and a category, with replicates whose stated noise is sometimes the same."""
    random = np.random.default_rng(0)
    table = np.column_stack([random.integers(0, 25, 200) / 10, random.integers(0, 4, 200)])
    y, stated = random.normal(size=200), random.choice([0.1, 0.3], 200)
    encoder = Encoder.learn((Feature("x", table[:, 0]), Feature("c", table[:, 1], tuple("abcd"))))
    return table, y, stated, TrainingSet.of(table, encoder, y, stated)


def test_the_likelihood_is_that_of_all_the_rows(mixed_rows):
    table, y, stated, data = mixed_rows
    number, category = table.T
    squared = (np.subtract.outer(number, number) / 0.7) ** 2 + (category[:, None] != category) / 4
    covariance = 1.5 * np.exp(-squared / 2) + np.diag(0.2 + stated)
    posterior = Posterior(data, KERNELS["rbf"], np.log([1.5, 0.2, 0.7, 2]))
    assert len(data.means) < len(y)
    assert posterior.log_likelihood == pytest.approx(multivariate_normal(cov=covariance).logpdf(y))


@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_the_gradient_matches_finite_differences(mixed_rows, kernel):
    data = mixed_rows[-1]
    at = np.log([1.5, 0.2, 0.7, 2, *[1.3] * kernel.shape_parameters])
    numerical = [
        (
            Posterior(data, kernel, at + step).log_likelihood
            - Posterior(data, kernel, at - step).log_likelihood
        )
        / 0.02
        for step in 0.01 * np.eye(len(at))
    ]
    assert Posterior(data, kernel, at).derivatives()[0] == pytest.approx(numerical, rel=1e-3)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("factor", [1000, 1e-6])
def test_units_change_nothing(kernel, factor):
    X, y = simulate(60, 3)
    plain = GaussianProcess(kernel).fit(X[:40], y[:40]).predict(X[40:])
    X, rescaled = X * [86400, 1e-9, 1] + [1.7e9, 0, 0], factor * (y + 5)
    other = GaussianProcess(kernel).fit(X[:40], rescaled[:40]).predict(X[40:])
    assert z_values(other, rescaled[40:]) == pytest.approx(z_values(plain, y[40:]), abs=1e-6)


def test_priors_keep_small_fits_calibrated():
    def typical_spread(priors):
        spreads = []
        for seed in range(30):
            X, y = simulate(220, 5, seed, 0.3, lambda X: np.sin(4 * X[:, :3]).sum(axis=1))
            forecast = GaussianProcess(priors=priors).fit(X[:20], y[:20]).predict(X[20:])
            spreads.append(z_values(forecast, y[20:]).std())
        return np.median(spreads)

    assert 0.85 < typical_spread(priors=True) < 1.15
    assert typical_spread(priors=False) > 1.3


@pytest.mark.parametrize("priors", [True, False])
@pytest.mark.parametrize(("inputs", "frequency"), [(1, 70), (6, 25), (32, 8)])
def test_a_wiggle_is_not_taken_for_noise(inputs, frequency, priors):
    for seed in range(3):
        X, y = simulate(220, inputs, seed, 0.1, lambda X: np.sin(frequency * X[:, 0]))
        forecast = GaussianProcess(priors=priors).fit(X[:120], y[:120]).predict(X[120:])
        assert np.std(y[120:] - forecast.mean) < 0.35 * y.std()


def test_sigma_includes_stated_noise():
    X, y = simulate(2100, 1, noise=0.3)
    model = GaussianProcess().fit(X[:100], y[:100], noise_variance=np.full(100, 0.09))
    typical, noisier = model.predict(X[100:]), model.predict(X[100:], noise_variance=1.09)
    assert np.mean(np.abs(z_values(typical, y[100:])) < 1.96) == pytest.approx(0.95, abs=0.025)
    assert noisier.std**2 == pytest.approx(typical.std**2 + 1)


def test_the_noise_floor_is_a_share_of_the_target_spread():
    X, y = simulate(60, 1, noise=0)
    std = GaussianProcess(noise_floor=0.3).fit(X, y).predict(X).std
    assert 0.3 <= std.min() / y.std() < 0.35


@pytest.mark.parametrize("categories", [4, 200])
def test_an_unseen_category_gets_a_wide_forecast(categories):
    X, y = simulate(400, 1, noise=0.1)
    codes = np.arange(400) % categories
    y += np.random.default_rng(1).normal(size=categories)[codes]
    model = GaussianProcess().fit(np.column_stack([X, codes]), y, categorical=[False, True])
    forecast = model.predict([[X[0, 0], 0], [X[0, 0], 999]])
    assert forecast.std[1] > 2 * forecast.std[0]
    assert y.min() < forecast.mean[1] < y.max()


def test_a_constant_column_is_ignored():
    X, y = simulate(30, 1)
    model = GaussianProcess().fit(np.column_stack([X, np.full(30, 0.1)]), y)
    forecast = model.predict([[0.5, 0.1], [0.5, 7]])
    assert forecast.mean[0] == pytest.approx(forecast.mean[1])
    assert forecast.std[0] == pytest.approx(forecast.std[1])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("priors", [True, False])
@pytest.mark.parametrize("X", [[0, 1], [1, 1, 1], range(80), [0, 1e-12, 1, 1e9]])
def test_degenerate_data_still_gives_a_forecast(kernel, priors, X):
    forecast = GaussianProcess(kernel, priors).fit(X, np.arange(len(X))).predict(X)
    assert forecast.is_finite()
    assert (forecast.std > 0).all()


def test_restarts_are_seeded_and_never_worse():
    X, y = simulate(20, 6)
    once, first, second = (
        GaussianProcess(priors=False, restarts=restarts).fit(X, y) for restarts in (0, 4, 4)
    )
    assert first.log_likelihood == second.log_likelihood >= once.log_likelihood


def test_a_fitted_model_can_be_sent_to_another_process():
    X, y = simulate(20, 2)
    model = GaussianProcess().fit(X, y)
    assert pickle.loads(pickle.dumps(model)).predict(X).mean == pytest.approx(model.predict(X).mean)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: GaussianProcess("matern"), "matern52"),
        (lambda: GaussianProcess(restarts=-1), "restarts"),
        (lambda: GaussianProcess(noise_floor=5), "share"),
        (lambda: GaussianProcess().fit(np.empty((2, 0)), [1, 2]), "no columns"),
        (lambda: GaussianProcess().fit([1, 2], [1, 2], [0.1, -0.1]), "negative at row 1"),
        (lambda: GaussianProcess().fit([1, 2], [1, 2], categorical=[True, True]), "1 column"),
    ],
)
def test_bad_settings_are_refused(action, message):
    with pytest.raises(InputError, match=message):
        action()
