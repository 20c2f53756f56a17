"""How often `check` asks anything about a clean table, and how often it misses a planted fault.

python -m benchmarks.questions [FOLDER ...]

Each CSV file in a folder is tried with its last column of varied numbers as the target.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.readers.loading import load_datasets
from reportgen.recognition.suggestion import suggest_config

DESIGNS = 2000
FAULTS = 200
QUESTION = "--features"
"""Every question about a column's meaning offers this. Bad cells and too few rows are refusals."""

_INPUTS = (
    *("Temp", "Time (h)", "Conc", "pH", "Loading", "ratio", "speed", "alpha", "power", "depth"),
    *("x1", "x2", "feed", "voltage", "mu", "sigma", "width", "scale", "flow", "Cycles", "q1", "p2"),
)
_TARGETS = ("y", "Yield", "strength", "response", "Rate (1/s)", "score")
_ODD_NAMES = ("zeta", "Schaetzung", "out_b", "valeur", "m7", "guess", "NN-3", "kappa", "aux")


def design(rng: np.random.Generator) -> tuple[pl.DataFrame, np.ndarray]:
    """Settings, then a target; and its noise-free value. A third have one dominant input."""
    rows, width = int(rng.choice([12, 20, 40, 100, 400])), int(rng.integers(1, 7))
    unit = rng.uniform(size=(rows, width))
    if rng.random() < 0.3:
        unit = np.round(unit * 3) / 3
    elif rng.random() < 0.3:
        unit = 0.6 * unit + 0.4 * rng.uniform(size=(rows, 1))
    weights = rng.normal(size=width)
    if rng.random() < 1 / 3:
        weights[rng.integers(width)] = 20
    signal = unit @ weights + rng.choice([0, 1, 3]) * np.sin(4 * unit[:, 0]) * unit[:, -1]
    signal = (signal - signal.mean()) / (signal.std() or 1)
    scale = rng.choice([0.3, 1, 3, 20])
    truth = scale * (signal + rng.choice([0, 2, 3]))
    settings = unit * rng.choice([1, 5, 10, 100], width) + rng.choice([0, 0, 1, 20], width)
    columns = dict(zip(rng.choice(_INPUTS, width, replace=False), settings.T.round(3), strict=True))
    if rng.random() < 0.3:
        columns["solvent"] = rng.choice(["THF", "DMF", "water"], rows)
    if rng.random() < 0.3:
        columns = {"Run": np.arange(1, rows + 1), **columns}
    noise = scale * rng.choice([0.02, 0.1, 0.3, 1]) * rng.normal(size=rows)
    return pl.DataFrame({**columns, rng.choice(_TARGETS): (truth + noise).round(4)}), truth


def with_fault(kind: str, rng: np.random.Generator) -> tuple[pl.DataFrame, str, list[str]]:
    """A design with planted columns under names that mean nothing."""
    while True:
        table, truth = design(rng)
        observed = table[:, -1].to_numpy()
        noise = np.std(observed - truth)
        if (
            len(table) >= 40
            and noise < 0.5 * truth.std()
            and table.width > 3
            and "sigma" not in table
        ):
            break
    guess = truth + 0.5 * noise * rng.normal(size=len(truth))
    sigma = noise * rng.choice([0.3, 1, 2]) * rng.uniform(0.7, 1.3, len(truth))
    planted = {
        "a prediction": [guess],
        "a prediction and its error bar": [guess, sigma],
        "an interval": [guess - 1.6 * sigma, guess + 1.6 * sigma],
        "an error bar beside `pred`": [sigma],
        "another outcome": [7 * (observed + 0.2 * noise * rng.normal(size=len(truth))) + 90],
    }[kind]
    names = list(map(str, rng.choice(_ODD_NAMES, len(planted), replace=False)))
    columns = ({"pred": guess} if "`pred`" in kind else {}) | dict(zip(names, planted, strict=True))
    return table.with_columns(**columns), table.columns[-1], names


def outcome(path: Path, target: str, planted: list[str]) -> str:
    """`asked`, `refused`, `misread` or `read`."""
    try:
        config = suggest_config(path, target)
        [dataset] = load_datasets(load_config(config))
        for part in (dataset.training, *dataset.given.values()):
            if isinstance(part, InputError):
                raise part
    except InputError as error:
        return f"{'asked' if QUESTION in str(error) else 'refused'}: {error}"
    if dataset.training is None or isinstance(dataset.training, InputError):
        return f"misread: {config['models']}"
    return "misread" if set(planted) - set(dataset.training.left_out) else "read"


def real_cases(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.rglob("[!.]*.csv")):
        try:
            table = pl.read_csv(path, null_values="NA", infer_schema_length=None)
        except pl.exceptions.PolarsError:
            continue
        varied = [c.name for c in table if c.name and c.dtype.is_numeric() and c.n_unique() > 10]
        yield from ((path, name) for name in varied[-1:])


def report(title: str, outcomes: list[str]) -> None:
    counts = Counter(text.split(":")[0] for text in outcomes)
    shares = (f"{name} {count / len(outcomes):.1%}" for name, count in sorted(counts.items()))
    print(f"{title} ({len(outcomes)}): {', '.join(shares)}")


def main() -> None:
    rng = np.random.default_rng(7)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")

        def tried(table: pl.DataFrame, target: str, planted: list[str]) -> str:
            table.write_csv(path)
            return outcome(path, target, planted)

        tables = (design(rng)[0] for _ in range(DESIGNS))
        report("Clean designs", [tried(table, table.columns[-1], []) for table in tables])
        for kind in (
            *("a prediction", "a prediction and its error bar", "an interval"),
            *("an error bar beside `pred`", "another outcome"),
        ):
            report(f"With {kind}", [tried(*with_fault(kind, rng)) for _ in range(FAULTS)])
    for name in sys.argv[1:]:
        report(name, [outcome(path, target, []) for path, target in real_cases(Path(name))])


if __name__ == "__main__":
    main()
