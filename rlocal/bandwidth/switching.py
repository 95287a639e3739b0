"""When to give up R's binned bandwidth for the exact one."""

from rlocal.bandwidth.rules import Choice

DEFAULT_BINS = 1000
TOLERATED = 0.1


def closer_to_exact(method: str, in_r: float, exact: float, cause: str | None = None) -> Choice:
    """R's bandwidth, whose digits are published, unless it is more than 10% from the exact one."""
    if abs(in_r / exact - 1) <= TOLERATED:
        return Choice(in_r)
    cause = cause or f"its {DEFAULT_BINS} bins are too coarse for these data"
    return Choice(
        exact,
        (
            f"R's {method} bandwidth would be {in_r:.4g}, because {cause}. rlocal gives "
            f"{exact:.4g}. Pass nb={DEFAULT_BINS} to bw_{method}() for R's number.",
        ),
    )
