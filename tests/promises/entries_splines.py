"""The smoothing spline and the super smoother."""

import rlocal as rl

MODELS = {}
OTHERS = {
    "smooth_spline": lambda d: rl.smooth_spline(d["x"], d["y"]),
    "supsmu": lambda d: rl.supsmu(d["x"], d["y"]),
}
