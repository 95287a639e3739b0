"""`npsigtest` where np is wrong or silent, beside a refit of every replicate."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl
from benchmarks.coverage.significance import SPREADS, noisy_line
from rlocal.bandwidths.product_selectors import GivenBandwidths
from rlocal.frames.rows import Rows
from rlocal.random.multipliers import draw_multipliers
from rlocal.random.stream import Stream, stream_for
from rlocal.regression.kernel_model import compared_levels
from rlocal.resampling import gradient_statistic, significance


def literal_statistic(model, tested, pivot):
    frame = model.frame
    gradients, errors, _ = model.gradient_estimates(frame)
    if not pivot or all(frame.predictors[j].is_factor for j in tested):
        return np.mean(gradients[:, tested] ** 2)
    weights, y = (
        replace(model.specification, degree=0).fit(frame).smoother_weights(frame),
        frame.response.values,
    )
    variances = (weights * (y - (weights @ y)[:, None]) ** 2).sum(axis=1)
    for j in (j for j in tested if frame.predictors[j].is_factor):
        high, low = map(model.smoother_weights, compared_levels(frame, j))
        squares = ((high - low) ** 2).sum(axis=1)
        errors[:, j] = np.sqrt(variances * squares * (squares >= 1e-18))
    errors[1 - weights.diagonal() < (1e-12, 1e-7)[model.estimator.degree]] = 0
    return np.mean((gradients / np.where(errors > 0, errors, np.inf))[:, tested] ** 2)


def literal_test(test, seed=42):
    """The statistics and the replicates of a test at given bandwidths."""
    model, stream = test.bws.model, Stream.from_seed(seed, stream_for(None).rounding)
    frame, y, n = model.frame, model.frame.response.values, len(model.frame)
    statistics, replicates = [], []
    for tested in [list(test.index)] if test.joint else [[j] for j in test.index]:

        def mixed(own, others, tested=tested):
            return tuple((own if j in tested else others)[j] for j in range(len(own)))

        typical = frame.typical().select(np.zeros(n, int))
        null = model.predict_mean(Rows(mixed(typical.predictors, frame.predictors), frame.index))
        e, bandwidths = y - null, [test.bws.bw]
        if test.scheme == "robust":
            kernels = model.estimator.data.kernels
            wide = [k.unit * (4 if k.kind == "numeric" else 0.9) for k in kernels]
            bandwidths.append(np.array(mixed(wide, test.bws.bw)))
        else:
            e = (e - e.mean()) / e.std() * np.std(y - model.predict_mean(frame))
        values = []
        for _ in range(test.boot_num):
            if test.scheme == "pairwise":
                drawn = frame.take(stream.indices(n, n))
                drawn = replace(drawn, predictors=mixed(frame.predictors, drawn.predictors))
            elif test.scheme == "iid":
                drawn = frame.with_response(null + e[stream.indices(n, n)])
            else:
                kind = test.scheme.replace("robust", "rademacher")
                drawn = frame.with_response(null + e * draw_multipliers(kind, stream, 1, n)[0])
            given = (replace(model.specification, bandwidth=GivenBandwidths(h)) for h in bandwidths)
            values.append([literal_statistic(s.fit(drawn), tested, test.pivot) for s in given])
        first, z = np.array(values)[:, 0], (values - np.mean(values, 0)) / np.std(values, 0)
        replicates.append(first.mean() + first.std() * z.max(axis=1) if z.shape[1] > 1 else first)
        statistics.append(literal_statistic(model, tested, test.pivot))
    return np.array(statistics), np.transpose(replicates)


def check_literally(test):
    statistics, replicates = literal_test(test)
    assert_allclose(test.statistics, statistics, 1e-6)
    assert_allclose(test.replicates, replicates, 1e-6)


def sample(design="0.5", seed=0, slope=0.0, n=100):
    d = noisy_line(np.random.default_rng(seed), SPREADS[design], slope, n)
    return d.assign(f=pd.Categorical(np.arange(n) % 3))


@pytest.mark.parametrize(
    ("bws", "options"),
    [
        ([0.5, 0.6], {"ckertype": "triangular"}),
        ([0.5, 0.6], {"ckertype": "uniform", "regtype": "ll"}),
        ([20, 30], {"bwtype": "generalized_nn"}),
        ([20, 30], {"bwtype": "adaptive_nn"}),
        ([20, 30], {"bwtype": "adaptive_nn", "regtype": "ll"}),
    ],
)
def test_every_kernel_gives_the_statistic_of_a_refit(bws, options):
    check_literally(rl.npsigtest(rl.npreg("y ~ x + z", sample(), bws, **options), boot_num=9))


def test_rademacher_signs_are_fair():
    fit = rl.npreg("y ~ x + z", sample(), [0.3, 0.3])
    with pytest.warns(rl.DiffersFromRWarning, match="72%"):
        test = rl.npsigtest(fit, boot_num=9, boot_method="wild-rademacher")
    check_literally(test)


def test_a_factor_does_not_swamp_a_joint_test():
    fit = rl.npreg("y ~ x + f", sample(), [0.3, 0.3])
    with pytest.warns(rl.DiffersFromRWarning, match="ignores the numeric"):
        test = rl.npsigtest(fit, boot_num=19, joint=True)
    check_literally(test)
    assert test.P == 0


def test_data_are_used_when_they_are_given():
    bws, other = rl.npregbw("y ~ x + z", sample()), sample(seed=2, slope=1)
    with pytest.warns(rl.DiffersFromRWarning, match="ignores data="):
        test = rl.npsigtest(bws, other, boot_num=19)
    same = rl.npsigtest(bws.bw, other[["x", "z"]], other["y"], 19)
    assert_array_equal(test.In_bootstrap, same.In_bootstrap)
    plain = rl.npsigtest("y ~ x + z", sample(), boot_num=19)
    assert_array_equal(rl.npsigtest(bws, sample(), boot_num=19).In, plain.In)


def test_an_isolated_row_does_not_decide_the_test():
    d = sample()
    d.loc[0, "x"] = 3.2
    with pytest.warns(rl.DiffersFromRWarning, match="No other row is near 1 row"):
        test = rl.npsigtest(rl.npreg("y ~ x", d, 0.3, regtype="ll"), boot_num=19)
    check_literally(test)
    assert test.P == 0


def test_varying_noise_brings_the_robust_scheme():
    fit = rl.npreg("y ~ x + z + f", sample("0.1 + z²"), [0.3, 0.3, 0.3])
    with pytest.warns(rl.DiffersFromRWarning, match="changes with 'z'"):
        test = rl.npsigtest(fit, boot_num=9)
    check_literally(test)
    assert "Robust Wild" in repr(test)
    assert_allclose(rl.npsigtest(fit, boot_num=9, boot_method="wild").In, test.In)


@pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
@pytest.mark.slow
def test_it_keeps_its_size_and_has_power_after_cross_validation():
    def rejected(slope, count):
        samples = (sample("0.1 + z²", seed, slope) for seed in range(count))
        tests = (rl.npsigtest("y ~ x + z", d, boot_num=99, index="z", nmulti=1) for d in samples)
        return np.mean([test.P[0] < 0.05 for test in tests])

    assert rejected(0, 50) <= 0.1
    assert rejected(0.6, 10) >= 0.7


def test_a_steep_mean_and_heavy_tails_are_not_taken_for_varying_noise():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 400)
    fit = rl.npreg("y ~ x", {"x": x, "y": 20 * x + rng.standard_t(2, 400) / 3}, 0.2)
    assert rl.npsigtest(fit, boot_num=9).scheme == "iid"


def test_a_factor_that_is_smoothed_out_has_the_p_value_of_the_limit():
    fits = (rl.npreg("y ~ x + f", sample(), [0.3, h]) for h in (2 / 3, 0.6666))
    at_limit, near = (rl.npsigtest(fit, index="f").P[0] for fit in fits)
    assert 0 < at_limit == near


def test_blocks_change_nothing_and_the_global_stream_is_left_alone(monkeypatch):
    fit = rl.npreg("y ~ round(x, 1) + round(z, 1) + f", sample(), [0.3, 0.3, 0.3])
    rl.set_seed(1)
    whole = rl.npsigtest(fit, boot_num=19)
    assert rl.runif(1) == rl.runif(1, seed=1)
    monkeypatch.setattr(gradient_statistic, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(significance, "_MOST_RESPONSE_CELLS", 700)
    assert_allclose(rl.npsigtest(fit, boot_num=19).In_bootstrap, whole.In_bootstrap)


def test_no_array_has_the_square_of_the_rows():
    fit = rl.npreg("y ~ x", sample(n=4000), 0.1)
    tracemalloc.start()
    rl.npsigtest(fit, boot_num=9, boot_method="wild", pivot=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 4000**2 / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"index": 2}, "Subtract 1"),
        ({"index": "Z"}, "Did you mean 'z'"),
        ({"index": [0, "x"]}, "each once"),
        ({"boot_num": 8}, "boot_num=8"),
        ({"boot_type": "II"}, "not supported"),
        ({"boot_method": "block"}, "not an option"),
        ({"ckertype": "uniform"}, "no gradient"),
        ({"data": sample().assign(y=1)}, "constant"),
        ({"bws": [0.3, 0.3]}, "not a kernel regression"),
        ({"seed": 1}, "random_seed"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rl.npsigtest(**{"bws": rl.npreg("y ~ x + z", sample(), [0.3, 0.3])} | options)


def test_a_null_fit_far_from_the_data_warns():
    a = np.linspace(0, 1, 60)
    d = pd.DataFrame({"a": a, "b": a + np.sin(50 * a) / 100, "y": np.cos(97 * a)})
    fit = rl.npreg("y ~ a + b", d, [0.008, 0.008])
    with pytest.warns(rl.DiffersFromRWarning, match="held at its typical value"):
        rl.npsigtest(fit, boot_num=9, index="a")
