"""lm, glm, and their bootstraps."""

import rlocal as rl

MODELS = {
    "lm": lambda d: rl.lm("y ~ x + z + f", d),
}
OTHERS = {
    "glm": lambda d: rl.glm("g ~ x + f", "binomial", d),
    "Boot": lambda d: rl.Boot(rl.lm("y ~ x + z", d), R=49, seed=1),
    "vcovBS": lambda d: rl.vcovBS(rl.lm("y ~ x + z", d), "f", 49, "wild", seed=1),
}
