"""The detector, and its raw output. It is loaded only when something asked of it is not stored yet."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sgg_core.vision.pretrained import NoDetector, PretrainedModel

if TYPE_CHECKING:
    from sgg_core.vision.networks import Owl  # noqa: F401

BARE = "{}"


class Detector(PretrainedModel["Owl"]):
    role, wanted = "detector", "an OWL-ViT or OWLv2 checkpoint"
    variable, default = "SGG_LENS_DETECTOR", "google/owlvit-base-patch32"
    loader, error = "sgg_core.vision.networks.Owl", NoDetector

    def queries(self, names: tuple[str, ...], prompt: str = BARE) -> np.ndarray:
        """What the detector looks for when asked for each name. On datasets, bare names do best."""
        return self.embeddings(tuple(prompt.format(name.replace("_", " ")) for name in names))

    @property
    def signature(self) -> np.ndarray:
        """One word's embedding, which tells checkpoints apart whatever they are called and wherever they lie."""
        return self.queries(("object",))[0]


@dataclass(frozen=True, eq=False)
class Proposals:
    """The box that each patch of a photo proposes, and its look. It serves every vocabulary and threshold."""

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
