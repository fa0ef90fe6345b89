"""From the rank at which each true triplet is hit to recall, in percent."""

from dataclasses import dataclass

import numpy as np

from sgg_core.data.protocol import BENCHMARK, Protocol
from sgg_core.data.scenes import Scenes
from sgg_core.support.compiled import kernel
from sgg_core.support.lazy import cached_property


@dataclass(frozen=True, eq=False)
class HitWeights:
    """What a hit on each true triplet is worth. Recall is a mean of means, and so a weighted sum of hits."""

    images: np.ndarray  # (triplets,)
    predicates: np.ndarray  # (triplets,)
    of_image: np.ndarray  # (triplets,): its share of its image's true triplets
    of_predicate: np.ndarray  # (triplets,): its share of those with its predicate
    support: np.ndarray  # (K,): the images that hold each predicate
    scored_images: int  # those with a true triplet
    groups: dict[str, np.ndarray]  # the predicates of each group that the user named

    @staticmethod
    def of(scenes: Scenes, protocol: Protocol = BENCHMARK) -> "HitWeights":
        images, predicates = scenes.triplet_images, scenes.predicates
        width = len(scenes.vocabulary.predicates)
        counted = scenes.first_listed if protocol.duplicates == "dropped" else np.ones(len(images))
        cells, cell = np.unique(images * width + predicates, return_inverse=True)
        support = np.bincount(cells % width, minlength=width)
        sizes = np.bincount(cell, counted)[cell]
        if protocol.mean_recall == "pooled":  # as if each image held equally many of the predicate
            sizes = np.bincount(predicates, counted)[predicates] / support[predicates]
        lengths, groups = np.bincount(images, counted), protocol.group_labels(scenes.vocabulary.predicates)
        shares = counted / lengths[images], counted / sizes
        return HitWeights(images, predicates, *shares, support, int((lengths > 0).sum()), groups)

    @cached_property
    def recall_worth(self) -> np.ndarray:
        """(triplets,): the points of R that a hit on it adds."""
        return 100 * self.of_image / self.scored_images

    @cached_property
    def mean_recall_worth(self) -> np.ndarray:
        return 100 * self.of_predicate / self.support[self.predicates] / len(self.support)

    def per_predicate(self, hits: np.ndarray) -> np.ndarray:
        """A predicate with no true triplet gets 0, as in the benchmark."""
        sums = np.bincount(self.predicates, self.of_predicate * hits, len(self.support))
        return 100 * sums / np.maximum(self.support, 1)

    def headline(self, hits: np.ndarray) -> dict[str, float]:
        recall, mean_recall = _worth_of(hits, self.recall_worth, self.mean_recall_worth)
        return {"R": recall, "mR": mean_recall, "F": float(harmonic_mean(recall, mean_recall))}


@dataclass(frozen=True, eq=False)
class HitRanks:
    """The one table from which every metric, interval and breakdown comes."""

    hit_weights: HitWeights
    ranks: np.ndarray  # (true triplets,): how many predictions come before its hit; huge if there is none

    def hits(self, k: int) -> np.ndarray:
        return self.ranks < k

    def headline(self, k: int) -> dict[str, float]:
        """R, mR and F."""
        return self.hit_weights.headline(self.hits(k))

    def per_predicate(self, k: int) -> np.ndarray:
        return self.hit_weights.per_predicate(self.hits(k))

    def recall_among(self, chosen: np.ndarray, k: int) -> float:
        """R over the chosen true triplets. Images with none are left out."""
        chosen = chosen & (self.hit_weights.of_image > 0)
        images = self.hit_weights.images[chosen]
        hits, counts = np.bincount(images, self.ranks[chosen] < k), np.bincount(images)
        return 100 * float((hits[counts > 0] / counts[counts > 0]).mean())

    def precision(self, k: int, predictions: np.ndarray) -> float:
        """The share of an image's top k that are the first to hit a true triplet, averaged as R is.

        `predictions` (images,) is how many each image has in all.
        """
        hit = self.hits(k)
        images = np.unique(self.hit_weights.images[hit] << 32 | self.ranks[hit]) >> 32
        return 100 * float((1 / np.minimum(predictions[images], k)).sum()) / self.hit_weights.scored_images


def harmonic_mean(a: np.ndarray | float, b: np.ndarray | float) -> np.ndarray:
    return 2 * a * b / np.maximum(a + b, 1e-300)


@kernel
def _worth_of(hits: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Two dot products. BLAS would start threads for them, which costs more than ranking does."""
    sum_first = sum_second = 0.0
    for triplet in range(len(hits)):
        sum_first += hits[triplet] * first[triplet]
        sum_second += hits[triplet] * second[triplet]
    return sum_first, sum_second
