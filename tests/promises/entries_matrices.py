"""The ks package."""

import rlocal as rl


def _xz(d):
    return d[["x", "z"]]


MODELS = {"kda, matrices": lambda d: rl.kda("g ~ x + z + f", d, bw="Hns")}
OTHERS = {
    **{
        name: lambda d, name=name: getattr(rl, name)(d["x"])
        for name in ("hpi", "hns", "hscv", "hlscv")
    },
    **{
        name: lambda d, name=name: getattr(rl, name)(d["x"])
        for name in ("width_SJ", "ucv", "bcv", "bandwidth_nrd")
    },
    **{
        name: lambda d, name=name: getattr(rl, name)(_xz(d))
        for name in ("Hns", "Hpi", "Hpi_diag", "Hscv", "Hscv_diag", "Hlscv")
    },
    "kde": lambda d: rl.kde(_xz(d)),
    "kde, one variable": lambda d: rl.kde(d["x"]),
    "contourSizes": lambda d: rl.contourSizes(rl.kde(d["x"])),
    "contourProbs": lambda d: rl.contourProbs(rl.kde(d["x"])),
    "kde, positive": lambda d: rl.kde(d["x"], positive=True, adj_positive=100).estimate,
    "contourLevels": lambda d: rl.contourLevels(rl.kde(_xz(d)), cont=[50, 95]),
    "kda, of arrays": lambda d: rl.kda(_xz(d), d["g"]),
    "rmvnorm_mixt": lambda d: rl.rmvnorm_mixt(5, _xz(d)[:1], seed=1),
}
