"""Small seeded trials that are rich in the awkward cases: ties, twin boxes, duplicates and empty images."""

from dataclasses import replace

import numpy as np

from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.simulation import simulate
from sgg_core.support import ragged


def generated_trial(seed, mode="predcls", images=12, predicates=5, classes=2, ties=True, names=None):
    random = np.random.default_rng(seed)
    names = names or tuple(f"p{label}" for label in range(predicates))
    vocabulary = Vocabulary(tuple(f"c{label}" for label in range(classes)), names)
    truth = _objects(random, random.integers(1, 6, images), classes)
    counts = np.r_[3, random.integers(0, 7, images - 1)]
    owners = np.arange(images).repeat(counts)
    ends = random.integers(truth.offsets[owners, None], truth.offsets[owners + 1, None], (len(owners), 2))
    ids = np.array([f"{seed}-{image}" for image in range(images)])
    scenes = Scenes(
        vocabulary,
        ids,
        ids,
        np.full((images, 2), 1000, np.float32),
        truth,
        Pairs(ragged.offsets_of(counts), ends.astype(np.int32)),
        random.integers(len(names), size=len(owners)).astype(np.int32),
    )

    found = _objects(random, random.integers(0, 7, images), classes) if mode == "sgdet" else truth
    if mode != "predcls":
        labels = np.where(random.random(len(found)) < 0.8, found.labels, 0).astype(np.int32)
        found = Objects(found.offsets, found.xyxy, labels, random.choice(np.float32([0.5, 1]), len(found)))
    every = Pairs.between(found)
    kept = random.random(len(every)) < 0.9
    pairs = Pairs(ragged.offsets_of(kept)[every.offsets], every.ends[kept])
    shape = len(pairs), len(names)
    foreground = (random.integers(0, 5, shape) / 16 if ties else random.random(shape) ** 3).astype(np.float32)
    return MatchedScores(scenes, Scores(mode, found, pairs, foreground, np.full(len(pairs), 0.5, np.float32)))


def _objects(random, counts, classes):
    """Boxes on a coarse grid, so that many overlap by exactly a half. Each seed has its own grid."""
    total, shift = counts.sum(), random.bit_generator.seed_seq.entropy % 900
    corners = shift + 5 * random.integers(0, 2, (total, 2))
    xyxy = np.hstack([corners, corners + random.choice([9, 14, 19], (total, 2))]).astype(np.float32)
    labels = random.integers(classes, size=total).astype(np.int32)
    return Objects(ragged.offsets_of(counts), xyxy, labels, np.ones(total, np.float32))


def predictions_of(name, scenes, scores, dataset=None):
    return Predictions.of(scores, scenes, Provenance(model=name), dataset=dataset)


def detected(images, detections):
    """Simulated SGDet. Each detection is a true object that was moved a little. True predicates score higher."""
    scenes, random = simulate(images, 2), np.random.default_rng(0)
    true, offsets = scenes.objects, detections * np.arange(images + 1)
    owners = ragged.owners(offsets)
    rows = true.offsets[owners] + np.arange(len(owners)) % detections % np.diff(true.offsets)[owners]
    sides = np.tile(true.xyxy[rows, 2:] - true.xyxy[rows, :2], 2)
    xyxy = (true.xyxy[rows] + sides * random.uniform(-0.25, 0.25, sides.shape)).astype(np.float32)
    found = Objects(offsets, xyxy, true.labels[rows], random.uniform(0.3, 1, len(rows)).astype(np.float32))
    pairs, prior = Pairs.between(found), scenes.predicate_counts + 1
    values = random.standard_exponential((len(pairs), len(prior)), np.float32) ** 2 * np.sqrt(
        prior, dtype=np.float32
    )
    scores = Scores("sgdet", found, pairs, values, np.zeros(len(pairs), np.float32))
    matches = MatchedScores(scenes, scores).matches
    values[matches.pairs, scenes.predicates[matches.triplets]] *= 10
    values /= values.sum(axis=1, keepdims=True) * random.uniform(1, 4, (len(pairs), 1))
    return scenes, replace(scores, background=1 - values.sum(axis=1))
