"""Datasets by path or by name."""

from dataclasses import replace
from pathlib import Path

from sgg_core.dataset import Dataset
from sgg_core.errors import InputError
from sgg_core.formats import coco
from sgg_core.formats.annotations import Choices
from sgg_core.formats.assembly import assemble
from sgg_core.formats.notes import Notes
from sgg_core.workspace import cache


def open_dataset(source: str | Path) -> Dataset:
    if source == "simulated":
        from sgg_core.simulation import simulated_dataset

        return simulated_dataset()
    path = Path(source).expanduser().resolve()
    if not (files := coco.files(path)):
        raise InputError(f"{source} is not a dataset.")
    notes = Notes()
    key = tuple(map(cache.stamp, files))
    dataset = cache.cached(
        Dataset, key, lambda _: assemble(coco.read(files, Choices(), notes), path, Choices(), notes)
    )
    return replace(dataset, name=path.name)


def dataset_names() -> list[str]:
    return ["simulated"]


def fetch_photo(dataset: Dataset, split: str, file_name: str) -> Path | None:
    return dataset.photo(split, file_name)
