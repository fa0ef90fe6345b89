"""Small images with masks, written as PSG, OpenPSG's submissions and SGBench's predictions are."""

import numpy as np
import tifffile
from PIL import Image

from sgg_core import save_predictions, scores_from_arrays
from tests.formats import writers

SIZE = 40, 30


def masks_of(graph):
    """Each is its box without the top left corner."""
    y, x = np.indices(graph.size[::-1])
    return np.array(
        [
            (x1 <= x) & (x < x2) & (y1 <= y) & (y < y2) & (x + y > x1 + y1 + 2)
            for x1, y1, x2, y2 in graph.boxes
        ]
    )


def some_graphs(count, first_id=100):
    """Three to five objects side by side, with three true triplets."""
    random = np.random.default_rng(first_id)

    def graph(number):
        objects = 3 + number % 3
        boxes = [
            [8 * n, top, 8 * n + 7, top + 12]
            for n, top in enumerate(random.integers(0, 14, objects).tolist())
        ]
        triplets = [[0, 1, number % 3], [2, 0, int(random.integers(3))], [1, objects - 1, 0]]
        return writers.Graph(
            str(first_id + number), boxes, random.integers(0, 4, objects).tolist(), triplets, SIZE
        )

    return [graph(number) for number in range(count)]


def png(path, masks):
    """Returns the segments' ids."""
    ids = 70_001 * np.arange(1, len(masks) + 1)
    colours = np.tensordot(ids, masks, 1)[..., None] >> [0, 8, 16] & 255
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(colours.astype(np.uint8)).save(path)
    return ids.tolist()


def psg(folder, train, test):
    def image(g):
        ids = png(folder / "coco" / "panoptic" / f"{g.id}.png", masks_of(g))
        return {
            "image_id": f"7{g.id}",
            "file_name": f"val2017/{g.id}.jpg",
            "pan_seg_file_name": f"panoptic/{g.id}.png",
            "width": g.size[0],
            "height": g.size[1],
            "segments_info": [{"id": each, "category_id": label} for each, label in zip(ids, g.labels)],
            "annotations": [{"bbox": box, "category_id": label} for box, label in zip(g.boxes, g.labels)],
            "relations": g.triplets,
        }

    names = {"thing_classes": writers.OBJECTS, "stuff_classes": [], "predicate_classes": writers.PREDICATES}
    content = {"data": [image(g) for g in train + test], "test_image_ids": [f"7{g.id}" for g in test]}
    return writers.dump(folder / "psg.json", content | names).parent


def submission(folder, graphs, masks=masks_of):
    """Its answers are the true triplets. So are those of the next two."""

    def image(number, g):
        ids = png(folder / "panseg" / f"{number}.png", masks(g))
        return {
            "relations": [[s, o, p + 1] for s, o, p in g.triplets],
            "segments_info": [{"id": each, "category_id": label + 1} for each, label in zip(ids, g.labels)],
            "pan_seg_file_name": f"{number}.png",
        }

    return writers.dump(folder / "relation.json", [image(*each) for each in enumerate(graphs)]).parent


def sgbench_json(folder, graphs, name="boxes.json", more=lambda g: {}):
    def image(g):
        annotation = [{"bbox": box, "category": label} for box, label in zip(g.boxes, g.labels)]
        return {"id": f"7{g.id}", "annotation": annotation, "triplets": g.triplets} | more(g)

    return writers.dump(folder / name, {"version": 1, "images": [image(g) for g in graphs]})


def sgbench_folder(folder, graphs, masks=masks_of, dtype=np.uint8, **saved):
    def more(g):
        layers = masks(g).astype(dtype)
        as_planes = {"photometric": "rgb", "planarconfig": "separate"} if len(layers) in (3, 4) else {}
        tifffile.imwrite(folder / f"seg{g.id}.tiff", layers, **{"compression": "zlib"} | as_planes | saved)
        return {"seg_filename": f"seg{g.id}.tiff"}

    folder.mkdir(parents=True, exist_ok=True)
    return sgbench_json(folder, graphs, "triplets.json", more).parent


def outputs(graphs):
    """Full scores. Each object is found twice, with masks that are shifted by a few pixels."""
    random = np.random.default_rng(0)

    def output(g):
        masks = np.array(
            [np.roll(mask, random.integers([2, 0], [4, 2]), (0, 1)) for mask in [*masks_of(g), *masks_of(g)]]
        )
        pairs = np.argwhere(~np.eye(len(masks), dtype=bool))
        scores = random.dirichlet([1, 3, 1, 0.5], len(pairs)).astype(np.float32)
        confidence = random.uniform(0.3, 1, len(masks)).astype(np.float32)
        return {
            "masks": masks,
            "labels": 2 * g.labels,
            "object_scores": confidence,
            "pairs": pairs,
            "scores": scores,
        }

    return [output(g) for g in graphs]


def plain_file(folder, graphs):
    folder.mkdir(parents=True, exist_ok=True)
    save_predictions(folder / "run.npz", scores_from_arrays(iter(outputs(graphs))), [g.id for g in graphs])
    return folder / "run.npz"


WRITERS = [submission, sgbench_folder, sgbench_json, plain_file]
