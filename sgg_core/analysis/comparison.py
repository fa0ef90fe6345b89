"""Two evaluations, triplet by triplet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sgg_core.analysis.predicates import predicate_frame
from sgg_core.errors import InputError
from sgg_core.evaluation.intervals import intervals, paired_intervals
from sgg_core.runs.comparable import why_not_comparable
from sgg_core.runs.evaluation import Evaluation
from sgg_core.support.lazy import cached_property

STATUSES = ("still missed", "broken", "fixed", "still hit")


@dataclass(frozen=True, eq=False)
class Comparison:
    before: Evaluation
    after: Evaluation

    def __post_init__(self) -> None:
        before, after = self.before, self.after
        if (before.k, before.graph_constraint) != (after.k, after.graph_constraint):
            raise InputError("Two evaluations can be compared only at the same k and graph constraint.")
        if reason := why_not_comparable(before, after):
            raise InputError(
                f"{reason} They cannot be compared; for different images, see `on_shared_images`."
            )

    @cached_property
    def status(self) -> np.ndarray:
        """(true triplets,): positions in STATUSES."""
        return self.before.hits + 2 * self.after.hits.astype(np.int8)

    def headline(self) -> pd.DataFrame:
        """R, mR and F with their intervals, and the paired interval of each change."""
        before, after, k = self.before, self.after, self.after.k
        spans = [intervals(before.outcome, k), intervals(after.outcome, k)]
        spans.append(paired_intervals(after.outcome, before.outcome, k))
        rows = {}
        for name, value in after.headline.items():
            old = before.headline[name]
            values = {"before": old, "after": value, "change": value - old}
            rows[name] = values | {f"{side} interval": span[name] for side, span in zip(values, spans)}
        return pd.DataFrame.from_dict(rows, orient="index")

    def per_predicate(self) -> pd.DataFrame:
        """Recall before and after, commonest predicate first."""
        before, after = self.before.per_predicate, self.after.per_predicate
        predicates = self.after.scenes.predicates
        moved = {
            name: np.bincount(predicates[self.status == STATUSES.index(name)], minlength=len(after))
            for name in ("fixed", "broken")
        }
        return predicate_frame(self.after, before=before, after=after, change=after - before, **moved)
