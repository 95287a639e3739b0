"""The calls that judge and compare models."""

import rlocal as rl

MODELS = {}
OTHERS = {
    "cv, stratified": lambda d: rl.cv(rl.knn("g ~ x", d, 5), 2, strata="g", loss="auc", seed=1),
    "cv, grouped": lambda d: rl.cv(rl.knn("y ~ x", d, [1, 3]), groups="f", seed=1),
    "compare": lambda d: rl.compare(rl.knn("y ~ x", d, 1), rl.knn("y ~ z", d, 2), K=2, seed=1),
}
