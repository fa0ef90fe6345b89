"""Each rule of a protocol, in any mix, against counting one triplet at a time."""

from dataclasses import replace
from statistics import mean

import numpy as np
import pytest

from sgg_core.adjustment import Adjustment
from sgg_core.data.protocol import Protocol
from sgg_core.data.scores import MODES
from sgg_core.evaluation.average_precision import average_precisions, judged
from sgg_core.evaluation.intervals import draws_of, resampled, resampled_counts
from tests.evaluation import plain
from tests.generated import generated_trial


def iou(a, b, edge):
    return plain.iou(a, b) if edge else plain.iou(*([x1, y1, x2 - 1, y2 - 1] for x1, y1, x2, y2 in (a, b)))


def union(a, b):
    return [*np.minimum(a, b)[:2], *np.maximum(a, b)[2:]]


def kept(trial, image, factors, protocol):
    offers, taken = [], {}
    for pair, predicate, score in plain.ranked(trial.scores, image, factors, False):
        taken[pair] = taken.get(pair, 0) + 1
        if taken[pair] <= (protocol.pair_limit or np.inf) and score > protocol.score_floor:
            offers.append((pair, predicate, score))
    return offers[: protocol.image_limit]


def overlap(trial, image, protocol, row, pair):
    """Of a true triplet and a predicted pair, or -1 if they are of other classes."""
    true, found, edge = trial.scenes.objects, trial.scores.objects, protocol.edge_pixel
    theirs, ours = trial.scenes.pairs.ends[row], trial.scores.pairs.ends[pair]
    others = range(*true.offsets[image : image + 2])

    def box(one):
        twins = (
            o
            for o in others
            if true.labels[o] == true.labels[one] and iou(true.xyxy[o], true.xyxy[one], 0) > 0.9
        )
        return true.xyxy[next(twins) if protocol.merge_true_boxes else one].tolist()

    def of_objects(one, other):
        ious = {
            o: iou(box(o), found.xyxy[other].tolist(), edge)
            for o in others
            if true.labels[o] == true.labels[one]
        }
        return 0 if protocol.best_overlap_only and max(ious, key=ious.get) != one else ious[one]

    if (true.labels[theirs] != found.labels[ours]).any():
        return -1
    if protocol.match == "union":
        return iou(union(*map(box, theirs)), union(*found.xyxy[ours].tolist()), edge)
    return 1 if protocol.match == "names" else min(map(of_objects, theirs, ours))


def verdicts(trial, factors, protocol, k):
    """For each image that counts: the predicate of each true triplet, and whether it is hit."""
    scenes = trial.scenes
    for image in range(len(scenes)):
        top, found = kept(trial, image, factors, protocol)[:k], {}
        for row in range(*scenes.pairs.offsets[image : image + 2]):
            predicate = scenes.predicates[row]
            key = (*scenes.pairs.ends[row], predicate) if protocol.duplicates == "dropped" else row
            key = tuple(scenes.triplet_labels[row]) if protocol.match == "names" else key
            hit = any(
                p == predicate and overlap(trial, image, protocol, row, pair) >= 0.5 for pair, p, _ in top
            )
            found[key] = predicate, hit
        if found and not (protocol.skipped and not np.diff(trial.scores.pairs.offsets)[image]):
            yield list(found.values())


def averaged(images, way):
    images = [image for image in images if image]
    if not images:
        return 0
    return 100 * mean([hit for image in images for hit in image] if way == "pooled" else map(mean, images))


@pytest.mark.parametrize("seed", range(60))
def test_any_mix_of_rules_counts_as_its_definition_does(seed):
    random = np.random.default_rng(seed)

    def choose(*values):
        return values[random.integers(len(values))]

    protocol = Protocol(
        match=choose("boxes", "boxes", "union", "names"),
        edge_pixel=choose(True, False),
        best_overlap_only=choose(True, False),
        merge_true_boxes=choose(True, False),
        pair_limit=choose(1, 2, 3, 99, None),
        image_limit=choose(None, 5),
        score_floor=choose(0, 1 / 16),
        duplicates=choose("counted", "dropped"),
        recall=choose("by-image", "pooled"),
        mean_recall=choose("by-image", "pooled"),
        skipped=choose(None, "without triplets"),
    )
    width = choose(5, 40)
    trial = generated_trial(seed, choose(*MODES), 20, width).under(protocol)
    factors = random.choice([0.5, 1, 2], choose((width,), (width, 2)))
    outcome, ranking = trial.outcome(Adjustment(factors)), trial.ranking(Adjustment(factors), 8)
    for k in 3, 30:
        images = list(verdicts(trial, factors, protocol, k))
        recall = averaged([[hit for _, hit in image] for image in images], protocol.recall)
        each = ([[hit for p, hit in image if p == c] for image in images] for c in range(width))
        found = outcome.headline(k)
        assert (found["R"], found["mR"]) == pytest.approx(
            (recall, mean(averaged(e, protocol.mean_recall) for e in each))
        )
    listed = [offer for image in range(20) for offer in kept(trial, image, factors, protocol)[:8]]
    assert list(zip(ranking.pairs, ranking.predicates, ranking.scores)) == listed
    counts = [len(kept(trial, image, factors, replace(protocol, score_floor=0))) for image in range(20)]
    assert trial.predictions_by_image().tolist() == counts


def weighted_mean_precision(trial, protocol):
    scenes, total, ones = trial.scenes, 0, np.ones(5)
    offers = [(image, *offer) for image in range(len(scenes)) for offer in kept(trial, image, ones, protocol)]
    for predicate in range(5):
        taken, right = set(), []
        for image, pair, _, _ in sorted(
            (o for o in offers if o[2] == predicate), key=lambda offer: -offer[3]
        ):
            rows = [
                row
                for row in range(*scenes.pairs.offsets[image : image + 2])
                if scenes.predicates[row] == predicate
            ]
            ious = {row: overlap(trial, image, protocol, row, pair) for row in rows}
            best = max(ious, key=ious.get, default=None)
            right.append(best is not None and ious[best] > 0.5 and best not in taken)
            taken |= {best} if right[-1] else set()
        precisions = np.cumsum(right) / np.arange(1, len(right) + 1)
        total += sum(precisions[rank:].max() for rank in np.flatnonzero(right))
    return 100 * total / len(scenes.predicates)


def measured(trial):
    once = np.ones((len(trial.scenes), 1), np.uint8)
    recall = trial.outcome().headline(50)["R"]
    return average_precisions(judged(trial, None), once, trial.hit_weights.true_counts[:, None], recall)


@pytest.mark.parametrize("mode", MODES)
def test_average_precision_counts_as_its_definition_does(mode):
    protocol = replace(Protocol.of("open-images", match="boxes"), image_limit=9)
    trial = generated_trial(4, mode, 60).under(protocol)
    found = measured(trial)
    assert found["wmAP_rel"] == pytest.approx(weighted_mean_precision(trial, protocol))
    assert found["wmAP_phr"] == pytest.approx(
        weighted_mean_precision(trial, replace(protocol, match="union"))
    )
    assert 0 < found["wmAP_rel"] < found["wmAP_phr"]


def test_a_resample_has_the_metrics_of_its_images_listed_so_often():
    trial = generated_trial(5, "sgdet", 80, ties=False).under(Protocol.of("open-images"))
    draws, outcome = draws_of(trial.scenes), trial.outcome()
    recalls = resampled(outcome, 50)["R"]
    found = average_precisions(judged(trial, None), draws, resampled_counts(trial.hit_weights), recalls)
    for sample in 0, 999:
        images = np.arange(80).repeat(draws[:, sample])
        again = replace(trial, scenes=trial.scenes.take(images), scores=trial.scores.take(images))
        assert recalls[sample] == pytest.approx(again.outcome().headline(50)["R"], abs=1e-3)
        for name, value in measured(again).items():
            assert found[name][sample] == pytest.approx(value.item(), abs=1e-3)
