"""The detector by name. It is loaded only when something asked of it is not stored yet."""

from typing import TYPE_CHECKING

import numpy as np

from sgg_core.vision.pretrained import NoDetector, PretrainedModel

if TYPE_CHECKING:
    from sgg_core.vision.owl import Owl  # noqa: F401

BARE = "{}"


class Detector(PretrainedModel["Owl"]):
    role, wanted = "detector", "an OWL-ViT or OWLv2 checkpoint"
    variable, default = "SGG_LENS_DETECTOR", "google/owlvit-base-patch32"
    loader, error = "sgg_core.vision.owl.Owl", NoDetector

    def queries(self, names: tuple[str, ...], prompt: str = BARE) -> np.ndarray:
        """What the detector looks for when asked for each name. On datasets, bare names do best."""
        return self.embeddings(tuple(prompt.format(name.replace("_", " ")) for name in names))

    @property
    def signature(self) -> np.ndarray:
        """One word's embedding, which tells checkpoints apart whatever they are called and wherever they lie."""
        return self.queries(("object",))[0]
