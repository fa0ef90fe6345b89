"""A fitted adjustment as a small JSON file, to apply in other code."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.data.identity import ImageList
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Adjusted
from sgg_core.errors import InputError
from sgg_core.formats.checks import check_scores, expecting
from sgg_core.formats.names import labels_in
from sgg_core.formats.text import Row, read_json, write_json
from sgg_core.version import VERSION

FORMAT_VERSION = 1
_EXPORT = "Give a file that was exported in the format adjustment."


class _File(Row):
    format_version: int
    predicates: list[str]
    weights: list[float]
    rank_factors: list[list[float]]
    applies_to: str = "softmax"
    setting: str | None = None
    method: str = "unknown"
    parameters: dict[str, Any] = {}  # noqa: RUF012
    fitted_on: str = "unknown images"
    simulated: bool = False
    fitted_images: ImageList | None = None


def write(
    file: IO[bytes], adjustment: Adjustment, adjusted: Adjusted, predicates: Sequence[str], **about: str
) -> None:
    """The images that it was fitted on come last, since they are the longest part."""
    content = {
        name: getattr(adjusted, name)
        for name in ("setting", "method", "parameters", "fitted_on", "simulated")
    }
    content |= about | {
        "sgg_lens_version": VERSION,
        "format_version": FORMAT_VERSION,
        "predicates": predicates,
        "weights": adjustment.weights.tolist(),
        "rank_factors": adjustment.table.tolist(),
        "fitted_images": msgspec.to_builtins(adjusted.images),
    }
    write_json(file, content)


def load_adjustment(path: str | Path, predicates: Sequence[str] | None = None) -> Adjustment:
    """The adjustment that `export` wrote to `path`. With `predicates`, it is for columns that have those names.

    Raises `InputError` for another kind of file, or for a predicate that it has no factor for.

    >>> from sgg_core import export, open_run
    >>> (path,) = export(open_run("simulated:100").evaluate("prior"), "factors.json", "adjustment")
    >>> load_adjustment(path, ["on", "riding"]).weights.shape
    (2,)
    """
    return _adjustment(_read(Path(path)), path, predicates)


def _adjustment(file: _File, path: str | Path, predicates: Sequence[str] | None) -> Adjustment:
    with expecting(path, _EXPORT):
        by_rank = any(file.rank_factors)
        factors = np.array(file.rank_factors if by_rank else file.weights, np.float32)
    if len(factors) != len(file.predicates):
        raise InputError(
            f"{path} has {len(file.predicates)} predicates, but factors for {len(factors)}. {_EXPORT}"
        )
    check_scores(factors, str(path))
    if predicates is None:
        return Adjustment(factors)
    if (unknown := (columns := labels_in(file.predicates, predicates)) < 0).any():
        raise InputError(
            f"{path} has no factor for the predicate {predicates[int(unknown.argmax())]!r}. "
            "Export an adjustment that was fitted on the same predicates."
        )
    return Adjustment(factors[columns])


def adjustment_for(predictions: Predictions, path: Path) -> tuple[Adjustment, Adjusted]:
    """The factors for these predictions' columns, and what the file says of them."""
    if not predictions.provenance.has_probabilities:
        raise InputError(
            f"{predictions.name} lists chosen triplets, but an adjustment needs a probability for every predicate. "
            "Leave the adjustment out, or save the model's probabilities."
        )
    if (file := _read(path)).applies_to != "softmax":
        raise InputError(
            f"{path} applies to a network's logits, and {predictions.name} holds only probabilities. "
            "Export an adjustment that does not use TsCM's Eq. 19."
        )
    adjusted = Adjusted(
        file.setting or path.name,
        file.method,
        file.parameters,
        file.fitted_on,
        False,
        file.simulated,
        file.fitted_images,
    )
    return _adjustment(file, path, predictions.vocabulary.predicates), adjusted


def _read(path: Path) -> _File:
    try:
        file = read_json(path, _File)
    except InputError as error:
        raise InputError(f"{error} It was taken for an exported adjustment. {_EXPORT}") from error
    if file.format_version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later SGG Lens. Upgrade to read it.")
    return file
