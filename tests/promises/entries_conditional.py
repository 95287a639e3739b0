"""Conditional densities, distributions and quantiles."""

import rlocal as rl

RULE = {"bwmethod": "normal-reference"}
MODELS = {
    "npcdens": lambda d: rl.npcdens("y ~ x + f", d, **RULE),
    "npconmode": lambda d: rl.npconmode("g ~ x + f", d, **RULE),
    "npqreg": lambda d: rl.npqreg("y ~ x", d, **RULE),
}
# A probability has no units, so the distribution functions' invariances are tested on their own.
OTHERS = {
    "npcdist": lambda d: rl.npcdist("y ~ x + f", d, **RULE),
    "npudist": lambda d: rl.npudist("~ x + z", d, **RULE),
    "npcdensbw": lambda d: rl.npcdensbw("g ~ x", d, nmulti=1),
    "npcdistbw": lambda d: rl.npcdistbw("y ~ f", d, nmulti=1, ngrid=20),
    "npksum": lambda d: rl.npksum("y ~ x + f", d, bws=[0.3, 0.2]),
    "npplot": lambda d: rl.npplot(
        rl.npreg("y ~ x + f", d, [0.3, 0.2]), plot_errors_method="bootstrap", plot_errors_boot_num=5
    ),
    "npudens, fourth order": lambda d: rl.npudens("~ x", d, ckerorder=4, bwmethod="cv.ls"),
    "npudist, neighbours": lambda d: rl.npudist("~ x", d, bwtype="generalized_nn", ngrid=20),
    "npudistbw": lambda d: rl.npudistbw("~ x", d, ngrid=20),
}
