"""The densities with a bandwidth matrix, and their regions."""

import rlocal as rl

MODELS = {"density, matrix joint": lambda d: rl.density("~ x + z", d, bw="Hpi")}
OTHERS = {"density, regions": lambda d: rl.density("~ x", d).hdr_intervals([0.5, 0.9])}
