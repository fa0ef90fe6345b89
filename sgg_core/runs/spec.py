"""From what a user names to a run."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sgg_core.catalog.datasets import dataset_files, dataset_names, open_dataset
from sgg_core.catalog.imports import (
    open_predictions,
    prediction_alphas,
    run_files,
    run_names,
    stored_fit,
    stored_folder,
    stored_import,
)
from sgg_core.data.boxes import BoxFormat, Frame
from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions
from sgg_core.data.protocol import BENCHMARK, Protocol
from sgg_core.data.scores import Mode
from sgg_core.debias.populations import KINDS, MAX_ALPHA, PAPER_ALPHA
from sgg_core.errors import InputError
from sgg_core.formats.predictions.checking import FITTING_SPLITS, SCORED_SPLITS, Stated
from sgg_core.models.store import BUNDLED, model_alphas, model_names
from sgg_core.runs.alphas import card_for
from sgg_core.runs.from_model import model_run
from sgg_core.runs.from_predictions import imported_run
from sgg_core.runs.run import Run
from sgg_core.vision.observe import inputs_key
from sgg_core.workspace import open_files
from sgg_core.workspace.folders import expanded


@dataclass(frozen=True)
class RunSpec:
    """A model on a dataset, or predictions with perhaps a dataset and a file to fit on."""

    data: str | None = None
    model: str | None = None
    alpha: int | None = None
    mode: Mode | None = None
    predictions: str | None = None
    fit: str | None = None
    populations: str | None = None  # of `KINDS`; by default those that the model was trained with
    protocol: Protocol = BENCHMARK
    boxes: BoxFormat | None = None
    frame: Frame | None = None

    def __post_init__(self) -> None:
        if empty := [name for name, value in vars(self).items() if value == ""]:
            raise InputError(f"{empty[0]} is empty. Give it a value, or leave it out.")
        if self.predictions and self.model:
            raise InputError("Give a model or predictions, not both.")
        if self.fit and not self.predictions:
            raise InputError(
                "A file to fit on goes with predictions. A model is fitted on the training split."
            )
        if self.stated != Stated(self.mode) and not self.predictions:
            raise InputError("The convention of boxes (--boxes and --frame) goes with predictions.")
        if self.protocol.aliases and not self.predictions:
            raise InputError("Aliases (--aliases) go with predictions. A model uses the dataset's own names.")
        if self.populations not in (None, *KINDS):
            raise InputError(f"populations must be {' or '.join(KINDS)}, not {self.populations!r}.")
        if self.alpha not in (None, *range(MAX_ALPHA + 1)):
            raise InputError(f"alpha must be a whole number from 0 to {MAX_ALPHA}, not {self.alpha!r}.")

    @property
    def stated(self) -> Stated:
        return Stated(self.mode, self.boxes, self.frame)

    @property
    def alphas(self) -> list[int]:
        """Those that a model was trained with, or that a file of the imported family states."""
        if self.predictions:
            return prediction_alphas(self.predictions)
        return model_alphas(self.model or BUNDLED)

    @property
    def possible_alphas(self) -> list[int]:
        """Those that can be opened, trained or derived."""
        if not self.why_no_alpha():
            return list(range(MAX_ALPHA + 1))
        lowest = replace(self, alpha=None, populations=None).open()
        return [a for a in self.alphas if not a or self.populations in (None, lowest.population_kind)]

    def why_no_alpha(self) -> str | None:
        """Why an α that was not trained cannot be derived either, if it cannot."""
        return replace(self, alpha=None, populations=None).open().why_not_derived()

    @property
    def baseline(self) -> "RunSpec":
        """The same without P-Loss or, where there is no such model, itself."""
        alphas = self.alphas
        if alphas and 0 not in alphas:
            return self
        return replace(self, alpha=0 if alphas else None, populations=None)

    def baseline_named(self, name: str) -> "RunSpec":
        """Another model, imported run or file, without P-Loss. It has this one's data and protocol."""
        if _identity(name) == _identity(self.predictions or self.model or BUNDLED):
            return self.baseline
        is_model = bool(model_alphas(name))
        if is_model == bool(stored_folder(name) or expanded(name).exists()):
            raise InputError(
                f"The baseline {name!r} is both a model and a file or imported run. Rename one of them."
                if is_model
                else f"The baseline {name!r} is no file, and no model or imported run has that name. "
                f"These have names: {', '.join([*model_names(), *run_names()])}."
            )
        data = self.data or (stored_import(self.predictions).dataset if self.predictions else None)
        if is_model:
            return RunSpec(data, name, mode=self.open().mode, protocol=self.protocol).baseline
        if stored_folder(name):  # it knows its own mode and boxes
            return RunSpec(data, predictions=name, protocol=self.protocol).baseline
        return replace(
            self, data=data, model=None, predictions=name, fit=None, alpha=None, populations=None
        ).baseline

    def files(self) -> list[Path]:
        """The user's own files that it is read from."""
        predicted = [file for source in (self.predictions, self.fit) if source for file in run_files(source)]
        return [*(dataset_files(self.data) if self.data else ()), *predicted]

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
        if self.predictions:
            return self._open_file(None).dataset
        return open_dataset(self.data or dataset_names()[0])

    def open(self) -> Run:
        """The same object for as long as nothing behind it changes, so what it has worked out is shared."""
        run, protocol = self._open_predictions() if self.predictions else self._open_model(), self.protocol
        if self.predictions:
            protocol = stored_import(self.predictions).counting(protocol)
        return run.counted_by(protocol).at_alpha(self.alpha, self.populations)

    def open_without_dataset(self) -> Run:
        """The model with only what it carries."""
        card, _ = card_for(self.model, self.alpha, self.populations)
        run = replace(self, data=None)._shared(
            (card.name, card.key), partial(model_run, card, None, card.mode)
        )
        return run.at_alpha(self.alpha, self.populations)

    def open_unscored(self) -> Predictions:
        """All of the predictions' images, with or without ground truth, for drawing and exporting."""
        return self._open_file(self.alpha, None)

    def _open_model(self) -> Run:
        dataset, (card, _) = self.open_dataset(), card_for(self.model, self.alpha, self.populations)
        assert dataset is not None
        mode = self.mode or card.mode
        photos = _photos_key(dataset) if mode != "predcls" or card.pixels else ()
        key = (
            dataset.name,
            *dataset.splits.items(),
            *dataset.photo_folders.items(),
            card.name,
            card.key,
            mode,
            photos,
        )
        return self._shared(key, partial(model_run, card, dataset, mode))

    def _open_predictions(self) -> Run:
        """The file that was trained with this α and these populations, or else the one with the lowest α."""
        assert self.predictions is not None
        scored = self._open_file(self.alpha if self.alpha in self.alphas else None)
        if self.populations not in (None, scored.provenance.populations or "psi"):
            scored = self._open_file(None)
        alpha, source = scored.provenance.alpha, self.fit or stored_fit(self.predictions)
        stored = stored_import(self.predictions).stated  # its boxes' convention says nothing of a new file's
        stated = self.stated.over(Stated(stored.mode) if self.fit else stored)
        protocol = stored_import(self.predictions).counting(self.protocol)
        fit = (
            open_predictions(source, scored.dataset, stated, alpha, FITTING_SPLITS, protocol)
            if source
            else None
        )

        def open_split(split: str) -> Predictions:
            return replace(self, mode=scored.provenance.mode)._open_file(alpha, (split,))

        identity = _identity(self.predictions)
        return self._shared((scored, fit), partial(imported_run, scored, fit, identity, open_split))

    def _open_file(self, alpha: int | None, splits: tuple[str, ...] | None = SCORED_SPLITS) -> Predictions:
        assert self.predictions is not None
        dataset = open_dataset(self.data) if self.data else None
        return open_predictions(self.predictions, dataset, self.stated, alpha, splits, self.protocol)

    def _shared(self, key: Hashable, build: Callable[[], Run]) -> Run:
        return open_files.shared("run", key, lambda: replace(build(), spec=self, files=tuple(self.files())))


def _identity(source: str) -> Hashable:
    return source if stored_folder(source) else expanded(source).resolve()


def _photos_key(dataset: Dataset) -> str:
    photographed = {split: dataset.photographed(split, scenes) for split, scenes in dataset.splits.items()}
    return repr([inputs_key(dataset, split, scenes) for split, scenes in photographed.items()])
