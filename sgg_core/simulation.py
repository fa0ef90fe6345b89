"""Seeded scenes drawn from aggregate VG150 statistics, so that everything works with no download."""

import functools
from dataclasses import dataclass

import numpy as np

from sgg_assets import ASSETS
from sgg_core.data.dataset import Dataset
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.support import ragged
from sgg_core.workspace import cache, open_files

FILE = ASSETS / "vg150_statistics.npz"  # written by benchmarks/bundled_statistics.py
IMAGE_SIZE = np.array([500, 375], np.float32)  # Visual Genome's commonest
SHARES = {"train": 0.7, "val": 0.1, "test": 0.2}
FEWEST_IMAGES, MOST_IMAGES = 10, 2_000_000


@dataclass(frozen=True, eq=False)
class Statistics:
    """The aggregates that scenes are drawn from. A shape is a box's centre, and its log width and height."""

    object_names: np.ndarray
    predicate_names: np.ndarray
    kinds: np.ndarray  # (kinds, 3): subject class, predicate, object class
    kind_counts: np.ndarray  # (kinds,)
    placements: np.ndarray  # (kinds, 2, 4): mean and spread of the object's shape less its subject's
    class_counts: np.ndarray  # (C,)
    class_shapes: np.ndarray  # (C, 2, 4): mean and spread of a shape, in units of the image
    class_degrees: np.ndarray  # (C,): how many other objects one relates to, on average
    co_occurrence: np.ndarray  # (C, C): pairs of objects in one image
    scene_sizes: np.ndarray  # (rows, 4): objects, connected groups of them, triplets, and images like that

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(tuple(self.object_names.tolist()), tuple(self.predicate_names.tolist()))


@functools.cache
def vg150_statistics() -> Statistics:
    with np.load(FILE) as arrays:
        return Statistics(**arrays)


def vg150_vocabulary() -> Vocabulary:
    return vg150_statistics().vocabulary


def simulated_dataset(images: int = 24_000, seed: int = 0) -> Dataset:
    if not FEWEST_IMAGES <= images <= MOST_IMAGES:
        raise InputError(
            f"A simulated dataset has {FEWEST_IMAGES} to {MOST_IMAGES:,} images, not {images:,}."
        )
    key = "simulated", images, seed, cache.stamp(FILE)
    return open_files.shared(
        "dataset", key, lambda: cache.cached(Dataset, key, lambda _: _drawn(images, seed))
    )


def _drawn(images: int, seed: int) -> Dataset:
    splits = {
        split: simulate(round(share * images), seed * len(SHARES) + number)
        for number, (split, share) in enumerate(SHARES.items())
    }
    return Dataset("simulated", splits)


def simulate(
    images: int, seed: int = 0, objects: int | None = None, statistics: Statistics | None = None
) -> Scenes:
    """Simulated scenes. `objects` fixes how many each holds; by default that varies as in the statistics."""
    statistics = statistics or vg150_statistics()
    random = np.random.default_rng(seed)
    sizes = statistics.scene_sizes
    sizes = sizes if objects is None else sizes[sizes[:, 0] == objects]
    object_counts, groups, triplet_counts = random.choice(
        sizes[:, :3], images, p=sizes[:, 3] / sizes[:, 3].sum()
    ).T
    offsets = ragged.offsets_of(object_counts)
    labels, shapes, triplets = _grow(statistics, offsets, groups, random)
    triplets = _add_repeats(statistics, labels, triplets, offsets, triplet_counts, random)

    half = np.exp(shapes[:, 2:]) / 2
    xyxy = np.hstack([shapes[:, :2] - half, shapes[:, :2] + half]).clip(0, 1) * np.tile(IMAGE_SIZE - 1, 2)
    ids = np.char.add(f"simulated-{seed}-", np.arange(images).astype(f"U{len(str(images))}"))
    return Scenes(
        statistics.vocabulary,
        ids,
        ids,
        np.tile(IMAGE_SIZE, (images, 1)),
        Objects(offsets, xyxy.round().astype(np.float32), labels, np.ones(len(labels), np.float32)),
        Pairs(np.searchsorted(triplets[:, 0], offsets).astype(np.int64), triplets[:, ::2].copy()),
        triplets[:, 1].copy(),
        simulated=True,
    )


def _grow(
    statistics: Statistics, offsets: np.ndarray, groups: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels, shapes and (subject row, predicate, object row) triplets that make each scene a forest.

    All scenes grow at once, one object at a time, and each new object relates to an earlier one.
    """
    counts, kinds, classes = np.diff(offsets), statistics.kinds, len(statistics.class_counts)
    labels, shapes, triplets = np.zeros(offsets[-1], np.int32), np.zeros((offsets[-1], 4)), []
    roles = np.concatenate([kinds[:, 0], kinds[:, 2]])  # each kind twice: from its subject, from its object
    role_counts = np.tile(statistics.kind_counts, 2)
    for step in range(counts.max()):
        scenes = np.flatnonzero(counts > step)
        rows, first = offsets[scenes] + step, offsets[scenes]
        # Groups begin with two objects each; the remaining objects then join any of them.
        is_root = (step % 2 == 0) & (step < 2 * groups[scenes])
        roots = rows[is_root]
        if step == 0:
            labels[roots] = random.choice(
                classes, len(roots), p=statistics.class_counts / statistics.class_counts.sum()
            )
        else:
            labels[roots] = _met_with(statistics, labels[roots - 1], random)
        shapes[roots] = _inside(_normal(statistics.class_shapes[labels[roots]], random))
        if is_root.all():
            continue

        rows, first, scenes = rows[~is_root], first[~is_root], scenes[~is_root]
        appetite = statistics.class_degrees[labels[first[:, None] + np.arange(step)]] - 0.99
        anchors = first + np.argmax(appetite / random.exponential(size=appetite.shape), axis=1)
        anchors = np.where(step < 2 * groups[scenes], rows - 1, anchors)
        from_object, kind = np.divmod(_draw(roles, role_counts, labels[anchors], random), len(kinds))
        # Kinds seen once stand for the unseen (Good–Turing): their new end is any class met with the anchor's.
        unseen = statistics.kind_counts[kind] == 1
        labels[rows] = np.where(
            unseen, _met_with(statistics, labels[anchors], random), kinds[kind, 2 - 2 * from_object]
        )
        move = _normal(statistics.placements[kind], random) * (1 - 2 * from_object[:, None])
        shapes[rows] = _placed(shapes[anchors], move)
        subjects, objects = np.where(from_object, rows, anchors), np.where(from_object, anchors, rows)
        triplets.append(np.stack([subjects, kinds[kind, 1], objects], axis=1))
    return labels, shapes, np.concatenate(triplets)


def _add_repeats(
    statistics: Statistics,
    labels: np.ndarray,
    triplets: np.ndarray,
    offsets: np.ndarray,
    wanted: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Bring each scene to its number of triplets by labelling related pairs again, in either direction."""
    triplets = triplets[np.argsort(triplets[:, 0], kind="stable")]
    starts = np.searchsorted(triplets[:, 0], offsets)
    scenes = np.arange(len(wanted)).repeat(np.maximum(wanted - np.diff(starts), 0))
    again = triplets[random.integers(starts[scenes], starts[scenes + 1])]
    ends, classes = again[:, ::2], len(statistics.class_counts)
    own = np.unique(np.stack([labels[again[:, 0]], again[:, 1], labels[again[:, 2]]], axis=1), axis=0)
    kinds, counts = (
        np.concatenate([statistics.kinds, own]),
        np.append(statistics.kind_counts, np.ones(len(own), int)),
    )
    forward, backward = kinds[:, 0] * classes + kinds[:, 2], kinds[:, 2] * classes + kinds[:, 0]
    class_pairs = labels[ends[:, 0]] * classes + labels[ends[:, 1]]
    drawn = _draw(np.concatenate([forward, backward]), np.tile(counts, 2), class_pairs, random)
    turned, kind = np.divmod(drawn, len(kinds))
    ends = np.where(turned[:, None], ends[:, ::-1], ends)
    triplets = np.concatenate([triplets, np.stack([ends[:, 0], kinds[kind, 1], ends[:, 1]], axis=1)])
    return triplets[np.argsort(triplets[:, 0], kind="stable")].astype(np.int32)


def _met_with(statistics: Statistics, labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each class, one that shares an image with it."""
    classes = len(statistics.class_counts)
    return (
        _draw(np.arange(classes).repeat(classes), statistics.co_occurrence.ravel(), labels, random) % classes
    )


def _draw(
    keys: np.ndarray, weights: np.ndarray, wanted: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """For each wanted key, the position of one item with that key, drawn by its whole-number weight."""
    order = np.argsort(keys, kind="stable")
    totals = ragged.offsets_of(weights[order])
    low, high = (totals[np.searchsorted(keys[order], wanted + step)] for step in (0, 1))
    return order[np.searchsorted(totals, random.integers(low, high), side="right") - 1]


def _normal(moments: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return moments[:, 0] + random.standard_normal((len(moments), 4)) * moments[:, 1]


def _placed(anchors: np.ndarray, placements: np.ndarray) -> np.ndarray:
    log_sizes = np.minimum(anchors[:, 2:] + placements[:, 2:], 0)
    unit = (np.exp(anchors[:, 2:]) + np.exp(log_sizes)) / 2
    return _inside(np.hstack([anchors[:, :2] + placements[:, :2] * unit, log_sizes]))


def _inside(shapes: np.ndarray) -> np.ndarray:
    log_sizes = shapes[:, 2:].clip(np.log(0.015), 0)
    half = np.exp(log_sizes) / 2
    return np.hstack([shapes[:, :2].clip(half, 1 - half), log_sizes])
