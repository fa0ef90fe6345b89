"""`eval_results.pytorch` and `predictions.pth`, of Scene-Graph-Benchmark and its forks."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core.data.predictions import Predictions
from sgg_core.errors import InputError, option
from sgg_core.formats import torch_file
from sgg_core.formats.checks import WrongFile, expecting
from sgg_core.formats.datasets.annotations import strings
from sgg_core.formats.names import tidy
from sgg_core.formats.notes import Notes
from sgg_core.formats.pickles import Instance, Tensor
from sgg_core.formats.predictions.collecting import (
    ImageScores,
    collect,
    ground_truth_of,
    real_pair_count,
    without_dummy,
)
from sgg_core.formats.text import Row, read_json

WANTED = "for each image its boxes, pred_labels, pred_scores, rel_pair_idxs and pred_rel_scores"
_SCORE_FIELDS = ("pred_labels", "pred_scores", "rel_pair_idxs", "pred_rel_scores")


class _Visual(Row):
    img_file: str
    groundtruth: list[list[Any]] = []  # noqa: RUF012 - x1, y1, x2, y2 and the class's name


def files(path: Path) -> list[Path]:
    if path.suffix.lower() not in torch_file.SUFFIXES:
        return []
    return [path, *filter(Path.is_file, [path.with_name("visual_info.json")])]


def read(paths: list[Path], folder: Path) -> Predictions:
    path, notes = paths[0], Notes()
    saved = torch_file.load(path)
    _refuse_others(saved, path)
    with expecting(path):
        annotated = isinstance(saved, dict)
        predictions = [_fields(entry) for entry in (saved["predictions"] if annotated else saved)]
        graphs = [_fields(entry) for entry in saved["groundtruths"]] if annotated else []
        if annotated and len(graphs) != len(predictions):
            raise InputError(f"{path} has {len(graphs):,} true graphs but {len(predictions):,} predictions.")
        visuals = _visuals(paths[1], graphs, notes) if annotated and len(paths) > 1 else []
        names = [visual.img_file for visual in visuals] or _stored_names(graphs or predictions)

        pair_counts = [real_pair_count(entry["rel_pair_idxs"]) for entry in predictions]
        scored = (entry["pred_rel_scores"] for entry, count in zip(predictions, pair_counts) if count)
        columns = next((np.shape(np.asarray(scores))[-1] for scores in scored), 0)
        images = (ImageScores(_xyxy(entry), *(entry[key] for key in _SCORE_FIELDS)) for entry in predictions)
        called = names or [str(position) for position in range(len(predictions))]
        scores = collect(
            map(without_dummy, images), called, pair_counts, columns, path, folder, first_label=1
        )
        found = Predictions(scores, sizes=_sizes(predictions), counts_from_one=True)
        if not annotated:
            return replace(found, file_names=strings(names, path))

        labels = [np.asarray(entry["labels"]) for entry in graphs]
        scenes = ground_truth_of(
            path,
            names or [_name_by_content(entry) for entry in graphs],
            _sizes(graphs),
            [_xyxy(entry) for entry in graphs],
            labels,
            [entry["relation_tuple"] for entry in graphs],
            columns - 1,
            notes,
            first_label=1,
        )
        hints = {
            int(label) - 1: tidy(box[-1])
            for visual, image_labels in zip(visuals, labels)
            for box, label in zip(visual.groundtruth, image_labels.tolist())
            if isinstance(box[-1], str)
        }
        found = replace(found, file_names=scenes.file_names, scenes=scenes, name_hints=hints)
        return found.stating(own_ground_truth=True, notes=notes.sentences())


def _refuse_others(saved: Any, path: Path) -> None:
    if isinstance(saved, Tensor):
        raise WrongFile(
            f"{path} holds a single tensor, not predictions. If it lists zero-shot triplets, give it as "
            f"{option('zero-shot')}. As predictions, give the eval_results.pytorch or predictions.pth that "
            "testing wrote."
        )
    if isinstance(saved, dict) and "predictions" not in saved:
        keys = ", ".join(str(key)[:40] for key in list(saved)[:4])
        raise WrongFile(
            f"{path} holds no predictions, but the keys {keys}, so it may be a model's checkpoint. "
            "Run the model's test script, and give the "
            "eval_results.pytorch or predictions.pth that it writes."
        )


def _fields(entry: Any) -> dict[str, Any]:
    """A BoxList, or a plain dict of the same fields."""
    if not isinstance(entry, Instance):
        return dict(entry.items())
    state = entry.state
    boxes = {"boxes": state["bbox"], "image_size": state["size"], "mode": state["mode"]}
    return {**state["extra_fields"], **boxes}


def _xyxy(entry: dict[str, Any]) -> np.ndarray:
    boxes = np.asarray(entry["boxes"])
    if entry.get("mode") == "xywh":  # the benchmark counts both end pixels in a width
        return np.concatenate([boxes[:, :2], boxes[:, :2] + np.maximum(boxes[:, 2:] - 1, 0)], axis=1)
    return boxes


def _sizes(entries: list[dict[str, Any]]) -> np.ndarray:
    return np.array([entry["image_size"] for entry in entries], np.float32).reshape(len(entries), 2)


def _stored_names(entries: list[dict[str, Any]]) -> list[str]:
    names = [entry.get("image_path") for entry in entries]
    return [str(name) for name in names] if all(isinstance(name, str) for name in names) else []


def _name_by_content(graph: dict[str, Any]) -> str:
    """The same image gets the same name in any file, so that a fit on the scored images is noticed."""
    parts = (graph["image_size"], _xyxy(graph), graph["labels"])
    content = b"".join(np.asarray(part).astype(np.float32).tobytes() for part in parts)
    return f"unnamed-{hashlib.sha256(content).hexdigest()[:12]}"


def _visuals(path: Path, graphs: list[dict[str, Any]], notes: Notes) -> list[_Visual]:
    visuals = read_json(path, list[_Visual])
    if len(visuals) == len(graphs) and all(
        len(visual.groundtruth) in (0, np.asarray(graph["labels"]).size)
        for visual, graph in zip(visuals, graphs)
    ):
        return visuals
    notes.say(f"{path.name} describes other images than this file's, so its names are not used.")
    return []
