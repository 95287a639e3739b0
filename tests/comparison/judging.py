"""caret, pROC and e1071: what is compared with R, and literal definitions for where R is wrong."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import norm

import rlocal as rl
from rlocal.ports.proc.area_kinds import Auc, AucInterval
from tests.reference import tally, twins
from tests.reference.cases import floats

twins.twoClassSummary = rl.twoClassSummary  # R's scripts pass these by name
twins.mnLogLoss = rl.mnLogLoss


def _flat(value):
    """In R's order: by column, with a factor's codes from 1."""
    if isinstance(value, dict | list | tuple):
        parts = value.values() if isinstance(value, dict) else value
        return np.concatenate([[], *map(_flat, parts)])
    if isinstance(value, pd.DataFrame):
        return _flat([column for _, column in value.items()])
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        return (value.cat.codes + 1).where(value.notna()).to_numpy(float)
    return np.ravel([] if value is None else value, "F").astype(float)


def shown(result):
    """The printed lines, but for the call."""
    lines = f"{result!r}\n".splitlines()
    if "Call:" in lines:
        del lines[(start := lines.index("Call:")) : start + 2]
    return lines


def kept(result):
    """The numbers and the text that judging_fields.R keeps."""
    match result:
        case rl.TrainFit():
            return [result.results, result.bestTune], shown(result)
        case rl.ConfusionMatrix():
            return [result.table, result.overall, result.byClass], shown(result)
        case rl.PreProcess():
            return [], shown(result)
        case rl.RocFit():
            thresholds = None if result.smoothing else result.thresholds
            fields = result.auc, thresholds, result.sensitivities, result.specificities
            return fields, shown(result)[-1:]
        case Auc() | AucInterval():
            return result, shown(result)
        case rl.RocTest():
            text = [line for line in shown(result) if not line.startswith("data:")]
            estimate = None if result.method.startswith("Venkatraman") else result.estimate
            return [result.statistic, result.p_value, estimate, result.conf_int], text
        case rl.E1071NaiveBayesFit():
            return [result.apriori, result.tables], shown(result)
        case rl.SpecialisedBayesFit():
            return [result.coefficients, result.predict(type="prob")], []
        case rl.KnnTuning():
            return [result.performances, result.best_parameters], shown(result)
        case {"train": training, "test": testing}:
            return kept(training | testing)
        case dict():
            return [list(map(len, result.values())), result], list(result)
    return result, []


def agrees(case, result, _=None):
    """R's numbers, and its printout to the last space."""
    numbers, text = kept(result)
    numbers, expected = _flat(numbers), floats(case.expected["numbers"])
    assert numbers.shape == expected.shape
    assert_allclose(numbers, expected, 1e-8, 1e-13)
    assert text == case.expected["text"]["lines"]
    tally.note(case.record, numbers, expected)


def train(case, found):
    """The loop that a user would write with the splitters, `preProcess` and the plain models."""
    (_, data), options = case.arguments()
    control, y = options["trControl"], data["y"]
    x = rl.knnreg("y ~ .", data.assign(y=0.0)).tidy().iloc[:, 1:]  # R's model matrix
    if found.method == "knn" and any(getattr(kind, "ordered", False) for kind in data.dtypes):
        # An ordered factor makes knn3 keep every tie. With one level, it adds no column.
        x = x.assign(order=pd.Categorical(["only"] * len(x), ordered=True))
    of_splits = rl.sample(2**31 - 1, 1)[0] + 1
    grid = options.get("tuneGrid", found.results[found.bestTune.columns])
    if "tuneGrid" not in options and control.search == "random":
        sizes = np.arange(1, len(y) // 3 + 1, y.nunique() if found.classifies else 1)
        grid = pd.DataFrame({"k": pd.unique(sizes[rl.sample(sizes.size, 3, True)])})
    count = control.number * control.repeats + (control.method == "boot632")
    seeds = iter(rl.sample(10**6, count * len(grid) + 1) + 1)
    rl.set_seed(of_splits, case.record["sample_kind"])
    if control.method == "LGOCV":
        index = rl.createDataPartition(y, control.number, 0.75)
    elif control.method.startswith("boot"):
        index = rl.createResample(y, control.number)
    else:
        index = rl.createMultiFolds(y, control.number, control.repeats)
    everything = {"all": np.arange(len(y))} if control.method == "boot632" else {}
    records = []
    for name, rows in (everything | index).items():
        held = rows if name == "all" else np.setdiff1d(np.arange(len(y)), rows)
        z = x
        if "preProcess" in options:
            z = rl.preProcess(x.iloc[rows], options["preProcess"]).predict(x)
        for setting in grid.to_dict("records"):
            rl.set_seed(next(seeds), case.record["sample_kind"])
            function = rl.knn3 if found.classifies else rl.knnreg
            function = function if "k" in setting else rl.naive_bayes
            given = {k: v for k, v in setting.items() if k != "adjust" or setting["usekernel"]}
            fit = function(z.iloc[rows], y.iloc[rows], **given)
            pred = fit.predict(z.iloc[held], *["class"] * found.classifies)
            table = pd.DataFrame({"pred": pred, "obs": y.iloc[held]})
            if control.classProbs:
                table = table.join(fit.predict(z.iloc[held], "prob"))
            records.append({"name": name, **setting, **control.summaryFunction(table)})
    scores = pd.DataFrame(records).set_index("name")
    means = scores.loc[list(index)].groupby(list(grid)).mean()
    if everything:
        means += (scores.loc[["all"]].groupby(list(grid)).mean() - means) / np.e
    assert_allclose(found.results.groupby(list(grid)).mean()[means.columns], means, 1e-8, 1e-13)


def naive_bayes(case, found):
    """Bayes' rule on the log scale, where no density underflows."""
    (fit, new), options = case.arguments()
    eps, logs = options.get("eps", 0), np.log(fit.prior.to_numpy())[:, None]
    for name, table in fit.tables.items():
        if new[name].dtype == "category":
            terms = table.reindex(columns=new[name].astype(object)).to_numpy()
            terms = np.log(np.where(terms <= eps, 0.001, terms))
        else:
            sds = np.where(table[["sd"]] <= eps, 0.001, table[["sd"]])
            terms = norm.logpdf(new[name], table[["mean"]], sds)
            terms = np.where(terms <= np.log(eps), np.log(0.001), terms) if eps else terms
        logs = logs + np.nan_to_num(terms)
    if options.get("type") == "raw":
        assert_allclose(found, softmax(logs, axis=0).T, 1e-6, 1e-9)
    else:
        assert found.cat.codes.tolist() == logs.argmax(axis=0).tolist()


DEFINITIONS = {"train": train, "naiveBayes": naive_bayes}
AGREEMENTS = dict.fromkeys(
    (
        *("createDataPartition", "createFolds", "createMultiFolds", "createResample"),
        *("ci_se", "ci_sp", "ci_thresholds", "ci_coords"),
        *("groupKFold", "createTimeSlices", "train", "preProcess", "confusionMatrix"),
        *("postResample", "roc", "auc", "ci_auc", "roc_test", "coords", "naiveBayes", "tune_knn"),
        *(f"{each}_naive_bayes" for each in ("gaussian", "bernoulli", "poisson", "multinomial")),
    ),
    agrees,
)
