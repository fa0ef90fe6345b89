"""Storing a user's predictions, once it is sure that they can be used."""

from pathlib import Path

from sgg_core.catalog.imports import add_run, has_ground_truth, remove_run
from sgg_core.data.scores import Scores
from sgg_core.errors import InputError
from sgg_core.formats.predictions.checking import NOTHING_STATED, Stated
from sgg_core.runs import remarks
from sgg_core.runs.spec import RunSpec


def import_run(
    path: Path,
    name: str,
    data: str | None,
    fit: Path | None,
    stated: Stated = NOTHING_STATED,
    subset: bool = False,
    photos: Path | None = None,
) -> list[str]:
    """Store predictions if each α of them can be scored with its file to fit on, and say what was stored."""
    add_run(path, name, data, fit, stated, subset, photos)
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
    counts = {"image": len(scores), "scored pair": len(scores.pairs)}
    return " and ".join(f"1 {noun}" if count == 1 else f"{count:,} {noun}s" for noun, count in counts.items())
