"""Rebuild the simulator's statistics from a training split: python -m benchmarks.bundled_statistics DATA"""

import sys

import numpy as np
from scipy.sparse import coo_array, csgraph

from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.scenes import Scenes
from sgg_core.simulation import FILE, Statistics
from sgg_core.support import ragged

OWN_GEOMETRY = 5  # a rarer kind of triplet takes its predicate's geometry, so no annotation is kept


def shape(xyxy: np.ndarray) -> np.ndarray:
    """Centre x and y, then log width and height."""
    return np.hstack([(xyxy[:, :2] + xyxy[:, 2:]) / 2, np.log(np.maximum(xyxy[:, 2:] - xyxy[:, :2], 1e-3))])


def placement(subjects: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """An object's `shape` less its subject's, with the offset in units of their mean size."""
    unit = (np.exp(subjects[:, 2:]) + np.exp(objects[:, 2:])) / 2
    return np.hstack(
        [((objects[:, :2] - subjects[:, :2]) / unit).clip(-2, 2), objects[:, 2:] - subjects[:, 2:]]
    )


def summarise(scenes: Scenes) -> Statistics:
    vocabulary, labels, ends = scenes.vocabulary, scenes.objects.labels, scenes.pairs.ends
    classes, images = len(vocabulary.objects), ragged.owners(scenes.objects.offsets)
    shapes = shape(scenes.objects.xyxy / np.tile(scenes.sizes[images], 2))
    placements = placement(shapes[ends[:, 0]], shapes[ends[:, 1]])
    codes, kind, counts = np.unique(scenes.triplet_codes, return_inverse=True, return_counts=True)
    kinds = np.stack(vocabulary.triplet_classes(codes), axis=1)
    rare = counts < OWN_GEOMETRY
    by_predicate = _moments(placements, scenes.predicates, len(vocabulary.predicates))
    by_kind = np.where(rare[:, None, None], by_predicate[kinds[:, 1]], _moments(placements, kind, len(kinds)))

    links = np.unique(np.sort(ends, axis=1), axis=0)
    _, group = csgraph.connected_components(coo_array((np.ones(len(links)), links.T), (len(labels),) * 2))
    groups = np.bincount(images[np.unique(group, return_index=True)[1]])
    sizes = np.stack([np.diff(scenes.objects.offsets), groups, np.diff(scenes.pairs.offsets)], axis=1)
    class_counts = np.bincount(labels, minlength=classes)
    present = coo_array((np.ones(len(labels), np.int32), (images, labels)), (len(scenes), classes)).tocsr()
    return Statistics(
        np.array(vocabulary.objects),
        np.array(vocabulary.predicates),
        kinds.astype(np.int32),
        counts.astype(np.int32),
        by_kind,
        class_counts,
        _moments(shapes, labels, classes),
        np.bincount(labels[links.ravel()], minlength=classes) / np.maximum(class_counts, 1),
        (present.T @ present).toarray() - np.diag(class_counts),
        np.column_stack(np.unique(sizes, axis=0, return_counts=True)),
    )


def _moments(values: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    counts = np.maximum(np.bincount(groups, minlength=size), 1)
    mean, square = (
        np.stack([np.bincount(groups, column, size) / counts for column in (values**power).T], axis=1)
        for power in (1, 2)
    )
    return np.stack([mean, np.sqrt(np.maximum(square - mean**2, 0))], axis=1).astype(np.float16)


if __name__ == "__main__":
    np.savez_compressed(FILE, **vars(summarise(open_dataset(sys.argv[1]).split("train"))))
