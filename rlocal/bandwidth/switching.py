"""When to give up R's binned bandwidth for the exact one."""

from rlocal.bandwidth.rules import Choice

DEFAULT_BINS = 1000
TOLERATED = 0.1


def closer_to_exact(
    method: str, in_r: float, exact: float, cause: str | None = None, remedy: str | None = None
) -> Choice:
    """R's bandwidth, whose digits are published, unless it is more than 10% from the exact one."""
    if abs(in_r / exact - 1) <= TOLERATED:
        return Choice(in_r)
    cause = cause or "its bins are too coarse for these data"
    remedy = remedy or f"nb={DEFAULT_BINS} to bw_{method}()"
    departure = (
        f"R's {method} bandwidth would be {in_r:.4g}, because {cause}. rlocal gives {exact:.4g}. "
        f"Pass {remedy} for R's number."
    )
    return Choice(exact, (departure,))
