"""From what a user names to a run."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from sgg_core.catalog.datasets import dataset_names, open_dataset
from sgg_core.catalog.imports import open_predictions, prediction_alphas, stored_context
from sgg_core.data.dataset import Dataset
from sgg_core.data.scores import MODES, Mode
from sgg_core.debias.populations import PAPER_ALPHA
from sgg_core.errors import InputError
from sgg_core.models.store import BUNDLED, find_model, model_alphas
from sgg_core.runs.imported_run import ImportedRun
from sgg_core.runs.model_run import ModelRun
from sgg_core.runs.run import Run
from sgg_core.vision.observe import inputs_key


@dataclass(frozen=True)
class RunSpec:
    """A model on a dataset, or predictions with perhaps a dataset and a file to fit on."""

    data: str | None = None
    model: str | None = None
    alpha: int | None = None
    mode: Mode | None = None
    predictions: str | None = None
    fit: str | None = None

    def __post_init__(self) -> None:
        if empty := [name for name, value in vars(self).items() if value == ""]:
            raise InputError(f"{empty[0]} is empty. Give it a value, or leave it out.")
        if self.predictions and self.model:
            raise InputError("Give a model or predictions, not both.")
        if self.fit and not self.predictions:
            raise InputError(
                "A file to fit on goes with predictions. A model is fitted on the training split."
            )
        if self.mode not in (None, *MODES):
            raise InputError(f"The mode must be one of {', '.join(MODES)}, not {self.mode!r}.")

    @property
    def alphas(self) -> list[int]:
        """Those for which there is a model, or a member of the imported family."""
        return (
            prediction_alphas(self.predictions) if self.predictions else model_alphas(self.model or BUNDLED)
        )

    @property
    def opening_alpha(self) -> int:
        """The one that was named, else the paper's if it is there, else the lowest."""
        if self.alpha is not None:
            return self.alpha
        return PAPER_ALPHA if PAPER_ALPHA in (alphas := self.alphas) else min(alphas, default=0)

    def check(self) -> None:
        """Refuse now whatever was named and cannot be opened. A model that is yet to be trained may follow."""
        if self.predictions or self.model:
            (self if self.predictions else self.at(None)).open()
        elif self.data:
            self.open_dataset()

    def at(self, alpha: int | None) -> "RunSpec":
        return replace(self, alpha=alpha)

    def open_dataset(self) -> Dataset | None:
        data = self.data or (stored_context(self.predictions)[0] if self.predictions else dataset_names()[0])
        return open_dataset(data) if data else None

    def open(self) -> Run:
        """The same object for as long as nothing behind it changes, so what it has worked out is shared."""
        dataset = self.open_dataset()
        data = dataset and (dataset.name, *dataset.splits.items(), *dataset.photo_folders.items())
        if self.predictions:
            scored = open_predictions(self.predictions, dataset, self.mode, self.alpha)
            if self.alpha is not None and scored.alpha is None:
                raise InputError(
                    f"{scored.name} does not say which α it was trained with, so α cannot be chosen."
                )
            fit_source = self.fit or stored_context(self.predictions)[1]
            fit = open_predictions(fit_source, dataset, self.mode, scored.alpha) if fit_source else None
            files = [(file.name, file.scenes, file.scores) for file in (scored, fit) if file]
            return _shared(_Recipe((data, *files), lambda: ImportedRun(scored, fit, dataset)))
        assert dataset is not None
        card = find_model(self.model, self.alpha)
        mode = self.mode or card.mode
        photos = _photos_key(dataset) if mode != "predcls" or card.pixels else ()
        return _shared(
            _Recipe((data, card.name, card.key, mode, photos), lambda: ModelRun(card, dataset, mode))
        )


def open_run(
    data: str | Path | None = None,
    *,
    model: str | None = None,
    alpha: int | None = None,
    mode: Mode | None = None,
    predictions: str | Path | None = None,
    fit: str | Path | None = None,
) -> Run:
    """The arguments mean what the command line's options of the same names do."""
    data, predictions, fit = (None if path is None else str(path) for path in (data, predictions, fit))
    return RunSpec(data, model, alpha, mode, predictions, fit).open()


def _photos_key(dataset: Dataset) -> str:
    photographed = {split: dataset.photographed(split, scenes) for split, scenes in dataset.splits.items()}
    return repr([inputs_key(dataset, split, scenes) for split, scenes in photographed.items()])


@dataclass(frozen=True)
class _Recipe:
    key: Hashable
    make: Callable[[], Run] = field(compare=False)


@lru_cache(maxsize=16)  # all of a family's α, and a few more
def _shared(recipe: _Recipe) -> Run:
    return recipe.make()
