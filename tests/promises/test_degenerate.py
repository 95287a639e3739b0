"""Any data give a result without unexplained gaps, or an error of rlocal's own."""

import traceback
import warnings
from pathlib import Path

import numpy as np
import pytest
from statsmodels.tools.sm_exceptions import MissingDataError

import rlocal as rl
from tests.promises.entries import ENTRIES, MODELS, numbers_of, table_of

pytestmark = pytest.mark.slow
WHOLE = table_of(n=30)
TABLES = {
    **{f"{n} rows": WHOLE[:n] for n in (0, 1, 2, 3)},
    "identical rows": WHOLE.iloc[[0] * 30],
    "two distinct rows": WHOLE.iloc[[0, 1] * 15],
    "constant x": WHOLE.assign(x=0.1),
    "nearly constant x": WHOLE.assign(x=[0.1] * 29 + [0.2]),
    "constant but for rounding": WHOLE.assign(x=[0.3, 0.1 + 0.2] * 15),
    "constant y": WHOLE.assign(y=0.0),
    "collinear": WHOLE.assign(z=2 * WHOLE["x"], y=WHOLE["x"]),
    "one class, one level": WHOLE.assign(g="a", f="u"),
    "a class for each row": WHOLE.assign(g=[f"c{row}" for row in range(30)]),
    "x all missing": WHOLE.assign(x=np.nan),
    "all missing": WHOLE.mask(np.ones(WHOLE.shape, bool)),
    "infinite x": WHOLE.assign(x=[*WHOLE["x"][:29], np.inf]),
    "infinite y": WHOLE.assign(y=[*WHOLE["y"][:29], -np.inf]),
    "huge": WHOLE.eval("x = x * 1e140\ny = y * 1e140"),
    "tiny": WHOLE.eval("x = x * 1e-140\ny = y * 1e-140"),
    "too tiny to square": WHOLE.eval("x = x * 1e-200\ny = y * 1e-200"),
}
# Where R has NaN too, or a missing value stays missing, and the docstring says so.
DOCUMENTED_GAPS = {"scale", "sample", "daisy", "ksmooth", "mahalanobis"}
WITHOUT_DATA = {"data", "minkowski", "pinball", "tangent", "set_seed"}
WITHOUT_DATA |= {"trainControl", "tune_control", "defaultSummary", "twoClassSummary", "mnLogLoss"}
WITHOUT_DATA |= {"rbinom", "rexp", "rnorm", "rpois", "runif", "rgamma", "rchisq", "rt", "rf"}
WITHOUT_DATA |= {"rbeta", "rlnorm", "rweibull", "rcauchy", "rlogis", "rgeom", "rnbinom"}
WITHOUT_DATA |= {"rmultinom", "mvrnorm", "rmvnorm", "arima_sim", "rnorm_mixt"}


def test_every_public_function_has_an_entry():
    assert {name.partition(",")[0] for name in ENTRIES} == {
        name for name in rl.__all__ if not isinstance(getattr(rl, name), type)
    } - WITHOUT_DATA


def is_deliberate(error):
    place = traceback.extract_tb(error.__traceback__)[-1]
    return Path(rl.__file__).parent in Path(place.filename).parents and place.line.startswith(
        "raise"
    )


@pytest.mark.parametrize("data", TABLES)
@pytest.mark.parametrize("name", ENTRIES)
def test_a_result_or_an_explanation(name, data):
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        warnings.filterwarnings("error", category=RuntimeWarning, module="rlocal")
        try:
            result = ENTRIES[name](TABLES[data])
        except MissingDataError:  # statsmodels refuses to make the fit that cv_glm needs
            return
        except (ValueError, TypeError) as error:
            if not is_deliberate(error):
                raise
            return
        has_gaps = np.isnan(numbers_of(result)).any()
        assert repr(result)
        assert not hasattr(result, "summary") or result.summary().as_text()
    is_explained = any(issubclass(each.category, UserWarning) for each in raised)
    assert not has_gaps or is_explained or name in DOCUMENTED_GAPS


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_unusable_new_rows_stay_and_spoil_no_others(name):
    fit = MODELS[name](WHOLE)
    new = WHOLE[:6].assign(x=[np.nan, np.inf, -np.inf, 1e300, -1e140, WHOLE["x"][5]])
    found = fit.predict(new)
    assert found.index.equals(new.index)
    assert np.array_equal(found[5:], fit.predict(new[5:]))
    assert fit.predict(new[:0]).empty
    assert len(fit.predict(TABLES["all missing"])) == 30
