"""The bundled models and the user's. Models that share a name differ only in α, and lie in one folder."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sgg_assets import ASSETS
from sgg_core.data.dataset import Dataset
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.errors import InputError
from sgg_core.models.card import ModelCard
from sgg_core.models.new_names import for_dataset
from sgg_core.models.recipe import Recipe
from sgg_core.workspace import cache, folders, open_files, records
from sgg_core.workspace.shelves import MODELS

BUNDLED = "bundled"
BUNDLED_FOLDER = ASSETS / "models"
WEIGHTS = "weights.safetensors"


class NotTrained(InputError):
    def __init__(self, name: str, alpha: int) -> None:
        super().__init__(name, alpha)
        self.name, self.alpha = name, alpha

    def __str__(self) -> str:
        return (
            f"Model {self.name!r} is not trained with α {self.alpha}. "
            f"Train it with sgg-lens train, --alpha {self.alpha} and the same --name and --data."
        )


def model_names(vocabulary: Vocabulary | None = None) -> list[str]:
    """The families that can score scenes of this vocabulary, the bundled one first."""
    names = [name for name in (BUNDLED, *MODELS.names()) if model_alphas(name)]
    return [name for name in names if vocabulary is None or _fits(name, vocabulary)]


def model_alphas(name: str) -> list[int]:
    """Empty for a name that no model has."""
    if name != BUNDLED and name not in MODELS.names():
        return []
    return [alpha for alpha in range(MAX_ALPHA + 1) if model_folder(name, alpha).is_dir()]


def find_model(name: str | None = None, alpha: int | None = None) -> ModelCard:
    """By default the bundled family, and a family's lowest α."""
    name = name or BUNDLED
    if not (alphas := model_alphas(name)):
        raise InputError(f"There is no model named {name!r}. There are: {', '.join(model_names())}.")
    if alpha is not None and alpha not in alphas:
        raise NotTrained(name, alpha)
    folder = model_folder(name, alphas[0] if alpha is None else alpha)
    key = name, cache.stamp(folder)
    return open_files.shared("card", key, lambda: replace(records.load(ModelCard, folder), name=name))


def recipe_for(name: str, **options: Any) -> Recipe:
    """The options, over the recipe of the family that the name already has, or else over the defaults."""
    joins = name != BUNDLED and model_alphas(name)
    return replace(find_model(name).recipe.at(0) if joins else Recipe(), **options)


def model_folder(name: str, alpha: int) -> Path:
    return _family(name) / f"alpha-{alpha}"


def remove_model(name: str) -> None:
    """With every α."""
    if name == BUNDLED:
        raise InputError("The bundled models are part of SGG Lens, and cannot be removed.")
    MODELS.remove(name)


def check_new(name: str, recipe: Recipe, dataset: Dataset) -> None:
    """Refuse a model that would replace another, or differs in more than α from those of its name."""
    image_ids = recipe.usable_scenes(dataset, "train").image_ids
    _check_joining(name, recipe, dataset.split("train").fingerprint, image_ids)


def _check_joining(name: str, recipe: Recipe, fingerprint: str, image_ids: np.ndarray) -> None:
    if name.casefold() == BUNDLED:
        raise InputError(
            f"The name {BUNDLED!r} is taken by the models that come with SGG Lens. Choose another."
        )
    if not (alphas := model_alphas(name)):
        MODELS.check_free(name)
        return
    sibling, advice = find_model(name), "Choose another name, or remove it."
    if recipe.alpha in alphas:
        raise InputError(f"There is already a model named {name!r} with α {recipe.alpha}. {advice}")
    if sibling.fingerprint != fingerprint:
        raise InputError(f"Model {name!r} was trained on other data ({sibling.dataset}). {advice}")
    theirs, ours = vars(sibling.recipe.at(0)), vars(recipe.at(0))
    if differences := [f"{option} {value}" for option, value in theirs.items() if value != ours[option]]:
        raise InputError(
            f"Model {name!r} has {', '.join(differences)}; models that share a name differ only in α. "
            f"{advice}"
        )
    if not np.array_equal(sibling.trained_on, np.sort(image_ids)):
        raise InputError(
            f"Model {name!r} was trained on the {len(sibling.trained_on):,} images that had a photo then, "
            f"and those are not the {len(image_ids):,} that have one now. {advice}"
        )


def store_model(card: ModelCard, weights: bytes) -> None:
    """Whole or not at all."""
    family, folder = _family(card.name), model_folder(card.name, card.alpha)
    check = partial(_check_joining, card.name, card.recipe, card.fingerprint, card.trained_on)
    check()  # before the name is used in a path
    folders.sweep()
    with folders.locked(family):
        check()
        if family.exists():
            with folders.locked(folder), folders.staged(folder) as stage:
                write_model(card, weights, stage)
        else:
            with folders.staged(family) as stage:
                (stage / folders.MARK).touch()
                write_model(card, weights, stage / folder.name)


def write_model(card: ModelCard, weights: bytes, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    records.save(card, folder)
    (folder / WEIGHTS).write_bytes(weights)


def _family(name: str) -> Path:
    return BUNDLED_FOLDER if name == BUNDLED else MODELS.folder / name


def _fits(name: str, vocabulary: Vocabulary) -> bool:
    try:
        return vocabulary.mismatch(for_dataset(find_model(name), vocabulary.objects).vocabulary) is None
    except InputError:
        return False  # one damaged model must not keep the others from being listed
