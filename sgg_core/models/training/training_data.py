"""The images of a split that a recipe can use, as ground truth and as the model's inputs."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODE_NAMES, Readout
from sgg_core.errors import InputError
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.models.inference import score
from sgg_core.models.networks.batches import RelationModel
from sgg_core.models.networks.frequency import related_class_pairs
from sgg_core.models.recipe import Recipe, Shape
from sgg_core.vision.observe import inputs_key, observe
from sgg_core.vision.photographed import readable

logger = logging.getLogger(__name__)
WATCHED_IMAGES = 2500  # of the validation split, scored after each epoch


@dataclass(frozen=True, eq=False)
class TrainingData:
    scenes: Scenes
    inputs: ModelInputs
    key: object  # changes with either

    @staticmethod
    def of(dataset: Dataset, split: str, recipe: Recipe, scenes: Scenes | None = None) -> "TrainingData":
        """Of some of the split's usable images, or by default of all."""
        scenes = recipe.usable_scenes(dataset, split) if scenes is None else scenes
        key = inputs_key(dataset, split, scenes) if recipe.needs_photos else scenes.fingerprint
        return TrainingData(scenes, observe(dataset, split, scenes, recipe.mode, recipe.pixels), key)

    @staticmethod
    def for_training(dataset: Dataset, recipe: Recipe) -> "TrainingData":
        scenes = recipe.usable_scenes(dataset, "train")
        for note in readable(dataset, "train", dataset.split("train"))[1] if recipe.needs_photos else ():
            logger.warning(note)
        if recipe.needs_photos and not scenes:
            what = "with pixels" if recipe.pixels else f"in {MODE_NAMES[recipe.mode]}"
            raise InputError(f"Training {what} needs photos, and the train split of {dataset.name} has none.")
        if (scenes.pairs.ends[:, 0] == scenes.pairs.ends[:, 1]).all():
            raise InputError(f"No usable training image of {dataset.name} relates two objects.")
        return TrainingData.of(dataset, "train", recipe, scenes)

    @staticmethod
    def for_watching(dataset: Dataset, recipe: Recipe, training: Scenes) -> "TrainingData | None":
        """The first validation images that are not also trained on, if there are any."""
        if "val" not in dataset.splits:
            return None
        scenes = recipe.usable_scenes(dataset, "val")
        unseen = np.flatnonzero(~scenes.among(training.keys))[:WATCHED_IMAGES]
        return TrainingData.of(dataset, "val", recipe, scenes.take(unseen)) if len(unseen) else None

    @property
    def shape(self) -> Shape:
        vocabulary, pixels = self.scenes.vocabulary, self.inputs.pixels
        class_pairs, features = related_class_pairs(self.scenes)[0], pixels.objects.shape[1] if pixels else 0
        return Shape(len(vocabulary.objects), len(vocabulary.predicates), len(class_pairs), features)

    def trial(
        self, network: RelationModel, readout: Readout = "softmax", folder: Path | None = None
    ) -> MatchedScores:
        predicates = len(self.scenes.vocabulary.predicates)
        return MatchedScores(self.scenes, score(network, self.inputs, predicates, readout, folder))
