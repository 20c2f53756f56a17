"""`kind: gp`, an exact Gaussian process."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from reportgen.arrays import Floats
from reportgen.config.fitted import GaussianProcessConfig, KernelName
from reportgen.corrections.effects import Inputs
from reportgen.errors import InputError
from reportgen.forecasts import Forecast
from reportgen.models.external.frames import FrameLayout
from reportgen.models.gp.gaussian_process import GaussianProcess, Process, TunedProcess
from reportgen.models.kinds.base import Faults, Kind, Refit, Shape
from reportgen.models.learner import Learner, Predictor
from reportgen.rows.observations import Observations
lazy from reportgen.models.gp.botorch_process import BotorchProcess, require_botorch

KERNEL_NAMES: dict[KernelName, str] = {
    "matern12": "Matérn 1/2",
    "matern32": "Matérn 3/2",
    "matern52": "Matérn 5/2",
    "rbf": "RBF",
    "rational_quadratic": "rational quadratic",
}
ROUGHER: dict[KernelName, KernelName] = {
    "rbf": "matern32",
    "rational_quadratic": "matern32",
    "matern52": "matern32",
    "matern32": "matern12",
}
SMOOTHER: dict[KernelName, KernelName] = {
    "matern12": "matern52",
    "matern32": "matern52",
    "matern52": "rbf",
    "rational_quadratic": "rbf",
}
BOTORCH_SLOWER = 50


class ProcessKind(Kind[GaussianProcessConfig]):
    stand_in = "a Gaussian process that reportgen fitted"
    is_surrogate = True

    def learner(self, rows: Observations, layout: FrameLayout) -> Learner:
        limit_rows(len(rows), self.config.max_rows, "raise `max_rows`")
        if self.config.backend == "botorch":
            require_botorch()
            return ProcessLearner(self.config, BotorchProcess)
        return ProcessLearner(self.config, GaussianProcess)

    def description(self) -> str:
        parts = ["Gaussian process", f"{KERNEL_NAMES[self.config.kernel]} kernel"]
        if self.config.backend == "botorch":
            parts.append("BoTorch")
        if not self.config.priors:
            parts.append("no priors")
        return ", ".join(parts)

    def cost(self, shape: Shape) -> float:
        search = 3e6 + shape.rows**2 * (250 + shape.rows / 4 + 10 * shape.columns)
        search += 4 * shape.features**3
        backend = BOTORCH_SLOWER if self.config.backend == "botorch" else 1
        return search * (1 + self.config.restarts) * backend

    def tuned_cost(self, shape: Shape) -> float:
        if self.config.backend == "botorch":
            return self.cost(shape)
        return 7e5 + shape.rows**2 * (15 + shape.rows / 100 + shape.columns / 5)

    def refits(self, faults: Faults, rows: Observations) -> Iterator[Refit]:
        config = self.config
        if "over-confident" in faults and config.kernel in ROUGHER:
            yield _kernel(ROUGHER[config.kernel], "a rougher kernel")
        if "under-confident" in faults:
            if config.kernel in SMOOTHER:
                yield _kernel(SMOOTHER[config.kernel], "a smoother kernel")
            if rows.noise_variance is not None:
                changes = {"noise_scale": config.noise_scale / 2}
                yield Refit("less-noise", "Halve the stated noise.", changes)
            text = "Search for hyperparameters from more starting points."
            yield Refit("more-restarts", text, {"restarts": config.restarts + 2})
        if "under-predicting" in faults or "over-predicting" in faults:
            is_matern = config.kernel.startswith("matern")
            yield _kernel(
                "rational_quadratic" if is_matern else "matern52", "another kernel family"
            )

    @property
    def uses_stated_noise(self) -> bool:
        return True


@dataclass(frozen=True)
class ProcessLearner(Learner):
    config: GaussianProcessConfig
    backend: Callable[..., Process]

    def fit(self, observations: Observations, seed: int) -> Predictor:
        return partial(self._predict, self._fitted(self.backend, observations, seed))

    def tuned(self, observations: Observations, seed: int) -> Learner:
        if self.config.backend == "botorch":
            return self
        process = self._fitted(GaussianProcess, observations, seed)
        return replace(self, backend=partial(TunedProcess, process.log_parameters))

    def _fitted[Backend: Process](
        self, backend: Callable[..., Backend], rows: Observations, seed: int
    ) -> Backend:
        config = self.config
        process = backend(
            kernel=config.kernel,
            priors=config.priors,
            restarts=config.restarts,
            noise_floor=config.noise_floor,
            seed=seed,
        )
        return process.fit_features(rows.features, rows.observed, self._scaled(rows.noise_variance))

    def _predict(self, process: Process, new: Inputs) -> Forecast:
        return process.predict_features(new.features, self._scaled(new.noise_variance))

    def _scaled(self, noise_variance: Floats | None) -> Floats | None:
        return None if noise_variance is None else noise_variance * self.config.noise_scale**2


def limit_rows(rows: int, limit: int, remedy: str) -> None:
    if rows > limit:
        raise InputError(
            f"An exact Gaussian process is limited to {limit:,} rows and this table has {rows:,}; "
            f"its time grows with the cube of the rows. Use `kind: quantile`, or {remedy}."
        )


def _kernel(name: KernelName, in_words: str) -> Refit:
    return Refit(f"kernel-{name}", f"Use {in_words} ({KERNEL_NAMES[name]}).", {"kernel": name})
