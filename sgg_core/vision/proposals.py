"""The detector's raw output for one photo. It serves every vocabulary, mode and threshold."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Proposals:
    """One row for each patch of the photo: the box that the patch proposes, and what it looks like."""

    xyxy: np.ndarray  # (patches, 4) float32, as fractions of the photo's width and height
    centres: np.ndarray  # (patches, 2) float32: where the patch itself lies, likewise
    codes: np.ndarray  # (patches, D) int8: the direction of the patch's class embedding
    calibration: np.ndarray  # (patches, 2) float32: a logit is (cosine + the first) × the second

    @staticmethod
    def encode(embeddings: np.ndarray) -> np.ndarray:
        """A quarter of the size, for an error in a logit of about 0.003."""
        return (embeddings * (127 / np.abs(embeddings).max(axis=1, keepdims=True))).round().astype(np.int8)

    @property
    def embeddings(self) -> np.ndarray:
        return unit(self.codes.astype(np.float32))

    def scores(self, queries: np.ndarray) -> np.ndarray:
        """(patches, classes): the detector's probability that a patch's box holds each class."""
        shift, scale = self.calibration.T[..., None]
        return 0.5 + 0.5 * np.tanh((self.embeddings @ queries.T + shift).astype(np.float64) * scale / 2)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
