"""Open Images' average precision for each predicate, over the kept triplets of all images."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sgg_core.adjustment import Fitted
from sgg_core.data.objects import Pairs
from sgg_core.data.protocol import Match, Protocol
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.overlaps import MIN_IOU
from sgg_core.evaluation.ranking import Ranking
from sgg_core.evaluation.ranking_loops import NEVER
from sgg_core.support import ragged
from sgg_core.support.compiled import kernel

KINDS: dict[str, Match] = {"rel": "boxes", "phr": "union"}  # relations and phrases


class Judged(NamedTuple):
    """The kept triplets of some images."""

    images: np.ndarray
    predicates: np.ndarray
    scores: np.ndarray
    right: np.ndarray  # (triplets, kinds) bool


def judged(trial: MatchedScores, fitted: Fitted | None) -> Judged:
    assert trial.protocol.image_limit
    ranking = trial.ranking(fitted, trial.protocol.image_limit)
    right = [_right(trial, ranking, replace(trial.protocol, match=match)) for match in KINDS.values()]
    return Judged(ragged.owners(ranking.offsets), ranking.predicates, ranking.scores, np.stack(right, 1))


def average_precisions(
    kept: Judged, draws: np.ndarray, true_counts: np.ndarray, recall_at_50: np.ndarray | float
) -> dict[str, np.ndarray]:
    """In each sample of the images. `draws` (images, samples) says how often it has each.

    `true_counts` are (K, samples). wmAP weights each predicate's AP by its share of them, and mAP weights all alike.
    """
    # Scores order as their bits do, so one sort of whole numbers ranks every predicate's triplets.
    order = np.argsort((kept.predicates.astype(np.int64) << 32) - kept.scores.view(np.int32), kind="stable")
    starts, metrics = np.searchsorted(kept.predicates[order], np.arange(len(true_counts) + 1)), {}
    for kind, right in zip(KINDS, kept.right[order].T):
        sums = 100 * _sums_of_precisions(starts, kept.images[order], right, draws)
        metrics[f"wmAP_{kind}"] = sums.sum(axis=0) / true_counts.sum(axis=0)
        metrics[f"mAP_{kind}"] = (sums / np.maximum(true_counts, 1)).mean(axis=0)
    return metrics | {"score_wtd": 0.2 * recall_at_50 + 0.4 * (metrics["wmAP_rel"] + metrics["wmAP_phr"])}


@kernel
def _sums_of_precisions(
    starts: np.ndarray, images: np.ndarray, right: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """(K, samples): over a predicate's right predictions, the highest precision at each one's rank or later."""
    samples = draws.shape[1]
    sums = np.zeros((len(starts) - 1, samples))
    for predicate in range(len(sums)):
        ranks, found, highest = np.zeros(samples, np.int32), np.zeros(samples, np.int32), np.zeros(samples)
        for row in range(starts[predicate], starts[predicate + 1]):
            for sample in range(samples):
                ranks[sample] += draws[images[row], sample]
                found[sample] += draws[images[row], sample] * right[row]
        for row in range(starts[predicate + 1] - 1, starts[predicate] - 1, -1):
            drawn = draws[images[row]]
            for sample in range(samples if right[row] else 0):
                highest[sample] = max(highest[sample], found[sample] / max(ranks[sample], 1))
                sums[predicate, sample] += drawn[sample] * highest[sample]
                found[sample] -= drawn[sample]
            for sample in range(samples):
                ranks[sample] -= drawn[sample]
    return sums


def _right(trial: MatchedScores, ranking: Ranking, protocol: Protocol) -> np.ndarray:
    """A prediction claims the true triplet that it overlaps most, and is right if it is the first to claim that."""
    matcher = replace(
        trial.matcher, candidates=Pairs(ranking.offsets, trial.scores.pairs.ends[ranking.pairs])
    )
    claims = matcher.matches(protocol)
    true = np.where(trial.hit_weights.counted, trial.scenes.predicates, NEVER)
    claims = claims.keep(ranking.predicates[claims.pairs] == true[claims.triplets])
    ious = matcher.pair_ious(claims, protocol)
    claims = claims.keep(ragged.highest(claims.pairs, ious) & (ious > MIN_IOU))
    right = np.zeros(len(ranking.pairs), bool)
    right[claims.pairs[np.unique(claims.triplets, return_index=True)[1]]] = True
    return right
