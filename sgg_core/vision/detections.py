"""From proposals to the objects that a relation model is given. The constants were chosen on VRD's photos."""

from dataclasses import dataclass

import numpy as np

from sgg_core.data.model_inputs import GRID
from sgg_core.support.compiled import kernel
from sgg_core.support.lazy import cached_property
from sgg_core.vision.boxes import cell_centres, ious
from sgg_core.vision.detector import Proposals, unit

DETECTIONS = 40
SUPPRESSION_IOU = 0.4
PRIOR_POWER = 0.25
IOU_POWER = 6
CONFIDENCE_POWER = 1.5


def class_weights(counts: np.ndarray) -> np.ndarray:
    """The detector finds every 'leaf' and 'letter'; annotators mostly name other things."""
    counts = np.maximum(counts, 1)
    return ((counts / counts.max()) ** PRIOR_POWER).astype(np.float32)


def shares(scores: np.ndarray) -> np.ndarray:
    return (scores + 1e-30) / (scores + 1e-30).sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class ScoredProposals:
    """A photo's proposals with a score for each class of one vocabulary. Boxes are fractions of the photo."""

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
        return _best_detections(self.scores, self.proposals.xyxy)

    def classify(self, xyxy: np.ndarray) -> np.ndarray:
        """SGCls: (boxes, classes) scores of given boxes, from the proposals that resemble each."""
        return self._resemblance(xyxy) @ self.scores

    def pixels(self, xyxy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean embedding of what each box holds, (boxes, D), and of each cell of the photo, (1, GRID², D)."""
        weights = self._resemblance(xyxy) * self.probabilities.max(axis=1)
        objects = (weights / weights.sum(axis=1, keepdims=True)).astype(
            np.float32
        ) @ self.proposals.embeddings
        distance = np.abs(cell_centres(GRID)[:, None] - self.proposals.centres).max(axis=2)
        inside = distance <= np.maximum(distance.min(axis=1, keepdims=True), 0.5 / GRID)
        cells = inside.astype(np.float32) @ self.proposals.embeddings
        return unit(objects).astype(np.float16), unit(cells).astype(np.float16)[None]

    def _resemblance(self, xyxy: np.ndarray) -> np.ndarray:
        weights = ious(xyxy, self.proposals.xyxy) ** IOU_POWER + 1e-30
        return weights / weights.sum(axis=1, keepdims=True)


@kernel
def _best_detections(scores: np.ndarray, xyxy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compiled, so that it frees the GIL for the threads that keep a GPU supplied."""
    left = scores.T.copy()  # (classes, patches)
    best = np.array([row.max() for row in left])
    x1, y1, x2, y2 = xyxy[:, 0], xyxy[:, 1], xyxy[:, 2], xyxy[:, 3]
    patches, labels = np.empty(DETECTIONS, np.int32), np.empty(DETECTIONS, np.int32)
    for place in range(DETECTIONS):
        label = labels[place] = best.argmax()
        a = patches[place] = left[label].argmax()
        for b in range(len(xyxy)):
            shared = max(min(x2[a], x2[b]) - max(x1[a], x1[b]), 0) * max(
                min(y2[a], y2[b]) - max(y1[a], y1[b]), 0
            )
            both = (x2[a] - x1[a]) * (y2[a] - y1[a]) + (x2[b] - x1[b]) * (y2[b] - y1[b]) - shared
            if shared > SUPPRESSION_IOU * both:
                left[label, b] = min(left[label, b], 0)
        left[label, a] = -1
        best[label] = left[label].max()
    return patches, labels
