"""Runs the GPU tests and benchmarks, and prints one table: python -m benchmarks.gpu [DATA [EPOCHS]]

Without a GPU it measures the CPU, and the tests skip.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch

from benchmarks import detector
from benchmarks.support import SLICE, best_time, empty_workspace
from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.dataset import Dataset
from sgg_core.models.networks import BACKBONES
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import fit, new_network
from sgg_core.models.training.examples import Examples
from sgg_core.models.training.loop import Trainer
from sgg_core.models.training.replay import ReplayingTrainer, trainer_for
from sgg_core.models.training.training_data import TrainingData
from sgg_core.support.devices import choose_device

Row = tuple[str, str]
TESTS = ["tests/models/test_gpu.py", "tests/vision/test_detector.py"]


def trainings(dataset: Dataset, recipe: Recipe) -> Iterator[Row]:
    """Without validation, in a warm process. A replayed training's time includes its captures."""
    training, test = TrainingData.for_training(dataset, recipe), TrainingData.of(dataset, "test", recipe)

    def new(make: Callable[..., Trainer]) -> Trainer:
        return make(
            new_network(recipe, training), Examples(training.scenes, training.inputs, recipe), choose_device()
        )

    new(Trainer).run_epoch(0)
    trainers = {type(trainer): trainer for trainer in (new(Trainer), new(trainer_for))}
    for kind, trainer in trainers.items():
        start = time.perf_counter()
        fit(trainer)
        seconds, recalls = time.perf_counter() - start, test.trial(trainer.network).outcome().headline(100)
        steps = (
            f"replayed from {len(trainer.graphs)} graphs" if kind is ReplayingTrainer else "ordinary steps"
        )
        yield (
            f"{BACKBONES[recipe.backbone].title}, {recipe.epochs} epochs, {steps}",
            f"{seconds:.1f} s (R@100 {recalls['R']:.1f}, mR@100 {recalls['mR']:.1f})",
        )
    seconds = best_time(lambda: training.trial(trainer.network), repeats=2)
    yield f"{BACKBONES[recipe.backbone].title}, scoring the training split", f"{seconds:.2f} s"


def main(
    source: str = str(SLICE) if SLICE.is_dir() else "simulated", epochs: str = str(Recipe.epochs)
) -> int:
    line, device = [sys.executable, "-m", "pytest", "-q", *TESTS], choose_device()
    tests = subprocess.run(line, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, text=True)
    if tests.returncode:
        print(tests.stdout)
    card = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    rows = [
        ("Device", f"{card}, torch {torch.__version__}"),
        ("Tests", tests.stdout.strip().rpartition("\n")[2]),
    ]
    with empty_workspace():
        rows.append(("Dataset", (dataset := open_dataset(source)).name))
        for name in (name for name, backbone in BACKBONES.items() if backbone.learned):
            rows += trainings(dataset, Recipe(name, alpha=5, epochs=int(epochs)))
    rows += [(f"Detector: {name}", f"{value:.2f}") for name, value in detector.measure().items()]
    print("\n".join(f"{name:<60}{value}" for name, value in rows))
    return tests.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
