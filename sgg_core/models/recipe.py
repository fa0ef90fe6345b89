"""Everything that decides how a model is built and trained."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import msgspec
import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODE_NAMES, Mode
from sgg_core.debias.populations import MAX_ALPHA, PAPER_ALPHA, Populations
from sgg_core.errors import InputError
from sgg_core.models.networks import BACKBONES
from sgg_core.vision.photographed import readable

LOSSES = {
    "p-loss": "P-Loss (cross-entropy at α 0)",
    "cross-entropy": "Cross-entropy",
    "reweight": "Inverse-frequency reweighting",
    "focal": "Focal loss",
    "logit-adjusted": "Logit-adjusted loss",
}
POPULATIONS = {
    "present": "The paper's ψ, over the class pairs that occur",
    "context": "By context: the classes that a predicate joins",
    "eq15": "Eq. 15: over all class pairs",
    "random": "Random, as a control",
}
# TsCM as the paper prints it: the options of its first stage, and those of the adaptive method for its second.
AS_PRINTED: dict[str, Any] = {"loss": "p-loss", "populations": "eq15", "alpha": PAPER_ALPHA}
AS_PRINTED_SETTING = {"bounds": "eq26", "readout": "augmented"}
TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MAX_EPOCHS = 1000
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Recipe:
    backbone: str = "transformer"
    alpha: int = 0
    loss: str = "p-loss"
    populations: str = "present"
    mode: Mode = "predcls"
    pixels: bool = False
    resample: bool = False  # repeat the images that hold rare predicates
    pair_bias: bool = False  # a trainable bias for each (subject class, object class)
    text_encoder: str | None = None  # starts the label embeddings from the class names
    epochs: int = 8
    seed: int = 0

    width: int = 128  # of an object
    head_width: int = 192  # of a pair
    layers: int = 1  # in each of the two context encoders
    dropout: float = 0.1
    muon: bool = False  # optimise the hidden matrices with Muon: better on rare predicates, and slower
    learning_rate: float = 3e-3
    weight_decay: float = 0.1
    batch_objects: int = 512  # in each process; a batch takes as many images as have that many objects
    negatives: float = 2  # unannotated pairs sampled for each annotated one
    jitter: float = 0.03  # of a box's side
    stranger_share: float = 0.25  # of the batches, those that gain distractors; models store this name
    half_precision: bool = False  # of the stored weights

    def __post_init__(self) -> None:
        if self.populations == "psi":  # as every other command calls the paper's
            object.__setattr__(self, "populations", "present")
        choices: dict[str, Mapping[Any, object]]
        choices = {"backbone": BACKBONES, "loss": LOSSES, "populations": POPULATIONS, "mode": MODE_NAMES}
        for name, known in choices.items():
            if getattr(self, name) not in known:
                raise InputError(f"{name} must be one of {', '.join(known)}, not {getattr(self, name)!r}.")
        self._take_declared_types()
        for name, low, high in [("alpha", 0, MAX_ALPHA), ("epochs", 1, MAX_EPOCHS), ("seed", 0, MAX_SEED)]:
            if not low <= getattr(self, name) <= high:
                raise InputError(f"{name} must be from {low} to {high}, not {getattr(self, name)}.")
        if self.alpha and self.loss != "p-loss":
            raise InputError(f"α is the size of P-Loss's populations, so it must be 0 with {self.loss}.")
        if self.populations != "present" and self.loss != "p-loss":
            raise InputError(f"Only P-Loss has populations, so {self.loss} cannot take {self.populations}.")
        learns = self.alpha or self.loss not in ("p-loss", "cross-entropy") or self.text_encoder or self.muon
        if not self.learned and (learns or self.pixels or self.resample or self.pair_bias):
            raise InputError(
                "The frequency baseline only counts: it takes no α, loss, pixels or other variant."
            )

    def _take_declared_types(self) -> None:
        """So that a recipe can be stored, and is spelt alike when read back: its repr keys a checkpoint."""
        for option in fields(self):
            value = getattr(self, option.name)
            try:
                plain = msgspec.convert(value.item() if isinstance(value, np.generic) else value, option.type)
            except msgspec.ValidationError as error:
                raise InputError(f"{option.name} cannot be {value!r}. {error}.") from error
            object.__setattr__(self, option.name, plain)

    @property
    def learned(self) -> bool:
        return BACKBONES[self.backbone].learned

    @property
    def needs_photos(self) -> bool:
        return self.pixels or self.mode != "predcls"

    def at(self, alpha: int) -> "Recipe":
        return replace(self, alpha=alpha)

    def usable_scenes(self, dataset: Dataset, split: str) -> Scenes:
        scenes = dataset.split(split)
        return readable(dataset, split, scenes)[0] if self.needs_photos else scenes

    def populations_of(self, scenes: Scenes) -> Populations:
        """The populations that P-Loss takes from these training scenes."""
        if self.populations == "context":
            return Populations.by_context(scenes)
        if self.populations == "random":
            return Populations.at_random(scenes, self.seed)
        return Populations.of(scenes, as_printed=self.populations == "eq15")


@dataclass(frozen=True)
class Shape:
    """The sizes that a network takes from its training data."""

    classes: int
    predicates: int
    class_pairs: int  # those with a triplet
    features: int  # the length of a visual feature; 0 without pixels
