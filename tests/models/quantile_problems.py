"""Awkward regressions, and their exact answers from scipy's linear programming."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

KINDS = ["plain", "ties", "categories", "rare", "collinear", "heavy", "zeros", "uneven"]


def problem(kind, rows, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, random.integers(1, 6)))
    noise = random.normal(size=rows)
    if kind == "ties":
        X = random.integers(0, 3, X.shape).astype(float)
        return X, random.poisson(1 + X[:, 0]) + np.eye(rows, 1)[:, 0] * 20
    if kind == "zeros":
        return X, np.where(np.arange(rows) % 3, 0, np.exp(X[:, 0] + noise))
    if kind in ("categories", "rare"):
        codes = random.integers(0, 4, rows)
        if kind == "rare":
            codes[:6] = [4, 5, 5, 6, 6, 6][:rows]
        one_hot = np.eye(7)[codes]
        X = np.column_stack([one_hot - one_hot.mean(axis=0), X])
        noise += 3 * codes
    if kind == "collinear":
        X = np.column_stack([X, X.sum(axis=1), X[:, 0], np.full(rows, 0.1)])
    if kind == "heavy":
        X, noise = random.standard_cauchy(X.shape), random.standard_cauchy(rows)
    if kind == "uneven":
        noise *= np.exp(1.5 * X[:, 0])
    return X, X @ random.normal(size=X.shape[1]) + noise


def pinball(y, values, levels):
    residuals = y[:, None] - values
    return np.maximum(levels * residuals, (np.asarray(levels) - 1) * residuals).sum(axis=0)


def least_loss(X, y, level):
    design = np.column_stack([np.ones(len(y)), X])
    dual = linprog(-y, A_eq=design.T, b_eq=np.zeros(design.shape[1]), bounds=(level - 1, level))
    assert dual.success
    return -dual.fun


def least_joint_loss(X, y, levels, corners):
    """With one constraint for each corner and each pair of adjacent levels."""
    count = len(levels)
    design = sparse.kron(sparse.eye(count), np.column_stack([np.ones(len(y)), X]))
    gaps = np.kron(np.diff(np.eye(count), axis=0), np.insert(corners, 0, 1, axis=1))
    bounds = [(level - 1, level) for level in levels for _ in y] + [(0, None)] * len(gaps)
    dual = linprog(
        -np.append(np.tile(y, count), np.zeros(len(gaps))),
        A_eq=sparse.vstack([design, gaps]).T,
        b_eq=np.zeros(design.shape[1]),
        bounds=bounds,
    )
    assert dual.success
    return -dual.fun
