"""BoTorch's SingleTaskGP behind the same interface as our own Gaussian process."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np
lazy from botorch.models import SingleTaskGP
lazy from botorch.optim.fit import fit_gpytorch_mll_scipy
lazy from gpytorch import kernels
lazy from gpytorch.constraints import GreaterThan
lazy from gpytorch.likelihoods import FixedNoiseGaussianLikelihood
lazy from gpytorch.means import ZeroMean
lazy from gpytorch.mlls import ExactMarginalLogLikelihood
lazy from gpytorch.priors import LogNormalPrior

from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.models.external.isolation import isolated
from reportgen.models.gp.gaussian_process import Process

# BoTorch's own lower bounds, which keep its fits stable.
LEAST_NOISE = 1e-4
LEAST_LENGTH_SCALE = 0.025
SMOOTHNESS = {"matern12": 0.5, "matern32": 1.5, "matern52": 2.5}


def require_botorch() -> None:
    if find_spec("botorch") is None:
        raise InputError(
            "The botorch back end needs BoTorch, which is not installed. "
            'In your clone of reportgen, run: pip install ".[botorch]"'
        )


class BotorchProcess(Process):
    """SingleTaskGP as BoTorch sets it up: inputs in the unit cube, and its default priors.

    Categories are one-hot columns, each with its own length scale. BoTorch fits the mean and
    holds the signal variance at the target's. Without priors it is the reverse, as in our own.
    """

    def _fit(self, table: Floats, target: Floats, stated_noise: Floats) -> None:
        require_botorch()
        inputs = self._one_hot(table)
        self._low, span = inputs.min(axis=0), np.ptp(inputs, axis=0)
        self._span = np.where(span > 0, span, 1)
        with _isolated(self.seed) as torch:
            self._model = SingleTaskGP(
                torch.tensor(self._in_cube(table)),
                torch.tensor(target[:, None]),
                likelihood=self._likelihood(torch.tensor(stated_noise)),
                covar_module=self._covariance(inputs.shape[1]),
                mean_module=None if self.priors else ZeroMean(),
                outcome_transform=None,
            )
            self._optimise()
            model = self._model.train()
            marginal = model.likelihood(model(*model.train_inputs))
            self.log_likelihood = marginal.log_prob(model.train_targets).item()

    def _predict(self, table: Floats) -> tuple[Floats, Floats]:
        with _isolated(self.seed) as torch, torch.no_grad():
            posterior = self._model.posterior(torch.tensor(self._in_cube(table)))
            variance = posterior.variance + self._model.likelihood.second_noise
            return posterior.mean.numpy().ravel(), variance.numpy().ravel()

    def _one_hot(self, table: Floats) -> Floats:
        return np.hstack(self._encoder.one_hot(table))

    def _in_cube(self, table: Floats) -> Floats:
        return (self._one_hot(table) - self._low) / self._span

    def _likelihood(self, stated_noise: Any) -> Any:
        least = max(LEAST_NOISE, self.noise_floor**2)
        return FixedNoiseGaussianLikelihood(
            stated_noise,
            learn_additional_noise=True,
            noise_prior=LogNormalPrior(-4.0, 1.0) if self.priors else None,
            noise_constraint=GreaterThan(least, transform=None, initial_value=least + 0.01),
        )

    def _covariance(self, inputs: int) -> Any:
        prior = LogNormalPrior(np.sqrt(2) + np.log(inputs) / 2, np.sqrt(3))
        settings = {
            "ard_num_dims": inputs,
            "lengthscale_prior": prior if self.priors else None,
            "lengthscale_constraint": GreaterThan(
                LEAST_LENGTH_SCALE, transform=None, initial_value=prior.mode
            ),
        }
        if self.kernel in SMOOTHNESS:
            kernel = kernels.MaternKernel(SMOOTHNESS[self.kernel], **settings)
        else:
            kernel = (kernels.RBFKernel if self.kernel == "rbf" else kernels.RQKernel)(**settings)
        return kernel if self.priors else kernels.ScaleKernel(kernel)

    def _optimise(self) -> None:
        model = self._model
        objective = ExactMarginalLogLikelihood(model.likelihood, model)
        kernel = getattr(model.covar_module, "base_kernel", model.covar_module)
        first = kernel.lengthscale.detach().clone()
        fits = []
        for restart in range(1 + self.restarts):
            if restart:
                random = first * first.clone().log_normal_(std=1)
                kernel.lengthscale = random.clamp(min=2 * LEAST_LENGTH_SCALE)
            loss = fit_gpytorch_mll_scipy(objective).fval
            fits.append((loss, {key: value.clone() for key, value in model.state_dict().items()}))
        model.load_state_dict(min(fits, key=lambda fit: fit[0])[1])


@contextmanager
def _isolated(seed: int) -> Iterator[Any]:
    """Yield torch, seeded and on one thread."""
    with warnings.catch_warnings(action="ignore"):  # The imports warn of torch's deprecations.
        import gpytorch
        import torch

    # By default, stated noise of zero would be raised to a floor.
    with isolated(seed), gpytorch.settings.min_fixed_noise(double_value=0.0):
        yield torch
