"""Each backbone's training speed, batched against one image at a time: python -m benchmarks.training [DATA]"""

import sys
import time
from pathlib import Path

import numpy as np
import torch

from benchmarks.support import SLICE
from sgg_core.catalog.datasets import open_dataset
from sgg_core.models.networks import BACKBONES
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import new_network
from sgg_core.models.training.examples import Examples
from sgg_core.models.training.loop import Trainer
from sgg_core.models.training.training_data import TrainingData
from sgg_core.support.devices import choose_device

BATCHES = 40  # drawn at random from an epoch
SINGLE_IMAGES = 250  # drawn at random from those batches


def images_a_second(trainer: Trainer, groups: list[np.ndarray]) -> float:
    """Making each batch and taking its step. The first of two passes compiles the kernels."""
    for _ in range(2):
        random, start = np.random.default_rng(0), time.perf_counter()
        for images in groups:
            batch, targets = trainer.examples.batch(images, random)
            loss = trainer.step(batch.to(trainer.device), targets.to(trainer.device))
        loss.item()  # waits for a GPU
    return sum(map(len, groups)) / (time.perf_counter() - start)


def main(source: str | Path = SLICE) -> None:
    dataset, device, random = open_dataset(source), choose_device(), np.random.default_rng(0)
    print(f"{dataset.name} on {device}, {torch.get_num_threads()} thread(s); images a second")
    print(f"{'backbone':<14}{'batched':>10}{'one by one':>12}{'ratio (≥ 5×)':>15}")
    for recipe in (Recipe(name) for name, backbone in BACKBONES.items() if backbone.learned):
        training_data = TrainingData.for_training(dataset, recipe)
        examples = Examples(training_data.scenes, training_data.inputs, recipe)
        trainer, groups = (
            Trainer(new_network(recipe, training_data), examples, device),
            examples.epoch(random)[:BATCHES],
        )
        singles = list(random.permutation(np.concatenate(groups))[:SINGLE_IMAGES, None])
        batched, alone = images_a_second(trainer, groups), images_a_second(trainer, singles)
        print(f"{recipe.backbone:<14}{batched:>10,.0f}{alone:>12,.0f}{batched / alone:>14.1f}×")


if __name__ == "__main__":
    main(*sys.argv[1:2])
