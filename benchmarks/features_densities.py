"""Densities: ks's functions, weights, kernels of the user's, regions, bands and comparisons."""

import numpy as np

import rlocal as rl
from benchmarks.features import of_vector
from benchmarks.wide import Feature

PAIR, R_PAIR = ["x1", "x2"], "x <- as.matrix(d[c('x1', 'x2')])"


def of_matrix(name, sizes, ours, r, **more):
    return Feature(name, sizes, ours, r, prepare=lambda d: d[PAIR], r_setup=R_PAIR, **more)


def with_weights(d):
    weights = np.exp(np.tanh(d["y"]))
    return d.assign(w=weights / weights.sum())


FEATURES = [
    Feature(
        "density, weights",
        (1e4, 1e6),
        lambda d: rl.density("~ x1", d, weights="w", warnWbw=False).y,
        "density(d$x1, weights = w, warnWbw = FALSE)$y",
        prepare=with_weights,
        r_setup="w <- exp(tanh(d$y)); w <- w / sum(w)",
    ),
    Feature(
        "density, SJ with survey weights",
        (1e4, 2e5),
        lambda d: rl.density("~ x1", d, "SJ", weights="w", weighted_bw=True).y,
        prepare=with_weights,
    ),
    of_vector(
        "density, kernel of the user's",
        lambda x: rl.density(x, kernel=lambda u: np.exp(-u)).y,
        "",
        (1e4, 2e5),
    ),
    of_vector("hdr_intervals", lambda x: rl.density(x).hdr_intervals()["lower"], "", (5e3, 1e5)),
    of_vector("density, bands", lambda x: rl.density(x).bands()["lower"], "", (2e3, 2e4)),
    of_vector("hpi", rl.hpi, "ks::hpi(x)"),
    # R's search stops within 0.0001 of the minimum.
    of_vector("hscv", rl.hscv, "ks::hscv(x)", (1e4, 1e5), tolerance=2e-3),
    of_vector("hlscv", rl.hlscv, "ks::hlscv(x)", (1e3, 3e3)),
    of_vector(
        "kde, positive",
        lambda x: rl.kde(abs(x) + 0.01, positive=True).estimate,
        "ks::kde(abs(x) + 0.01, positive = TRUE)$estimate",
        (1e4, 1e5),
    ),
    of_vector(
        "contourProbs",
        lambda x: rl.contourProbs(rl.kde(x)),
        "unname(ks::contourProbs(ks::kde(x)))",
        (1e4, 1e5),
    ),
    of_vector(
        "contourSizes",
        lambda x: rl.contourSizes(rl.kde(x)),
        "unname(ks::contourSizes(ks::kde(x)))",
        (1e4, 1e5),
    ),
    of_vector(
        "kde, unit interval",
        lambda x: rl.kde(np.arctan(x) / 3.2 + 0.5, unit_interval=True).estimate,
        "ks::kde(atan(x) / 3.2 + 0.5, unit.interval = TRUE)$estimate",
        (1e4, 1e5),
    ),
    of_vector("width_SJ", rl.width_SJ, "MASS::width.SJ(x)", (1e3, 5e3)),
    of_vector("kde, one variable", lambda x: rl.kde(x).estimate, "ks::kde(x)$estimate", (1e4, 1e5)),
    of_matrix("Hns", (1e4, 1e6), lambda x: rl.Hns(x).ravel(), "c(ks::Hns(x))"),
    of_matrix(
        "Hpi_diag",
        (600, 5e3),
        lambda x: rl.Hpi_diag(x).ravel(),
        "c(ks::Hpi.diag(x))",
        tolerance=1e-3,
    ),
    of_matrix(
        "kde, at a given matrix",
        (600, 2e4),
        lambda x: rl.kde(x, rl.Hns(x)).cont,
        "unname(ks::kde(x, ks::Hns(x))$cont)",
    ),
    *(
        of_matrix(name, (200, 300), getattr(rl, name), f"ks::{name}(x)", tolerance=0.02)
        for name in ("Hscv", "Hlscv")
    ),
    Feature(
        "rmvnorm_mixt",
        (1e4, 2e5),
        lambda d: rl.rmvnorm_mixt(len(d), [[0, 0], [3, 1]], np.tile(np.eye(2), (2, 1)), [0.3, 0.7]),
        "ks::rmvnorm.mixt(nrow(d), rbind(0, c(3, 1)), rbind(diag(2), diag(2)), c(0.3, 0.7))",
    ),
    of_matrix("hdr, two variables", (1e3, 2e4), lambda x: rl.density(x).hdr(), ""),
    Feature(
        "sm_density_compare",
        (400, 4e3),
        lambda d: rl.sm_density_compare(d["x1"], d["g"], model="equal", nboot=20).estimate.ravel(),
        "{capture.output(s <- sm::sm.density.compare(d$x1, d$g, model = 'equal', nboot = 20, "
        "display = 'none')); c(t(s$estimate))}",
    ),
]
