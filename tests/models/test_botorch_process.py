import sys

import numpy as np
import pytest

from reportgen import GaussianProcess, InputError
from reportgen.models.gp.botorch_process import BotorchProcess, require_botorch
from reportgen.models.gp.kernels import KERNELS
from tests.support import needs_module

needs_botorch = needs_module("botorch")


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    X = random.uniform(size=(350, 2))
    y = 100 + np.sin(5 * X[:, 0]) + X[:, 1] + 0.3 * random.normal(size=350)
    return X[:50], y[:50], X[50:], y[50:]


def test_without_botorch_the_message_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "botorch", None)
    with pytest.raises(InputError, match=r'pip install "\.\[botorch\]"'):
        require_botorch()


@needs_botorch
@pytest.mark.parametrize("kernel", KERNELS)
def test_sigma_describes_a_new_measurement(rows, kernel):
    X, y, new, observed = rows
    forecast = BotorchProcess(kernel).fit(X, y).predict(new)
    assert 0.8 < np.std((observed - forecast.mean) / forecast.std) < 1.45


@needs_botorch
@pytest.mark.parametrize("stated", [None, np.linspace(0, 0.05, 50)])
def test_without_priors_the_back_ends_agree(rows, stated):
    X, y, new, _ = rows
    theirs, ours = (
        kind(priors=False).fit(X, y, stated) for kind in (BotorchProcess, GaussianProcess)
    )
    assert theirs.log_likelihood == pytest.approx(ours.log_likelihood, abs=1e-3)
    assert theirs.predict(new).mean == pytest.approx(ours.predict(new).mean, abs=0.01)
    assert theirs.predict(new).std == pytest.approx(ours.predict(new).std, rel=0.01)


@needs_botorch
def test_fits_repeat_and_leave_torch_as_it_was(rows):
    import torch

    X, y, *_ = rows
    table = [[x, "a" if other < 0.5 else "b"] for x, other in X]
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first, second = (
        BotorchProcess(restarts=1, noise_floor=0.6)
        .fit(table, y)
        .predict([[0.5, "a"], [0.5, "new"]])
        for _ in range(2)
    )
    assert (first.mean == second.mean).all()
    assert (first.std >= 0.6 * y.std()).all()
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads
