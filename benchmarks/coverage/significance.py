"""The size and the power of `boot_test` and `npsigtest`."""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import t as student

import rlocal as rl

N_LINEAR, N_KERNEL = 2000, 400
SPREADS = {
    "0.5": lambda z: 0.5 + 0 * z,
    "0.1 + z²": lambda z: 0.1 + z**2,
    "0.1 + (1 - abs(z))²": lambda z: 0.1 + (1 - abs(z)) ** 2,
    "0.5 + z²": lambda z: 0.5 + z**2,
}


def firms(rng, count):
    """The regressor x varies within firms, and z and `treated` between them. None bears on y."""
    firm = np.repeat(np.arange(count), np.geomspace(8, 80, count).round().astype(int))
    shared, own = rng.normal(size=(3, count))[:, firm], rng.normal(size=(2, firm.size))
    x = shared[0] + own[0]
    y = (0.5 * shared[1] + own[1]) * np.sqrt(1 + x**2 / 4)
    treated = (rng.permutation(count) % 2)[firm]
    return pd.DataFrame({"firm": firm, "x": x, "z": shared[2], "treated": treated, "y": y})


def _linear(count, seed):
    fit = rl.lm("y ~ x + z + treated", firms(np.random.default_rng([count, seed]), count))
    with warnings.catch_warnings(action="ignore"):
        tests = [rl.boot_test(fit, x, "firm", R=399, seed=seed) for x in ("x", "z", "treated")]
    critical = student.ppf(0.975, count - 1)
    return [(test.p_value < 0.05, abs(test.statistic) > critical) for test in tests]


def noisy_line(rng, spread, slope=0.0, n=100):
    """The line y = x + slope * z, with noise whose sd is a function of z."""
    x, z = rng.uniform(-1, 1, (2, n))
    return pd.DataFrame({"x": x, "z": z, "y": x + slope * z + spread(z) * rng.normal(size=n)})


def _kernel(design, slope, seed):
    d = noisy_line(np.random.default_rng(seed), SPREADS[design], slope)
    rule = 1.06 * d[["x", "z"]].std().to_numpy() * len(d) ** (-1 / 6)
    with warnings.catch_warnings(action="ignore"):
        fits = rl.npreg("y ~ x + z", d, rule), rl.npreg("y ~ x + z", d)
        tests = [rl.npsigtest(fit, index="z", random_seed=seed) for fit in fits]
    return [*(test.P[0] < 0.05 for test in tests), tests[1].scheme == "robust"]


def _percentages(function, count, *arguments):
    return 100 * np.mean(Parallel(-1)(delayed(function)(*arguments, r) for r in range(count)), 0)


def section():
    lines = [
        "## Size and power of the tests\n",
        "`boot_test` is of a coefficient that is 0, in clusters of 8 to 80 rows with correlated",
        "errors of unequal variance. Entries are the percentages rejected at the 5% level, of",
        f"{N_LINEAR:,} samples (standard error 0.5), with `R=399`. In brackets is the t test with",
        "the cluster-robust standard error and G - 1 degrees of freedom.\n",
        "| Clusters | Regressor within clusters | Of whole clusters | Half the clusters treated |",
        "|---|---|---|---|",
    ]
    for count in (6, 12, 50):
        cells = (f"{ours:.1f} ({t:.1f})" for ours, t in _percentages(_linear, N_LINEAR, count))
        lines.append(f"| {count} | {' | '.join(cells)} |")
    lines += [
        "\n`npsigtest`, with its defaults, is of z in y = x + bz + noise, with 100 rows of x and z",
        "uniform on (-1, 1). Entries are the percentages rejected at 5%, at rule-of-thumb",
        f"and at cross-validated bandwidths. The size is of {N_KERNEL} samples with b = 0",
        f"(standard error 1.2), and the power of {N_KERNEL // 4} with b = 0.5. The last is how",
        "often the robust scheme replaced np's, at b = 0.\n",
        "| Noise sd | Size, rule | Size, CV | Power, rule | Power, CV | Robust scheme |",
        "|---|---|---|---|---|---|",
    ]
    for design in SPREADS:
        *size, robust = _percentages(_kernel, N_KERNEL, design, 0.0)
        *power, _ = _percentages(_kernel, N_KERNEL // 4, design, 0.5)
        cells = [*(f"{each:.1f}" for each in size), *(f"{each:.0f}" for each in (*power, robust))]
        lines.append(f"| {design} | {' | '.join(cells)} |")
    return "\n".join(lines)
