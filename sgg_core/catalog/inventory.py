"""What a dataset holds and what the workspace holds, as plain rows for both interfaces."""

from collections.abc import Callable
from typing import Any

from sgg_core.catalog.datasets import open_dataset, remove_dataset
from sgg_core.catalog.imports import open_predictions, prediction_alphas, remove_run, stored_context
from sgg_core.data.dataset import Dataset
from sgg_core.data.scores import MODE_NAMES
from sgg_core.errors import InputError
from sgg_core.models.store import describe_models, remove_model
from sgg_core.workspace import folders
from sgg_core.workspace.shelves import DATASETS, RUNS, Shelf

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
    kind = " (simulated scenes)" if dataset.simulated else " (the standard split)" * dataset.standard
    objects, predicates = len(dataset.vocabulary.objects), len(dataset.vocabulary.predicates)
    return f"{dataset.name}{kind}: {objects:,} object classes, {predicates:,} predicates"


def describe_datasets() -> list[Row]:
    def describe(name: str) -> Row:
        dataset = open_dataset(name)
        return {
            "images": ", ".join(f"{len(scenes):,} {split}" for split, scenes in dataset.splits.items()),
            "object classes": len(dataset.vocabulary.objects),
            "predicates": len(dataset.vocabulary.predicates),
        }

    return _rows(DATASETS, describe)


def describe_runs() -> list[Row]:
    def describe(name: str) -> Row:
        predictions, (data, fit) = open_predictions(name), stored_context(name)
        return {
            "mode": MODE_NAMES[predictions.mode],
            "images": len(predictions.scenes),
            "α": ", ".join(map(str, prediction_alphas(name))),
            "dataset": open_dataset(data).name if data else "",
            "fitted": "on a second file" if fit else "cross-fitted",
        }

    return _rows(RUNS, describe)


# What lists each kind of stored thing, and what removes one by name.
KINDS: dict[str, tuple[Callable[[], list[Row]], Callable[[str], None]]] = {
    "dataset": (describe_datasets, remove_dataset),
    "model": (describe_models, remove_model),
    "run": (describe_runs, remove_run),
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
