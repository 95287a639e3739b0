"""Linear models, and the ways to resample them and other fits."""

import numpy as np

import rlocal as rl
from benchmarks.features import BY_X, R_BOOT, booted
from benchmarks.wide import Feature

LM, R_LM = f"y ~ {BY_X} + f", f"lm(y ~ {BY_X} + f, d)"
GRID = np.linspace(-1, 1, 50)
R_GRID = "at <- mean(d$x1) + seq(-1, 1, length = 50)"
R_GROUPS = "d$school <- seq_len(nrow(d)) %% 30"
OTHER_DRAWS = 0.25  # the peer simulates the same standard errors in its own way


def with_groups(d):
    return d.assign(school=(np.arange(len(d)) + 1) % 30)


def at(d):
    return d["x1"].mean() + GRID


def in_groups(name, sizes, ours, r="", **more):
    return Feature(name, sizes, ours, r, prepare=with_groups, r_setup=R_GROUPS, **more)


def errors(call):
    return f"sqrt(diag({call}))"


FEATURES = [
    Feature("lm", (1e4, 2e5), lambda d: rl.lm(LM, d).coefficients, f"coef({R_LM})"),
    Feature(
        "lm, anova",
        (1e4, 2e5),
        lambda d: rl.lm(LM, d).anova().iloc[:, 1],
        f"anova({R_LM})[, 2]",
    ),
    Feature(
        "glm",
        (5e3, 5e4),
        lambda d: rl.glm(f"g ~ {BY_X} + f", "binomial", d).coefficients,
        f"coef(glm(g ~ {BY_X} + f, binomial, d))",
    ),
    Feature(
        "Boot",
        (500, 2e3),
        lambda d: rl.Boot(rl.lm(LM, d), R=49).t,
        f"car::Boot({R_LM}, R = 49)$t",
        r_setup="assign('d', d, globalenv())",  # where car looks for it
    ),
    in_groups(
        "vcovBS",
        (2e3, 1e4),
        lambda d: rl.vcovBS(rl.lm(LM, d), "school", 49),
        f"sandwich::vcovBS({R_LM}, d$school, 49)",
    ),
    in_groups(
        "boot_test", (1e4, 2e5), lambda d: rl.boot_test(rl.lm(LM, d), "x1", cluster="school")
    ),
    Feature(
        "jack_after_boot",
        (300, 600),
        rl.jack_after_boot,
        prepare=booted,
        r_setup=R_BOOT,
    ),
    in_groups(
        "boot, clusters",
        (1e3, 5e3),
        lambda d: rl.boot(d, lambda d, i: d["y"][i].mean(), 499, cluster="school").t,
        "boot(split(d$y, d$school), function(s, i) mean(unlist(s[i], use.names = FALSE)), 499)$t",
    ),
    Feature(
        "boot, wild",
        (600, 3e3),
        lambda d: rl.boot(LM, d, 499, sim="wild").se,
        errors(f"sandwich::vcovBS({R_LM}, R = 499, type = 'wild')"),
        tolerance=OTHER_DRAWS,
    ),
    Feature(
        "boot, residual",
        (600, 3e3),
        lambda d: rl.boot(LM, d, 499, sim="residual").se,
        errors(f"sandwich::vcovBS({R_LM}, R = 499, type = 'residual')"),
        tolerance=OTHER_DRAWS,
    ),
    Feature(
        "boot, blocks",
        (500, 2e3),
        lambda d: rl.boot("y ~ x1", d, 99, block=10).t,
        "tsboot(cbind(d$y, 1, d$x1), function(m) coef(lm.fit(m[, -1], m[, 1])), 99, 10, 'fixed')$t",
    ),
    Feature(
        "boot, npreg",
        (1e3, 4e3),
        lambda d: rl.boot(rl.npreg("y ~ x1", d, bws=0.7413), 199, {"x1": at(d)}).t,
        "boot(d, function(d, i) ksmooth(d$x1[i], d$y[i], 'normal', 2, x.points = at)$y, 199)$t",
        r_setup=R_GRID,
        tolerance=0.02,
    ),
    Feature(
        "boot, density",
        (2e3, 1e4),
        lambda d: rl.boot(rl.density(d["x1"], 0.5), 199, at(d)).t,
        "boot(d$x1, function(x, i) density(x[i], 0.5, from = at[1], to = at[50], n = 50)$y, 199)$t",
        r_setup=R_GRID,
        tolerance=0.02,
    ),
]
