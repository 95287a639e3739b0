"""Slow and literal definitions of the densities, bandwidths and smoothers in one variable."""

import math
from contextlib import suppress

import numpy as np
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from rlocal._engine.kernels import KERNELS
from rlocal.bandwidths.copied_rows import original_rows

# The promise for R's approximations: never further than this from the exact value.
KEPT_BANDWIDTH, KEPT_CURVE, SWITCHED = 0.15, 0.05, 0.01


def _gaps(x):
    """The distinct distances between pairs of values, and how many pairs have each."""
    values, counts = np.unique(x, return_counts=True)
    first, second = np.triu_indices(values.size, 1)
    ties = (counts * (counts - 1)).sum() / 2
    return np.append(0, values[second] - values[first]), np.append(
        ties, counts[first] * counts[second]
    )


def _roughness(gaps, n, order, g):
    """The integral of a squared derivative, from all n² pairs."""
    z, counts = gaps[0] / g, gaps[1]
    near = z < 40
    terms = special.eval_hermitenorm(2 * order, z[near]) * np.exp(-(z[near] ** 2) / 2)
    total = n * special.eval_hermitenorm(2 * order, 0) + 2 * counts[near] @ terms
    return (-1) ** order * total / (n * n * math.sqrt(2 * math.pi) * g ** (2 * order + 1))


def _spread(x):
    return min(x.std(ddof=1), stats.iqr(x) / 1.349)


def sheather_jones(x, near, is_direct):
    n, gaps, spread = x.size, _gaps(x), _spread(x)

    def roughness(order, g):
        return _roughness(gaps, n, order, g) * n / (n - 1)

    def optimal(pilot):
        return (2 * math.sqrt(math.pi) * n * roughness(2, pilot)) ** -0.2

    third = roughness(3, 1.23 * spread * n ** (-1 / 9))
    if is_direct:
        return optimal((2.394 / (n * third)) ** (1 / 7))
    factor = 1.357 * (roughness(2, 1.24 * spread * n ** (-1 / 7)) / third) ** (1 / 7)
    return optimize.newton(
        lambda h: optimal(factor * h ** (5 / 7)) - h, near, x1=1.01 * near, tol=1e-4 * near
    )


def cross_validated(x, near, method):
    """The minimum that is downhill from a bandwidth, within R's range."""
    n, (gaps, counts) = x.size, _gaps(x)

    def criterion(h):
        t = (gaps / h) ** 2
        t, pairs = t[t < 200], counts[t < 200]
        terms = np.exp(-t / 4) - math.sqrt(8) * np.exp(-t / 2)
        if method == "bcv":
            terms = np.exp(-t / 4) * (t * t - 12 * t + 12) / 64
        return (0.5 + pairs @ terms / n) / h

    robust, sd = stats.iqr(x) / 1.349, x.std(ddof=1)
    upper = 1.144 * (robust if 0 < 5 * robust < sd else sd) * n**-0.2
    bounds = np.clip([near / 1.2, near * 1.2], upper / 10, upper)
    return optimize.minimize_scalar(criterion, bounds=bounds, options={"xatol": 2e-3 * near}).x


def _spacing(x):
    """If some values are tied: the median gap between distinct ones, or beside an observation."""
    values, counts = np.unique(x, return_counts=True)
    gaps = np.diff(values)
    beside = np.sort(np.append(gaps.repeat(counts[:-1]), gaps.repeat(counts[1:])))
    return max(np.median(gaps), beside[(beside.size - 1) // 2]) if values.size < x.size else 0


def exact_bandwidth(method, x, near):
    if method.startswith("SJ") and np.isclose(near, _spacing(x), 1e-6, 0):
        # That is right only if no solution is wide enough to smooth over the ties.
        for start in np.array([0.5, 1, 2]) * near:
            with suppress(RuntimeError):
                assert not sheather_jones(x, start, method == "SJ-dpi") > 0.505 * near
        return near
    if method in ("ucv", "bcv"):
        return cross_validated(x, near, method)
    return sheather_jones(x, near, method == "SJ-dpi")


def selector(case, found, rtol=SWITCHED):
    (x,), options = case.arguments()
    method = case.name.removeprefix("bw.") + "-dpi" * ("method" in options)
    if "nb" not in options:
        if method == "ucv" and original_rows([x]) is not None:  # copies count once
            x = np.unique(x)
        assert_allclose(found, exact_bandwidth(method, x, found), rtol)


def dpik(case, found, rtol=SWITCHED):
    (x,), options = case.arguments()
    n, gaps, level = x.size, _gaps(x), int(options.get("level", 2))
    scale = {"stdev": x.std(ddof=1), "iqr": stats.iqr(x) / 1.349}.get(
        options.get("scalest"), _spread(x)
    )
    order = level + 2
    rough = math.factorial(2 * order) / (
        (2 * scale) ** (2 * order + 1) * math.factorial(order) * math.pi**0.5
    )
    for order in range(level + 1, 1, -1):
        at_zero = abs(special.eval_hermitenorm(2 * order, 0)) / math.sqrt(2 * math.pi)
        rough = _roughness(gaps, n, order, (2 * at_zero / (n * rough)) ** (1 / (2 * order + 3)))
    names = {"normal": "gaussian", "box": "rectangular", "epanech": "epanechnikov"}
    kernel = KERNELS[names.get(name := options.get("kernel", "normal"), name)]
    exact = (kernel.shape_roughness / kernel.shape_sd**4 / (n * rough)) ** 0.2
    if exact * kernel.shape_sd < _spacing(x) / 2:
        exact = _spacing(x) / kernel.shape_sd
    if "gridsize" not in options:
        assert_allclose(found, exact, rtol)


def density(case, fit, share=SWITCHED):
    (x,), options = case.arguments()
    x = x[~np.isnan(x)]
    weights = options.get("weights", np.full(x.size, 1 / x.size))
    if share == SWITCHED and options.get("bw") in ("ucv", "bcv", "SJ", "SJ-dpi"):
        bw = fit.bw / options.get("adjust", 1)
        assert_allclose(bw, exact_bandwidth(options["bw"], x, bw), KEPT_BANDWIDTH)
    is_binned = not any("exact values" in text for text in fit.departures)
    if is_binned and fit.kernel == "rectangular":  # binning always blurs its edges
        return
    at = slice(None, None, fit.x.size // 600 + 1)
    exact, heights = (
        KERNELS[fit.kernel].density(points[:, None] - x, fit.bw) @ weights
        for points in (fit.x[at], x[:300])
    )
    peak = max(exact.max(), heights.max())
    if fit.kernel == "rectangular":  # on its very edge, either side will do
        on_edge = np.isclose(abs(fit.x[at, None] - x), 3**0.5 * fit.bw, 1e-9, 0).any(axis=1)
        exact[on_edge] = fit.y[at][on_edge]
    assert_allclose(fit.y[at], exact, 0, (KEPT_CURVE if is_binned else share) * peak)


def locpoly(case, fit, share=SWITCHED):
    (x, *y), options = case.arguments()
    h, drv = options["bandwidth"], int(options["drv"])
    degree, at = int(options.get("degree", drv + 1)), slice(None, None, fit.x.size // 200 + 1)
    if not y:  # away from the ends, it is the ordinary estimate with an equivalent kernel
        u = (x - fit.x[at, None]) / h
        shapes = {
            (0, 0): 1,
            (0, 1): 1,
            (0, 2): (3 - u**2) / 2,
            (1, 1): u,
            (1, 2): u,
            (1, 3): u * (5 - u**2) / 2,
        }
        exact = (shapes[drv, degree] * stats.norm.pdf(u)).mean(axis=1) / h ** (1 + drv)
        inside = (fit.x[at] > fit.x[0] + 5 * h) & (fit.x[at] < fit.x[-1] - 5 * h)
        exact[~inside] = np.nan
    else:
        exact = np.array([_local_polynomial(x, y[0], point, h, degree, drv) for point in fit.x[at]])
        assert np.isfinite(fit.y[at][abs(fit.x[at, None] - x).min(axis=1) < 3.9 * h]).all()
    known = ~np.isnan(exact)
    assert_allclose(fit.y[at][known], exact[known], 0, share * np.nanmax(abs(fit.y)))


def _local_polynomial(x, y, point, h, degree, drv):
    """NaN where the data within four bandwidths do not determine it."""
    u = (x - point) / h
    if np.unique(u[abs(u) < 3.9].round(1)).size <= degree:
        return np.nan
    near = abs(u) < 20
    coefficients = np.polynomial.polynomial.polyfit(
        u[near], y[near], degree, w=np.exp(-(u[near] ** 2) / 4)
    )
    return coefficients[drv] * math.factorial(drv) / h**drv


def _blocked_quartics(x, y, most):
    fits = {}
    for count in range(1, most + 1):
        parts = np.split(np.arange(x.size), np.arange(1, count) * (x.size // count))
        if all(np.unique(x[part]).size > 4 for part in parts):
            quartics = [(np.polynomial.Polynomial.fit(x[p], y[p], 4), x[p], y[p]) for p in parts]
            fits[count] = (
                sum(((f(u) - v) ** 2).sum() for f, u, v in quartics),
                sum(f.deriv(2)(u) @ f.deriv(4)(u) for f, u, _ in quartics) / x.size,
            )
    noise = fits[max(fits)][0] / (x.size - 5 * max(fits))
    best = min(fits, key=lambda count: fits[count][0] / noise + 10 * count)
    return fits[best][0] / (x.size - 5 * best), fits[best][1]


def _binned_smoother(x, y, h, degree, drv):
    """The occupied nodes, their counts and means, and each mean's share in each fit."""
    size = 401 if 400 * h >= 1 else int(min(3 / h, 2**16))
    nodes = np.unique([np.floor(x * (size - 1)), np.ceil(x * (size - 1))])
    shares = (1 - abs(x * (size - 1) - nodes[:, None])).clip(min=0)
    nodes, shares = nodes[shares.sum(axis=1) > 1e-12], shares[shares.sum(axis=1) > 1e-12]
    counts, density_options = shares.sum(axis=1), np.zeros((nodes.size, nodes.size))
    for node, row in zip(nodes, density_options, strict=True):
        near = abs(nodes - node) <= int(4 * h * (size - 1))
        u = (nodes[near] - node) / (size - 1) / h
        roots, powers = np.sqrt(counts[near] * np.exp(-u * u / 2)), min(degree + 1, u.size)
        if drv < powers:
            inverse = np.linalg.pinv(np.vander(u, powers, True) * roots[:, None])
            row[near] = inverse[drv] * roots * math.factorial(drv) / h**drv
    return (nodes, size), counts, shares @ y / counts, density_options


def dpill(case, found):
    """Ruppert, Sheather and Wand's steps, with a lower degree wherever a fit is undetermined."""
    (x, y), options = case.arguments()
    if (distinct := original_rows([x, y])) is not None:  # copies have no say
        x, y = x[distinct], y[distinct]
    dropped = int(options.get("trim", 0.01) * x.size)
    rows = x.argsort(kind="stable")[dropped : x.size - dropped]
    n, span, y = rows.size, np.ptp(x[rows]), y[rows] - y.mean()
    x = (x[rows] - x[rows[0]]) / span
    variance, product = _blocked_quartics(
        x, y, max(min(n // 20, int(options.get("blockmax", 5))), 1)
    )
    pilot = (
        (3 / 8 if product < 0 else 15 / 16) * variance / (math.pi**0.5 * abs(product) * n)
    ) ** (1 / 7)
    (nodes, size), counts, means, density_options = _binned_smoother(x, y, pilot, 3, 2)
    is_inner = (nodes >= int(0.05 * size)) & (nodes < size - int(0.05 * size))
    curvature = (counts * is_inner) @ (density_options @ means) ** 2 / n
    constant = 4 * (0.5 + 2 * 2**0.5 - 4 * 3**0.5 / 3) / math.sqrt(2 * math.pi)
    _, counts, means, density_options = _binned_smoother(
        x, y, (constant * (variance / curvature / n) ** 2) ** (1 / 9), 1, 0
    )
    fit, freedom = (
        density_options @ means,
        n - 2 * density_options.trace() + counts @ density_options**2 @ (1 / counts),
    )
    variance = (y @ y + counts @ (fit * (fit - 2 * means))) / freedom
    assert_allclose(found, span * (variance / (2 * math.pi**0.5 * curvature * n)) ** 0.2, SWITCHED)


def loess(case, predictions):
    """Where ties fill a neighbourhood, a vertex has the mean of the nearest rows."""
    (fit, _), _ = case.arguments()
    span = case.arguments(case.record["call"]["arguments"][0]["result_of"])[1].get("span", 0.75)
    x, y, fits = fit.first.rows, fit.first.y, fit.first.fits
    assert fits.is_flat.any()
    for centre, heights in zip(fits.centres[fits.is_flat], fits.heights[fits.is_flat], strict=True):
        distances = np.linalg.norm(x - centre, axis=1)
        is_nearest = distances == distances.min()
        assert is_nearest.sum() >= int(span * y.size)
        assert_allclose(heights[0], y[is_nearest].mean())
    assert np.isfinite(fit.fitted()).all()
    assert np.isfinite(predictions).all(axis=None)


def lowess(case, fit):
    """Cleveland's passes, which end once the residuals are rounding error."""
    (x, y), options = case.arguments()
    x, y, trust = np.sort(x), y[x.argsort(kind="stable")], np.ones(x.size)
    anchors, size = [x[0]], max(int(options.get("f", 2 / 3) * x.size + 1e-7), 2)
    while anchors[-1] < x[-1]:
        within = x[x <= anchors[-1] + options.get("delta", np.ptp(x) / 100)].max()
        anchors.append(max(within, x[x > anchors[-1]].min()))

    def height(at):
        shares = abs(x - at) / (np.sort(abs(x - at))[size - 1] or 1e-300)
        weights = (
            trust
            * np.where(shares <= 0.001, 1, (1 - shares.clip(max=1) ** 3) ** 3)
            * (shares <= 0.999)
        )
        if not weights.any():
            return y[x == at][0]
        is_flat = np.cov(x, aweights=weights, ddof=0) <= (np.ptp(x) / 1000) ** 2
        return np.polyfit(x - at, y, 0 if is_flat else 1, w=weights**0.5)[-1]

    for _ in range(int(options.get("iter", 3)) + 1):
        curve = np.interp(x, anchors, [height(at) for at in anchors])
        if (limit := 6 * np.median(abs(y - curve))) < 1e-10 * np.ptp(y):
            break
        shares = abs(y - curve) / limit
        trust = np.where(shares <= 0.001, 1, (1 - shares**2) ** 2) * (shares <= 0.999)
    assert_allclose(fit.y, curve, 1e-7, 1e-7 * np.ptp(y))


def _kept(definition, tolerance):
    """R's number, which must also be near the exact one."""

    def check(case, result, are_equal):
        are_equal(case, result)
        definition(case, result, tolerance)

    return check


_SELECTORS = dict.fromkeys(["bw_SJ", "bw_ucv", "bw_bcv"], selector) | {"dpik": dpik}
_CURVES = {"density": density, "bkde": density, "locpoly": locpoly}
DEFINITIONS = _SELECTORS | _CURVES | {"dpill": dpill, "loess": loess, "lowess": lowess}
AGREEMENTS = {name: _kept(check, KEPT_BANDWIDTH) for name, check in _SELECTORS.items()}
AGREEMENTS |= {name: _kept(check, KEPT_CURVE) for name, check in _CURVES.items()}
# It solves badly conditioned least squares, where R itself has only seven or eight digits.
AGREEMENTS["dpill"] = lambda case, found, are_equal: are_equal(case, found, rtol=1e-6)
AGREEMENTS["loess"] = lambda case, found, are_equal: are_equal(
    case, found, rtol=1e-6 + 30 * case.record["wobble"]
)
