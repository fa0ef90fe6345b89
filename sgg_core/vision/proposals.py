"""The detector's raw output for one photo. It serves every vocabulary, mode and threshold."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Proposals:
    """One row for each patch of the photo: the box that the patch proposes, and what it looks like."""

    xyxy: np.ndarray  # (patches, 4) float32, as fractions of the photo's width and height
    centres: np.ndarray  # (patches, 2) float32: where the patch itself lies, likewise
    embeddings: np.ndarray  # (patches, D) float32, of unit length
    calibration: np.ndarray  # (patches, 2) float32: a logit is (cosine + the first) × the second

    def scores(self, queries: np.ndarray) -> np.ndarray:
        """(patches, classes): the detector's probability that a patch's box holds each class."""
        shift, scale = self.calibration.T[..., None]
        return 1 / (1 + np.exp(((self.embeddings @ queries.T + shift) * -scale).clip(max=60)))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
