"""SGBench's ranked triplets, and the `psg.json` of true graphs that its evaluator compares them with."""

import io
import itertools
import zipfile
from typing import IO, Any

import numpy as np

from sgg_core.adjustment import Fitted
from sgg_core.data.masks import Masks
from sgg_core.data.objects import Objects
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.errors import InputError
from sgg_core.evaluation.ranking import rank_triplets
from sgg_core.formats.text import write_json
from sgg_core.support import ragged
from sgg_core.support.progress import track

MARK = b"Exported by SGG Lens"  # ends a zip of ground truth


def zip_predictions(file: IO[bytes], content: dict[str, Any], objects: Objects, masks: Masks) -> None:
    """A zip of `predictions`, and of a TIFF for each image that has objects."""
    import tifffile

    answered = np.flatnonzero(np.diff(objects.offsets)).tolist()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for entry, image in zip(content["images"], track(answered, "Writing masks")):
            entry["seg_filename"] = f"seg{image}.tiff"
            layers = np.array(
                [masks.dense(row) for row in range(*objects.offsets[image : image + 2])], np.uint8
            )
            tifffile.imwrite(stack := io.BytesIO(), layers, photometric="minisblack", compression="zlib")
            archive.writestr(entry["seg_filename"], stack.getvalue())
        with archive.open("triplets.json", "w") as member:
            write_json(member, content)


def zip_ground_truth(file: IO[bytes], content: dict[str, Any], objects: Objects, masks: Masks) -> None:
    """A zip of `ground_truth`, and of a panoptic PNG for each image."""
    from PIL import Image

    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for image, entry in enumerate(track(content["data"], "Writing masks")):
            rows = range(*objects.offsets[image : image + 2])
            ids = np.zeros(masks.sizes[rows.start, ::-1], "<u4")
            for segment, mask in enumerate(map(masks.dense, rows), 1):
                if ids[mask].any():
                    raise InputError(
                        f"True masks overlap in the image {entry['file_name']}, which no PNG can hold."
                    )
                ids[mask] = segment
            entry["pan_seg_file_name"] = f"panoptic/{image}.png"
            entry["segments_info"] = [
                {"id": segment, "category_id": box["category_id"]}
                for segment, box in enumerate(entry["annotations"], 1)
            ]
            with archive.open(entry["pan_seg_file_name"], "w") as member:
                Image.frombytes("RGB", ids.shape[::-1], ids.tobytes(), "raw", "RGBX").save(member, "PNG")
        with archive.open("psg.json", "w") as member:
            write_json(member, content)
        archive.comment = MARK


def predictions(
    scenes: Scenes, scores: Scores, fitted: Fitted, k: int, pair_limit: int | None
) -> dict[str, Any]:
    def ranked(pair_limit: int | None) -> list[list[Any]]:
        best = rank_triplets(scores, fitted, k, pair_limit)
        unknown = len(scenes.vocabulary.predicates)
        predicates = np.where(best.predicates < 0, unknown, best.predicates)
        return _triplets(best.offsets, scores.pairs.ends[best.pairs], predicates, scores.objects)

    columns = _ids(scenes), _boxes(scores.objects, "category"), ranked(pair_limit), ranked(None)
    images = [dict(zip(("id", "annotation", "triplets", "ng_triplets"), row)) for row in zip(*columns)]
    # Its evaluator stops at an image without boxes, and scores a missing image as 0.
    return {"version": 1, "images": [image for image in images if image["annotation"]]}


def ground_truth(scenes: Scenes) -> dict[str, Any]:
    columns = {
        "image_id": _ids(scenes),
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


def _ids(scenes: Scenes) -> list[str]:
    """PSG's own, so that the predictions fit its `psg.json` too."""
    return (scenes.image_ids if scenes.own_ids is None else scenes.own_ids).tolist()


def _boxes(objects: Objects, label_key: str) -> list[list[Any]]:
    rows = [
        {"bbox": box, label_key: label}
        for box, label in zip(np.nan_to_num(objects.xyxy).tolist(), objects.labels.tolist())
    ]
    return _by_image(rows, objects.offsets)


def _triplets(
    offsets: np.ndarray, ends: np.ndarray, predicates: np.ndarray, objects: Objects
) -> list[list[Any]]:
    positions = ends - objects.offsets[ragged.owners(offsets), None]
    return _by_image(list(zip(*positions.T.tolist(), predicates.tolist())), offsets)


def _by_image(rows: list[Any], offsets: np.ndarray) -> list[list[Any]]:
    return [rows[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]
