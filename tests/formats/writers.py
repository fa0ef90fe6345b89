"""Writes plain Python graphs in each format, as that format's own tools do, and reads `Scenes` back."""

import json
import sys
import types
from dataclasses import dataclass
from unittest import mock

import numpy as np
from hypothesis import strategies as st

from sgg_core.support import ragged

OBJECTS, PREDICATES = ["cup", "man", "tree", "собака"], ["near", "on", "坐在"]


@dataclass
class Graph:
    id: str
    boxes: list  # x1, y1, x2, y2
    labels: list
    triplets: list  # subject, object, predicate
    size: tuple = (1024, 800)

    def content(self):
        """What every format must keep, whatever it does with ids and order."""
        ends = [(OBJECTS[label], *box) for label, box in zip(self.labels, self.boxes)]
        return sorted((ends[s], PREDICATES[p], ends[o]) for s, o, p in self.triplets)


def contents(*parts):
    found = {}
    for scenes in parts:
        names, objects = scenes.vocabulary, scenes.objects
        ends = [(names.objects[label], *box) for label, box in zip(objects.labels, objects.xyxy.tolist())]
        for image, image_id in enumerate(scenes.image_ids.tolist()):
            rows = ragged.span(scenes.pairs.offsets, image)
            triplets = zip(scenes.pairs.ends[rows], scenes.predicates[rows])
            found[image_id] = sorted((ends[s], names.predicates[p], ends[o]) for (s, o), p in triplets)
    return found


def some_graphs(count, first_id=100, seed=0):
    random = np.random.default_rng([seed, first_id])

    def graph(number):
        corners = 2 * random.integers(0, 150, (3, 2))
        boxes = np.hstack([corners, corners + 2 * random.integers(20, 100, (3, 2))]).tolist()
        triplets = [[0, 1, number % 3], [2, 0, int(random.integers(3))]]
        return Graph(str(first_id + number), boxes, random.permutation(4)[:3].tolist(), triplets)

    return [graph(number) for number in range(count)]


@st.composite
def graph_lists(draw, first_id):
    """The first image has a relation; the others may have no relation or no object."""

    def graph(number):
        least = int(number == 0)
        corners = draw(st.lists(st.tuples(*[st.integers(0, 150)] * 4), min_size=least, max_size=4))
        boxes = [[2 * x, 2 * y, 2 * (x + w), 2 * (y + h)] for x, y, w, h in corners]
        labels = [draw(st.integers(0, 3)) for _ in boxes]
        end = st.integers(0, max(len(boxes) - 1, 0))
        triplets = st.lists(st.tuples(end, end, st.integers(0, 2)), min_size=least, max_size=4 * bool(boxes))
        return Graph(str(first_id + number), boxes, labels, [list(triplet) for triplet in draw(triplets)])

    return [graph(number) for number in range(draw(st.integers(1, 4)))]


def dump(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
    return path


def edit(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    return dump(path, content)


def xywh(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


def coco_content(graphs):
    return {
        "images": [
            {"id": int(g.id), "file_name": f"{g.id}.jpg", "width": g.size[0], "height": g.size[1]}
            for g in graphs
        ],
        "annotations": [
            {"id": number, "image_id": int(g.id), "category_id": 2 * label + 1, "bbox": xywh(box)}
            for g in graphs
            for number, (box, label) in enumerate(zip(g.boxes, g.labels))
        ],
        "rel_annotations": [
            {"image_id": int(g.id), "subject_id": s, "object_id": o, "predicate_id": p}
            for g in graphs
            for s, o, p in g.triplets
        ],
        "categories": [{"id": 2 * label + 1, "name": name} for label, name in enumerate(OBJECTS)],
        "rel_categories": [{"id": label, "name": name} for label, name in enumerate(PREDICATES)],
    }


def coco(folder, **splits):
    for split, graphs in splits.items():
        dump(folder / split / "_annotations.coco.json", coco_content(graphs))
    return folder


def reltr(folder, **splits):
    relations = {"rel_categories": ["__background__", *PREDICATES]}
    for split, graphs in splits.items():
        content = coco_content(graphs)
        content["annotations"].sort(key=lambda annotation: annotation["id"])  # images interleaved
        dump(folder / f"{split}.json", {key: content[key] for key in ("images", "annotations", "categories")})
        relations[split] = {g.id: [[s, o, p + 1] for s, o, p in g.triplets] for g in graphs}
    return dump(folder / "rel.json", relations).parent


def vrd(folder, **splits):
    def end(graph, row):
        x1, y1, x2, y2 = graph.boxes[row]
        return {"category": graph.labels[row], "bbox": [y1, y2, x1, x2]}

    for split, graphs in splits.items():
        relations = {
            f"{g.id}.jpg": [
                {"predicate": p, "subject": end(g, s), "object": end(g, o)} for s, o, p in g.triplets
            ]
            for g in graphs
        }
        dump(folder / f"annotations_{split}.json", relations)
        sizes = {f"{g.id}.jpg": {"width": g.size[0], "height": g.size[1]} for g in graphs}
        dump(folder / f"{split}_image_metadata.json", sizes)
    dump(folder / "objects.json", OBJECTS)
    return dump(folder / "predicates.json", PREDICATES).parent


def gqa(folder, train, test):
    def image(g):
        objects = {
            str(row): dict(zip("xywh", xywh(box)), name=OBJECTS[label], relations=[])
            for row, (box, label) in enumerate(zip(g.boxes, g.labels))
        }
        for s, o, p in g.triplets:
            objects[str(s)]["relations"].append({"name": PREDICATES[p], "object": str(o)})
        return {"width": g.size[0], "height": g.size[1], "objects": objects}

    for split, graphs in (("train", train), ("val", test)):
        dump(folder / f"{split}_sceneGraphs.json", {g.id: image(g) for g in graphs})
    return folder


def open_images(folder, **splits):
    def image(g):
        return {
            "img_fn": g.id,
            "img_size": g.size,
            "bbox": g.boxes,
            "det_labels": g.labels,
            "rel": g.triplets,
        }

    for split, graphs in splits.items():
        dump(folder / f"vrd-{split}-anno.json", list(map(image, graphs)))
    return dump(folder / "categories_dict.json", {"obj": OBJECTS, "rel": PREDICATES}).parent


def gqa200(folder, **splits):
    for split, graphs in splits.items():
        lists = {
            "filenames_all": [f"{g.id}.jpg" for g in graphs],
            "img_info_all": [{"width": g.size[0], "height": g.size[1]} for g in graphs],
            "gt_boxes_all": [g.boxes for g in graphs],
            "gt_classes_all": [[label + 1 for label in g.labels] for g in graphs],
            "relationships_all": [[[s, o, p + 1] for s, o, p in g.triplets] for g in graphs],
        }
        dump(folder / f"GQA_200_{split.title()}.json", lists)
    names = {"ind_to_classes": OBJECTS, "ind_to_predicates": PREDICATES}
    with_background = {key: ["__background__", *listed] for key, listed in names.items()}
    return dump(folder / "GQA_200_ID_Info.json", with_background).parent


def image_data(folder, graphs):
    sizes = [{"image_id": int(g.id), "width": g.size[0], "height": g.size[1]} for g in graphs]
    return dump(folder / "image_data.json", sizes).parent


def visual_genome(folder, train, test):
    def image(g):
        objects = [
            dict(zip("xywh", xywh(box)), object_id=row, names=[OBJECTS[label].title()])
            for row, (box, label) in enumerate(zip(g.boxes, g.labels))
        ]
        links = [
            {"subject_id": s, "object_id": o, "predicate": PREDICATES[p].upper()} for s, o, p in g.triplets
        ]
        return {"image_id": int(g.id), "objects": objects, "relationships": links}

    dump(folder / "scene_graphs.json", [image(g) for g in train + test])
    return image_data(folder, train + test)


def psg(folder, train, test):
    def image(g):
        boxes = [{"bbox": box, "category_id": label} for box, label in zip(g.boxes, g.labels)]
        head = {"image_id": g.id, "file_name": f"val2017/{g.id}.jpg", "width": g.size[0], "height": g.size[1]}
        return head | {"annotations": boxes, "relations": g.triplets}

    names = {"thing_classes": OBJECTS[:2], "stuff_classes": OBJECTS[2:], "predicate_classes": PREDICATES}
    content = {"data": [image(g) for g in train + test], "test_image_ids": [int(g.id) for g in test]}
    return dump(folder / "psg.json", content | names).parent


def vg_hdf5(folder, train, test):
    import h5py

    graphs = train + test
    image_data(folder, graphs)
    with h5py.File(folder / "VG-SGG-with-attri.h5", "w") as file:
        file["split"] = [0] * len(train) + [2] * len(test)
        for kind, counts in (
            ("rel", [len(g.triplets) for g in graphs]),
            ("box", [len(g.boxes) for g in graphs]),
        ):
            offsets = ragged.offsets_of(counts)
            file[f"img_to_first_{kind}"] = np.where(counts, offsets[:-1], -1)
            file[f"img_to_last_{kind}"] = np.where(counts, offsets[1:] - 1, -1)
        boxes = np.array([xywh(box) for g in graphs for box in g.boxes])
        file["boxes_1024"] = np.hstack([boxes[:, :2] + boxes[:, 2:] // 2, boxes[:, 2:]])
        file["labels"] = [[label + 1] for g in graphs for label in g.labels]
        file["relationships"] = [[s + at, o + at] for g, at in zip(graphs, offsets) for s, o, _ in g.triplets]
        file["predicates"] = [[p + 1] for g in graphs for _, _, p in g.triplets]
    names = {"label_to_idx": OBJECTS, "predicate_to_idx": PREDICATES}
    numbered = {key: {name: label + 1 for label, name in enumerate(listed)} for key, listed in names.items()}
    return dump(folder / "VG-SGG-dicts-with-attri.json", numbered).parent


DATASET_WRITERS = [coco, reltr, vrd, gqa, gqa200, open_images, visual_genome, psg, vg_hdf5]


def outputs(graphs, seed=0):
    """What a PredCls model might say, as `scores_from_arrays` takes it. Half precision holds it exactly."""
    random = np.random.default_rng(seed)

    def output(g):
        pairs = [[s, o] for s in range(len(g.boxes)) for o in range(len(g.boxes)) if s != o]
        return {
            "boxes": np.array(g.boxes, np.float32).reshape(-1, 4),
            "labels": np.array(g.labels, np.int64),
            "object_scores": np.ones(len(g.labels), np.float32),
            "pairs": np.array(pairs, np.int64).reshape(-1, 2),
            "scores": (random.integers(1, 128, (len(pairs), 4)) / 128).astype(np.float32),
        }

    return [output(g) for g in graphs]


def plain(path, graphs, said, save=np.savez, **extra):
    arrays = {key: np.concatenate([image[key] for image in said]) for key in said[0]}
    counts = {f"{kind}_per_image": [len(image[key]) for image in said] for kind, key in _COUNTED}
    path.parent.mkdir(parents=True, exist_ok=True)
    save(path, **{"image_ids": [g.id for g in graphs]} | arrays | counts | extra)
    return path


_COUNTED = (("objects", "labels"), ("pairs", "pairs"))


def torch_save(path, build, package="maskrcnn_benchmark", legacy=False):
    """Save what `build` makes of a BoxList class, which exists under the package's name only meanwhile."""
    import torch

    name = f"{package}.structures.bounding_box"
    module = types.ModuleType(name)
    module.BoxList = type("BoxList", (), {"__module__": name})

    def box_list(bbox, size, mode="xyxy", **fields):
        made = module.BoxList()
        vars(made).update(bbox=torch.as_tensor(bbox), size=size, mode=mode, extra_fields=fields)
        return made

    path.parent.mkdir(parents=True, exist_ok=True)
    with mock.patch.dict(sys.modules, {package: module, f"{package}.structures": module, name: module}):
        torch.save(build(box_list), path, _use_new_zipfile_serialization=not legacy)
    return path


def benchmark_fields(image, precision="float32"):
    import torch

    dummy = not len(image["pairs"])
    return {
        "pred_labels": torch.tensor(image["labels"] + 1),
        "pred_scores": torch.tensor(image["object_scores"]),
        "rel_pair_idxs": torch.tensor([[0, 0]] if dummy else image["pairs"]),
        "pred_rel_scores": torch.tensor([[0.25] * 4] if dummy else image["scores"]).to(
            getattr(torch, precision)
        ),
    }


def eval_results(folder, graphs, said, precision="float32", named=True, **container):
    import torch

    def build(box_list):
        truths = [
            box_list(
                torch.tensor(g.boxes, dtype=torch.float32).reshape(-1, 4),
                g.size,
                labels=torch.tensor(g.labels, dtype=torch.int64) + 1,
                relation_tuple=torch.tensor([[s, o, p + 1] for s, o, p in g.triplets], dtype=torch.int64),
            )
            for g in graphs
        ]
        found = [box_list(i["boxes"], g.size, **benchmark_fields(i, precision)) for g, i in zip(graphs, said)]
        return {"groundtruths": truths, "predictions": found}

    if named:
        visuals = [
            {
                "img_file": f"C:\\vg\\{g.id}.jpg",
                "groundtruth": [[*b, OBJECTS[c]] for b, c in zip(g.boxes, g.labels)],
            }
            for g in graphs
        ]
        dump(folder / "visual_info.json", visuals)
    return torch_save(folder / "eval_results.pytorch", build, **container)


def predictions_pth(folder, graphs, said):
    """In a frame of half the size."""
    import torch

    entries = [
        {"boxes": torch.tensor(image["boxes"] / 2), "image_size": (g.size[0] // 2, g.size[1] // 2)}
        | benchmark_fields(image)
        for g, image in zip(graphs, said)
    ]
    return torch_save(folder / "predictions.pth", lambda _: entries)


def custom_prediction(folder, graphs, said):
    def image(found):
        return {
            "bbox": (found["boxes"] * 600 / 800).tolist(),
            "bbox_labels": (found["labels"] + 1).tolist(),
            "bbox_scores": found["object_scores"].tolist(),
            "rel_pairs": found["pairs"].tolist(),
            "rel_all_scores": found["scores"].tolist(),
        }

    info = {
        "idx_to_files": [f"/photos/{g.id}.jpg" for g in graphs],
        "ind_to_classes": ["__background__", *OBJECTS],
        "ind_to_predicates": ["__background__", *PREDICATES],
    }
    dump(folder / "custom_data_info.json", info)
    return dump(folder / "custom_prediction.json", dict(enumerate(map(image, said))))


def plain_file(folder, graphs, said):
    return plain(folder / "run.npz", graphs, said)


def legacy_results(folder, graphs, said):
    return eval_results(folder, graphs, said, legacy=True)


PREDICTION_WRITERS = [eval_results, legacy_results, predictions_pth, custom_prediction, plain_file]
