"""From proposals to the objects that a relation model is given. The constants were chosen on VRD's photos."""

from dataclasses import dataclass

import numpy as np

from sgg_core.data.model_inputs import GRID
from sgg_core.data.scores import Mode
from sgg_core.support.lazy import cached_property
from sgg_core.vision.boxes import cell_centres, ious
from sgg_core.vision.proposals import Proposals, unit

DETECTIONS = 40
SUPPRESSION_IOU = 0.4
PRIOR_POWER = 0.25
IOU_POWER = 6
CONFIDENCE_POWER = 1.5
# Part of cache keys. Raise the first number whenever the code below gives other results.
RECIPE = (1, DETECTIONS, SUPPRESSION_IOU, PRIOR_POWER, IOU_POWER, CONFIDENCE_POWER)


def class_weights(counts: np.ndarray) -> np.ndarray:
    """The detector finds every 'leaf' and 'letter'; annotators mostly name other things."""
    counts = np.maximum(counts, 1)
    return (counts / counts.max()) ** PRIOR_POWER


def shares(scores: np.ndarray) -> np.ndarray:
    return (scores + 1e-30) / (scores + 1e-30).sum(axis=1, keepdims=True)


def confidence(scores: np.ndarray, labels: np.ndarray, mode: Mode) -> np.ndarray:
    """A given box surely holds something, so only its label is in doubt."""
    return (shares(scores) if mode == "sgcls" else scores**CONFIDENCE_POWER)[np.arange(len(labels)), labels]


@dataclass(frozen=True, eq=False)
class Reading:
    """A photo's proposals, read in one vocabulary. Boxes are fractions of the photo."""

    proposals: Proposals
    queries: np.ndarray  # (classes, D)
    class_weights: np.ndarray  # (classes,)

    @cached_property
    def probabilities(self) -> np.ndarray:
        return self.proposals.scores(self.queries)

    @cached_property
    def scores(self) -> np.ndarray:
        return self.probabilities * self.class_weights

    def detect(self) -> tuple[np.ndarray, np.ndarray]:
        """SGDet: the best patches and their labels, none overlapping a better one of its class."""
        scores, xyxy = self.scores.copy(), self.proposals.xyxy
        found = np.empty((DETECTIONS, 2), np.int32)
        for row in found:
            patch, label = row[:] = np.unravel_index(scores.argmax(), scores.shape)
            scores[ious(xyxy[[patch]], xyxy)[0] > SUPPRESSION_IOU, label] = 0
            scores[patch, label] = -1
        return found[:, 0], found[:, 1]

    def classify(self, xyxy: np.ndarray) -> np.ndarray:
        """SGCls: (boxes, classes) scores of given boxes, from the proposals that resemble each."""
        return self._resemblance(xyxy) @ self.scores

    def features(self, xyxy: np.ndarray) -> np.ndarray:
        weights = self._resemblance(xyxy) * self.probabilities.max(axis=1)
        return unit(weights / weights.sum(axis=1, keepdims=True) @ self.proposals.embeddings)

    def cells(self) -> np.ndarray:
        """(GRID², D): the mean embedding of the patches in each cell of the photo."""
        distance = np.abs(cell_centres(GRID)[:, None] - self.proposals.centres).max(axis=2)
        inside = distance <= np.maximum(distance.min(axis=1, keepdims=True), 0.5 / GRID)
        return unit(inside.astype(np.float32) @ self.proposals.embeddings)

    def _resemblance(self, xyxy: np.ndarray) -> np.ndarray:
        weights = ious(xyxy, self.proposals.xyxy) ** IOU_POWER + 1e-30
        return weights / weights.sum(axis=1, keepdims=True)
