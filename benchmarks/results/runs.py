"""Models and their metrics for the results page, each made once and kept in the workspace."""

import hashlib
from dataclasses import dataclass

import numpy as np

from benchmarks.support import library_digest
from sgg_core.data.dataset import Dataset
from sgg_core.data.scores import Mode
from sgg_core.debias.setting import UNADJUSTED, Setting
from sgg_core.models import store
from sgg_core.models.card import ModelCard
from sgg_core.models.recipe import Recipe
from sgg_core.runs.from_model import model_run
from sgg_core.workspace.cache import cached

PHOTO_SHARES = {"train": 0.6, "val": 0.1, "test": 0.3}

Metrics = dict[str, float]


@dataclass(frozen=True)
class Measured:
    metrics: Metrics


def trained(dataset: Dataset, recipe: Recipe) -> ModelCard:
    """Named after its data and recipe, so that a change to either trains it anew."""
    digest = hashlib.sha256(repr((dataset.split("train").fingerprint, recipe.at(0))).encode()).hexdigest()
    name = f"results-{recipe.backbone}-{digest[:8]}"
    if recipe.alpha not in store.model_alphas(name):
        from sgg_core.models.training import train

        print(f"Training {name}, α {recipe.alpha} on {dataset.name}", flush=True)
        train(dataset, name, recipe)
    return store.find_model(name, recipe.alpha)


def measured(
    dataset: Dataset,
    model: Recipe | ModelCard,
    setting: Setting = UNADJUSTED,
    split: str = "test",
    mode: Mode | None = None,
    derived: tuple[int, str] | None = None,
) -> Metrics:
    """What `sgg-lens evaluate` gives. `derived` is an α and a kind of populations."""
    card = trained(dataset, model) if isinstance(model, Recipe) else model
    mode = mode or card.mode

    def measure(_: object) -> Measured:
        run = model_run(card, dataset, mode)
        return Measured(
            (run.at_alpha(*derived) if derived else run).evaluate(setting, split=split).result().metrics
        )

    key = card.key, dataset.split(split).fingerprint, mode, setting.key, derived
    return cached(Measured, key, measure, version=library_digest()).metrics


def vrd_photos(vrd: Dataset) -> Dataset:
    """Only VRD's test images have their photos here, so they are divided anew, by a seed."""
    scenes = vrd.photographed("test", vrd.split("test"))
    images = np.random.default_rng(0).permutation(len(scenes))
    cuts = (np.cumsum(list(PHOTO_SHARES.values()))[:-1] * len(images)).round().astype(int)
    parts = zip(PHOTO_SHARES, np.split(images, cuts))
    splits = {name: scenes.take(np.sort(part)) for name, part in parts}
    return Dataset("vrd-photos", splits, dict.fromkeys(splits, vrd.photo_folders["test"]))
