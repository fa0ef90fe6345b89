"""All that is known of a trained model, short of its weights. Reading it loads no torch."""

import zlib
from dataclasses import dataclass, field

import msgspec
import numpy as np

from sgg_core.data.identity import ImageKeys
from sgg_core.data.model_inputs import Pixels
from sgg_core.data.scores import Mode, Readout
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.populations import Populations
from sgg_core.models.recipe import Recipe, Shape
from sgg_core.support.lazy import cached_property

Figures = dict[str, dict[str, float]]  # by `Setting.key`, then by metric


@dataclass(frozen=True)
class Epoch:
    loss: float
    validation: dict[str, float]  # R, mR and F at 100, unadjusted; empty without validation images


@dataclass(frozen=True)
class TrainingSummary:
    """What a checkpoint says of itself, so that an unfinished training can be listed and resumed."""

    source: str  # opens its dataset
    name: str
    recipe: Recipe
    history: tuple[Epoch, ...] = ()


@dataclass(frozen=True, eq=False)
class ModelCard:
    name: str  # shared by the models that differ from it only in α
    key: str  # changes with the weights, so it can key a cache
    recipe: Recipe
    shape: Shape
    vocabulary: Vocabulary
    dataset: str
    fingerprint: str  # of its training split
    simulated: bool
    packed_trained_on: bytes
    packed_tuned_on: bytes
    object_counts: np.ndarray  # (classes,): its training objects
    seen_triplets: np.ndarray  # sorted `Scenes.triplet_codes`
    evidence: Evidence  # gathered on its training images, with the DLFE record
    # Sorted `identity.box_hashes`, which tell the same images when they come under other names.
    training_box_hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    tuning_box_hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    history: tuple[Epoch, ...] = ()
    figures: Figures = field(default_factory=dict)  # measured on its dataset's test split
    detector_signature: np.ndarray | None = None  # with pixels
    # By kind, from its training images. A card of format 1 has none.
    populations: dict[str, Populations] = field(default_factory=dict)

    @property
    def backbone(self) -> str:
        return self.recipe.backbone

    @property
    def alpha(self) -> int:
        return self.recipe.alpha

    @property
    def loss(self) -> str:
        return self.recipe.loss

    @property
    def mode(self) -> Mode:
        return self.recipe.mode

    @property
    def pixels(self) -> bool:
        return self.recipe.pixels

    @property
    def readouts(self) -> tuple[Readout, ...]:
        return ("softmax", "tde", "augmented") if self.recipe.learned else ("softmax",)

    def reads(self, pixels: Pixels | None) -> bool:
        """Whether these are features of the detector that it was trained with, if it needs any."""
        if (own := self.detector_signature) is None:
            return True
        return bool(pixels and own.shape == pixels.signature.shape and own @ pixels.signature > 0.999)

    @cached_property
    def trained_on(self) -> np.ndarray:
        return _unpack(self.packed_trained_on)

    @cached_property
    def tuned_on(self) -> np.ndarray:
        return _unpack(self.packed_tuned_on)

    @property
    def training_keys(self) -> ImageKeys:
        return ImageKeys(self.trained_on, self.training_box_hashes)

    @property
    def tuning_keys(self) -> ImageKeys:
        return ImageKeys(self.tuned_on, self.tuning_box_hashes)


def pack(image_ids: np.ndarray) -> bytes:
    """Compressed, since an array of strings would be a third of a bundled model's size."""
    return zlib.compress(msgspec.json.encode(sorted(image_ids.tolist())))


def _unpack(packed: bytes) -> np.ndarray:
    return np.array(msgspec.json.decode(zlib.decompress(packed)), str)
