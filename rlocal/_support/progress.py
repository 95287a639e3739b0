"""Progress bars."""

from typing import Any

_PATIENCE = 3  # seconds before a bar appears


def progress(total: int, description: str, unit: str) -> Any:
    """A bar on standard error that shows only once the work has taken a while, and then clears."""
    from tqdm import tqdm

    return tqdm(total=total, desc=description, unit=unit, delay=_PATIENCE, leave=False, miniters=0)
