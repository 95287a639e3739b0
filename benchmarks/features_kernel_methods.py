"""np's conditional estimators and distribution functions, and a kernel regression's inference."""

import numpy as np

import rlocal as rl
from benchmarks.wide import Feature

ROUGH = 1e-5  # np's normal distribution function has seven digits
R_GIVEN = "bws = c(0.3, 0.8, 0.2), txdat = d[c('x1', 'f')], tydat = d$y"
RESAMPLED_PLOT = {
    "plot_behavior": "data",
    "plot_errors_method": "bootstrap",
    "plot_errors_boot_num": 49,
}


def conditional(name, field, sizes, **more):
    function = getattr(rl, name)
    return Feature(
        name,
        sizes,
        lambda d: getattr(function("y ~ x1 + f", d, [0.3, 0.8, 0.2]), field),
        f"np::{name}({R_GIVEN})${field}",
        **more,
    )


def search(name, formula, sizes):
    return Feature(
        name,
        sizes,
        lambda d: getattr(rl, name)(formula, d).fval,
        f"np::{name}({formula}, data = d)$fval",
        tolerance=0.01,
    )


def curve(d, **options):
    return rl.npreg("y ~ x1", d, 0.8, **options)


FEATURES = [
    conditional("npcdens", "condens", (1e3, 2e3)),
    conditional("npcdist", "condist", (500, 1500), tolerance=ROUGH),
    conditional("npqreg", "quantile", (200, 300), tolerance=1e-3),
    Feature(
        "npconmode",
        (500, 1500),
        lambda d: rl.npconmode("g ~ x1 + f", d, [0.1, 0.8, 0.2]).condens,
        "np::npconmode(bws = c(0.1, 0.8, 0.2), txdat = d[c('x1', 'f')], tydat = d$g)$condens",
    ),
    Feature(
        "npudist",
        (1e3, 3e3),
        lambda d: rl.npudist("~ x1", d, 0.8).dist,
        "np::npudist(bws = 0.8, tdat = d['x1'])$dist",
        tolerance=ROUGH,
    ),
    search("npudistbw", "~ y", (300, 600)),
    search("npcdensbw", "y ~ x1", (200, 300)),
    search("npcdistbw", "y ~ x1", (180, 220)),
    Feature(
        "npsigtest",
        (300, 600),
        lambda d: rl.npsigtest(curve(d), boot_num=19).In,
        "np::npsigtest(np::npregbw(xdat = d['x1'], ydat = d$y, bws = 0.8, "
        "bandwidth.compute = FALSE), xdat = d['x1'], ydat = d$y, boot.num = 19)$In",
        tolerance=1e-3,
    ),
    Feature(
        "npksum",
        (1e3, 5e3),
        lambda d: rl.npksum(d["x1"], d["y"], bws=0.8).ksum,
        "np::npksum(txdat = d$x1, tydat = d$y, bws = 0.8)$ksum",
    ),
    Feature(
        "npreg, fourth order",
        (1e3, 5e3),
        lambda d: curve(d, ckerorder=4).mean,
        "np::npreg(bws = 0.8, txdat = d['x1'], tydat = d$y, ckerorder = 4)$mean",
    ),
    Feature(
        "npplot, bootstrap",
        (300, 1000),
        lambda d: rl.npplot(curve(d), **RESAMPLED_PLOT)["r1"].merr[:, 1],
        "plot(np::npregbw(xdat = d['x1'], ydat = d$y, bws = 0.8, bandwidth.compute = FALSE), "
        "xdat = d['x1'], ydat = d$y, plot.behavior = 'data', plot.errors.method = 'bootstrap', "
        "plot.errors.boot.num = 49)$r1$merr[, 2]",
    ),
    Feature(
        "npcmstest",
        (200, 400),
        lambda d: rl.npcmstest("y ~ x1", d, model=rl.lm("y ~ x1", d), boot_num=19).Jn,
        "np::npcmstest(xdat = d['x1'], ydat = d$y, boot.num = 19, "
        "model = lm(y ~ x1, d, x = TRUE, y = TRUE))$Jn",
        tolerance=1e-3,
    ),
    Feature(
        "npreg, gradients",
        (1e3, 2e3),
        lambda d: curve(d, regtype="ll").grad,
        "np::npreg(bws = 0.8, txdat = d['x1'], tydat = d$y, regtype = 'll', gradients = TRUE)$grad",
    ),
    Feature("npreg, robust errors", (2e3, 2e4), lambda d: curve(d).merr),
    Feature("npreg, weights", (2e3, 1e5), lambda d: curve(d, weights=np.exp(d["y"] / 2)).mean),
    Feature("npreg, own kernel", (500, 2e3), lambda d: curve(d, kernel=lambda u: np.exp(-u)).mean),
    Feature("npreg, bands", (1e3, 2e4), lambda d: curve(d).bands(kind="simultaneous")["upper"]),
    Feature("npreg, effects", (1e3, 2e4), lambda d: curve(d).effects()["estimate"]),
]
