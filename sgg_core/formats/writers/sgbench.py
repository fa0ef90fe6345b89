"""SGBench's ranked triplets, and the `psg.json` of true graphs that its evaluator compares them with."""

import itertools
from typing import Any

import numpy as np

from sgg_core.adjustment import Fitted
from sgg_core.data.objects import Objects
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.evaluation.ranking import rank_triplets
from sgg_core.support import ragged


def predictions(scenes: Scenes, scores: Scores, fitted: Fitted, k: int) -> dict[str, Any]:
    def ranked(pair_limit: int | None) -> list[list[Any]]:
        best = rank_triplets(scores, fitted, k, pair_limit)
        unknown = len(scenes.vocabulary.predicates)
        predicates = np.where(best.predicates < 0, unknown, best.predicates)
        return _triplets(best.offsets, scores.pairs.ends[best.pairs], predicates, scores.objects)

    columns = scenes.image_ids.tolist(), _boxes(scores.objects, "category"), ranked(1), ranked(None)
    images = [dict(zip(("id", "annotation", "triplets", "ng_triplets"), row)) for row in zip(*columns)]
    # Its evaluator stops at an image without boxes, and scores a missing image as 0.
    return {"version": 1, "images": [image for image in images if image["annotation"]]}


def ground_truth(scenes: Scenes) -> dict[str, Any]:
    columns = {
        "image_id": scenes.image_ids.tolist(),
        "file_name": scenes.file_names.tolist(),
        "width": scenes.sizes[:, 0].tolist(),
        "height": scenes.sizes[:, 1].tolist(),
        "annotations": _boxes(scenes.objects, "category_id"),
        "relations": _triplets(scenes.pairs.offsets, scenes.pairs.ends, scenes.predicates, scenes.objects),
    }
    return {
        "data": [dict(zip(columns, row)) for row in zip(*columns.values())],
        "test_image_ids": columns["image_id"],
        "thing_classes": scenes.vocabulary.objects,
        "stuff_classes": [],
        "predicate_classes": scenes.vocabulary.predicates,
    }


def _boxes(objects: Objects, label_key: str) -> list[list[Any]]:
    rows = [
        {"bbox": box, label_key: label} for box, label in zip(objects.xyxy.tolist(), objects.labels.tolist())
    ]
    return _by_image(rows, objects.offsets)


def _triplets(
    offsets: np.ndarray, ends: np.ndarray, predicates: np.ndarray, objects: Objects
) -> list[list[Any]]:
    positions = ends - objects.offsets[ragged.owners(offsets), None]
    return _by_image(list(zip(*positions.T.tolist(), predicates.tolist())), offsets)


def _by_image(rows: list[Any], offsets: np.ndarray) -> list[list[Any]]:
    return [rows[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]
