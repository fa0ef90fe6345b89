"""Training batches: augmented images, and what the ground truth says about their objects and pairs."""

from dataclasses import replace

import numpy as np
import torch

from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.evaluation.matching import Matches, match, most_confident
from sgg_core.evaluation.overlaps import overlaps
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


def true_labels(true: Objects, found: Objects) -> np.ndarray:
    """In SGDet: what each detection should be called, or -1 if it is no true object.

    A true object goes to the detections on it that name it rightly, or failing those to all that are on it.
    """
    near = overlaps(true, found, any_class=True)
    owners, detections = near.true, near.found
    right = true.labels[owners] == found.labels[detections]
    orphaned = ~np.isin(owners, owners[right])
    labels = np.full(len(found), -1, np.int32)
    for chosen in (orphaned, right):
        labels[detections[chosen]] = true.labels[owners[chosen]]
    return labels


def valid_examples(scenes: Scenes, found: Objects, random: np.random.Generator) -> tuple[Matches, Pairs]:
    """A few detected pairs for each true triplet, drawn anew each time. `found` has `true_labels`."""
    candidates = Pairs.between(found)
    matches = match(scenes.pairs, candidates, overlaps(scenes.objects, found))
    return most_confident(matches, random.random(len(candidates))), candidates


def flippable(scenes: Scenes) -> np.ndarray:
    """Which images a mirror leaves true: those with no predicate that keeps to one side, like *left of*."""
    centres = scenes.objects.xyxy[:, ::2].sum(axis=1)[scenes.pairs.ends]
    counts = scenes.predicate_counts
    lean = np.abs(np.bincount(scenes.predicates, np.sign(centres[:, 0] - centres[:, 1]), len(counts)))
    sided = (lean > counts / 3) & (lean > 3 * np.sqrt(counts))  # a clear lean, and not by chance
    return np.bincount(scenes.triplet_images, sided[scenes.predicates], len(scenes)) == 0


def flipped(batch: Batch, chosen: np.ndarray) -> Batch:
    """The chosen images' boxes, mirrored. Visual features are frozen, and stay."""
    x1, y1, x2, y2 = batch.boxes.unbind(-1)
    mirrored = torch.stack([1 - x2, y1, 1 - x1, y2], -1)
    return replace(batch, boxes=torch.where(torch.from_numpy(chosen)[:, None, None], mirrored, batch.boxes))


def loosened(boxes: np.ndarray, jitter: float, random: np.random.Generator) -> np.ndarray:
    """Each side moved by a normal share of its box. An image's spread is between 0 and 2 × `jitter`."""
    spread = random.uniform(0, 2 * jitter, (len(boxes), 1, 1))
    shifts = (random.standard_normal(boxes.shape) * spread).clip(-0.45, 0.45)
    return (boxes + shifts * np.tile(boxes[..., 2:] - boxes[..., :2], 2)).clip(0, 1).astype(np.float32)


class Distractors:
    """Objects that could be in an image and relate to nothing: those of another image that shares a label."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.images = ragged.owners(objects.offsets)
        self.by_label = np.argsort(objects.labels, kind="stable")
        self.label_offsets = ragged.offsets_of(np.bincount(objects.labels))

    def draw(self, rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """The rows of `count` distractors for each image's objects `rows` (images, n)."""

        def one_of(offsets: np.ndarray, runs: np.ndarray) -> np.ndarray:
            return random.integers(offsets[runs], offsets[runs + 1])

        hosts = np.take_along_axis(rows, random.integers(rows.shape[1], size=(len(rows), count)), axis=1)
        namesakes = self.by_label[one_of(self.label_offsets, self.objects.labels[hosts])]
        return one_of(self.objects.offsets, self.images[namesakes])
