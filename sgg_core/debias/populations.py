"""TsCM's first stage: the predicates that look most alike, going by the boxes that they join."""

from dataclasses import dataclass

import numpy as np

from sgg_core.data.scenes import Scenes

MAX_ALPHA = 10
PAPER_ALPHA = 5


def relationship_features(subject_xyxy: np.ndarray, object_xyxy: np.ndarray) -> np.ndarray:
    """ψ, (triplets, 6): where two boxes lie and how their sizes compare, in units of the subject."""
    origin = np.minimum(subject_xyxy[:, :2], object_xyxy[:, :2])
    boxes = np.stack([subject_xyxy, object_xyxy]).astype(np.float64)
    centres = (boxes[..., :2] + boxes[..., 2:]) / 2 - origin
    sizes = np.maximum(boxes[..., 2:] - boxes[..., :2], 1)
    middle, extent, unit = 2 * centres.sum(axis=0), sizes.sum(axis=0), 4 * sizes[0, :, 1:]
    return np.hstack([(middle - extent) / unit, (middle + extent) / unit, (sizes[1] / sizes[0])[:, ::-1]])


def triplet_features(scenes: Scenes) -> np.ndarray:
    subjects, objects = scenes.pairs.ends.T
    return relationship_features(scenes.objects.xyxy[subjects], scenes.objects.xyxy[objects])


@dataclass(frozen=True, eq=False)
class Populations:
    centres: np.ndarray  # ξ, (K, 6); NaN for a predicate with no example

    @staticmethod
    def of(scenes: Scenes, as_printed: bool = False) -> "Populations":
        """Average over the class pairs in which a predicate occurs or, as Eq. 15 prints it, over all C²."""
        vocabulary = scenes.vocabulary
        codes, kind, sizes = np.unique(scenes.triplet_codes, return_inverse=True, return_counts=True)
        width = len(vocabulary.predicates)
        features = triplet_features(scenes) / sizes[kind, None]
        sums = np.stack([np.bincount(scenes.predicates, column, width) for column in features.T], axis=1)
        class_pairs = np.bincount(vocabulary.triplet_classes(codes)[1], minlength=width)[:, None]
        divisor = len(vocabulary.objects) ** 2 if as_printed else class_pairs
        return Populations(sums / np.where(class_pairs > 0, divisor, np.nan))

    @property
    def distances(self) -> np.ndarray:
        """(K, K); infinite from a predicate to itself and to those with no example."""
        distances = np.linalg.norm(self.centres[:, None] - self.centres, axis=-1)
        np.fill_diagonal(distances, np.nan)
        return np.where(np.isnan(distances), np.inf, distances)

    def members(self, alpha: int) -> np.ndarray:
        """(K, K) bool: [c, c′] says that c′ is one of the α predicates nearest to c."""
        distances = self.distances
        place = np.argsort(np.argsort(distances, axis=1, kind="stable"), axis=1)
        return (place < alpha) & np.isfinite(distances)


def loss_margins(members: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """(K, K): what P-Loss adds to the logit of c′ when the truth is c."""
    return np.where(members, np.log(priors / priors[:, None]), 0)
