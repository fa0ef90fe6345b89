"""Training batches: augmented images, and what the ground truth says about their objects and pairs."""

from dataclasses import replace

import numpy as np
import torch

from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.objects import Objects
from sgg_core.data.scenes import Scenes
from sgg_core.models.networks.batches import (
    Batch,
    Targets,
    as_fractions,
    distinct_pairs,
    equal_count_groups,
    make_batch,
    object_rows,
)
from sgg_core.models.recipe import Recipe
from sgg_core.models.training.assignment import true_labels, valid_examples
from sgg_core.models.training.augmentation import Distractors, flippable, flipped, loosened
from sgg_core.support import ragged

REPEAT_BELOW = 0.07  # resampling repeats the images of a predicate that is in a smaller share of them


class Examples:
    pair_step = 128  # pair counts are multiples of this, since matrix kernels are compiled for each shape

    def __init__(self, scenes: Scenes, inputs: ModelInputs, recipe: Recipe) -> None:
        self.scenes, self.inputs, self.recipe = scenes, inputs, recipe
        self.distractors = Distractors(inputs.objects)
        self.boxes = as_fractions(inputs.objects.xyxy, inputs.sizes[self.distractors.images])
        self.flippable = flippable(scenes)
        self.usable = np.flatnonzero(np.diff(inputs.objects.offsets) > 1)
        self.repeats = repeat_factors(scenes) if recipe.resample else np.ones(len(scenes))
        self.ever_valid = np.zeros(len(scenes.predicates), bool)  # for each true triplet

    def epoch(self, random: np.random.Generator) -> list[np.ndarray]:
        """The images of each batch."""
        repeats = (self.repeats[self.usable] + random.random(len(self.usable))).astype(int)
        images = random.permutation(np.repeat(self.usable, repeats))
        groups = equal_count_groups(self.inputs.objects, images, self.recipe.batch_objects)
        return [groups[position] for position in random.permutation(len(groups))]

    def batch(self, images: np.ndarray, random: np.random.Generator) -> tuple[Batch, Targets]:
        rows = object_rows(self.inputs.objects, images)
        if random.random() < self.recipe.stranger_share:
            rows = np.hstack([rows, self.distractors.draw(rows, -(-rows.shape[1] // 2), random)])
        boxes = loosened(self.boxes[rows], self.recipe.jitter, random)
        labels, triplets, annotated = self._ground_truth(images, rows, boxes, random)
        self.ever_valid[triplets] = True

        shape = (*rows.shape, rows.shape[1])
        related = np.zeros(shape, bool)
        related.flat[annotated] = True
        positives, places = np.unique(annotated, return_inverse=True)
        candidates = distinct_pairs(*rows.shape)
        negatives = candidates[~related.flat[candidates]]
        wanted = len(positives) + max(1, round(self.recipe.negatives * len(positives)))
        sampled = random.permutation(negatives)[
            : -(-wanted // self.pair_step) * self.pair_step - len(positives)
        ]

        counts = np.zeros((len(positives) + len(sampled), 1 + len(self.scenes.predicate_counts)), np.float32)
        np.add.at(counts, (places, 1 + self.scenes.predicates[triplets]), 1)
        counts[len(positives) :, 0] = len(negatives) / max(len(sampled), 1)
        batch = make_batch(self.inputs, images, rows, boxes, np.concatenate([positives, sampled]))
        targets = (counts, labels.astype(np.int64), (related | related.swapaxes(1, 2)).astype(np.float32))
        flips = self.flippable[images] & (random.random(len(images)) < 0.5)
        return flipped(batch, flips), Targets(*map(torch.from_numpy, targets))

    def _ground_truth(
        self, images: np.ndarray, rows: np.ndarray, boxes: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The objects' true labels; and for each valid example, its triplet's row and its pair."""
        scenes, n = self.scenes, rows.shape[1]
        triplets, offsets = ragged.gather(scenes.pairs.offsets, images)
        if self.inputs.mode == "sgdet":
            xyxy = (boxes * np.tile(scenes.sizes[images], 2)[:, None]).reshape(-1, 4)
            detected = self.inputs.objects
            found = Objects(
                np.arange(len(images) + 1) * n,
                xyxy,
                detected.labels[rows.flat],
                detected.confidence[rows.flat],
            )
            true = scenes.take(images)
            labels = true_labels(true.objects, found)
            matches, candidates = valid_examples(true, replace(found, labels=labels), random)
            triplets, ends = triplets[matches.triplets], candidates.ends[matches.pairs].astype(np.int64)
        else:
            labels, image = scenes.objects.labels[rows], ragged.owners(offsets)
            ends = scenes.pairs.ends[triplets] + (image * n - rows[image, 0])[:, None]
        distinct = ends[:, 0] != ends[:, 1]  # a triplet from an object to itself has no candidate
        return labels.reshape(rows.shape), triplets[distinct], (ends[:, 0] * n + ends[:, 1] % n)[distinct]


def repeat_factors(scenes: Scenes) -> np.ndarray:
    """How often each image is drawn in an epoch: by its rarest predicate (Gupta et al. 2019)."""
    holds = np.zeros((len(scenes), len(scenes.predicate_counts)), bool)
    holds[scenes.triplet_images, scenes.predicates] = True
    factors = np.sqrt(REPEAT_BELOW * len(scenes) / np.maximum(holds.sum(axis=0), 1))
    return np.maximum(1, (holds * factors).max(axis=1))
