"""How often the intervals of `cv`, `tune` and `compare` hold a model's error on new rows."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

import rlocal as rl

SAMPLES = 300
NEW_ROWS = 5000
CHOSEN = range(1, 31)


def gap(size, rng, n, rare=0.5):
    y = rng.random(n) < rare
    x = rng.normal(size=(n, 4)) + np.outer(y, [size, 0, 0, 0])
    return pd.DataFrame(x, columns=list("abcd")).assign(y=y)


def bump(rng, n):
    x = rng.random(n)
    mean = np.sin(8 * x - 4) + 2 * np.exp(-256 * (x - 0.5) ** 2)
    return pd.DataFrame({"a": x, "y": mean + (0.1 + 0.5 * x) * rng.normal(size=n)})


def clustered(rng, n):
    """Groups of five rows that share most of their regressor and of their noise."""
    group = np.arange(n) // 5
    x, noise = rng.normal(size=(2, n // 5))[:, group] + rng.normal(size=(2, n)) * [[0.05], [0.3]]
    return pd.DataFrame({"a": x, "y": np.sin(2 * x) + noise, "group": group})


def true_error(fit, new, loss=None):
    if not fit.classifies:
        return np.mean((fit.predict(new) - new["y"]) ** 2)
    y, rows = new["y"].to_numpy(), fit.rows_of(new)
    if loss is None:
        return np.mean(fit.predict_codes(rows) != y)
    p = fit.predict_probabilities(rows)[:, 1]
    if loss == "auc":
        return 1 - roc_auc_score(y, p)
    return np.mean((p - y) ** 2 if loss == "brier" else -np.log(np.where(y, p, 1 - p)))


def of_cv(draw, model, seed, n=200, **options):
    rng = np.random.default_rng(seed)
    result = rl.cv(model(draw(rng, n)), seed=seed, **options)
    truth = true_error(result.fit, draw(rng, NEW_ROWS), options.get("loss"))
    return *result.ci(), result.error, truth


def of_tune(draw, seed):
    rng = np.random.default_rng(seed)
    result = rl.tune(rl.knn("y ~ .", draw(rng, 200), 1), 5, k=[1, 3, 5, 9, 15, 25], seed=seed)
    return *result.ci(), result.error, true_error(result.fit, draw(rng, NEW_ROWS))


def of_knn(draw, seed):
    rng = np.random.default_rng(seed)
    fit = rl.knn("y ~ .", draw(rng, 200), CHOSEN)
    return np.array([fit.cv["error"].min(), fit.error]) - true_error(fit, draw(rng, NEW_ROWS))


def of_compare(draw, models, seed, loss=None):
    """Whether all the intervals hold, and their mean width."""
    rng = np.random.default_rng(seed)
    data, new = draw(rng, 200), draw(rng, NEW_ROWS)
    fits = [model(data) for model in models]
    table = rl.compare(*fits, loss=loss, seed=seed).results
    truth = np.array([true_error(fit, new, loss) for fit in fits])
    truth -= truth[table["error"].argmin()]
    holds = ((table["lower"] <= truth) & (truth <= table["upper"])).all()
    return holds, (table["upper"] - table["lower"]).sum() / (len(fits) - 1)


def simulate(task, samples):
    def quiet(seed):
        with warnings.catch_warnings(action="ignore"):
            return task(seed)

    return np.array(Parallel(-1)(delayed(quiet)(seed) for seed in range(samples)))


def cell(task, samples, with_bias=False):
    lower, upper, error, truth = simulate(task, samples).T
    text = (
        f"{100 * np.mean((lower <= truth) & (truth <= upper)):.0f} ({np.mean(upper - lower):.3f})"
    )
    return f"{text} | {np.mean(error - truth):+.3f}" if with_bias else text


def knn(k, formula="y ~ ."):
    return partial(rl.knn, formula, k=k)


def unscaled_row(samples):
    """Scaling shrinks the one regressor that tells the classes apart, which raises the error."""
    models = (partial(knn(k), scale=False) for k in (1, 15, CHOSEN))
    cells = (cell(partial(of_cv, partial(gap, 4), model), samples) for model in models)
    return f"| Gap 4, `scale=False` | {' | '.join(cells)} |"


def section(samples=SAMPLES):
    noise, apart, far = (partial(gap, size) for size in (0, 1.5, 4))
    rare = partial(apart, rare=0.1)
    bayes, logistic = partial(rl.naive_bayes, "y ~ ."), partial(rl.glm, "y ~ .", "binomial")
    lines = [
        "## Cross-validated error",
        "",
        "The percentage of 95% intervals that hold the fitted model's error on 5,000 new rows, "
        f"with their mean width, from {samples} samples of 200 rows. In Gap, two equally "
        "likely classes have four normal regressors, and the first one's means are that far apart; "
        "in Rare, a tenth of the rows are cases and the gap is 1.5. Bump is a regression with a "
        "narrow peak and growing noise, and Groups has 40 groups of five similar rows.",
        "",
        "| k-NN | k = 1 | k = 15 | k chosen from 1 to 30 |",
        "|---|---|---|---|",
    ]
    designs = {"Gap 0": noise, "Gap 1.5": apart, "Gap 4": far, "Bump": bump}
    for name, draw in designs.items():
        cells = (cell(partial(of_cv, draw, knn(k)), samples) for k in (1, 15, CHOSEN))
        lines.append(f"| {name} | {' | '.join(cells)} |")
    lines.append(unscaled_row(samples))
    few = samples // 2
    cells = (cell(partial(of_cv, noise, knn(k), n=1000), few) for k in (1, 15, CHOSEN))
    lines.append(f"| Gap 0, 1,000 rows, {few} samples | {' | '.join(cells)} |")

    least, honest = simulate(partial(of_knn, noise), samples).mean(axis=0)
    lines += [
        "",
        f"On Gap 0, the least leave-one-out error has a bias of {least:+.3f}, and `knn`'s `error` "
        f"one of {honest:+.3f}. The next tables are from {few} samples.",
        "",
        "| Model | Design | Options | Holds | Bias |",
        "|---|---|---|---|---|",
    ]
    others = [
        ("`naive_bayes`", "Gap 1.5", apart, bayes, {}),
        ("`naive_bayes`", "Rare", rare, bayes, {"loss": "auc"}),
        ("`glm`", "Gap 1.5", apart, logistic, {"loss": "log"}),
        ("`glm`", "Rare", rare, logistic, {"loss": "brier"}),
        ("`npreg`", "Bump", bump, partial(rl.npreg, "y ~ a"), {"K": 5}),
        ("`knn`", "Gap 0", noise, knn(CHOSEN), {"method": "boot632+", "R": 20}),
        ("`knn`", "Gap 1.5", apart, knn(CHOSEN), {"method": "holdout"}),
        ("`knn`", "Bump", bump, knn(15), {"method": "rolling"}),
        ("`knn`", "Groups", clustered, knn(CHOSEN, "y ~ a"), {"K": 5, "groups": "group"}),
    ]
    for label, design, draw, model, options in others:
        shown = ", ".join(f"`{name}={value!r}`" for name, value in options.items())
        result = cell(partial(of_cv, draw, model, **options), few, True)
        lines.append(f"| {label} | {design} | {shown} | {result} |")
    lines += [
        f"| `tune` of k | Gap 0 | `K=5` | {cell(partial(of_tune, noise), few, True)} |",
        "",
        "| `compare` | Design | Loss | All differences hold |",
        "|---|---|---|---|",
    ]
    rivals = [
        ("k = 1, 5, 15, 45", "Gap 0", noise, [knn(k) for k in (1, 5, 15, 45)], None),
        ("k = 15, `naive_bayes`", "Gap 4", far, [knn(15), bayes], None),
        ("k = 15, `naive_bayes`, `glm`", "Rare", rare, [knn(15), bayes, logistic], "auc"),
        ("k = 5, 15", "Bump", bump, [knn(5), knn(15)], None),
    ]
    for label, design, draw, models, loss in rivals:
        holds, width = simulate(partial(of_compare, draw, models, loss=loss), few).mean(axis=0)
        lines.append(
            f"| {label} | {design} | {loss or 'default'} | {100 * holds:.0f} ({width:.3f}) |"
        )
    return "\n".join(lines)
