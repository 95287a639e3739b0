"""The smoothing spline, the super smoother and the loess curve."""

import rlocal as rl

MODELS = {}
OTHERS = {
    "smooth_spline": lambda d: rl.smooth_spline(d["x"], d["y"]),
    "loess_smooth": lambda d: rl.loess_smooth(d["x"], d["y"]),
    "scatter_smooth": lambda d: rl.scatter_smooth(d["x"], d["y"]).lines[-1].get_ydata(),
    "supsmu": lambda d: rl.supsmu(d["x"], d["y"]),
}
