"""What reading dropped, clipped or assumed, to be shown beside the result."""

from collections import Counter

import numpy as np
from numpy.typing import ArrayLike


class Notes:
    def __init__(self, remarks: tuple[str, ...] = ()) -> None:
        self._remarks = list(remarks)
        self._counts: Counter[str] = Counter()

    def say(self, remark: str) -> None:
        self._remarks.append(remark)

    def count(self, what: str, which: ArrayLike) -> None:
        """Add a number, or the true entries of a mask."""
        self._counts[what] += int(np.sum(which))

    def sentences(self) -> tuple[str, ...]:
        counts = (f"{what}: {count:,}." for what, count in self._counts.items() if count)
        return (*dict.fromkeys(self._remarks), *counts)


def some_of(names: list[str], most: int = 10) -> str:
    """
    >>> some_of(["a", "b", "c"], 2)
    'a, b, and 1 more'
    """
    return ", ".join(names[:most] + [f"and {len(names) - most:,} more"] * (len(names) > most))
