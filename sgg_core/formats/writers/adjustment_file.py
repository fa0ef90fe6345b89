"""A fitted adjustment as a small JSON file, to apply in other code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.errors import InputError
from sgg_core.formats.checks import check_scores, expecting
from sgg_core.formats.names import labels_in
from sgg_core.formats.text import Row, read_json

FORMAT_VERSION = 1


class _File(Row):
    format_version: int
    predicates: list[str]
    weights: list[float]
    rank_factors: list[list[float]]


def content(adjustment: Adjustment, predicates: Sequence[str]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "predicates": predicates,
        "weights": adjustment.weights.tolist(),
        "rank_factors": adjustment.table.tolist(),
    }


def load_adjustment(path: str | Path, predicates: Sequence[str] | None = None) -> Adjustment:
    """With `predicates`, for scores whose columns have those names."""
    file = read_json(Path(path), _File)
    if file.format_version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later SGG Lens. Upgrade.")
    with expecting("an adjustment", path):
        by_rank = any(file.rank_factors)
        factors = np.array(file.rank_factors if by_rank else file.weights, np.float32)
    if len(factors) != len(file.predicates):
        raise InputError(f"{path} has {len(file.predicates)} predicates, but factors for {len(factors)}.")
    check_scores(factors, str(path))
    if predicates is None:
        return Adjustment(factors)
    if (unknown := (columns := labels_in(file.predicates, predicates)) < 0).any():
        raise InputError(f"{path} has no factor for the predicate {predicates[int(unknown.argmax())]!r}.")
    return Adjustment(factors[columns])
