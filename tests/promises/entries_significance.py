"""The resampling tests, and the jackknife after the bootstrap."""

import rlocal as rl

MODELS = {}
OTHERS = {
    "boot_test": lambda d: rl.boot_test(rl.lm("y ~ x + z", d), "x", R=99, seed=1),
    "boot_test, clusters": lambda d: rl.boot_test(rl.lm("y ~ x + z", d), "x", "f", R=99, seed=1),
    "npsigtest": lambda d: rl.npsigtest("y ~ x + f", d, boot_num=19, nmulti=1),
    "npcmstest": lambda d: rl.npcmstest(
        "y ~ x + f", d, model=rl.lm("y ~ x + f", d), boot_num=19, nmulti=1
    ),
    "sm_density_compare": lambda d: rl.sm_density_compare(
        d["x"], d["f"], model="equal", nboot=19, seed=1
    ),
    "jack_after_boot": lambda d: rl.jack_after_boot(rl.boot(d["x"], "mean", 99, seed=1)),
}
