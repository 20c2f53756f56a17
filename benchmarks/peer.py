"""The same report as a careful user would script it from public libraries.

python -m benchmarks.peer gp|quantile|predictions DATA.csv OUT

The target is the column y. Every model is refitted in each of five folds and gets six figures.
The scores go to OUT/scores.json, so that they can be set beside reportgen's.
"""

import base64
import io
import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Template
from matplotlib.figure import Figure
from scipy.stats import norm
from sklearn.model_selection import KFold
from weasyprint import HTML

LEVELS = np.array([0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95])
MOST_POINTS = 5000
REPORT = Template(
    """<h1>Report</h1>{% for model in scores %}<h2>{{ model }}</h2><table>
    {% for name, value in scores[model].items() %}<tr><th>{{ name }}<td>{{ value | round(4) }}
    {% endfor %}</table>{% for png in figures[model] %}
    <img width=300 src="data:image/png;base64,{{ png }}">{% endfor %}{% endfor %}""",
    autoescape=True,
)


def plot(title, points=(), lines=()):
    figure = Figure((4.5, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel="x", ylabel="y")
    for series, style in ((points, "."), (lines, "-")):
        for x, y in series:
            every = slice(None, None, max(1, len(x) // MOST_POINTS))
            axes.plot(x[every], y[every], style)
    png = io.BytesIO()
    figure.savefig(png, dpi=200)
    return base64.b64encode(png.getvalue()).decode()


def folds(x):
    return KFold(5, shuffle=True, random_state=0).split(x)


def judge_normal(y, mean, std):
    import uncertainty_toolbox as uct

    z = (y - mean) / std
    scores = {
        "mean_z": z.mean(),
        "std_z": z.std(ddof=1),
        **uct.get_all_accuracy_metrics(mean, y, False),
        **uct.get_all_average_calibration(mean, std, y, 100, False),
        **uct.get_all_scoring_rule_metrics(mean, std, y, 99, True, False),
    }
    expected = norm.ppf(np.linspace(0, 1, 2 * len(z) + 1)[1::2])
    figures = [plot("Parity", [(y, mean)]), plot("Errors", [(mean, z)])]
    for factor in (1, scores["std_z"]):
        stated, held = uct.get_proportion_lists_vectorized(mean, factor * std, y)
        figures += [
            plot("Q-Q", [(expected, np.sort(z / factor))], [(expected, expected)]),
            plot("Coverage", lines=[(stated, held), (stated, stated)]),
        ]
    return scores, figures


def judge_processes(table, y):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern, WhiteKernel

    x = ((table - table.min()) / (table.max() - table.min())).to_numpy()
    for name, nu in {"matern32": 1.5, "matern52": 2.5, "rbf": np.inf}.items():
        kernel = 1.0 * Matern([1.0] * x.shape[1], nu=nu) + WhiteKernel(0.1)
        predicted = np.empty((2, len(y)))
        for train, test in folds(x):
            process = GaussianProcessRegressor(kernel, normalize_y=True).fit(x[train], y[train])
            predicted[:, test] = process.predict(x[test], return_std=True)
        yield name, judge_normal(y, *predicted)


def judge_quantiles(table, y):
    from statsmodels.regression.quantile_regression import QuantReg

    x = table.assign(intercept=1.0).to_numpy()
    fitted = np.empty((len(LEVELS), len(y)))
    for train, test in folds(x):
        fitted[:, test] = [x[test] @ QuantReg(y[train], x[train]).fit(t).params for t in LEVELS]
    errors = y - fitted
    losses = (errors * (LEVELS[:, None] - (errors < 0))).mean(axis=1)
    crossed = fitted[1:] < fitted[:-1]
    scores = {"wis": 2 * losses.mean(), "crossed_rows": float(crossed.any(axis=0).sum())}
    figures = [
        plot("Fan", [(x[:, 0], values) for values in (y, *fitted[::3])]),
        plot("Width", [(x[:, 0], fitted[-1] - fitted[0])]),
        plot("Parity", [(y, fitted[3])]),
        plot("Share below", lines=[(LEVELS, (errors <= 0).mean(axis=1)), (LEVELS, LEVELS)]),
        plot("Loss", lines=[(LEVELS, losses)]),
        plot("Crossings", lines=[(LEVELS[1:], crossed.sum(axis=1))]),
    ]
    yield "linear", (scores, figures)


def judge_given(table, y):
    yield "given", judge_normal(y, *table[["mean", "std"]].to_numpy().T.copy())


def main(job, data, out):
    warnings.simplefilter("ignore")
    table, out = pd.read_csv(data), Path(out)
    judge = {"gp": judge_processes, "quantile": judge_quantiles, "predictions": judge_given}[job]
    judged = dict(judge(table.drop(columns="y"), table["y"].to_numpy()))
    scores, figures = ({name: pair[at] for name, pair in judged.items()} for at in (0, 1))
    page = REPORT.render(scores=scores, figures=figures)
    out.mkdir(exist_ok=True)
    (out / "scores.json").write_text(json.dumps(scores))
    (out / "report.html").write_text(page)
    HTML(string=page).write_pdf(out / "report.pdf")


if __name__ == "__main__":
    main(*sys.argv[1:])
