"""All that the methods need to know of the fitting images, so that their scores need not be kept."""

from dataclasses import dataclass, field, replace

import numpy as np

from sgg_core.data.label_record import LabelRecord
from sgg_core.debias.bounds import Bounds, bound_weights
from sgg_core.errors import InputError
from sgg_core.evaluation.groups import priors
from sgg_core.evaluation.trial import Trial
from sgg_core.support.top_predicates import MAX_BETA

CARRIED_STEP = 0.05  # a model carries a rank table for each tail weight this far apart
BALANCED = "eq26"


@dataclass(frozen=True, eq=False)
class Evidence:
    source: str  # what was fitted on, in words
    counts: np.ndarray  # (K,): training triplets
    share: np.ndarray  # (K,): of an image's true triplets, averaged over the images
    mass: np.ndarray  # (K,): scores summed over all candidate pairs
    example_mean: np.ndarray  # (K,): the mean of p_r on the valid examples of r; NaN without one
    valid_share: np.ndarray  # (K,): of r's true triplets, those with a valid example
    label_record: LabelRecord | None = None
    bounds: Bounds | None = None
    tables: dict[str, np.ndarray] = field(default_factory=dict)  # the rank tables fitted so far

    @staticmethod
    def of(
        trial: Trial,
        source: str,
        label_record: LabelRecord | None = None,
        counts: np.ndarray | None = None,
        images: np.ndarray | None = None,
    ) -> "Evidence":
        """From a trial, or from the images of it that a mask picks. `counts` default to those images'."""
        tally, examples, width = trial.tally, trial.examples, len(trial.tally.support)
        images = np.ones(len(trial.scenes), bool) if images is None else images
        chosen = images[tally.images]
        if not chosen.any():
            raise InputError(f"There is no true triplet to fit on in {source}.")
        examples = examples.keep(chosen[examples.triplets])
        rows, truth = trial.scores.foreground[examples.pairs], tally.predicates[examples.triplets]
        triplets = np.bincount(tally.predicates[chosen], minlength=width)
        share = np.bincount(tally.predicates, tally.of_image * chosen, width)
        with np.errstate(invalid="ignore"):
            own_scores = rows[np.arange(len(rows)), truth]
            example_mean = np.bincount(truth, own_scores, width) / np.bincount(truth, minlength=width)
        return Evidence(
            source,
            triplets if counts is None else counts,
            share / share.sum(),
            trial.mass_by_image[images].sum(axis=0),
            example_mean,
            np.bincount(tally.predicates, np.diff(examples.offsets) > 0, width) / np.maximum(triplets, 1),
            label_record,
            Bounds.of(rows, truth),
        )

    @staticmethod
    def without_scores(
        source: str, counts: np.ndarray, label_record: LabelRecord | None = None
    ) -> "Evidence":
        """For the methods that read no scores, so that none are computed for them."""
        unknown = np.full(len(counts), np.nan)
        return Evidence(source, counts, unknown, unknown, unknown, unknown, label_record)

    @property
    def priors(self) -> np.ndarray:
        return priors(self.counts)

    def rank_table(self, tail_weight: float, balanced: bool = False, beta: int = MAX_BETA) -> np.ndarray:
        """TsCM's factors. Cells are independent, so the first columns of a table serve any smaller β."""
        key = BALANCED if balanced else f"{tail_weight:.10g}"
        table = self.tables.get(key)
        if table is None or table.shape[1] < min(beta, len(self.counts)):
            bounds, weights = self.weighted_bounds(tail_weight, balanced)
            table = self.tables[key] = bounds.best_factors(weights, beta)
        return table[:, :beta]

    def weighted_bounds(self, tail_weight: float, balanced: bool) -> tuple[Bounds, np.ndarray]:
        """The bounds that a rank table is fitted to, and the weight of one by its true predicate."""
        if self.bounds is None:
            raise InputError(f"The model carries factors only for tail weights in steps of {CARRIED_STEP}.")
        if balanced:
            return self.bounds.balanced(), np.ones(len(self.counts))
        return self.bounds, bound_weights(self.priors, tail_weight)

    def carried(self) -> "Evidence":
        """Small enough to travel with a model: fitted tables in place of the bounds."""
        for tail_weight in np.linspace(0, 1, round(1 / CARRIED_STEP) + 1):
            self.rank_table(tail_weight)
        self.rank_table(0, balanced=True)
        return replace(self, bounds=None, tables=dict(self.tables))
