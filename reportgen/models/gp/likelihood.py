"""A Gaussian process at fixed hyperparameters: its likelihood, derivatives and predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas, lapack

from reportgen.arrays import Floats, Ints
from reportgen.caching import cached_property
from reportgen.models.gp.kernels import Kernel, Points
from reportgen.rows.encoding import Encoder

# The kernel is built in strips this tall: they stay in cache, and skip the unused triangle.
STRIP_ROWS = 64
BELOW_DIAGONAL = np.tri(STRIP_ROWS, k=-1)


@dataclass(frozen=True)
class TrainingSet:
    """Training rows. Replicates enter only through their count, mean and scatter, exactly."""

    points: Points
    means: Floats
    counts: Ints
    scatter: Floats
    """Sum of squares about the mean."""
    stated_noise: Floats

    @classmethod
    def of(cls, table: Floats, encoder: Encoder, target: Floats, stated_noise: Floats) -> Self:
        keys = np.ascontiguousarray(np.column_stack([table, stated_noise]))
        seen: dict[bytes, int] = {}
        replicate = np.array([seen.setdefault(key.tobytes(), len(seen)) for key in keys])
        _, first, counts = np.unique(replicate, return_index=True, return_counts=True)
        means = np.bincount(replicate, target) / counts
        scatter = np.bincount(replicate, (target - means[replicate]) ** 2).astype(float)
        return cls(Points.of(table[first], encoder), means, counts, scatter, stated_noise[first])

    def __getitem__(self, rows: slice) -> TrainingSet:
        return TrainingSet(*(part[rows] for part in vars(self).values()))


class Posterior:
    """`parameters` are logarithms of: signal variance, noise variance, length scales, shapes.

    Raises LinAlgError if rounding leaves the covariance matrix without a Cholesky factor.
    """

    def __init__(self, data: TrainingSet, kernel: Kernel, parameters: Floats) -> None:
        self.data, self.kernel, self.parameters = data, kernel, parameters
        values = np.exp(parameters)
        self.signal, self.noise = values[:2]
        self.relevance = values[2 : 2 + data.points.inputs] ** -2.0
        self.shapes = values[2 + data.points.inputs :].tolist()
        self.row_noise = self.noise + data.stated_noise

        # Everything below is for the covariance divided by the signal variance.
        correlation, self._slope, *self._by_shape = self._upper_triangles()
        self._nugget = self.row_noise / data.counts / self.signal
        np.fill_diagonal(correlation, 1 + self._nugget)
        self._factor, failed = lapack.dpotrf(correlation, overwrite_a=True, clean=False)
        if failed:
            raise np.linalg.LinAlgError("The covariance matrix is not positive definite.")
        self._weights, _ = lapack.dpotrs(self._factor, data.means)

    @cached_property
    def log_likelihood(self) -> float:
        data = self.data
        between = data.means @ self._weights / self.signal + len(data.means) * np.log(self.signal)
        between += 2 * np.log(self._factor.diagonal()).sum()
        within = data.scatter / self.row_noise + (data.counts - 1) * np.log(self.row_noise)
        constant = np.log(data.counts).sum() + data.counts.sum() * np.log(2 * np.pi)
        return float(-(between + within.sum() + constant) / 2)

    def derivatives(self) -> tuple[Floats, Floats]:
        """The log likelihood's gradient, and the average information, which is near -Hessian.

        With K' the covariance's derivative and a = K⁻¹y, these are (a·K'a - trace(K⁻¹K')) / 2
        and (K'a)·K⁻¹(K'a) / 2. The second costs little, and saves most of the iterations.
        """
        data, points, weights = self.data, self.data.points, self._weights
        fitted_share = self.noise / self.row_noise
        pulls = np.column_stack(
            [
                data.means - self._nugget * weights,
                fitted_share * self._nugget * weights,
                points.row_sums(self._slope, weights) * self.relevance,
                *(blas.dsymv(1, by_shape, weights) for by_shape in self._by_shape),
            ]
        )
        inverse, _ = lapack.dlauum(_inverted(self._factor), overwrite_c=True)
        information = pulls.T @ blas.dsymm(1, inverse, pulls) / (2 * self.signal)
        noise_trace = inverse.diagonal() * self._nugget
        shape_traces = [2 * np.vdot(inverse.T, by_shape.T) for by_shape in self._by_shape]
        inverse *= self._slope
        traces = np.concatenate(
            [
                [len(weights) - noise_trace.sum(), fitted_share @ noise_trace],
                2 * points.total(inverse) * self.relevance,
                shape_traces,
            ]
        )
        gradient = (weights @ pulls / self.signal - traces) / 2
        scatter = data.scatter / self.row_noise
        gradient[1] += fitted_share @ (scatter - data.counts + 1) / 2
        information[1, 1] += fitted_share**2 @ scatter / 2
        return gradient, information

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """The mean and the variance of a new measurement, apart from any stated noise."""
        correlation = self._correlation(points, self.data.points)[0]
        explained, _ = lapack.dtrtrs(self._factor, correlation.T, trans=1)
        unexplained = np.maximum(1 - np.einsum("ij,ij->j", explained, explained), 0)
        return correlation @ self._weights, self.signal * unexplained + self.noise

    def _correlation(self, rows: Points, others: Points) -> tuple[Floats, ...]:
        return self.kernel.correlation(rows.squared_distances(others, self.relevance), *self.shapes)

    def _upper_triangles(self) -> list[Floats]:
        """The kernel's outputs for all pairs of training rows, zero on and below the diagonal."""
        points = self.data.points
        rows = len(points)
        matrices = np.zeros((2 + len(self.shapes), rows, rows))
        for start in range(0, rows, STRIP_ROWS):
            stop = min(start + STRIP_ROWS, rows)
            strips = self._correlation(points[start:stop], points[:stop])
            for matrix, strip in zip(matrices, strips, strict=True):
                matrix[start:stop, :stop] = strip
            matrices[:, start:stop, start:stop] *= BELOW_DIAGONAL[: stop - start, : stop - start]
        return [matrix.T for matrix in matrices]


def _inverted(upper: Floats) -> Floats:
    """A triangular inverse by halves: twice as fast as OpenBLAS's, as it is mostly products."""
    if len(upper) <= STRIP_ROWS:
        return lapack.dtrtri(upper)[0]
    half = len(upper) // 2
    inverse = np.zeros(upper.shape, order="F")
    inverse[:half, :half] = first = _inverted(upper[:half, :half])
    inverse[half:, half:] = second = _inverted(upper[half:, half:])
    corner = blas.dtrmm(-1, first, upper[:half, half:])
    inverse[:half, half:] = blas.dtrmm(1, second, corner, side=1, overwrite_b=True)
    return inverse
