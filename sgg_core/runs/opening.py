"""The library's way in: a run from paths and names, or from scores in memory."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode, Scores
from sgg_core.errors import InputError
from sgg_core.evaluation.conventions import Conventions
from sgg_core.formats.predictions.copies import Copies
from sgg_core.formats.predictions.raw import RawPredictions
from sgg_core.formats.predictions.resolving import resolve
from sgg_core.runs.imported_run import imported_run
from sgg_core.runs.run import Run
from sgg_core.runs.spec import RunSpec, at_alpha

InMemory = Scores | tuple[Scores, Scenes]


def open_run(
    data: str | Path | Dataset | Scenes | None = None,
    *,
    model: str | None = None,
    alpha: int | None = None,
    populations: str | None = None,
    mode: Mode | None = None,
    predictions: str | Path | InMemory | None = None,
    fit: str | Path | InMemory | None = None,
    name: str = "your scores",
    duplicates: str = "counted",
    mean_recall: str = "by-image",
    groups: Mapping[str, Iterable[str]] | None = None,
) -> Run:
    """The arguments mean what the command line's options of the same names do.

    `predictions` and `fit` may also be `Scores` in memory, which results then call `name`. They are of a whole
    split of `data` in order, or come in a tuple with the `Scenes` of their own images.
    """
    conventions = Conventions.of(duplicates, mean_recall, groups)
    if not isinstance(predictions, Scores | tuple):
        if isinstance(data, Dataset | Scenes) or isinstance(fit, Scores | tuple):
            raise InputError("With a model or saved predictions, give data and fit as paths or names.")
        data, predictions, fit = (None if path is None else str(path) for path in (data, predictions, fit))
        return RunSpec(data, model, alpha, mode, predictions, fit, populations, conventions).open()

    if model or isinstance(fit, str | Path):
        raise InputError("With Scores in memory, give no model, and give fit as Scores too.")
    RunSpec(alpha=alpha, mode=mode, populations=populations)  # refuses a wrong value
    if isinstance(data, Scenes):
        predictions = predictions if isinstance(predictions, tuple) else (predictions, data)
        data = None
    dataset = open_dataset(data) if isinstance(data, str | Path) else data
    scored = _resolved(predictions, name, dataset, mode)
    other = None if fit is None else _resolved(fit, f"{name} to fit on", dataset, mode)
    return at_alpha(imported_run(scored, other, scored.dataset), alpha, populations).counted_by(conventions)


def _resolved(given: InMemory, name: str, dataset: Dataset | None, mode: Mode | None) -> Predictions:
    scores, scenes = given if isinstance(given, tuple) else (given, None)
    if scenes is not None and len(scenes) != len(scores):
        raise InputError(
            f"There are scores for {len(scores):,} images, but ground truth for {len(scenes):,}."
        )
    raw = RawPredictions(scores, mode=scores.mode)
    if scenes is not None:
        raw = replace(raw, truth=scenes, vocabulary=scenes.vocabulary)
    return resolve(raw, Copies(), name, dataset, mode)
