"""`custom_prediction.json` and `custom_data_info.json`: Scene-Graph-Benchmark on a user's own photos."""

from pathlib import Path

import msgspec

from sgg_core.data.predictions import Predictions
from sgg_core.errors import InputError
from sgg_core.formats.checks import expecting
from sgg_core.formats.datasets.annotations import strings
from sgg_core.formats.names import stated_vocabulary
from sgg_core.formats.predictions.collecting import (
    ImageScores,
    check_classes,
    collect,
    real_pair_count,
    without_dummy,
)
from sgg_core.formats.text import Row, read_json

INFO = "custom_data_info.json"
WANTED = f"for each image its bbox, bbox_labels, bbox_scores, rel_pairs and rel_all_scores, beside {INFO}"
_RESIZED = 600, 1_000  # the short side, and the most for the long one


class _Info(Row):
    idx_to_files: list[str]
    ind_to_classes: list[str]
    ind_to_predicates: list[str]


class _Image(Row):
    bbox: list[tuple[float, float, float, float]]
    bbox_labels: list[int]
    bbox_scores: list[float]
    rel_pairs: list[tuple[int, int]]
    rel_all_scores: list[list[float]]


def files(path: Path) -> list[Path]:
    names = "custom_prediction.json", INFO
    return [path.with_name(name) for name in names] if path.name in names else []


def read(paths: list[Path], folder: Path) -> Predictions:
    path, info_path = paths[0], paths[0].with_name(INFO)
    images, info = read_json(path, dict[int, _Image]), read_json(info_path, _Info)
    if not all(0 <= position < len(info.idx_to_files) for position in images):
        raise InputError(f"{path} has images that {info_path.name} does not list.")
    names = [info.idx_to_files[position] for position in images]
    vocabulary = stated_vocabulary(info.ind_to_classes[1:], info.ind_to_predicates[1:], info_path)
    with expecting(path):
        scores = collect(
            (without_dummy(ImageScores(*msgspec.structs.astuple(image))) for image in images.values()),
            names,
            [real_pair_count(image.rel_pairs) for image in images.values()],
            len(vocabulary.predicates) + 1,
            path,
            folder,
            first_label=1,
        )
    check_classes(scores.objects, len(vocabulary.objects), names, path, first_label=1)
    file_names = strings(names, info_path)
    return Predictions(scores, resized=_RESIZED, file_names=file_names, vocabulary=vocabulary)
