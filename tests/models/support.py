"""Small scenes whose predicates follow from a rule, and what a noisy detector would see of them."""

from dataclasses import replace

import numpy as np
import torch

from sgg_core.data.dataset import Dataset
from sgg_core.data.model_inputs import GRID, ModelInputs, Pixels
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import new_network
from sgg_core.models.training.examples import Examples
from sgg_core.models.training.loop import Trainer
from sgg_core.models.training.training_data import TrainingData
from sgg_core.support import ragged

VOCABULARY = Vocabulary(("cat", "dog", "box", "mat"), ("above", "below", "chases", "unused"))
LEARNED = ("transformer", "motifs", "vctree")
FEATURES = 8


def tiny(**options):
    small = {"width": 16, "head_width": 32, "batch_objects": 64, "epochs": 2, "learning_rate": 1e-2}
    return Recipe(**small | options)


def ruled_scenes(images=64, seed=0):
    """Each image has one cat, and 2 or 3 things more. It chases a dog, and is above or below the rest."""
    random = np.random.default_rng(seed)
    offsets = ragged.offsets_of(3 + np.arange(images) % 2)
    owners = ragged.owners(offsets)
    labels = random.integers(1, 4, offsets[-1]).astype(np.int32)
    labels[offsets[:-1]] = 0
    low = random.uniform(0, 70, (offsets[-1], 2))
    xyxy = np.hstack([low, low + random.uniform(20, 29, low.shape)]).astype(np.float32)
    others = np.flatnonzero(labels)
    cats = offsets[owners[others]]
    predicates = np.where(labels[others] == 1, 2, xyxy[cats, 1] > xyxy[others, 1]).astype(np.int32)
    ids = np.array([f"{seed}-{image}" for image in range(images)])
    objects = Objects(offsets, xyxy, labels, np.ones(len(labels), np.float32))
    pairs = Pairs(offsets - np.arange(images + 1), np.stack([cats, others], 1).astype(np.int32))
    return Scenes(VOCABULARY, ids, ids, np.full((images, 2), 100, np.float32), objects, pairs, predicates)


def ruled_dataset(seed=0):
    splits = {split: ruled_scenes(seed=3 * seed + i) for i, split in enumerate(("train", "val", "test"))}
    return Dataset("ruled", splits)


def seen(scenes, mode="predcls", pixels=False):
    """The detector calls every mat a box, though less surely; its features tell the two apart."""
    objects, label_scores = scenes.objects, None
    if mode != "predcls":
        shares = [[0.85, 0.05, 0.05, 0.05], [0.05, 0.85, 0.05, 0.05], [0, 0, 0.95, 0.05], [0, 0, 0.55, 0.45]]
        label_scores = np.array(shares, np.float32)[objects.labels]
        labels = label_scores.argmax(axis=1).astype(np.int32)
        xyxy = objects.xyxy + (mode == "sgdet")
        objects = replace(objects, xyxy=xyxy, labels=labels, confidence=label_scores.max(axis=1))
    cells = np.random.default_rng(0).random((len(scenes), GRID**2, FEATURES)).astype(np.float16)
    looks = np.eye(FEATURES, dtype=np.float16)
    features = Pixels(looks[scenes.objects.labels], cells, looks[0]) if pixels else None
    return TrainingData(scenes, ModelInputs(mode, scenes.sizes, objects, label_scores, features), None)


def trainer_of(recipe, scenes=None, device="cpu", kind=Trainer):
    training_data = seen(scenes or ruled_scenes(), recipe.mode, recipe.pixels)
    examples = Examples(training_data.scenes, training_data.inputs, recipe)
    return kind(new_network(recipe, training_data), examples, torch.device(device))


def first_batch(trainer):
    random = np.random.default_rng(0)
    return trainer.examples.batch(trainer.examples.epoch(random)[0], random)


def as_dicts(trial, device="cpu"):
    """A prediction and a target for each image, as a training loop has them."""

    def by_image(objects, pairs, **of_pairs):
        for image in range(len(trial.scenes)):
            rows, pair_rows = ragged.span(objects.offsets, image), ragged.span(pairs.offsets, image)
            arrays = {"boxes": objects.xyxy[rows], "labels": objects.labels[rows].astype(np.int64)}
            arrays |= {
                "object_scores": objects.confidence[rows],
                "pairs": pairs.ends[pair_rows].astype(np.int64) - rows.start,
            }
            arrays |= {name: values[pair_rows] for name, values in of_pairs.items()}
            yield {name: torch.tensor(array, device=device) for name, array in arrays.items()}

    scenes, scores = trial.scenes, trial.scores
    predictions = by_image(
        scores.objects, scores.pairs, scores=np.column_stack([scores.background, scores.foreground])
    )
    targets = [
        {name: torch.tensor(array, device=device) for name, array in image.items()}
        for image in scenes.targets()
    ]
    return list(predictions), targets
