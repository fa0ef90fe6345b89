"""The way to a run: from paths and names, from scores in memory, or by importing a file."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.imports import add_run, has_ground_truth, remove_run
from sgg_core.data.boxes import BoxFormat, Frame
from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions
from sgg_core.data.protocol import Match, Protocol
from sgg_core.data.provenance import Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode, Scores
from sgg_core.errors import InputError
from sgg_core.formats.aliases import read_aliases
from sgg_core.formats.predictions.checking import FITTING_SPLITS, NOTHING_STATED, Stated, check
from sgg_core.runs import remarks
from sgg_core.runs.from_predictions import imported_run
from sgg_core.runs.run import Run
from sgg_core.runs.spec import RunSpec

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
    boxes: BoxFormat | None = None,
    frame: Frame | None = None,
    subset: bool = False,
    protocol: str | Protocol = "sgb",
    match: Match | None = None,
    pair_limit: int | None = None,
    recall: str | None = None,
    mean_recall: str | None = None,
    duplicates: str | None = None,
    aliases: str | Path | None = None,
    groups: Mapping[str, Iterable[str]] | None = None,
) -> Run:
    """A model's or a file's scores on a dataset, ready to be evaluated.

    - `data` is a dataset's path or name, or a `Dataset` or `Scenes`.
    - `model` is the name of a trained model, by default the bundled one. In its place, `predictions` is a file, an
      imported run, or `Scores` that results then call `name`. `Scores` are of a whole split of `data` in order, or
      come in a tuple with the `Scenes` of their own images.
    - `fit` is predictions on other images, on which methods are fitted. Without it they are cross-fitted.
    - `alpha` and `populations` choose P-Loss's populations. An α that was not trained is derived.
    - `mode`, `boxes` and `frame` state what the predictions are.
    - `protocol` names a way of counting. `match`, `pair_limit`, `recall`, `mean_recall`, `duplicates`, `groups`,
      `subset` and the file of `aliases` change it, as the options of those names do.

    Raises `InputError` if something cannot be read, or does not fit the rest.

    >>> open_run("simulated:100", alpha=5)
    <Run of bundled, α 5 in PredCls, on val and test>
    """
    protocol = Protocol.of(
        protocol,
        match=match,
        pair_limit=pair_limit,
        recall=recall,
        mean_recall=mean_recall,
        duplicates=duplicates,
        groups=groups,
        aliases=read_aliases(Path(aliases)) if aliases else None,
        subset=subset,
    )
    if not isinstance(predictions, Scores | tuple):
        if isinstance(data, Dataset | Scenes) or isinstance(fit, Scores | tuple):
            raise InputError("With a model or saved predictions, give data and fit as paths or names.")
        data, predictions, fit = (None if path is None else str(path) for path in (data, predictions, fit))
        return RunSpec(data, model, alpha, mode, predictions, fit, populations, protocol, boxes, frame).open()

    if model or isinstance(fit, str | Path):
        raise InputError("With Scores in memory, give no model, and give fit as Scores too.")
    spec = RunSpec(None, None, alpha, mode, name, None, populations, protocol, boxes, frame)
    if isinstance(data, Scenes):
        predictions = predictions if isinstance(predictions, tuple) else (predictions, data)
        data = None
    dataset = open_dataset(data) if isinstance(data, str | Path) else data
    scored, other = check(_unchecked(predictions, name), name, dataset, spec.stated, protocol=protocol), None
    if fit is not None:
        other = check(
            _unchecked(fit, f"{name} to fit on"),
            f"{name} to fit on",
            dataset,
            spec.stated,
            FITTING_SPLITS,
            protocol=protocol,
        )
    return imported_run(scored, other).counted_by(protocol).at_alpha(alpha, populations)


def _unchecked(given: InMemory, name: str) -> Predictions:
    scores, scenes = given if isinstance(given, tuple) else (given, None)
    provenance = Provenance(model=name, mode=scores.mode, has_probabilities=scores.unknown is None)
    if scenes is None:
        return Predictions(scores, provenance)
    if len(scenes) != len(scores):
        raise InputError(
            f"There are scores for {len(scores):,} images, but ground truth for {len(scenes):,}."
        )
    return Predictions.of(scores, scenes, replace(provenance, own_ground_truth=True))


def import_run(
    path: Path,
    name: str,
    data: str | None,
    fit: Path | None,
    stated: Stated = NOTHING_STATED,
    subset: bool = False,
    photos: Path | None = None,
    match: Match | None = None,
) -> list[str]:
    """Store predictions if each α of them can be scored with its file to fit on, and say what was stored."""
    add_run(path, name, data, fit, stated, subset, photos, match)
    spec = RunSpec(predictions=name)
    if not has_ground_truth(name):
        found = spec.open_unscored()
        cause = "The dataset has none of their images" if data else "No dataset was named"
        return [
            f"Imported {name} without ground truth: {_size(found.scores)}.",
            f"{cause}, so these predictions can be browsed, drawn and exported, but not scored.",
            *remarks.sentences(found.provenance),
            *found.provenance.notes,
        ]
    try:
        runs = [spec.at(alpha).open() for alpha in spec.alphas] or [spec.open()]
        evaluation, *_ = [run.evaluate(split=run.splits[-1]) for run in runs]
    except InputError:
        remove_run(name)
        raise
    provenance = evaluation.provenance
    return [
        f"Imported {name}: {provenance.mode_name}, {_size(evaluation.trial.scores)}.",
        *remarks.sentences(provenance),
        *evaluation.run.provenance(evaluation.split).notes,
    ]


def _size(scores: Scores) -> str:
    return f"{remarks.counted(len(scores), 'image')} and {remarks.counted(len(scores.pairs), 'scored pair')}"
