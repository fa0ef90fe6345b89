"""TsCM's first stage: for each predicate, the others that are most like it."""

from dataclasses import dataclass

import numpy as np

from sgg_core.data.scenes import Scenes
from sgg_core.evaluation.groups import priors

MAX_ALPHA = 10
PAPER_ALPHA = 5
KINDS = {"psi": "ψ populations", "context": "context populations"}  # that a user can choose between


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


def feature_centres(scenes: Scenes, as_printed: bool = False) -> np.ndarray:
    """ξ, (K, 6): mean ψ over the class pairs in which a predicate occurs or, as Eq. 15 prints it, over all C²."""
    vocabulary = scenes.vocabulary
    codes, kind, sizes = np.unique(scenes.triplet_codes, return_inverse=True, return_counts=True)
    width = len(vocabulary.predicates)
    features = triplet_features(scenes) / sizes[kind, None]
    sums = np.stack([np.bincount(scenes.predicates, column, width) for column in features.T], axis=1)
    class_pairs = np.bincount(vocabulary.triplet_classes(codes)[1], minlength=width)[:, None]
    return sums / (len(vocabulary.objects) ** 2 if as_printed else np.maximum(class_pairs, 1))


@dataclass(frozen=True, eq=False)
class Populations:
    distances: np.ndarray  # (K, K); infinite from a predicate to itself, and to those with no example
    counts: np.ndarray  # (K,): the training triplets that they were found in

    @staticmethod
    def of(scenes: Scenes, as_printed: bool = False) -> "Populations":
        """The paper's: predicates are alike if the boxes that they join lie alike."""
        return Populations.around(feature_centres(scenes, as_printed), scenes.predicate_counts)

    @staticmethod
    def at_random(scenes: Scenes, seed: int) -> "Populations":
        counts = scenes.predicate_counts
        return Populations.around(np.random.default_rng(seed).standard_normal((len(counts), 6)), counts)

    @staticmethod
    def by_context(scenes: Scenes) -> "Populations":
        """Predicates are alike if they join the same pairs of classes: 1 − the Bhattacharyya coefficient."""
        from scipy import sparse

        vocabulary, counts = scenes.vocabulary, scenes.predicate_counts
        codes, sizes = np.unique(scenes.triplet_codes, return_counts=True)
        subjects, predicates, objects = vocabulary.triplet_classes(codes)
        class_pairs = np.unique(subjects * len(vocabulary.objects) + objects, return_inverse=True)[1]
        cells = np.sqrt(sizes / counts[predicates]), (predicates, class_pairs)
        roots = sparse.csr_array(cells, shape=(len(counts), len(codes)))
        overlap = (roots @ roots.T).toarray()
        return Populations._apart(np.where(overlap > 0, 1 - overlap, np.inf), counts)

    @staticmethod
    def around(centres: np.ndarray, counts: np.ndarray) -> "Populations":
        return Populations._apart(np.linalg.norm(centres[:, None] - centres, axis=-1), counts)

    @staticmethod
    def _apart(distances: np.ndarray, counts: np.ndarray) -> "Populations":
        comparable = np.outer(counts > 0, counts > 0) & ~np.eye(len(counts), dtype=bool)
        return Populations(np.where(comparable, distances, np.inf), counts)

    def margins(self, alpha: int) -> np.ndarray:
        return loss_margins(self.members(alpha), priors(self.counts))

    def members(self, alpha: int) -> np.ndarray:
        """(K, K) bool: [c, c′] says that c′ is one of the α predicates nearest to c."""
        distances = self.distances
        place = np.argsort(np.argsort(distances, axis=1, kind="stable"), axis=1)
        return (place < alpha) & np.isfinite(distances)


def loss_margins(members: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """(K, K): what P-Loss adds to the logit of c′ when c is true."""
    return np.where(members, np.log(priors / priors[:, None]), 0)
