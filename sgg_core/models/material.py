"""The images of a split that a recipe can use, as their truth and as what the model sees of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sgg_core.dataset import Dataset
from sgg_core.errors import InputError
from sgg_core.evaluation.trial import Trial
from sgg_core.models.class_pairs import related_class_pairs
from sgg_core.models.inference import score
from sgg_core.models.network import RelationModel
from sgg_core.models.recipe import Recipe, Shape
from sgg_core.observation import Observation
from sgg_core.scenes import Scenes
from sgg_core.scores import MODE_NAMES, Readout
from sgg_core.vision.observe import observation_key, observe, with_photos

WATCHED_IMAGES = 2500  # of the validation split, scored after each epoch


@dataclass(frozen=True, eq=False)
class Material:
    scenes: Scenes
    observation: Observation
    key: object  # changes with either

    @staticmethod
    def of(dataset: Dataset, split: str, recipe: Recipe, most: int | None = None) -> "Material | None":
        """None where the split has no usable image."""
        if split not in dataset.splits:
            return None
        scenes = dataset.split(split)
        images = with_photos(dataset, split) if recipe.needs_photos else np.arange(len(scenes))
        if not len(images):
            return None
        scenes = scenes.take(images[:most])
        key = observation_key(dataset, split, scenes) if recipe.needs_photos else scenes.fingerprint
        return Material(scenes, observe(dataset, split, scenes, recipe.mode, recipe.pixels), key)

    @staticmethod
    def for_training(dataset: Dataset, recipe: Recipe) -> "Material":
        ends = dataset.split("train").pairs.ends
        if (ends[:, 0] == ends[:, 1]).all():
            raise InputError(f"The train split of {dataset.name} has no relation between two objects.")
        if (material := Material.of(dataset, "train", recipe)) is None:
            what = "with pixels" if recipe.pixels else f"in {MODE_NAMES[recipe.mode]}"
            raise InputError(f"Training {what} needs photos, and the train split of {dataset.name} has none.")
        return material

    @property
    def shape(self) -> Shape:
        vocabulary, pixels = self.scenes.vocabulary, self.observation.pixels
        class_pairs, features = related_class_pairs(self.scenes)[0], pixels.objects.shape[1] if pixels else 0
        return Shape(len(vocabulary.objects), len(vocabulary.predicates), len(class_pairs), features)

    def trial(
        self, network: RelationModel, readout: Readout = "softmax", folder: Path | None = None
    ) -> Trial:
        predicates = len(self.scenes.vocabulary.predicates)
        return Trial(self.scenes, score(network, self.observation, predicates, readout, folder))
