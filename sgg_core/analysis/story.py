"""The bias and its repair, in the few numbers that make the point."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Story:
    commonest: str
    its_recall: float  # before
    present: int  # predicates with a true triplet
    never_before: int  # of those, never recalled
    never_after: int


def story(per_predicate: pd.DataFrame) -> Story:
    """From `Comparison.per_predicate`."""
    present = per_predicate[per_predicate["images"] > 0]
    never_before, never_after = (int((present[side] == 0).sum()) for side in ("before", "after"))
    return Story(
        present["predicate"].iloc[0], present["before"].iloc[0], len(present), never_before, never_after
    )
