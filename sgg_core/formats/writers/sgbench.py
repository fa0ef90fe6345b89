"""SGBench's ranked triplets, and the `psg.json` of true graphs that its evaluator compares them with."""

import io
import itertools
import zipfile
from dataclasses import replace
from typing import IO, Any

import numpy as np

from sgg_core.adjustment import Fitted
from sgg_core.data.masks import Masks
from sgg_core.data.objects import Objects
from sgg_core.data.predictions import Predictions
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.evaluation.ranking import rank_triplets
from sgg_core.formats.text import write_json
from sgg_core.formats.triplet_lists import Names
from sgg_core.support import ragged
from sgg_core.support.progress import track

MARK = b"Exported by SGG Lens"  # ends a zip of ground truth
# Its evaluator stops at an image without boxes, and would skip one that is missing in mR.
_NO_OBJECT: dict[str, Any] = {"annotation": [{"bbox": [0, 0, 0, 0], "category": 0}], "placeholder": True}


def zip_predictions(file: IO[bytes], content: dict[str, Any], found: Predictions) -> None:
    """A zip of `predictions`, and of a TIFF for each of its images."""
    import tifffile

    objects, order = found.scores.objects, _most_confident_first(found.scores.objects)
    assert objects.masks and found.scenes
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for entry, image in zip(
            content["images"], track(np.flatnonzero(found.named).tolist(), "Writing masks")
        ):
            entry["seg_filename"] = f"seg{image}.tiff"
            layers = list(map(objects.masks.dense, order[ragged.span(objects.offsets, image)]))
            blank = np.zeros((1, *found.scenes.sizes[image, ::-1].astype(int)))
            pixels = np.array(layers or blank, np.uint8)
            tifffile.imwrite(stack := io.BytesIO(), pixels, photometric="minisblack", compression="zlib")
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


def predictions(found: Predictions, fitted: Fitted, k: int, pair_limit: int | None) -> dict[str, Any]:
    """With the names of its numbers, which SGBench does not read, since a list may have some of its own."""
    scores, order = found.scores, _most_confident_first(found.scores.objects)
    assert found.scenes
    objects = replace(scores.objects, xyxy=scores.objects.xyxy[order], labels=scores.objects.labels[order])
    ends, known = np.argsort(order)[scores.pairs.ends], found.vocabulary.predicates
    predicates = Names(zip(known, itertools.count()))

    def ranked(pair_limit: int | None) -> list[list[Any]]:
        best = rank_triplets(scores, fitted, k, pair_limit)
        labels, others = best.predicates.copy(), best.predicates < 0
        labels[others] = predicates.of(found.predicate_names(best.pairs[others], labels[others]))
        return _triplets(best.offsets, ends[best.pairs], labels, objects)

    columns = _ids(found.scenes), _boxes(objects, "category"), ranked(pair_limit), ranked(None)
    images = [dict(zip(("id", "annotation", "triplets", "ng_triplets"), row)) for row in zip(*columns)]
    images = [
        image if image["annotation"] else image | _NO_OBJECT
        for image in itertools.compress(images, found.named)
    ]
    names = {"objects": found.vocabulary.objects, "predicates": list(predicates)}
    return {"version": 1, "images": images, "sgg_lens_names": names}


def _most_confident_first(objects: Objects) -> np.ndarray:
    """The format has no scores, and the single-mask protocol goes by the order."""
    return np.lexsort((-objects.confidence * bool(objects.masks), ragged.owners(objects.offsets)))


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
