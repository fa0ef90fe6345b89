"""From the rank at which each true triplet is hit to recall, in percent."""

from dataclasses import dataclass, replace

import numpy as np

from sgg_core.data.protocol import BENCHMARK, Protocol
from sgg_core.data.scenes import Scenes
from sgg_core.evaluation.groups import own_groups
from sgg_core.support.compiled import kernel
from sgg_core.support.lazy import cached_property


@dataclass(frozen=True, eq=False)
class HitWeights:
    """What a hit on each true triplet is worth. Recall is a weighted mean of hits, however it is averaged."""

    images: np.ndarray  # (triplets,)
    predicates: np.ndarray  # (triplets,)
    of_image: np.ndarray  # (triplets,): in R, its share of its image's true triplets; or 1 if they are pooled
    of_predicate: np.ndarray  # (triplets,): the same among those with its predicate
    support: np.ndarray  # (K,): the images that hold each predicate
    pooled: bool = False  # R is
    groups: tuple["Group", ...] = ()

    @staticmethod
    def of(scenes: Scenes, protocol: Protocol = BENCHMARK, skipped: np.ndarray | None = None) -> "HitWeights":
        """`skipped` (images,) are those that the protocol leaves out of mR, or of both."""
        images, predicates, vocabulary = scenes.triplet_images, scenes.predicates, scenes.vocabulary
        counted = scenes.first_listed if protocol.duplicates == "dropped" else np.ones(len(images), bool)
        if protocol.match == "names":
            counted = scenes.first_named
        in_mean = counted if skipped is None else counted & ~skipped[images]
        counted = counted if protocol.skipped == "left out of mR" else in_mean
        width, pooled = len(vocabulary.predicates), protocol.recall == "pooled"
        cells, cell = np.unique(images * width + predicates, return_inverse=True)

        def among(chosen: np.ndarray) -> HitWeights:
            held = np.bincount(cell, in_mean & chosen) > 0
            of_image = _shares(images, counted & chosen, pooled)
            of_predicate = _shares(cell, in_mean & chosen, protocol.mean_recall == "pooled")
            support = np.bincount(cells[held] % width, minlength=width)
            return HitWeights(images, predicates, of_image, of_predicate, support, pooled)

        groups = (
            Group(name, members.predicates, among(members.holds(scenes.triplet_labels)))
            for name, members in own_groups(protocol, vocabulary).items()
        )
        return replace(among(np.ones(len(images), bool)), groups=tuple(groups))

    @cached_property
    def counted(self) -> np.ndarray:
        """(triplets,) bool."""
        return self.of_image > 0

    @property
    def true_counts(self) -> np.ndarray:
        """(K,): the triplets that count."""
        return np.bincount(self.predicates[self.counted], minlength=len(self.support))

    @cached_property
    def total(self) -> int:
        """The images that count or, if they are pooled, their true triplets. So are `predicate_totals`."""
        return round(self.of_image.sum())

    @cached_property
    def predicate_totals(self) -> np.ndarray:
        return np.bincount(self.predicates, self.of_predicate, len(self.support)).round().clip(1)

    @cached_property
    def recall_worth(self) -> np.ndarray:
        """(triplets,): the points of R that a hit on it adds."""
        return 100 * self.of_image / max(self.total, 1)

    @cached_property
    def mean_recall_worth(self) -> np.ndarray:
        return 100 * self.of_predicate / self.predicate_totals[self.predicates] / len(self.support)

    def of_image_among(self, chosen: np.ndarray) -> np.ndarray:
        """`of_image`, if only the chosen true triplets count."""
        return _shares(self.images, chosen & self.counted, self.pooled)

    def per_predicate(self, hits: np.ndarray) -> np.ndarray:
        """A predicate with no true triplet gets 0, as in the benchmark."""
        return (
            100
            * np.bincount(self.predicates, self.of_predicate * hits, len(self.support))
            / self.predicate_totals
        )

    def headline(self, hits: np.ndarray) -> dict[str, float]:
        recall, mean_recall = _worth_of(hits, self.recall_worth, self.mean_recall_worth)
        return {"R": recall, "mR": mean_recall, "F": float(harmonic_mean(recall, mean_recall))}


@dataclass(frozen=True, eq=False)
class Group:
    """Some of the true triplets, which the protocol names by their predicates or by their objects."""

    name: str
    named_predicates: np.ndarray | None
    hit_weights: HitWeights

    @property
    def predicates(self) -> np.ndarray:
        """Those that its mR averages."""
        return (
            np.flatnonzero(self.hit_weights.support)
            if self.named_predicates is None
            else self.named_predicates
        )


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
        weights = self.hit_weights.of_image_among(chosen)
        return 100 * float(weights[self.hits(k)].sum()) / round(weights.sum())

    def precision(self, k: int, predictions: np.ndarray) -> float:
        """The share of an image's top k that are the first to hit a true triplet, averaged over images.

        `predictions` (images,) is how many each image has in all.
        """
        weights = self.hit_weights
        hit, scored = (
            self.hits(k) & weights.counted,
            int(np.count_nonzero(np.bincount(weights.images, weights.counted))),
        )
        images = np.unique(weights.images[hit] << 32 | self.ranks[hit]) >> 32
        return 100 * float((1 / np.minimum(predictions[images], k)).sum()) / max(scored, 1)


def harmonic_mean(a: np.ndarray | float, b: np.ndarray | float) -> np.ndarray:
    return 2 * a * b / np.maximum(a + b, 1e-300)


def _shares(owners: np.ndarray, counted: np.ndarray, pooled: bool) -> np.ndarray:
    return counted / (1 if pooled else np.bincount(owners, counted).clip(1)[owners])


@kernel
def _worth_of(hits: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Two dot products. BLAS would start threads for them, which costs more than ranking does."""
    sum_first = sum_second = 0.0
    for triplet in range(len(hits)):
        sum_first += hits[triplet] * first[triplet]
        sum_second += hits[triplet] * second[triplet]
    return sum_first, sum_second
