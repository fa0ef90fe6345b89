"""All that the built-in methods need to know of the fitting images, so that their scores need not be kept."""

from dataclasses import dataclass

import numpy as np

from sgg_core.data.label_record import LabelRecord
from sgg_core.errors import InputError
from sgg_core.evaluation.groups import priors
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.support.top_predicates import MAX_BETA, top_predicates


@dataclass(frozen=True, eq=False)
class Examples:
    """The candidate pairs that carry a true triplet's label, each with its top predicates."""

    predicates: np.ndarray  # (examples,): the true one
    top: np.ndarray  # (examples, depth), best first
    top_scores: np.ndarray  # (examples, depth)

    @staticmethod
    def of(foreground: np.ndarray, predicates: np.ndarray) -> "Examples":
        top = top_predicates(foreground, MAX_BETA)
        return Examples(predicates, top, np.take_along_axis(foreground, top, axis=1))


@dataclass(frozen=True, eq=False)
class Evidence:
    source: str  # what was fitted on, in words
    counts: np.ndarray  # (K,): training triplets
    share: np.ndarray  # (K,): of an image's true triplets, averaged over the images
    mass: np.ndarray  # (K,): scores summed over all candidate pairs
    example_mean: np.ndarray  # (K,): the mean of p_r on the valid examples of r; NaN without one
    valid_share: np.ndarray  # (K,): of r's true triplets, those with a valid example
    label_record: LabelRecord | None = None
    examples: Examples | None = None  # too large to travel with a model
    stored_factors: np.ndarray | None = None  # (settings, K, depth): TsCM's, which travel in their place

    @staticmethod
    def of(
        trial: MatchedScores,
        source: str,
        label_record: LabelRecord | None = None,
        counts: np.ndarray | None = None,
        images: np.ndarray | None = None,
    ) -> "Evidence":
        """From a trial, or from the images of it that a mask picks. `counts` default to those images'."""
        hit_weights, examples, width = trial.hit_weights, trial.examples, len(trial.hit_weights.support)
        images = np.ones(len(trial.scenes), bool) if images is None else images
        chosen = images[hit_weights.images]
        if not chosen.any():
            raise InputError(f"There is no true triplet to fit on in {source}. Give more images.")
        examples = examples.keep(chosen[examples.triplets])
        rows, true = (
            trial.scores.foreground.take(examples.pairs, 0),
            hit_weights.predicates[examples.triplets],
        )
        triplets = np.bincount(hit_weights.predicates[chosen], minlength=width)
        share = np.bincount(hit_weights.predicates, hit_weights.of_image * chosen, width)
        with np.errstate(invalid="ignore"):
            own_scores = rows[np.arange(len(rows)), true]
            example_mean = np.bincount(true, own_scores, width) / np.bincount(true, minlength=width)
        return Evidence(
            source,
            triplets if counts is None else counts,
            share / share.sum(),
            trial.mass_by_image[images].sum(axis=0),
            example_mean,
            np.bincount(hit_weights.predicates, np.diff(examples.offsets) > 0, width)
            / np.maximum(triplets, 1),
            label_record,
            Examples.of(rows, true),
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
