"""How often the intervals for the area under an ROC curve cover the true area."""

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import norm

import rlocal as rl

SAMPLES = 2000
DESIGNS = [(auc, *sizes) for auc in (0.7, 0.9, 0.97) for sizes in ((20, 20), (20, 400), (100, 100))]


def coverage(auc: float, cases: int, controls: int) -> str:
    rng, is_case = np.random.default_rng(1), np.arange(cases + controls) < cases
    covered = np.zeros(2)
    for _ in range(SAMPLES):
        scores = rng.normal(size=is_case.size) + is_case * 2**0.5 * norm.ppf(auc)
        curves = rl.Roc.of(is_case, scores), rl.roc(is_case, scores, direction="<", quiet=True)
        covered += [lower <= auc <= upper for lower, upper in (each.ci() for each in curves)]
    ours, symmetric = covered / SAMPLES
    return f"| {auc} | {cases} | {controls} | {ours:.3f} | {symmetric:.3f} |"


def section() -> str:
    rows = Parallel(n_jobs=-1)(delayed(coverage)(*design) for design in DESIGNS)
    return "\n".join([
        "## The area under an ROC curve\n",
        "Scores are normal with equal variances, and independent between rows. Each line has the",
        f"coverage of 95% intervals in {SAMPLES:,} samples. `Roc.ci`, as in `cv(fit).roc()`, is",
        "DeLong's on the logit scale or Newcombe's where wider. `ci_auc` is pROC's.\n",
        "| True area | Cases | Controls | `Roc.ci` | `ci_auc` |\n|---|---|---|---|---|",
        *rows,
    ])  # fmt: skip
