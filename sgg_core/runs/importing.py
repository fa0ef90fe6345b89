"""Storing a user's predictions, once it is sure that they can be used."""

from pathlib import Path

from sgg_core.catalog.imports import add_run, has_ground_truth, open_predictions, open_unannotated, remove_run
from sgg_core.data.scores import Mode, Scores
from sgg_core.errors import InputError
from sgg_core.runs.spec import RunSpec


def import_run(
    path: Path, name: str, data: str | None, fit: Path | None, mode: Mode | None, photos: Path | None = None
) -> list[str]:
    """Store predictions if each α of them can be scored with its file to fit on, and say what was stored."""
    add_run(path, name, data, fit, mode, photos)
    if not has_ground_truth(name):
        found = open_unannotated(name)
        cause = "The dataset has none of their images" if data else "No dataset was named"
        return [
            f"Imported {name} without ground truth: {_size(found.scores)}.",
            f"{cause}, so these predictions can be browsed, drawn and exported, but not scored.",
            *found.notes,
        ]
    spec = RunSpec(predictions=name)
    try:
        run, *_ = [spec.at(alpha).open() for alpha in spec.alphas] or [spec.open()]
    except InputError:
        remove_run(name)
        raise
    return [
        f"Imported {name}: {run.protocol}, {_size(open_predictions(name).scores)}.",
        *run.notes(run.splits[-1]),
    ]


def _size(scores: Scores) -> str:
    counts = {"image": len(scores), "scored pair": len(scores.pairs)}
    return " and ".join(f"1 {noun}" if count == 1 else f"{count:,} {noun}s" for noun, count in counts.items())
