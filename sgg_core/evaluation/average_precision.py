"""Open Images' average precision for each predicate, over the kept triplets of all images."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sgg_core.adjustment import Fitted
from sgg_core.data.protocol import PROTOCOLS, Match
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.overlaps import MIN_IOU
from sgg_core.evaluation.ranking import Ranking
from sgg_core.support import ragged

KINDS: dict[str, Match] = {"rel": "boxes", "phr": "union"}  # relations and phrases


class Judged(NamedTuple):
    """The kept triplets of some images, in any order."""

    predicates: np.ndarray
    scores: np.ndarray
    right: np.ndarray  # (triplets, kinds) bool


def has_average_precision(trial: MatchedScores) -> bool:
    return PROTOCOLS[trial.protocol.name].average_precision and trial.protocol.match in KINDS.values()


def true_counts(trial: MatchedScores) -> np.ndarray:
    weights = trial.hit_weights
    return np.bincount(weights.predicates[weights.counted], minlength=len(weights.support))


def judged(trial: MatchedScores, fitted: Fitted | None) -> Judged:
    assert trial.protocol.image_limit
    ranking = trial.ranking(fitted, trial.protocol.image_limit)
    trials = (trial.under(replace(trial.protocol, match=match)) for match in KINDS.values())
    return Judged(ranking.predicates, ranking.scores, np.stack([_right(each, ranking) for each in trials], 1))


def average_precisions(kept: Judged, counts: np.ndarray, recall_at_50: float) -> dict[str, float]:
    """wmAP weights each predicate's AP by its share of the true triplets, and mAP weights all alike."""
    # Scores order as their bits do, so one sort of whole numbers ranks every predicate's triplets.
    order = np.argsort((kept.predicates.astype(np.int64) << 32) - kept.scores.view(np.int32), kind="stable")
    starts, metrics = np.searchsorted(kept.predicates[order], np.arange(len(counts) + 1)), {}
    for kind, right in zip(KINDS, kept.right[order].T):
        sums = np.array([_sum_of_precisions(part) for part in np.split(right, starts)[1:-1]])
        metrics[f"wmAP_{kind}"] = 100 * float(sums.sum() / counts.sum())
        metrics[f"mAP_{kind}"] = 100 * float((sums / np.maximum(counts, 1)).mean())
    return metrics | {"score_wtd": 0.2 * recall_at_50 + 0.4 * (metrics["wmAP_rel"] + metrics["wmAP_phr"])}


def _sum_of_precisions(right: np.ndarray) -> float:
    """At each right prediction, the highest precision at its rank or later."""
    ranks = 1 + np.flatnonzero(right)
    return np.maximum.accumulate((np.arange(1, len(ranks) + 1) / ranks)[::-1]).sum()


def _right(trial: MatchedScores, ranking: Ranking) -> np.ndarray:
    """A prediction claims the true triplet that it overlaps most, and is right if it is the first to claim that."""
    matches, width = trial.matches, len(trial.scenes.vocabulary.predicates) + 1  # one more for unknown ones
    triplets, ious = matches.triplets, trial.matcher.pair_ious(matches, trial.protocol)
    cells = matches.pairs * width + trial.scenes.predicates[triplets]
    claimable = (ious > MIN_IOU) & trial.hit_weights.counted[triplets]
    best = ragged.highest(cells, np.where(claimable, ious, 0)) & claimable
    _, places, claims = np.intersect1d(
        ranking.pairs * width + ranking.predicates, cells[best], return_indices=True
    )
    right = np.zeros(len(ranking.pairs), bool)
    right[places[ragged.highest(triplets[best][claims], -places)]] = True
    return right
