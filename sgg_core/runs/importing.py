"""Storing a user's predictions, once it is sure that they can be scored."""

from pathlib import Path

from sgg_core.catalog.imports import add_run, remove_run
from sgg_core.data.scores import MODE_NAMES, Mode
from sgg_core.errors import InputError
from sgg_core.runs.spec import RunSpec


def import_run(path: Path, name: str, data: str | None, fit: Path | None, mode: Mode | None) -> list[str]:
    """Store predictions if each α of them can be scored with its file to fit on, and say what was stored."""
    scores, source = add_run(path, name, data, fit, mode).scores, RunSpec(predictions=name)
    try:
        runs = [source.at(alpha).open() for alpha in source.alphas] or [source.open()]
    except InputError:
        remove_run(name)
        raise
    size = f"{len(scores):,} images and {len(scores.pairs):,} scored pairs"
    return [f"Imported {name}: {MODE_NAMES[runs[0].mode]}, {size}.", *runs[0].notes("test")]
