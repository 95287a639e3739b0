"""Conditional densities, distributions and quantiles."""

import rlocal as rl

MODELS = {
    "npcdens": lambda d: rl.npcdens("y ~ x + f", d, nmulti=1),
    "npqreg": lambda d: rl.npqreg("y ~ x", d, nmulti=1, ngrid=20),
    "npcdist": lambda d: rl.npcdist("y ~ x + f", d, bwmethod="normal-reference"),
    "npudist": lambda d: rl.npudist("~ x + z", d, bwmethod="normal-reference"),
}
OTHERS = {
    "npcdensbw": lambda d: rl.npcdensbw("g ~ x", d, nmulti=1),
    "npcdistbw": lambda d: rl.npcdistbw("y ~ f", d, nmulti=1, ngrid=20),
    "npudistbw": lambda d: rl.npudistbw("~ x", d, ngrid=20),
}
