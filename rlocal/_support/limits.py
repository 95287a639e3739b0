"""Refusing at once what could not be held in memory."""

MOST_CELLS = 10**9  # of one array, which is 8 GB


def check_size(size: float, subject: str, remedy: str, most: int = MOST_CELLS) -> None:
    """`subject` says what is asked for, with ``{}`` where its `size` goes."""
    if size > most:
        before, _, after = subject.rpartition("{}")
        raise ValueError(f"{before}{size:,.0f}{after}, and the limit is {most:,}. {remedy}.")
