"""What a dataset holds and what the workspace holds, as plain rows for both interfaces."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from sgg_core.catalog import imports, training_jobs
from sgg_core.catalog.datasets import holds_photos, open_dataset
from sgg_core.data.dataset import Dataset
from sgg_core.errors import InputError
from sgg_core.models.store import find_model, model_alphas, remove_model
from sgg_core.workspace import folders
from sgg_core.workspace.shelves import DATASETS, MODELS, RUNS, Shelf


def dataset_info(dataset: Dataset) -> dict[str, Any]:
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


def dependants(kind: str, name: str) -> list[str]:
    """What removing a stored dataset, model or run would mean for the others, in sentences."""
    if kind != "dataset":
        return []  # nothing that is stored needs a model or a run
    photos = ", but loses the photos that are stored with the dataset" if holds_photos(name) else ""
    sentences = [
        f"The run {run} was imported with it. It keeps its own copy of the annotations and its results{photos}."
        for run in imports.runs_on(name)
    ]
    sentences += [
        f"The unfinished training of {order.label} needs it, and cannot be resumed without it."
        for order in training_jobs.orders_on(name)
    ]
    for model in MODELS.names():
        with suppress(InputError):
            if find_model(model).dataset == name:
                sentences.append(
                    f"The model {model} was trained on it. It stays, but needs the dataset to be scored on it "
                    "or trained further."
                )
    return sentences


def remove_dataset(name: str) -> None:
    """Only the workspace's copy goes."""
    for run in imports.runs_on(name):
        with suppress(InputError):  # a damaged dataset can be removed too
            imports.stored_dataset(run)  # a run of format 1 takes its copy now
    DATASETS.remove(name)


def _dataset_row(name: str) -> dict[str, Any]:
    dataset = open_dataset(name)
    return {
        "images": ", ".join(f"{len(scenes):,} {split}" for split, scenes in dataset.splits.items()),
        "object classes": len(dataset.vocabulary.objects),
        "predicates": len(dataset.vocabulary.predicates),
    }


def _model_row(name: str) -> dict[str, Any]:
    card, alphas = find_model(name), ", ".join(map(str, model_alphas(name)))
    return {
        "α": alphas,
        "backbone": card.backbone,
        "loss": card.loss,
        "mode": card.mode,
        "dataset": card.dataset,
    }


def _run_row(name: str) -> dict[str, Any]:
    if not imports.has_ground_truth(name):
        return {"mode": "no ground truth", "images": len(imports.open_predictions(name, splits=None))}
    predictions, fit = imports.open_predictions(name), imports.stored_fit(name)
    return {
        "mode": predictions.provenance.mode_name,
        "images": len(predictions.named_only()),
        "α": ", ".join(map(str, imports.prediction_alphas(name))),
        "dataset": predictions.dataset.name if predictions.dataset else "",
        "fitted": f"on {imports.open_predictions(fit, splits=None).name}" if fit else "cross-fitted",
    }


def _rows(shelf: Shelf, describe: Callable[[str], dict[str, Any]]) -> list[dict[str, Any]]:
    """What cannot be opened is listed too, so that it can be removed."""
    rows = []
    for name in shelf.names():
        try:
            rows.append({"name": name, **describe(name), "MB": folders.megabytes(shelf.path(name))})
        except (InputError, OSError) as error:
            rows.append({"name": name, "problem": str(error)})
    return rows


# What lists each kind of stored thing, and what removes one by name.
KINDS: dict[str, tuple[Callable[[], list[dict[str, Any]]], Callable[[str], None]]] = {
    "dataset": (partial(_rows, DATASETS, _dataset_row), remove_dataset),
    "model": (partial(_rows, MODELS, _model_row), remove_model),
    "run": (partial(_rows, RUNS, _run_row), imports.remove_run),
}
