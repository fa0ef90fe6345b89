"""What a dataset holds and what the workspace holds, as plain rows for both interfaces."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sgg_core.catalog.datasets import open_dataset, remove_dataset
from sgg_core.catalog.imports import open_predictions, prediction_alphas, remove_run, stored_context
from sgg_core.data.dataset import Dataset
from sgg_core.data.scores import MODE_NAMES
from sgg_core.errors import InputError
from sgg_core.models.store import find_model, model_alphas, remove_model
from sgg_core.workspace import folders
from sgg_core.workspace.shelves import DATASETS, MODELS, RUNS, Shelf

Row = dict[str, Any]


def dataset_info(dataset: Dataset) -> Row:
    return {
        "name": dataset.name,
        "simulated": dataset.simulated,
        "standard": dataset.standard,
        "object_classes": len(dataset.vocabulary.objects),
        "predicates": len(dataset.vocabulary.predicates),
        "splits": {
            split: {
                "images": len(scenes),
                "objects": len(scenes.objects),
                "triplets": len(scenes.pairs),
                "photos": int(dataset.has_photo(split, scenes).sum()),
            }
            for split, scenes in dataset.splits.items()
        },
        "notes": list(dataset.notes),
    }


def headline(dataset: Dataset) -> str:
    kind = " (simulated scenes)" if dataset.simulated else " (the standard split)" if dataset.standard else ""
    objects, predicates = len(dataset.vocabulary.objects), len(dataset.vocabulary.predicates)
    return f"{dataset.name}{kind}: {objects:,} object classes, {predicates:,} predicates"


def _dataset_row(name: str) -> Row:
    dataset = open_dataset(name)
    return {
        "images": ", ".join(f"{len(scenes):,} {split}" for split, scenes in dataset.splits.items()),
        "object classes": len(dataset.vocabulary.objects),
        "predicates": len(dataset.vocabulary.predicates),
    }


def _model_row(name: str) -> Row:
    card, alphas = find_model(name), ", ".join(map(str, model_alphas(name)))
    return {
        "α": alphas,
        "backbone": card.backbone,
        "loss": card.loss,
        "mode": card.mode,
        "dataset": card.dataset,
    }


def _run_row(name: str) -> Row:
    predictions = open_predictions(name)
    return {
        "mode": MODE_NAMES[predictions.mode],
        "images": len(predictions.scenes),
        "α": ", ".join(map(str, prediction_alphas(name))),
        "dataset": predictions.dataset.name if predictions.dataset else "",
        "fitted": "on a second file" if stored_context(name)[1] else "cross-fitted",
    }


def _rows(shelf: Shelf, describe: Callable[[str], Row]) -> list[Row]:
    """What cannot be opened is listed too, so that it can be removed."""
    rows = []
    for name in shelf.names():
        try:
            rows.append({"name": name, **describe(name), "MB": folders.megabytes(shelf.path(name))})
        except (InputError, OSError) as error:
            rows.append({"name": name, "problem": str(error)})
    return rows


# What lists each kind of stored thing, and what removes one by name.
KINDS: dict[str, tuple[Callable[[], list[Row]], Callable[[str], None]]] = {
    "dataset": (partial(_rows, DATASETS, _dataset_row), remove_dataset),
    "model": (partial(_rows, MODELS, _model_row), remove_model),
    "run": (partial(_rows, RUNS, _run_row), remove_run),
}
